//! A value that one iteration stores and the next loads stays in a register between the two, which
//! takes the memory's latency off the recurrence.

use crate::analysis::alias::{Aliases, Place};
use crate::analysis::effects::Context;
use dilp_ir::{Builder, Emit, Function, Induction, Nest, Op, Substitution, ValueId};

/// The largest loop that is searched.
const BODY: usize = 256;

pub fn run(function: &mut Function, context: Context) -> bool {
    let flow = function.normalise_loops();
    let definitions = function.definitions(&flow.cfg.order);
    let is_simple = |nest: &Nest| {
        let blocks = &nest.body().blocks;
        blocks.len() == 1 && function.size_of(blocks) <= BODY && !function.has_call(blocks)
    };
    let nests: Vec<_> = Nest::all(&flow, &definitions).filter(is_simple).collect();
    if nests.is_empty() {
        return false;
    }
    let aliases = Aliases::new(function, &flow.cfg, context);
    let mut found = Vec::new();
    for nest in nests {
        let insts = &function.blocks[nest.body().header].insts;
        for pointer in nest.inductions(function) {
            found.extend((0..insts.len()).filter_map(|at| {
                let stored = stored_before(function, &aliases, insts, at, pointer)?;
                Some((nest, pointer, insts[at], stored))
            }));
        }
    }
    let mut substitution = Substitution::default();
    for &(nest, pointer, load, stored) in &found {
        let (body, model) = (nest.body(), function.values[load].clone());
        let (Some(access), Some(ty)) = (model.op.access(), model.ty) else {
            continue;
        };
        let first = function.append(
            nest.preheader(),
            model.op,
            &[pointer.init],
            Some(ty),
            model.site,
        );
        let next = Builder::new(function, body.header).reload(stored, access, ty);
        function.edge_mut(body.entries[0]).args.push(first);
        function.edge_mut(body.back_edges[0]).args.push(next);
        substitution.insert(load, function.add_param_like(body.header, load));
    }
    substitution.apply(function);
    !found.is_empty()
}

/// What the iteration before stored where `insts[at]` loads through `pointer`.
fn stored_before(
    function: &Function,
    aliases: &Aliases,
    insts: &[ValueId],
    at: usize,
    pointer: Induction,
) -> Option<ValueId> {
    let plain_place = |inst| {
        aliases
            .place(function, inst)
            .filter(|_| !function.op(inst).is_volatile())
    };
    let place = plain_place(insts[at]).filter(|place| place.base == Some(pointer.param))?;
    let last_writer = |insts: &[ValueId], place| {
        (insts.iter().copied()).rfind(|&inst| aliases.may_write(function, inst, place))
    };
    if !matches!(function.op(insts[at]), Op::Load(_)) || last_writer(&insts[..at], place).is_some()
    {
        return None;
    }
    let ahead = Place {
        offset: place.offset + function.bits(pointer.step)?,
        ..place
    };
    let store = last_writer(insts, ahead).filter(|&store| plain_place(store) == Some(ahead))?;
    Some(function.values[store].args[1])
}
