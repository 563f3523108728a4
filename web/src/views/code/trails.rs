//! Joins each send to its receives by replaying a stretch of the run and watching the queues.

use super::sheet::{Sheet, Spot};
use dilp_engine::{Breakpoint, Search, Session, follow_words};
use dilp_machine::Cycle;
use std::collections::BTreeSet;

/// How long the replay is, in cycles times units.
const BUDGET: Cycle = 160_000;
/// It starts this many cycles before the busiest instruction that is shown first issues.
const RUN_UP: Cycle = 600;

/// Fills in the sheet's trails, and each row's peers.
pub fn join(sheet: &mut Sheet, session: &mut Session) {
    let spots = sheet.spots();
    let hottest = spots
        .keys()
        .copied()
        .max_by_key(|&point| session.issued(point));
    let focus = session.focus_start();
    let start = match hottest
        .map(|point| session.find(Breakpoint::Instruction(point), focus..Cycle::MAX))
    {
        Some(Search::Found(cycle)) => cycle,
        _ => focus,
    };
    let mut trails = BTreeSet::new();
    follow_words(
        session.seek(start.saturating_sub(RUN_UP)),
        BUDGET,
        &mut |trail| _ = trails.insert(trail),
    );
    for trail in trails {
        let (sender, receiver) = (trail[0], trail[trail.len() - 1]);
        let travels = sender.unit.tile() != receiver.unit.tile();
        if let Some(spot) = spots.get(&sender).filter(|_| travels) {
            let to = &mut sheet.row_mut(*spot).to;
            if let Err(place) = to.binary_search(&receiver.unit.tile()) {
                to.insert(place, receiver.unit.tile());
            }
        }
        if let Some(spot) = spots.get(&receiver).filter(|_| travels) {
            sheet.row_mut(*spot).from = Some(sender.unit.tile());
        }
        let shown: Vec<Spot> = trail
            .iter()
            .filter_map(|point| spots.get(point).copied())
            .collect();
        if shown.len() > 1 {
            sheet.trails.push(shown);
        }
    }
}
