//! Makes a study of pinned runs.

use dilp_engine::Request;
use dilp_engine::study::{Point, Study};
use std::rc::Rc;

pub fn study(pinned: &[Rc<Request>]) -> Study {
    let points = pinned.iter().enumerate().map(|(index, request)| {
        let label = format!("{}: {}", index + 1, describe(request, &pinned[0]));
        Point::of(label, request, |_| {})
    });
    Study::of("Pinned runs", "pinned run", points.collect())
}

/// The mesh and the strategy, and what else sets `request` apart from `first`.
fn describe(request: &Request, first: &Request) -> String {
    let (options, firsts) = (&request.options, &first.options);
    let mut rest = request.clone();
    rest.options.mesh = firsts.mesh;
    rest.options.strategy = firsts.strategy;
    let by_hand = request.assembly != first.assembly
        || options.pins != firsts.pins
        || options.swaps != firsts.swaps;
    let difference = match () {
        () if request.source != first.source => " other source",
        () if by_hand => " by hand",
        () if options.machine != firsts.machine => " other machine",
        () if rest != *first => " other settings",
        () => "",
    };
    if request.is_assembly() {
        return format!("assembly{difference}");
    }
    format!("{} {:?}{difference}", options.mesh, options.strategy).to_lowercase()
}
