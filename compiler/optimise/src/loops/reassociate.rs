//! Regroups integer sums, products and logic so that the operand which is ready last comes last.
//! That takes the others off a loop's recurrence, and brings invariant ones together.

use cranelift_entity::SecondaryMap;
use dilp_ir::{BlockId, Flow, Function, Nest, Op, ValueId};

/// When a value that the previous iteration computed is taken to be ready: after all else.
const CARRIED: u32 = 1 << 12;

#[derive(Clone, Copy, Default)]
struct Timing {
    /// The cycle, counted from the start of the innermost loop.
    ready: u32,
    /// Where it stands in the block at hand, from 1.
    position: usize,
    block: Option<BlockId>,
}

struct Regrouper<'a> {
    function: &'a mut Function,
    uses: SecondaryMap<ValueId, u32>,
    timings: SecondaryMap<ValueId, Timing>,
}

pub fn run(function: &mut Function) {
    let flow = Flow::new(function);
    let definitions = function.definitions(&flow.cfg.order);
    let mut regrouper = Regrouper {
        uses: function.use_counts(&flow.cfg.order),
        timings: SecondaryMap::new(),
        function,
    };
    for nest in Nest::all(&flow, &definitions).filter(|it| it.body().children.is_empty()) {
        let body = nest.body();
        for &param in &regrouper.function.blocks[body.header].params {
            regrouper.timings[param].ready = CARRIED;
        }
        for induction in nest.inductions(regrouper.function) {
            regrouper.timings[induction.param].ready = 1;
        }
        for &block in &body.blocks {
            regrouper.regroup_block(block);
        }
        for value in body
            .blocks
            .iter()
            .flat_map(|&it| regrouper.function.defined_in(it))
        {
            regrouper.timings[value] = Timing::default();
        }
    }
}

impl Regrouper<'_> {
    /// The arguments of `inst` that are inner nodes of its tree.
    fn branches(&self, inst: ValueId, block: BlockId) -> impl Iterator<Item = ValueId> + '_ {
        let value = &self.function.values[inst];
        let is_tree = matches!(value.op, Op::Binary(binary) if binary.regroups())
            && !self.function.ty(inst).is_float();
        value.args.iter().copied().filter(move |&arg| {
            is_tree
                && self.function.op(arg) == value.op
                && self.uses[arg] == 1
                && self.timings[arg].block == Some(block)
        })
    }

    fn regroup_block(&mut self, block: BlockId) {
        let insts = self.function.blocks[block].insts.clone();
        let mut inner = rustc_hash::FxHashSet::default();
        for (position, &inst) in (1..).zip(&insts) {
            self.timings[inst].position = position;
            self.timings[inst].block = Some(block);
            inner.extend(self.branches(inst, block));
        }
        let mut order = Vec::new();
        for &root in insts.iter().filter(|it| !inner.contains(it)) {
            for node in self.regroup_tree(root, block) {
                let value = &self.function.values[node];
                let ready = value.args.iter().map(|&arg| self.timings[arg].ready).max();
                let latency = if value.op.access().is_some() { 3 } else { 1 };
                self.timings[node].ready = ready.unwrap_or(0) + latency;
                order.push(node);
            }
        }
        order.sort_by_key(|&inst| self.timings[inst].position);
        self.function.blocks[block].insts = order;
    }

    /// Rebuilds the tree as a chain of the same instructions, and gives them, root last. Each link
    /// stands just after its operands, so that no more values are alive than before.
    fn regroup_tree(&mut self, root: ValueId, block: BlockId) -> Vec<ValueId> {
        let (mut nodes, mut leaves) = (vec![root], Vec::new());
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            let first_new = nodes.len();
            nodes.extend(self.branches(node, block));
            let args = self.function.values[node].args.iter();
            leaves.extend(args.filter(|arg| !nodes[first_new..].contains(arg)));
            next += 1;
        }
        nodes.reverse();
        if nodes.len() == 1 {
            return nodes;
        }
        let position = |timing: Timing| {
            if timing.block == Some(block) {
                timing.position
            } else {
                0
            }
        };
        leaves.sort_by_key(|&leaf: &ValueId| {
            (self.timings[leaf].ready, position(self.timings[leaf]))
        });
        let mut sum = leaves[0];
        for (&node, &leaf) in nodes.iter().zip(&leaves[1..]) {
            let args = if self.function.bits(sum).is_some() {
                [leaf, sum]
            } else {
                [sum, leaf]
            };
            self.function.values[node].args = args[..].into();
            if node != root {
                self.function.values[node].name = None;
                self.timings[node].position =
                    position(self.timings[sum]).max(position(self.timings[leaf]));
            }
            sum = node;
        }
        nodes
    }
}
