//! Loops that do nothing but count, and are sure to end.

use dilp_ir::{End, Flow, Function, Nest};

/// Lets each such innermost loop run once, which leaves only dead code.
pub fn run(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let definitions = function.definitions(&flow.cfg.order);
    let is_needed_outside = |nest: Nest| {
        let outside = flow.cfg.order.iter().filter(|&&block| !nest.holds(block));
        let passed_on = nest
            .body()
            .exits
            .iter()
            .flat_map(|&exit| function.edge(exit).args.iter().copied());
        outside
            .flat_map(|&block| function.used_in(block))
            .chain(passed_on)
            .any(|value| !nest.is_invariant(value))
    };
    let idle_exit = |nest: Nest| {
        let &[block] = &nest.body().blocks[..] else {
            return None;
        };
        let counter = nest.counter(function)?;
        let is_idle = function.blocks[block]
            .insts
            .iter()
            .all(|&inst| function.is_movable(inst))
            && counter.always_ends(function)
            && !counter.may_wrap(function)
            && !is_needed_outside(nest);
        is_idle.then_some(counter.exit)
    };
    let exits = Vec::from_iter(Nest::all(&flow, &definitions).filter_map(idle_exit));
    for &exit in &exits {
        function.blocks[exit.from].end = End::Jump(function.edge(exit).clone());
    }
    !exits.is_empty()
}
