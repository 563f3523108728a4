//! Loop-invariant code motion.

use crate::analysis::alias::Aliases;
use crate::analysis::effects::Context;
use dilp_ir::{Function, Nest, Op, ValueId};

/// Loads stay in a loop with more stores and calls than this, which keeps the pass linear.
const WRITERS: usize = 128;
/// Code that runs less often than this for each entry of its loop is better left inside.
const RARE: f64 = 0.5;

pub fn run(function: &mut Function, context: Context) -> bool {
    let flow = function.normalise_loops();
    if flow.loops.roots().next().is_none() {
        return false;
    }
    let aliases = Aliases::new(function, &flow.cfg, context);
    let mut definitions = function.definitions(&flow.cfg.order);
    let mut changed = false;
    for (id, body) in flow.loops.iter() {
        let insts = function.insts_in(&body.blocks).map(|(_, inst)| inst);
        let writers: Vec<_> = insts
            .filter(|&it| function.op(it).writes_memory())
            .collect();
        let preheader = body.entries[0].from;
        // A fault must not overtake output.
        let mut after_call = false;
        for &block in &body.blocks {
            let rare = function.blocks[block].count < RARE * function.blocks[preheader].count;
            let mut certain = None;
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            insts.retain(|&inst| {
                let nest = Nest {
                    flow: &flow,
                    definitions: &definitions,
                    id,
                };
                after_call |= function.op(inst).is_call();
                let args = &function.values[inst].args;
                let may_fault =
                    || !after_call && *certain.get_or_insert_with(|| nest.always_runs(block));
                let moves = !rare
                    && args.iter().all(|&arg| nest.is_invariant(arg))
                    && can_move(function, inst, &aliases, &writers, may_fault);
                if moves {
                    function.blocks[preheader].insts.push(inst);
                    definitions[inst] = Some(preheader);
                    changed = true;
                }
                !moves
            });
            function.blocks[block].insts = insts;
        }
    }
    changed
}

fn can_move(
    function: &Function,
    inst: ValueId,
    aliases: &Aliases,
    writers: &[ValueId],
    mut may_fault: impl FnMut() -> bool,
) -> bool {
    match (function.op(inst), aliases.place(function, inst)) {
        (op @ Op::Load(_), Some(place)) => {
            !op.is_volatile()
                && writers.len() <= WRITERS
                && !(writers.iter()).any(|&writer| aliases.may_write(function, writer, place))
                && (aliases.cannot_fault(function, place) || may_fault())
        }
        (op, _) => function.is_movable(inst) || (op.is_pure() && may_fault()),
    }
}
