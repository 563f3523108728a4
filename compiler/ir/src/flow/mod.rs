//! Control flow within one function: edges, dominators, loops and their counters, and liveness.

mod cfg;
mod condition;
mod dominators;
mod induction;
mod liveness;
mod loop_form;
mod loops;

pub use cfg::*;
pub use condition::*;
pub use dominators::*;
pub use induction::*;
pub use liveness::*;
pub use loops::*;

use crate::{BlockId, Function};

/// The three views of a function's control flow that most passes want together.
#[derive(Clone, Debug)]
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Flow {
            cfg,
            dominators,
            loops,
        }
    }

    /// Whether every iteration of the loop runs `block`, the last one too.
    pub fn always_runs(&self, id: LoopId, block: BlockId) -> bool {
        let mut ends = self.loops[id]
            .exits
            .iter()
            .chain(&self.loops[id].back_edges);
        ends.all(|edge| self.dominators.dominates(block, edge.from))
    }
}
