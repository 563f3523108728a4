//! Control-flow clean-up: threads jumps, drops needless parameters and merges blocks.

use cranelift_entity::SecondaryMap;
use dilp_ir::{BlockId, Cfg, Edge, EdgeId, End, Function, Op, Substitution, ValueId};

pub fn run(function: &mut Function) {
    let mut cfg = Cfg::new(function);
    loop {
        drop_trivial_params(function, &cfg);
        if merge_blocks(function, &cfg) {
            cfg = Cfg::new(function);
        }
        if !thread_jumps(function, &cfg) {
            return;
        }
        cfg = Cfg::new(function);
    }
}

/// The edge that `end` takes when its operand has the given bits.
pub fn taken_edge(end: &End, operand: i64) -> Option<&Edge> {
    match end {
        End::Branch { edges, .. } => Some(&edges[usize::from(operand == 0)]),
        End::Table { edges, .. } => edges.get(usize::try_from(operand).ok()?),
        _ => None,
    }
}

/// Removes the parameters that `keep` rejects, with their arguments. The function's own stay.
pub fn retain_params(function: &mut Function, cfg: &Cfg, mut keep: impl FnMut(ValueId) -> bool) {
    for &block in &cfg.order[1..] {
        if function.blocks[block].params.iter().all(|&it| keep(it)) {
            continue;
        }
        let params = function.blocks[block].params.clone();
        for &edge in cfg.incoming(block) {
            let mut params = params.iter();
            let args = &mut function.edge_mut(edge).args;
            args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function.blocks[block].params.retain(|&param| keep(param));
    }
}

/// Replaces each parameter that only ever receives one value.
fn drop_trivial_params(function: &mut Function, cfg: &Cfg) {
    let mut substitution = Substitution::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                if substitution.resolve(param) != param {
                    continue;
                }
                let mut args = (cfg.incoming(block).iter())
                    .map(|&edge| substitution.resolve(function.edge(edge).args[index]))
                    .filter(|&arg| arg != param);
                if let Some(only) = args.next().filter(|&first| args.all(|arg| arg == first)) {
                    substitution.insert(param, only);
                    changed = true;
                }
            }
        }
    }
    if !substitution.is_empty() {
        retain_params(function, cfg, |param| substitution.resolve(param) == param);
        substitution.apply(function);
    }
}

/// Appends each block that only a jump leads to. Such blocks have no parameters left.
fn merge_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in &cfg.order {
        while let End::Jump(Edge { to, .. }) = function.blocks[block].end
            && cfg.incoming(to).len() == 1
        {
            let tail = std::mem::take(&mut function.blocks[to]);
            let head = &mut function.blocks[block];
            head.insts.extend(tail.insts);
            (head.end, head.end_site) = (tail.end, tail.end_site);
            changed = true;
        }
    }
    changed
}

/// Leads edges past blocks that do nothing but decide, where the edge settles the decision.
fn thread_jumps(function: &mut Function, cfg: &Cfg) -> bool {
    let definitions = function.definitions(&cfg.order);
    let mut pinned = SecondaryMap::<BlockId, bool>::new();
    for (position, &block) in cfg.order.iter().enumerate() {
        // Threading through a loop's header could give the loop a second entry.
        pinned[block] |= (cfg.predecessors(block)).any(|from| cfg.position(from) >= position);
        for home in function.used_in(block).filter_map(|it| definitions[it]) {
            pinned[home] |= home != block;
        }
    }
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        for id in function.outgoing(block) {
            let bypassed = function.edge(id).to;
            if !pinned[bypassed]
                && let Some(onward) = onward_edge(function, id)
            {
                let count = function.blocks[bypassed].count - function.edge_count(id);
                function.blocks[bypassed].count = count.max(0.0);
                *function.edge_mut(id) = onward;
                changed = true;
            }
        }
        let end = &mut function.blocks[block].end;
        if let [first, rest @ ..] = end.edges()
            && !matches!(end, End::Jump(_))
            && rest.iter().all(|edge| edge == first)
        {
            *end = End::Jump(first.clone());
            changed = true;
        }
    }
    changed
}

/// Where control goes after the edge's target, if that is known and the target has no effect.
fn onward_edge(function: &Function, id: EdgeId) -> Option<Edge> {
    let edge = function.edge(id);
    let target = &function.blocks[edge.to];
    let passed = |value: ValueId| match target.params.iter().position(|&param| param == value) {
        Some(index) => edge.args[index],
        None => value,
    };
    let onward = match (&target.end, &target.insts[..]) {
        (End::Jump(onward), []) => onward,
        (end, []) => taken_edge(end, function.bits(passed(end.operand()?))?)?,
        (end, &[test]) if end.operand() == Some(test) => {
            let op @ Op::Compare(_) = function.op(test) else {
                return None;
            };
            let args = [0, 1].map(|index| passed(function.values[test].args[index]));
            let onward = taken_edge(end, function.evaluate(op, &args, function.ty(test))?)?;
            (!onward.args.contains(&test)).then_some(onward)?
        }
        _ => return None,
    };
    let args = onward.args.iter().map(|&arg| passed(arg));
    Some(Edge::new(onward.to, args.collect()))
}
