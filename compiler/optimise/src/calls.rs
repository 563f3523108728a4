//! The call graph.

use crate::code::Inspect;
use cranelift_entity::{EntityRef, SecondaryMap};
use dilp_ir::{FuncId, Module, Op, Symbol};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

pub struct CallGraph {
    /// One edge for each direct call.
    graph: DiGraph<FuncId, ()>,
    /// Groups of functions that call each other, callees first.
    pub bottom_up: Vec<Vec<FuncId>>,
    pub call_sites: SecondaryMap<FuncId, u32>,
    pub address_taken: SecondaryMap<FuncId, bool>,
    pub recursive: SecondaryMap<FuncId, bool>,
    pub reaches_indirect_call: SecondaryMap<FuncId, bool>,
}

fn node(id: FuncId) -> NodeIndex {
    NodeIndex::new(id.index())
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let mut calls = CallGraph {
            graph: DiGraph::new(),
            bottom_up: Vec::new(),
            call_sites: SecondaryMap::new(),
            address_taken: SecondaryMap::new(),
            recursive: SecondaryMap::new(),
            reaches_indirect_call: SecondaryMap::new(),
        };
        for id in module.functions.keys() {
            calls.graph.add_node(id);
        }
        for pointer in module.globals.values().flat_map(|global| &global.pointers) {
            if let Symbol::Function(id) = pointer.target {
                calls.address_taken[id] = true;
            }
        }
        for id in module.functions.keys() {
            calls.scan(module, id);
        }
        for group in kosaraju_scc(&calls.graph) {
            let group: Vec<_> = group.iter().map(|&node| calls.graph[node]).collect();
            let recursive = group.len() > 1 || calls.callees(group[0]).any(|id| id == group[0]);
            let mut near = group.iter().flat_map(|&id| calls.callees(id).chain([id]));
            let indirect = near.any(|id| calls.reaches_indirect_call[id]);
            drop(near);
            for &id in &group {
                calls.recursive[id] = recursive;
                calls.reaches_indirect_call[id] = indirect;
            }
            calls.bottom_up.push(group);
        }
        calls
    }

    fn scan(&mut self, module: &Module, caller: FuncId) {
        let function = &module.functions[caller];
        let order = function.reverse_postorder();
        for (_, inst) in function.insts_in(&order) {
            match function.op(inst) {
                Op::Call(callee) => {
                    self.graph.add_edge(node(caller), node(callee), ());
                    self.call_sites[callee] += 1;
                }
                Op::CallIndirect => self.reaches_indirect_call[caller] = true,
                _ => {}
            }
        }
        for value in order.iter().flat_map(|&block| function.used_in(block)) {
            if let Op::Address(Symbol::Function(id), _) = function.op(value) {
                self.address_taken[id] = true;
            }
        }
    }

    pub fn callees(&self, caller: FuncId) -> impl Iterator<Item = FuncId> + '_ {
        let callees = self.graph.neighbors(node(caller));
        callees.map(|callee| self.graph[callee])
    }
}
