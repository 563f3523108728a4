//! Whole-program facts: drops what the entry cannot reach, and finds constants across functions.

use crate::analysis::effects::Effects;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use dilp_ir::{CallGraph, FuncId, Module, Op, Role, Substitution, Symbol, ValueId};
use std::collections::BTreeSet;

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
                pending.extend(
                    module.functions[id]
                        .values
                        .values()
                        .filter_map(|it| it.op.symbol()),
                );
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
    let renamed = |symbol| match symbol {
        Symbol::Function(id) => Symbol::Function(functions[id]),
        Symbol::Global(id) => Symbol::Global(globals[id]),
    };
    module.entry = functions[module.entry];
    module.focus = module.focus.map(|id| functions[id]);
    for pointer in module.globals.values_mut().flat_map(|it| &mut it.pointers) {
        pointer.target = renamed(pointer.target);
    }
    for function in module.functions.values_mut() {
        function.rename_symbols(renamed);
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
    let (calls, taken) = (
        CallGraph::new(module, module.calls()),
        module.addresses_taken(),
    );
    let mut passed = SecondaryMap::<FuncId, Option<Vec<Option<Op>>>>::new();
    for (id, recurses) in calls.bottom_up().rev() {
        let function = &mut module.functions[id];
        if function.role == Role::Plain && !taken[id] && !recurses {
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
        for (_, inst) in function.insts() {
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
