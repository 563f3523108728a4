//! Partial unrolling of hot innermost loops. Value numbering afterwards folds the increments into
//! offsets and shares loads between the copies.

use crate::Keep;
use crate::code::Inspect;
use crate::induction::Nest;
use crate::repeat::{repeat_body, split_off_remainder, transform_counted};
use dilp_ir::Function;

/// The size that an unrolled body aims at.
const BODY: usize = 160;
/// The same for a body with branches, whose copies cannot overlap.
const BRANCHING_BODY: usize = 96;
const MOST_COPIES: u32 = 12;
/// The largest body that a factor given by the user may make.
const LARGEST_BODY: usize = 4_096;

/// `hot` is how many instructions a loop must run to be worth it.
pub fn run(function: &mut Function, factor: Option<u32>, hot: f64, keep: Keep) -> bool {
    let before = dilp_ir::Flow::new(function);
    let headers = before.loops.iter().map(|(_, body)| body.header);
    let mut kept: Vec<_> = headers.filter(|&header| keep(function, header)).collect();
    kept.sort_unstable();
    let flow = function.normalise_loops();
    let definitions = function.definitions(&flow.cfg.order);
    let plans = Nest::all(&flow, &definitions).filter_map(|nest| {
        let body = nest.body();
        let size = function.size_of(&body.blocks);
        let is_hot = function.blocks[body.header].count * size as f64 >= hot;
        if !is_hot || !body.children.is_empty() || kept.binary_search(&body.header).is_ok() {
            return None;
        }
        let trips = nest.counter(function)?.known_trips(function);
        let copies = match factor {
            Some(factor) => factor
                .min((LARGEST_BODY / size) as u32)
                .min(trips.unwrap_or(factor)),
            None => choose_factor(function, nest, trips),
        };
        (copies > 1).then_some((nest.id, copies))
    });
    let plans = plans.collect();
    transform_counted(function, &flow, plans, |function, nest, counter, copies| {
        split_off_remainder(function, nest, counter, copies);
        repeat_body(function, nest, counter, copies);
    })
}

fn choose_factor(function: &Function, nest: Nest, trips: Option<u32>) -> u32 {
    let blocks = &nest.body().blocks;
    let runs = function.blocks[nest.body().header].count;
    let calls_often =
        |block| function.has_call(&[block]) && 4.0 * function.blocks[block].count > runs;
    if blocks.iter().copied().any(calls_often) {
        return 1;
    }
    let room = if blocks.len() == 1 {
        BODY
    } else {
        BRANCHING_BODY
    } / function.size_of(blocks);
    let most = (room as u32).clamp(1, MOST_COPIES);
    match trips {
        // The fewest iterations of the loop and its remainder, the latter being slower.
        Some(trips) => {
            let iterations =
                |&copies: &u32| u64::from(trips / copies) + 2 * u64::from(trips % copies);
            (1..=most.min(trips)).min_by_key(iterations).unwrap_or(1)
        }
        None => {
            1 << most
                .min((nest.mean_trips(function) / 4.0) as u32)
                .max(1)
                .ilog2()
        }
    }
}
