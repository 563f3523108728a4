//! Whole-program facts: drops what the entry cannot reach, and finds constants across functions.

use crate::calls::CallGraph;
use crate::code::Inspect;
use crate::effects::Effects;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use dilp_ir::{FuncId, Function, Module, Op, Role, Substitution, Symbol, ValueId};
use std::collections::BTreeSet;

fn symbols_used(function: &Function) -> impl Iterator<Item = Symbol> + '_ {
    function.values.values().filter_map(|value| match value.op {
        Op::Call(callee) => Some(Symbol::Function(callee)),
        Op::Address(symbol, _) => Some(symbol),
        _ => None,
    })
}

/// Keeps the chosen entries, and gives the new number of each.
fn renumber<K: EntityRef, V>(
    map: &mut PrimaryMap<K, V>,
    keep: impl Fn(K) -> bool,
) -> SecondaryMap<K, K> {
    let mut numbers = SecondaryMap::with_default(K::new(0));
    for (id, entry) in std::mem::take(map).into_iter().filter(|&(id, _)| keep(id)) {
        numbers[id] = map.push(entry);
    }
    numbers
}

/// Removes unused functions and globals, and numbers the rest afresh.
pub fn remove_unused(module: &mut Module) {
    let mut used = BTreeSet::new();
    let roots = module.focus.into_iter().chain([module.entry]);
    let mut pending: Vec<_> = roots.map(Symbol::Function).collect();
    while let Some(symbol) = pending.pop() {
        match symbol {
            _ if !used.insert(symbol) => {}
            Symbol::Function(id) => {
                module.functions[id].compact();
                pending.extend(symbols_used(&module.functions[id]));
            }
            Symbol::Global(id) => {
                pending.extend(module.globals[id].pointers.iter().map(|it| it.target));
            }
        }
    }
    if used.len() == module.functions.len() + module.globals.len() {
        return;
    }
    let functions = renumber(&mut module.functions, |id| {
        used.contains(&Symbol::Function(id))
    });
    let globals = renumber(&mut module.globals, |id| used.contains(&Symbol::Global(id)));
    let translate = |symbol: &mut Symbol| match symbol {
        Symbol::Function(id) => *id = functions[*id],
        Symbol::Global(id) => *id = globals[*id],
    };
    module.entry = functions[module.entry];
    module.focus = module.focus.map(|id| functions[id]);
    for pointer in module.globals.values_mut().flat_map(|it| &mut it.pointers) {
        translate(&mut pointer.target);
    }
    for function in module.functions.values_mut() {
        for value in function.values.values_mut() {
            match &mut value.op {
                Op::Call(callee) => *callee = functions[*callee],
                Op::Address(symbol, _) => translate(symbol),
                _ => {}
            }
        }
        // The function's table of constants still has the old numbers.
        function.compact();
    }
}

/// Marks the globals that nothing writes.
pub fn find_constant_globals(module: &mut Module, effects: &Effects) {
    for (id, global) in &mut module.globals {
        global.constant |= effects.is_never_written(id);
    }
}

/// Replaces each parameter for which every caller passes the same constant.
pub fn propagate_arguments(module: &mut Module) {
    let calls = CallGraph::new(module);
    let mut passed = SecondaryMap::<FuncId, Option<Vec<Option<Op>>>>::new();
    for &id in calls.bottom_up.iter().rev().flatten() {
        let function = &mut module.functions[id];
        if function.role == Role::Plain && !calls.address_taken[id] && !calls.recursive[id] {
            let mut substitution = Substitution::default();
            let constants = passed[id].iter().flatten();
            for (param, op) in function.params().to_vec().into_iter().zip(constants) {
                if let &Some(op) = op {
                    substitution.insert(param, function.constant(op, function.ty(param)));
                }
            }
            substitution.apply(function);
        }
        let constant = |&arg: &ValueId| {
            Some(function.op(arg)).filter(|op| matches!(op, Op::Const(_) | Op::Address(..)))
        };
        for (_, inst) in function.insts_in(&function.reverse_postorder()) {
            let Op::Call(callee) = function.op(inst) else {
                continue;
            };
            let args = function.values[inst].args.iter().map(constant);
            let agreed = passed[callee].get_or_insert_with(|| args.clone().collect());
            for (agreed, arg) in agreed.iter_mut().zip(args) {
                *agreed = agreed.filter(|&op| Some(op) == arg);
            }
        }
    }
}
