//! The shapes that loop transformations expect.

use crate::{BlockId, EdgeId, Flow, Function, LoopId, SsaBuilder, ValueId};
use std::collections::BTreeMap;

impl Function {
    /// Gives every loop a preheader, one back edge, and exit blocks that only it leads to.
    /// Returns the flow of the result.
    pub fn normalise_loops(&mut self) -> Flow {
        loop {
            let flow = Flow::new(self);
            let blocks = self.blocks.len();
            for (_, body) in flow.loops.iter() {
                if body.preheader(self).is_none() {
                    self.merge_edges(&body.entries);
                }
                if body.latch().is_none() {
                    self.merge_edges(&body.back_edges);
                }
            }
            // An exit may also be an entry or a back edge, so exits wait until those are settled.
            if self.blocks.len() == blocks {
                self.dedicate_exits(&flow);
            }
            if self.blocks.len() == blocks {
                return flow;
            }
        }
    }

    /// Gives each shared exit a block of its own, which serves all the loops that it leaves.
    fn dedicate_exits(&mut self, flow: &Flow) {
        for (id, body) in flow.loops.iter() {
            // Exits are grouped by target.
            let groups: Vec<&[EdgeId]> = (body.exits)
                .chunk_by(|&one, &other| self.edge(one).to == self.edge(other).to)
                .collect();
            for group in groups {
                let mut sources = flow.cfg.predecessors(self.edge(group[0]).to);
                if sources.any(|from| !flow.loops.contains(id, from)) {
                    self.merge_edges(group);
                }
            }
        }
    }

    /// Makes every value of the given loops reach the outside only as an argument of an exit
    /// edge, so that their blocks can be cloned. `flow` is from [`Function::normalise_loops`] and
    /// stays valid. None of the loops may hold another.
    pub fn close_loops(&mut self, flow: &Flow, loops: &[LoopId]) {
        let mut owners = cranelift_entity::SecondaryMap::<BlockId, Option<LoopId>>::new();
        for &id in loops {
            (flow.loops[id].blocks.iter()).for_each(|&block| owners[block] = Some(id));
        }
        let definitions = self.definitions(&flow.cfg.order);
        let mut users = BTreeMap::<ValueId, Vec<BlockId>>::new();
        for &block in &flow.cfg.order {
            for value in self.used_in(block) {
                let owner = definitions[value].and_then(|home| owners[home]);
                if owner.is_some() && owner != owners[block] {
                    users.entry(value).or_default().push(block);
                }
            }
        }
        if users.is_empty() {
            return;
        }
        let builder = SsaBuilder::new(flow);
        let mut renamed = BTreeMap::<BlockId, BTreeMap<ValueId, ValueId>>::new();
        for (value, blocks) in users {
            let home = definitions[value].expect("it has an owner");
            let exits = &flow.loops[owners[home].expect("it has an owner")].exits;
            let mut targets: Vec<_> = exits.iter().map(|&exit| self.edge(exit).to).collect();
            targets.dedup();
            targets.retain(|&target| flow.dominators.dominates(home, target));
            let mut params = Vec::new();
            for target in targets {
                params.push((target, self.add_param_like(target, value)));
                for &edge in flow.cfg.incoming(target) {
                    self.edge_mut(edge).args.push(value);
                }
            }
            let name = self.values[value].name.clone();
            let mut variable = builder.variable(self.ty(value), name, &params);
            for block in blocks {
                let closed = variable.at_end(self, block);
                renamed.entry(block).or_default().insert(value, closed);
            }
        }
        for (block, names) in renamed {
            self.map_uses(block, |value| *names.get(&value).unwrap_or(&value));
        }
    }
}
