//! Loop rotation: a test at the top is copied in front of the loop, which then tests at the bottom.

use dilp_ir::{BlockId, Copies, End, Flow, Function, Loop, SsaBuilder, ValueId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The largest header that is copied.
const HEADER: usize = 24;

pub fn run(function: &mut Function) -> bool {
    let flow = function.normalise_loops();
    let mut copied = FxHashMap::<ValueId, [(BlockId, ValueId); 2]>::default();
    let mut changed = false;
    for (_, body) in flow.loops.iter() {
        if !tests_at_top(function, body) {
            continue;
        }
        let mut copies = Copies::default();
        function.clone_blocks(&[body.header], 0.0, &mut copies);
        let guard = copies.block(body.header);
        function.edge_mut(body.entries[0]).to = guard;
        for value in function.defined_in(body.header) {
            copied.insert(value, [(body.header, value), (guard, copies.value(value))]);
        }
        changed = true;
    }
    if changed {
        merge_copies(function, &copied);
    }
    changed
}

fn tests_at_top(function: &Function, body: &Loop) -> bool {
    let leaves = |block| body.exits.iter().any(|exit| exit.from == block);
    matches!(function.blocks[body.header].end, End::Branch { .. })
        && leaves(body.header)
        && !leaves(body.back_edges[0].from)
        && function.size_of(&[body.header]) <= HEADER
}

/// Makes each use of a value that now has two definitions read whichever ran last.
fn merge_copies(function: &mut Function, copied: &FxHashMap<ValueId, [(BlockId, ValueId); 2]>) {
    let flow = Flow::new(function);
    let builder = SsaBuilder::new(&flow);
    let mut variables = BTreeMap::new();
    let mut renamings = Vec::new();
    let foreign = |block: BlockId| {
        let used = function.used_in(block);
        let used = used.filter(move |value| copied.get(value).is_some_and(|it| it[0].0 != block));
        used.map(move |value| (block, value))
    };
    let uses: Vec<_> = flow.cfg.order.iter().copied().flat_map(foreign).collect();
    for uses in uses.chunk_by(|one, other| one.0 == other.0) {
        let mut names = Copies::default();
        for &(block, value) in uses {
            let variable = variables.entry(value).or_insert_with(|| {
                let name = function.values[value].name.clone();
                builder.variable(function.ty(value), name, &copied[&value])
            });
            names
                .values
                .insert(value, variable.at_start(function, block));
        }
        renamings.push((uses[0].0, names));
    }
    for (block, names) in renamings {
        function.map_uses(block, |value| names.value(value));
    }
}
