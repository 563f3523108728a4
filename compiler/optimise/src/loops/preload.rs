//! In a loop with branches, a load starts in the block above its own, which hides its latency.

use crate::analysis::alias::Aliases;
use crate::analysis::bounds::accesses_in_bounds;
use crate::analysis::effects::Context;
use dilp_ir::{BlockId, Flow, Function, Nest, Op, ValueId};

/// How many loads leave one block. Each holds a register on the way.
const LOADS: usize = 2;
/// The largest loop that is searched.
const BODY: usize = 256;

pub fn run(function: &mut Function, context: Context) {
    let flow = Flow::new(function);
    let definitions = function.definitions(&flow.cfg.order);
    let branches = |nest: &Nest| {
        let body = nest.body();
        body.children.is_empty() && body.blocks.len() > 1 && function.size_of(&body.blocks) <= BODY
    };
    let nests: Vec<_> = Nest::all(&flow, &definitions).filter(branches).collect();
    if nests.is_empty() || flow.loops.has_irreducible_flow() {
        return;
    }
    let aliases = Aliases::new(function, &flow.cfg, context);
    let in_bounds = accesses_in_bounds(function, &flow, &aliases);
    for nest in nests {
        let blocks = &nest.body().blocks;
        let is_silent = !function.has_call(blocks);
        for (place, &block) in blocks.iter().enumerate().skip(1) {
            let above = blocks
                .iter()
                .position(|&it| flow.dominators.parent(block) == Some(it));
            let Some(above) = above else { continue };
            if function.blocks[block].count < 0.7 * function.blocks[blocks[above]].count {
                continue;
            }
            let certain = is_silent && nest.always_runs(block);
            let moves = |&inst: &ValueId| {
                (certain || in_bounds.contains(&inst))
                    && is_ready(function, &aliases, &blocks[above + 1..=place], inst)
            };
            let insts = function.blocks[block].insts.iter().copied();
            let moved: Vec<_> = insts.filter(moves).take(LOADS).collect();
            function.blocks[block]
                .insts
                .retain(|it| !moved.contains(it));
            function.blocks[blocks[above]].insts.extend(moved);
        }
    }
}

/// Whether `load` is a load that needs nothing that `passed` do before it.
fn is_ready(function: &Function, aliases: &Aliases, passed: &[BlockId], load: ValueId) -> bool {
    let (op @ Op::Load(_), Some(place)) = (function.op(load), aliases.place(function, load)) else {
        return false;
    };
    let values = passed.iter().flat_map(|&block| function.defined_in(block));
    let mut earlier = values.take_while(|&value| value != load);
    !op.is_volatile()
        && !earlier.any(|it| Some(it) == place.base || aliases.may_write(function, it, place))
}
