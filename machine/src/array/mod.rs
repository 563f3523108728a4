//! Data paths: loops as the reconfigurable array holds them.
//!
//! Iteration `k` runs each node in cycle `k * interval + at`. The nodes stand in program order: once
//! an exit is taken, no later node and no later iteration acts, and the run ends when all before
//! it have finished.

mod check;
mod operation;
mod table;

pub use check::{PathFlaw, check_paths};
pub use operation::{Function, Operation, Width};
pub use table::{Cost, Operator, OperatorTable};

use crate::{Name, SiteId};
use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// How many registers `mtc2` and `mfc2` reach.
pub const COPROCESSOR_REGISTERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PathId(u32);
entity_impl!(PathId, "path");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PathNodeId(u32);
entity_impl!(PathNodeId, "%");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataPath {
    pub name: Name,
    /// Paths with the same number are loaded together.
    pub configuration: u32,
    /// The cycles between the starts of two iterations.
    pub interval: u32,
    pub nodes: PathNodes,
}

pub type PathNodes = PrimaryMap<PathNodeId, PathNode>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathNode {
    pub operation: Operation,
    pub operands: SmallVec<[Operand; 3]>,
    pub guard: Option<Guard>,
    /// The cycle of its iteration in which it starts.
    pub at: u32,
    pub name: Option<Name>,
    pub site: SiteId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    Node(PathNodeId),
    Number(i32),
    /// What `mtc2` left there before the run.
    Register(u8),
}

/// Holds when `value` is not zero, or if `negated` when it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub value: Operand,
    pub negated: bool,
}

/// A result that a node needs before it starts, from its own iteration or `distance` before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire {
    pub from: PathNodeId,
    pub distance: u32,
}

impl Operand {
    pub fn node(self) -> Option<PathNodeId> {
        match self {
            Operand::Node(id) => Some(id),
            _ => None,
        }
    }
}

impl PathNode {
    pub fn operator(&self) -> Operator {
        match self.operation {
            Operation::Compute(function) => match (function.operator(), &self.operands[..]) {
                (Operator::Shift, [_, Operand::Number(_)]) => Operator::Wiring,
                (operator, _) => operator,
            },
            Operation::Mux => Operator::Multiplexer,
            Operation::Carry => Operator::Wiring,
            Operation::Load(_) | Operation::Read(_) => Operator::Load,
            Operation::Store(_) | Operation::Write(_) => Operator::Store,
            Operation::Exit => Operator::Exit,
        }
    }

    /// Nothing for an operator that the array lacks, which [`check_paths`] refuses.
    pub fn cost(&self, table: &OperatorTable) -> Cost {
        table.cost(self.operator()).unwrap_or_default()
    }

    /// The cycle of its iteration from which its result can be used, or its effect is seen.
    pub fn ready(&self, table: &OperatorTable) -> u32 {
        self.at + u32::from(self.cost(table).cycles)
    }

    /// The operands, then the guard's value.
    pub fn sources(&self) -> impl Iterator<Item = Operand> + '_ {
        (self.operands.iter().copied()).chain(self.guard.map(|guard| guard.value))
    }

    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        (self.operands.iter_mut()).chain(self.guard.as_mut().map(|guard| &mut guard.value))
    }

    /// An exit does not wait for its results: they are collected as the pipeline drains.
    pub fn wires(&self) -> impl Iterator<Item = Wire> + '_ {
        let results = if self.operation == Operation::Exit {
            self.operands.len()
        } else {
            0
        };
        let distance = u32::from(self.operation == Operation::Carry);
        let nodes = self.sources().skip(results).filter_map(Operand::node);
        nodes.map(move |from| Wire { from, distance })
    }
}

impl DataPath {
    pub fn rows(&self, table: &OperatorTable) -> u32 {
        self.nodes
            .values()
            .map(|node| u32::from(node.cost(table).rows))
            .sum()
    }

    /// The cycles that one iteration takes.
    pub fn length(&self, table: &OperatorTable) -> u32 {
        self.nodes
            .values()
            .map(|node| node.ready(table))
            .max()
            .unwrap_or(0)
    }
}
