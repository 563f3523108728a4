//! Where values are defined, used and live.

use crate::{BlockId, Cfg, Function, ValueId};
use cranelift_entity::SecondaryMap;

/// The block that defines each parameter and instruction; none for constants and garbage.
pub type Definitions = SecondaryMap<ValueId, Option<BlockId>>;

impl Function {
    /// The parameters of `block`, then its instructions.
    pub fn defined_in(&self, block: BlockId) -> impl Iterator<Item = ValueId> + '_ {
        let block = &self.blocks[block];
        block.params.iter().chain(&block.insts).copied()
    }

    /// Each use in `block`, those of its end included.
    pub fn used_in(&self, block: BlockId) -> impl Iterator<Item = ValueId> + '_ {
        let block = &self.blocks[block];
        let args = block.insts.iter().flat_map(|&inst| &self.values[inst].args);
        args.copied().chain(block.end.uses())
    }

    /// Where the values of `blocks` are defined.
    pub fn definitions(&self, blocks: &[BlockId]) -> Definitions {
        let mut definitions = Definitions::with_capacity(self.values.len());
        for &block in blocks {
            for value in self.defined_in(block) {
                definitions[value] = Some(block);
            }
        }
        definitions
    }

    /// How many times `blocks` use each value.
    pub fn use_counts(&self, blocks: &[BlockId]) -> SecondaryMap<ValueId, u32> {
        let mut counts = SecondaryMap::with_capacity(self.values.len());
        for value in blocks.iter().flat_map(|&block| self.used_in(block)) {
            counts[value] += 1;
        }
        counts
    }
}

/// The values that cross each block's borders, in order of id. Constants are never listed.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    live_in: SecondaryMap<BlockId, Vec<ValueId>>,
    live_out: SecondaryMap<BlockId, Vec<ValueId>>,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Liveness {
        let definitions = function.definitions(&cfg.order);
        let mut uses = Vec::new();
        for &block in &cfg.order {
            let foreign = |&value: &ValueId| definitions[value].is_some_and(|home| home != block);
            uses.extend((function.used_in(block).filter(foreign)).map(|value| (value, block)));
        }
        uses.sort_unstable();
        let mut live = Liveness::default();
        let mut pending = Vec::new();
        // Values are taken one at a time, so a list holds the present one only as its last.
        let add = |list: &mut Vec<ValueId>, value| {
            let fresh = list.last() != Some(&value);
            list.extend(fresh.then_some(value));
            fresh
        };
        for (value, user) in uses {
            pending.push(user);
            while let Some(block) = pending.pop() {
                if definitions[value] != Some(block) && add(&mut live.live_in[block], value) {
                    let sources = cfg.predecessors(block);
                    pending.extend(sources.filter(|&from| add(&mut live.live_out[from], value)));
                }
            }
        }
        live
    }

    /// What `block` or a later one needs from before it, without the block's own parameters.
    pub fn live_in(&self, block: BlockId) -> &[ValueId] {
        &self.live_in[block]
    }

    /// The union of the successors' `live_in`. An edge's arguments are used inside its source.
    pub fn live_out(&self, block: BlockId) -> &[ValueId] {
        &self.live_out[block]
    }
}
