//! The costs that need no schedule: cut edges, load balance and register pressure.

use super::{Cost, Task};
use crate::graph::Role;
use crate::options::PartitionCost;

/// Cutting nothing is always cheapest, so each node that a partition has beyond this much of an
/// even share costs as much as two cuts.
const FAIR_SHARE: f64 = 1.25;

pub struct Simple<'a> {
    task: &'a Task<'a>,
    cost: PartitionCost,
    /// A count for each partition.
    counts: Vec<u32>,
    /// For each result, the partitions that have yet to read it, a bit each.
    wanted: Vec<u64>,
}

impl<'a> Simple<'a> {
    pub fn new(task: &'a Task, cost: PartitionCost) -> Simple<'a> {
        Simple {
            task,
            cost,
            counts: vec![0; task.partitions],
            wanted: vec![0; task.graph.nodes.len()],
        }
    }

    fn count_loads(&mut self, partitions: &[u8]) {
        for (node, &partition) in self.task.graph.nodes.iter().zip(partitions) {
            self.counts[usize::from(partition)] += u32::from(node.role != Role::Input);
        }
    }

    fn cut_edges(&mut self, partitions: &[u8]) -> f64 {
        self.count_loads(partitions);
        let nodes = self.task.graph.nodes.iter().zip(partitions);
        let cut: usize = nodes
            .map(|(node, &own)| {
                node.sources()
                    .filter(|link| partitions[link.node] != own)
                    .count()
            })
            .sum();
        let share = (FAIR_SHARE * partitions.len() as f64 / self.task.partitions as f64).ceil();
        cut as f64
            + self
                .counts
                .iter()
                .map(|&load| 2.0 * (f64::from(load) - share).max(0.0))
                .sum::<f64>()
    }

    /// The sum of squares is least where the loads are most even.
    fn load_balance(&mut self, partitions: &[u8]) -> f64 {
        self.count_loads(partitions);
        self.counts
            .iter()
            .map(|&load| f64::from(load * load))
            .sum::<f64>()
            / 2.0
    }

    /// The most values that one partition holds at once in program order, plus the mean of all
    /// that are held.
    fn register_pressure(&mut self, partitions: &[u8]) -> f64 {
        self.wanted.fill(0);
        let (mut most, mut held, mut total) = (0, 0, 0);
        for (index, node) in self.task.graph.nodes.iter().enumerate().rev() {
            for partition in
                (0..self.counts.len()).filter(|partition| self.wanted[index] >> partition & 1 == 1)
            {
                self.counts[partition] -= 1;
                held -= 1;
            }
            let own = usize::from(partitions[index]);
            for link in node.sources() {
                let new = u32::from(self.wanted[link.node] >> own & 1 == 0);
                self.wanted[link.node] |= 1 << own;
                self.counts[own] += new;
                held += new;
            }
            most = most.max(self.counts[own]);
            total += held;
        }
        f64::from(most) + f64::from(total) / partitions.len().max(1) as f64
    }
}

impl Cost for Simple<'_> {
    fn cost(&mut self, partitions: &[u8]) -> f64 {
        self.counts.fill(0);
        match self.cost {
            PartitionCost::LoadBalance => self.load_balance(partitions),
            PartitionCost::RegisterPressure => self.register_pressure(partitions),
            PartitionCost::CutEdges | PartitionCost::ScheduleLength => self.cut_edges(partitions),
        }
    }
}
