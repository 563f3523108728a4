//! Pipelines a data path. Each operation has its own hardware, so only recurrences and the one
//! memory port limit how often an iteration can start.

use crate::body::Body;
use crate::net::Net;
use cranelift_entity::{EntityRef, SecondaryMap};
use dilp_machine::array::{Operation, PathNodeId};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

pub type Times = SecondaryMap<PathNodeId, u32>;

/// `to` starts at least `cycles` after `from` did, `distance` iterations before.
#[derive(Clone, Copy)]
pub struct Constraint {
    from: PathNodeId,
    to: PathNodeId,
    cycles: u32,
    distance: u32,
}

pub struct Constraints {
    /// In the order of `to`.
    all: Vec<Constraint>,
    nodes: usize,
    /// The nodes that use the memory port.
    ported: Vec<PathNodeId>,
}

pub struct Schedule {
    pub interval: u32,
    pub times: Times,
    /// The least interval that the recurrences alone allow.
    pub critical_cycle: u32,
}

impl Constraint {
    /// The earliest start that it leaves to `to`.
    fn bound(&self, times: &Times, interval: u32) -> i64 {
        i64::from(times[self.from] + self.cycles) - i64::from(self.distance) * i64::from(interval)
    }
}

impl Constraints {
    pub fn new(net: &Net, body: &Body) -> Constraints {
        let cycles = |id: PathNodeId| {
            net.nodes[id]
                .cost(&body.scope.machine.operators)
                .cycles
                .into()
        };
        let ordered =
            |id: &PathNodeId| net.origins[*id].is_some() || net.nodes[*id].operation.acts();
        let ordered: Vec<_> = net.nodes.keys().filter(ordered).collect();
        let mut all = Vec::new();
        for (to, node) in &net.nodes {
            all.extend(node.wires().map(|wire| Constraint {
                from: wire.from,
                to,
                cycles: cycles(wire.from),
                distance: wire.distance,
            }));
            for &from in ordered.iter().filter(|_| net.origins[to].is_some()) {
                // A load may share its cycle with a store after it.
                let cycles = if net.nodes[from].operation.acts() {
                    cycles(from)
                } else {
                    0
                };
                all.extend(order(net, body, from, to).map(|distance| Constraint {
                    from,
                    to,
                    cycles,
                    distance,
                }));
            }
        }
        let ported = net
            .nodes
            .keys()
            .filter(|&id| net.nodes[id].operation.uses_port());
        Constraints {
            all,
            nodes: net.nodes.len(),
            ported: ported.collect(),
        }
    }

    /// Moves nodes later until every constraint holds. False if a recurrence outlasts the interval.
    fn settle(&self, times: &mut Times, interval: u32) -> bool {
        let backward = self.all.iter().filter(|it| it.distance > 0).count();
        (0..backward.min(self.nodes) + 2).any(|_| {
            let mut settled = true;
            for constraint in &self.all {
                let bound = constraint.bound(times, interval);
                if bound > times[constraint.to].into() {
                    (times[constraint.to], settled) = (bound as u32, false);
                }
            }
            settled
        })
    }

    /// The least interval that the recurrences allow, and the earliest times under it.
    pub fn earliest(&self) -> (u32, Times) {
        let attempt = |interval| {
            let mut times = Times::with_capacity(self.nodes);
            self.settle(&mut times, interval)
                .then_some((interval, times))
        };
        let doubled = (0..).find_map(|power| attempt(1 << power));
        let mut best = doubled.expect("a long enough interval holds every recurrence");
        let mut too_short = best.0 / 2;
        while too_short + 1 < best.0 {
            let middle = too_short.midpoint(best.0);
            match attempt(middle) {
                Some(better) => best = better,
                None => too_short = middle,
            }
        }
        best
    }

    pub fn schedule(&self) -> Schedule {
        let (critical_cycle, _) = self.earliest();
        let least = critical_cycle.max(self.ported.len() as u32);
        let found = (least..).find_map(|interval| Some((interval, self.share_port(interval)?)));
        let (interval, times) = found.expect("a long enough interval has a cycle for every access");
        Schedule {
            interval,
            times,
            critical_cycle,
        }
    }

    /// Gives each access its own cycle of the interval, the earliest first.
    fn share_port(&self, interval: u32) -> Option<Times> {
        let (mut times, mut accesses) = (Times::with_capacity(self.nodes), self.ported.clone());
        for _ in 0..2 * accesses.len() + 2 {
            self.settle(&mut times, interval).then_some(())?;
            accesses.sort_by_key(|&id| (times[id], id));
            let (mut taken, mut moved) = (vec![false; interval as usize], false);
            for &id in &accesses {
                while std::mem::replace(&mut taken[(times[id] % interval) as usize], true) {
                    (times[id], moved) = (times[id] + 1, true);
                }
            }
            if !moved {
                return Some(times);
            }
        }
        None
    }

    /// For each node, the size and number of its strongly connected component under some constraints.
    pub fn components(
        &self,
        counts: impl Fn(&Constraint) -> bool,
    ) -> SecondaryMap<PathNodeId, [usize; 2]> {
        let mut graph = DiGraph::<(), ()>::with_capacity(self.nodes, self.all.len());
        for _ in 0..self.nodes {
            graph.add_node(());
        }
        let counted = self.all.iter().filter(|it| counts(it));
        graph.extend_with_edges(counted.map(|it| (it.from.as_u32(), it.to.as_u32())));
        let mut components = SecondaryMap::new();
        for (number, nodes) in kosaraju_scc(&graph).iter().enumerate() {
            for node in nodes {
                components[PathNodeId::new(node.index())] = [nodes.len(), number];
            }
        }
        components
    }

    /// The nodes of the recurrences that leave no slack.
    pub fn critical(&self, schedule: &Schedule) -> Vec<PathNodeId> {
        let Schedule {
            times, interval, ..
        } = schedule;
        let tight = self.components(|it| it.bound(times, *interval) == times[it.to].into());
        (0..self.nodes)
            .map(PathNodeId::new)
            .filter(|&id| tight[id][0] > 1)
            .collect()
    }
}

/// The fewest iterations by which the access `to` may follow `from`, where it has to wait for it.
fn order(net: &Net, body: &Body, from: PathNodeId, to: PathNodeId) -> Option<u32> {
    let [first, second] = [from, to].map(|id| net.nodes[id].operation);
    if first == Operation::Exit {
        return second.is_store().then_some((from > to).into());
    }
    let (one, other) = net.origins[from].zip(net.origins[to])?;
    (first.is_store() || second.is_store()).then_some(())?;
    let overlap = body.overlap(one.inst, other.inst);
    let both_run = one
        .part
        .zip(other.part)
        .is_none_or(|(one, other)| body.accesses.may_follow(one, other));
    if from < to && overlap.same_iteration && both_run {
        Some(0)
    } else {
        overlap.carried
    }
}
