//! Full unrolling of short loops with a known number of iterations.

use crate::analysis::alias::{Aliases, Object};
use crate::analysis::effects::Context;
use crate::loops::repeat::{repeat_body, transform_counted};
use cranelift_entity::SecondaryMap;
use dilp_ir::{Function, LoopId, Nest, SlotId, Type, ValueId};
use std::collections::BTreeMap;

/// The most iterations, and instructions in all, for a loop on its own.
const ALONE: (u32, usize) = (8, 100);
/// The same inside another loop, where what the copies share can be hoisted.
const NESTED: (u32, usize) = (16, 420);
/// The most instructions for a loop whose unrolling puts an array in registers.
const FOR_REGISTERS: usize = 3_200;
/// The largest such array, in bytes.
const ARRAY: u32 = 512;
/// How many instructions one round may add to a function.
const GROWTH: usize = 8_000;

/// Unrolls innermost loops. Another round may find that their parents have become short.
pub fn run(function: &mut Function, context: Context, keep_integer_loops: bool) -> bool {
    let flow = function.normalise_loops();
    let definitions = function.definitions(&flow.cfg.order);
    let nests: Vec<_> = Nest::all(&flow, &definitions).collect();
    let mut flat = SecondaryMap::new();
    for &nest in &nests {
        flat[nest.id] = Flat::of(function, nest, &flat);
    }
    if flat.values().all(Option::is_none) {
        return false;
    }
    let aliases = Aliases::new(function, &flow.cfg, context);
    let wanted = loops_over_small_arrays(function, &nests, &flat, &aliases);
    let mut budget = GROWTH;
    let mut plans = Vec::new();
    for nest in nests.into_iter().filter(|it| it.body().children.is_empty()) {
        let Some(Flat { trips, size }) = flat[nest.id] else {
            continue;
        };
        let (most_trips, most_size) = if nest.body().depth > 1 { NESTED } else { ALONE };
        let frees_array = flow.loops.around(nest.body().header).any(|id| wanted[id]);
        let is_short = trips <= most_trips && size <= most_size;
        let mut insts = function.insts_in(&nest.body().blocks);
        let is_kept = keep_integer_loops
            && (trips > ALONE.0 || !is_short)
            && !insts.any(|(_, inst)| function.values[inst].ty.is_some_and(|ty| ty != Type::I32));
        if trips == 1 || ((is_short || frees_array) && !is_kept && size <= budget) {
            budget = budget.saturating_sub(size);
            plans.push((nest.id, trips));
        }
    }
    transform_counted(function, &flow, plans, repeat_body)
}

/// A loop with no call, as it would be with all its inner loops unrolled too.
#[derive(Clone, Copy)]
struct Flat {
    trips: u32,
    size: usize,
}

type FlatLoops = SecondaryMap<LoopId, Option<Flat>>;

impl Flat {
    fn of(function: &Function, nest: Nest, inner: &FlatLoops) -> Option<Flat> {
        let body = nest.body();
        let trips = nest.counter(function)?.known_trips(function)?;
        let mut size = function.size_of(&body.blocks);
        for &child in &body.children {
            size += inner[child]?.size;
            size -= function.size_of(&nest.flow.loops[child].blocks);
        }
        let size = size.checked_mul(trips as usize)?;
        (size <= FOR_REGISTERS && !function.has_call(&body.blocks)).then_some(Flat { trips, size })
    }
}

/// The loops whose unrolling leaves some small local array with none but constant subscripts.
fn loops_over_small_arrays(
    function: &Function,
    nests: &[Nest],
    flat: &FlatLoops,
    aliases: &Aliases,
) -> SecondaryMap<LoopId, bool> {
    let flow = nests[0].flow;
    // For each value that unrolling makes a constant, the outermost loop that it takes.
    let mut settled = SecondaryMap::<ValueId, Option<LoopId>>::new();
    for nest in nests.iter().filter(|nest| flat[nest.id].is_some()) {
        for induction in nest.inductions(function) {
            if [induction.init, induction.step]
                .iter()
                .all(|&it| function.op(it).is_constant())
            {
                settled[induction.param] = Some(nest.id);
            }
        }
    }
    let mut needs = BTreeMap::<SlotId, Option<Vec<LoopId>>>::new();
    for (_, inst) in function.insts_in(&flow.cfg.order) {
        if function.is_movable(inst) {
            let args = function.values[inst].args.iter();
            let varying = args.filter(|&&arg| !function.op(arg).is_constant());
            let loops = varying.map(|&arg| settled[arg]);
            settled[inst] = loops.reduce(|one, other| Some(one?.max(other?))).flatten();
        } else if let Some(place) = aliases.place(function, inst)
            && let (Object::Slot(slot), Some(base)) = (place.object, place.base)
        {
            let need = needs.entry(slot).or_insert(Some(Vec::new()));
            match (need.as_mut(), settled[base]) {
                (Some(loops), Some(id)) => loops.push(id),
                _ => *need = None,
            }
        }
    }
    let mut wanted = SecondaryMap::new();
    for (slot, loops) in needs {
        if function.slots[slot].size <= ARRAY && !aliases.has_escaped(Object::Slot(slot)) {
            loops.into_iter().flatten().for_each(|id| wanted[id] = true);
        }
    }
    wanted
}
