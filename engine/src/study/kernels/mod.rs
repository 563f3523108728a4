//! Programs that show how the coprocessor's kernels are chosen, and the study that compares the ways.

use super::{Baseline, Point, Series, Study};
use crate::Request;
use dilp_compiler::coprocessor::Kernels;
use dilp_compiler::{Strategy, Target};
use dilp_machine::Mesh;

pub const KERNELS: [(Kernels, &str); 2] = [
    (Kernels::Pruning, "pruning"),
    (Kernels::Hyperblocks, "hyperblocks"),
];

/// A program, and the function that holds its point.
#[derive(Clone, Copy)]
pub struct Sample {
    focus: &'static str,
    source: &'static str,
}

impl Sample {
    pub const INFEASIBLE: Sample = Sample::new("count_words", include_str!("words.c"));
    pub const TOO_LARGE: Sample = Sample::new("brighten", include_str!("gamma.c"));
    pub const SLOW_PATH: Sample = Sample::new("checksum", include_str!("checksum.c"));
    pub const SWITCH: Sample = Sample::new("interpret", include_str!("machine.c"));
    pub const THRASHING: Sample = Sample::new("filter", include_str!("stages.c"));
    pub const ALL: [Sample; 5] = [
        Self::INFEASIBLE,
        Self::TOO_LARGE,
        Self::SLOW_PATH,
        Self::SWITCH,
        Self::THRASHING,
    ];

    const fn new(focus: &'static str, source: &'static str) -> Sample {
        Sample { focus, source }
    }

    /// `base`, with this program on the coprocessor.
    pub fn on(self, mut base: Request) -> Request {
        base.source = self.source.into();
        base.options.target = Target::Coprocessor;
        base.options.c.focus = Some(self.focus.into());
        base
    }
}

/// The same program on one tile with no array.
pub fn in_software(base: &Request) -> Point {
    Point::of("software", base, |request| {
        request.forget_handwork();
        let options = &mut request.options;
        (options.target, options.mesh, options.strategy) =
            (Target::Mesh, Mesh::SINGLE, Strategy::Fast);
    })
}

/// Software, then each way of choosing kernels.
pub fn ways_of_choosing(base: &Request) -> Vec<Point> {
    let way = |(kernels, name)| {
        Point::of(name, base, |request| {
            request.forget_handwork();
            request.options.target = Target::Coprocessor;
            request.options.coprocessor.kernels = kernels;
        })
    };
    [in_software(base)]
        .into_iter()
        .chain(KERNELS.map(way))
        .collect()
}

pub(super) fn study() -> Study {
    let series = |sample: Sample| Series {
        name: sample.focus.into(),
        points: ways_of_choosing(&sample.on(Request::default())),
    };
    Study {
        series: Sample::ALL.map(series).into(),
        baseline: Baseline::FirstOfItsSeries,
        note: "Pruning knows how often each path ran; hyperblocks guess it from the shape of the code. Cycles are \
               those of the named function, with the first load of its configuration. Neither paper compares the \
               two ways, and the programs and the array's figures are this project's own.",
        ..Study::of("", "kernels", Vec::new())
    }
}
