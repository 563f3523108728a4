//! Which functions call which, and what follows for each from all that it calls.

use crate::{FuncId, Module, Op, Symbol, graph};
use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

/// It has a node for each function and one more, [`Module::any_callee`].
#[derive(Default)]
pub struct CallGraph {
    graph: DiGraph<(), ()>,
    /// Groups of functions that call each other, callees first.
    groups: Vec<Vec<FuncId>>,
}

impl CallGraph {
    /// `calls` are pairs of a caller and a callee.
    pub fn new(module: &Module, calls: impl IntoIterator<Item = [FuncId; 2]>) -> CallGraph {
        let edges = calls.into_iter().map(|pair| pair.map(FuncId::index));
        let graph = graph::numbered(module.functions.len() + 1, edges);
        let groups = graph::components(&graph).into_iter();
        let groups = groups.map(|group| group.into_iter().map(FuncId::new).collect());
        CallGraph {
            groups: groups.collect(),
            graph,
        }
    }

    /// One for each call.
    pub fn callees(&self, caller: FuncId) -> impl Iterator<Item = FuncId> + '_ {
        let callees = self.graph.neighbors(NodeIndex::new(caller.index()));
        callees.map(|callee| FuncId::new(callee.index()))
    }

    /// Each function after those that it calls, as far as recursion allows, and whether it recurses.
    pub fn bottom_up(&self) -> impl DoubleEndedIterator<Item = (FuncId, bool)> + '_ {
        let members = self.groups.iter().flat_map(move |group| {
            let recurses = group.len() > 1 || self.callees(group[0]).any(|id| id == group[0]);
            group.iter().map(move |&id| (id, recurses))
        });
        members.filter(|(id, _)| id.index() + 1 < self.graph.node_count())
    }

    /// Has each function's summary `include` those of all that it may call, directly or not.
    pub fn close<T: Clone + Default>(
        &self,
        summaries: &mut SecondaryMap<FuncId, T>,
        include: impl Fn(&mut T, &T),
    ) {
        for group in &self.groups {
            let mut whole = T::default();
            for reached in group.iter().flat_map(|&id| self.callees(id).chain([id])) {
                include(&mut whole, &summaries[reached]);
            }
            for &member in group {
                summaries[member] = whole.clone();
            }
        }
    }
}

impl Module {
    /// No function: it stands for whichever one a pointer that cannot be followed may lead to.
    pub fn any_callee(&self) -> FuncId {
        self.functions.next_key()
    }

    /// The caller and the callee of each call that is no call of the host.
    pub fn calls(&self) -> impl Iterator<Item = [FuncId; 2]> + '_ {
        self.functions.iter().flat_map(move |(caller, function)| {
            function
                .insts()
                .filter_map(move |(_, inst)| match function.op(inst) {
                    Op::Call(callee) => Some([caller, callee]),
                    Op::CallIndirect => Some([caller, self.any_callee()]),
                    _ => None,
                })
        })
    }

    /// Whether any code or data has each function's address.
    pub fn addresses_taken(&self) -> SecondaryMap<FuncId, bool> {
        let in_data = self.globals.values().flat_map(|global| &global.pointers);
        let in_code = self.functions.values().flat_map(|function| {
            let blocks = function.reverse_postorder().into_iter();
            blocks
                .flat_map(|block| function.used_in(block))
                .map(|value| function.op(value))
                .filter(|op| op.is_constant())
                .filter_map(Op::symbol)
        });
        let mut taken = SecondaryMap::new();
        for symbol in in_data.map(|pointer| pointer.target).chain(in_code) {
            if let Symbol::Function(id) = symbol {
                taken[id] = true;
            }
        }
        taken
    }
}
