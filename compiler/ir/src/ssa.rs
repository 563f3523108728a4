//! Puts a variable with several definitions into SSA form, adding only the parameters that are read.

use crate::{BlockId, Flow, Function, Name, Op, Type, ValueId};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// What all the variables of one function share. Valid while no edge changes its ends.
pub struct SsaBuilder<'a> {
    flow: &'a Flow,
    frontiers: SecondaryMap<BlockId, Vec<BlockId>>,
}

/// A variable whose definitions are all known. Where none reaches, it reads as zero.
pub struct Variable<'a> {
    flow: &'a Flow,
    ty: Type,
    name: Option<Name>,
    /// The iterated dominance frontier of the definitions.
    joins: FxHashSet<BlockId>,
    at_start: FxHashMap<BlockId, ValueId>,
    at_end: FxHashMap<BlockId, ValueId>,
}

impl<'a> SsaBuilder<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        let frontiers = flow.dominators.frontiers(&flow.cfg);
        SsaBuilder { flow, frontiers }
    }

    /// A variable that holds the given value at the end of each given block. A block's last counts.
    pub fn variable(
        &self,
        ty: Type,
        name: Option<Name>,
        definitions: &[(BlockId, ValueId)],
    ) -> Variable<'a> {
        let mut joins = FxHashSet::default();
        let mut pending: Vec<_> = definitions.iter().map(|&(block, _)| block).collect();
        while let Some(block) = pending.pop() {
            pending.extend((self.frontiers[block].iter()).filter(|&&join| joins.insert(join)));
        }
        Variable {
            flow: self.flow,
            ty,
            name,
            joins,
            at_start: FxHashMap::default(),
            at_end: definitions.iter().copied().collect(),
        }
    }
}

impl Variable<'_> {
    /// The value as `block` begins.
    pub fn at_start(&mut self, function: &mut Function, block: BlockId) -> ValueId {
        let mut unfilled = Vec::new();
        let value = self.find(function, block, &mut unfilled);
        while let Some(join) = unfilled.pop() {
            for &edge in self.flow.cfg.incoming(join) {
                let arg = match self.at_end.get(&edge.from) {
                    Some(&defined) => defined,
                    None => self.find(function, edge.from, &mut unfilled),
                };
                function.edge_mut(edge).args.push(arg);
            }
        }
        value
    }

    /// The value as `block` ends.
    pub fn at_end(&mut self, function: &mut Function, block: BlockId) -> ValueId {
        let defined = self.at_end.get(&block).copied();
        defined.unwrap_or_else(|| self.at_start(function, block))
    }

    /// Climbs the dominator tree to a definition or a join. A join that gains a parameter is
    /// added to `unfilled`, since its edges still lack the argument.
    fn find(
        &mut self,
        function: &mut Function,
        mut block: BlockId,
        unfilled: &mut Vec<BlockId>,
    ) -> ValueId {
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&known) = self.at_start.get(&block) {
                break known;
            }
            passed.push(block);
            if self.joins.contains(&block) {
                let param = function.add_param(block, self.ty);
                function.values[param].name = self.name.clone();
                unfilled.push(block);
                break param;
            }
            let Some(parent) = self.flow.dominators.parent(block) else {
                break function.constant(Op::Const(0), self.ty);
            };
            if let Some(&defined) = self.at_end.get(&parent) {
                break defined;
            }
            block = parent;
        };
        (self.at_start).extend(passed.into_iter().map(|block| (block, value)));
        value
    }
}
