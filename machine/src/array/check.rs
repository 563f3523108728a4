//! Checks data paths against the operator table and the array's limits.

use super::*;
use crate::Machine;
use std::collections::{BTreeMap, BTreeSet};

/// Wiring takes no rows, so these bound what a text can ask of the simulator.
const MOST_NODES: usize = 1024;
const LATEST_CYCLE: u32 = 10_000;

/// Why the array cannot hold a data path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathFlaw {
    pub path: PathId,
    pub node: Option<PathNodeId>,
    pub message: String,
}

/// Gives the rows of each configuration.
pub fn check_paths(
    paths: &PrimaryMap<PathId, DataPath>,
    machine: &Machine,
) -> Result<BTreeMap<u32, u32>, PathFlaw> {
    let mut configurations = BTreeMap::new();
    for (id, path) in paths {
        let flaw = |node, message| PathFlaw {
            path: id,
            node,
            message: format!("in data path `{}`, {message}", path.name),
        };
        path.check(machine)
            .map_err(|(node, message)| flaw(node, message))?;
        let rows = configurations.entry(path.configuration).or_default();
        *rows += path.rows(&machine.operators);
        if *rows > machine.array_rows {
            let (number, most) = (path.configuration, machine.array_rows);
            let message =
                format!("configuration {number} grows to {rows} rows, and the array has {most}");
            return Err(flaw(None, message));
        }
    }
    Ok(configurations)
}

impl DataPath {
    /// Checks all but the area, which paths share. A complaint names its node, if it has one.
    pub fn check(&self, machine: &Machine) -> Result<(), (Option<PathNodeId>, String)> {
        let latest = self
            .nodes
            .values()
            .map(|node| node.at)
            .fold(self.interval, u32::max);
        if self.interval == 0 || latest > LATEST_CYCLE || self.nodes.len() > MOST_NODES {
            let message = format!(
                "the interval must be at least 1, no cycle may pass {LATEST_CYCLE}, and there may be at most {MOST_NODES} nodes"
            );
            return Err((None, message));
        }
        let (mut port, mut queues) = (BTreeSet::new(), 0);
        for (id, node) in &self.nodes {
            let fail = |message| (Some(id), format!("`{}` {message}", node.operation.name()));
            self.check_operands(id)
                .map_err(|message| fail(message.into()))?;
            self.check_timing(node, &machine.operators).map_err(fail)?;
            if node.operation.uses_port() && !port.insert(node.at % self.interval) {
                let slot = node.at % self.interval;
                return Err(fail(format!(
                    "is the second access in cycle {slot} of the interval, and memory serves one"
                )));
            }
            queues += u32::from(node.operation.uses_queue());
            if queues > machine.array_queues {
                return Err(fail(format!(
                    "needs a queue, and all {} are taken",
                    machine.array_queues
                )));
            }
        }
        Ok(())
    }

    fn check_operands(&self, id: PathNodeId) -> Result<(), &'static str> {
        let node = &self.nodes[id];
        let carries = node.operation == Operation::Carry;
        let fixed = if node.operation.uses_queue() {
            2
        } else {
            usize::from(carries)
        };
        let wired = || node.sources().filter_map(Operand::node);
        let beyond = |source| matches!(source, Operand::Register(number) if usize::from(number) >= COPROCESSOR_REGISTERS);
        if node
            .operation
            .arity()
            .is_some_and(|arity| arity != node.operands.len())
        {
            Err("has the wrong number of operands")
        } else if node.operands.len() >= COPROCESSOR_REGISTERS || node.sources().any(beyond) {
            Err("needs more registers than the coprocessor has")
        } else if node.guard.is_some() && !node.operation.acts() {
            Err("takes no guard; only stores and exits do")
        } else if node
            .sources()
            .take(fixed)
            .any(|source| source.node().is_some())
        {
            Err("must start from numbers or registers")
        } else if wired().any(|from| self.nodes.get(from).is_none_or(|it| it.operation.acts())) {
            Err("reads a node that gives no value")
        } else if !carries && wired().any(|from| from >= id) {
            Err("reads a node that stands after it, which only `carry` can")
        } else {
            Ok(())
        }
    }

    fn check_timing(&self, node: &PathNode, table: &OperatorTable) -> Result<(), String> {
        if table.cost(node.operator()).is_none() {
            return Err(format!(
                "needs `{}`, which the operator table lacks",
                node.operator().name()
            ));
        }
        let arrival = |wire: Wire| {
            (self.nodes[wire.from].ready(table)).saturating_sub(wire.distance * self.interval)
        };
        match node.wires().map(arrival).max() {
            Some(ready) if ready > node.at => Err(format!(
                "starts in cycle {}, but its operands are ready only in cycle {ready}",
                node.at
            )),
            _ => Ok(()),
        }
    }
}
