//! The switch code of a team's function: it broadcasts the arguments, serves its processor's
//! requests to move words, and joins the barrier.

use crate::code::{CONDITION, COUNTER, EntryId, Routine, SwitchCode, SwitchExit};
use crate::route::{self, Fork};
use dilp_ir::{Function, Op, Pattern, Team};
use dilp_machine::{Mesh, Note, Port, Route, SwitchInstr, SwitchOp, TileId};
use std::collections::{BTreeMap, BTreeSet};

const DROP: Port = Port::Register(CONDITION);

/// The team's tiles, by rank.
pub fn tiles(team: Team, mesh: Mesh) -> Vec<TileId> {
    route::snake(mesh, team.rows.into(), team.cols.into())
}

fn patterns(function: &Function) -> impl Iterator<Item = Pattern> {
    function
        .insts()
        .filter_map(|(_, inst)| match function.op(inst) {
            Op::Route(pattern) => Some(pattern),
            _ => None,
        })
}

/// Whether the switches wait on their processors between the broadcast and the barrier.
pub fn has_routes(function: &Function) -> bool {
    patterns(function).next().is_some()
}

pub fn switch_code(
    function: &Function,
    team: Team,
    entry: EntryId,
    mesh: Mesh,
) -> BTreeMap<TileId, SwitchCode> {
    let ranks = tiles(team, mesh);
    let tree = route::tree(mesh, ranks[0], ranks.iter().copied());
    let patterns: BTreeSet<Pattern> = patterns(function).collect();
    let note = Note {
        site: function.site,
        tag: None,
    };
    let noted = |steps: Vec<SwitchInstr>| steps.into_iter().map(|step| (step, note)).collect();
    let code = |fork: &Fork| {
        let mut code = SwitchCode::default();
        let start = if patterns.is_empty() {
            SwitchExit::Jump(1)
        } else {
            SwitchExit::Serve
        };
        let start = code.add(
            noted(vec![fork.broadcast(); function.params().len()]),
            start,
        );
        code.entries.push((entry, start));
        let finish = code.add(
            noted(barrier(fork, &ranks, function.returns.is_some(), mesh)),
            SwitchExit::Idle,
        );
        code.routines
            .extend((!patterns.is_empty()).then_some((Routine::Finish, finish)));
        let rank = ranks
            .iter()
            .position(|&tile| tile == fork.tile)
            .expect("the tree stays in the team");
        let towards = |rank: usize| {
            Some(Port::Link(
                route::path(mesh, fork.tile, *ranks.get(rank)?).next()?.1?,
            ))
        };
        for &pattern in &patterns {
            let count = vec![SwitchInstr::route(Port::Processor, Port::Register(COUNTER))];
            let first = code.add(noted(count), SwitchExit::Jump(code.blocks.len() + 1));
            code.add(
                noted(steps(
                    pattern,
                    rank.checked_sub(1).and_then(towards),
                    towards(rank + 1),
                )),
                SwitchExit::Repeat(first + 2),
            );
            code.add(Vec::new(), SwitchExit::Serve);
            code.routines.push((Routine::Route(pattern), first));
        }
        (fork.tile, code)
    };
    tree.iter().map(code).collect()
}

/// What a switch does with one word. A pattern whose source it lacks is never asked of it.
fn steps(pattern: Pattern, previous: Option<Port>, next: Option<Port>) -> Vec<SwitchInstr> {
    let own = Some(Port::Processor);
    let pairs: &[[Option<Port>; 2]] = match pattern {
        Pattern::ToNext => &[[own, next]],
        Pattern::ToPrevious => &[[own, previous]],
        Pattern::FromNext => &[[next, own]],
        Pattern::FromPrevious => &[[previous, own]],

        Pattern::Backward => &[[next, previous]],
        Pattern::Broadcast => &[[previous, own], [previous, next]],
    };
    let routes = pairs.iter().filter_map(|&[from, to]| {
        Some(Route {
            from: from?,
            to: to.unwrap_or(DROP),
        })
    });
    vec![SwitchInstr::new(SwitchOp::Nop, routes)]
}

/// Words go back up the tree that brought the arguments: every result, or else one word that each
/// switch passes on once it has heard from all below it.
fn barrier(fork: &Fork, ranks: &[TileId], has_results: bool, mesh: Mesh) -> Vec<SwitchInstr> {
    let mut sources = Vec::from_iter((fork.depth > 0).then_some(Port::Processor));
    for &way in &fork.onward {
        let below = ranks.iter().filter(|&&tile| {
            route::path(mesh, ranks[0], tile).any(|step| step == (fork.tile, Some(way)))
        });
        sources.extend(std::iter::repeat_n(
            Port::Link(way),
            if has_results { below.count() } else { 1 },
        ));
    }
    let last = sources.len().saturating_sub(1);
    let step = |(at, from)| {
        SwitchInstr::route(
            from,
            if has_results || at == last {
                fork.from
            } else {
                DROP
            },
        )
    };
    sources.into_iter().enumerate().map(step).collect()
}
