//! Keeps an induction variable from outliving its increment, so that the two can share a register.
//! Value numbering would undo this, so it comes after.

use crate::Keep;
use dilp_ir::{Binary, Copies, End, Flow, Function, Induction, Nest, Op, ValueId};
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, keep: Keep) {
    let flow = Flow::new(function);
    let definitions = function.definitions(&flow.cfg.order);
    let mut variables = FxHashMap::default();
    for nest in Nest::all(&flow, &definitions) {
        for induction in nest.inductions(function) {
            variables.insert(induction.param, (nest, induction));
            if nest.body().children.is_empty() && !keep(function, nest.body().header) {
                increment_last(function, nest, induction);
            }
        }
    }
    let insts: Vec<_> = function.insts_in(&flow.cfg.order).collect();
    for (block, inst) in insts {
        let first = function.values[inst].args.first();
        if let Some(&(nest, induction)) = first.and_then(|arg| variables.get(arg))
            && !nest.holds(block)
            && definitions[induction.next].is_some_and(|it| flow.dominators.dominates(it, block))
        {
            count_from_next(function, inst, induction);
        }
    }
}

/// If the loop reads the variable after its increment, the latch gets an increment of its own.
fn increment_last(function: &mut Function, nest: Nest, induction: Induction) {
    let body = nest.body();
    let insts = function.insts_in(&body.blocks).map(|(_, inst)| inst);
    let mut later = insts.skip_while(|&inst| inst != induction.next).skip(1);
    let outlives = later.any(|inst| function.values[inst].args.contains(&induction.param));
    drop(later);
    if !outlives {
        return;
    }
    let latch = body.back_edges[0].from;
    let mut copies = Copies::default();
    let test = match function.blocks[latch].end {
        End::Branch { condition, .. } => Some(condition),
        _ => None,
    };
    let test = test.filter(|&it| {
        matches!(function.op(it), Op::Compare(_))
            && function.values[it].args.contains(&induction.next)
    });
    for inst in [induction.next].into_iter().chain(test) {
        let copy = function.clone_inst(inst, &mut copies);
        function.blocks[latch].insts.push(copy);
    }
    function.blocks[latch]
        .end
        .map_uses(|value| copies.value(value));
}

/// Rewrites an offset from the variable as one from its next value.
fn count_from_next(function: &mut Function, inst: ValueId, induction: Induction) -> Option<()> {
    let step = function.bits(induction.step)? as i32;
    if let Op::Load(access) | Op::Store(access) = &mut function.values[inst].op {
        access.offset = access.offset.wrapping_sub(step);
    } else {
        let (_, offset) = function.with_number(inst, Binary::Add)?;
        function.values[inst].args[1] = function.int((offset as i32).wrapping_sub(step));
    }
    function.values[inst].args[0] = induction.next;
    Some(())
}
