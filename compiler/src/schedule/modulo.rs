//! Modulo scheduling: the least interval at which a loop's iterations can start.

use super::list::{Misfit, Scheduler};
use super::{Job, Rules, Schedule};
use crate::graph::Graph;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use std::cmp::Reverse;

/// How often one interval is tried again with the nodes that came too early put later.
const RETRIES: usize = 4;

/// The cycles of a loop's graph.
pub struct Recurrences {
    /// Each node's strongly connected component. Links never lead to a later one.
    pub component: Vec<usize>,
    /// The nodes of the slowest recurrence that closes in one iteration.
    pub slowest: Vec<usize>,
    pub cycles: u32,
}

impl Recurrences {
    /// `crossing` gives the cycles that an operand loses between two nodes.
    pub fn new(graph: &Graph, crossing: impl Fn(usize, usize) -> u32) -> Recurrences {
        let count = graph.nodes.len();
        let mut links = DiGraph::<(), ()>::with_capacity(count, 2 * count);
        for _ in 0..count {
            links.add_node(());
        }
        for node in 0..count {
            links.extend_with_edges(
                graph
                    .all_links(node)
                    .map(|(link, _)| (node as u32, link.node as u32)),
            );
        }
        let mut found = Recurrences {
            component: vec![0; count],
            slowest: Vec::new(),
            cycles: 0,
        };
        for (number, nodes) in kosaraju_scc(&links).iter().enumerate() {
            nodes
                .iter()
                .for_each(|node| found.component[node.index()] = number);
        }
        (0..count).for_each(|first| found.measure(graph, first, &crossing));
        found
    }

    /// Considers the longest chains from `first` to each node that leads back to it.
    fn measure(&mut self, graph: &Graph, first: usize, crossing: impl Fn(usize, usize) -> u32) {
        let closes = |last: usize| last >= first && self.component[last] == self.component[first];
        let closing: Vec<_> = graph
            .all_links(first)
            .filter(|(link, _)| link.distance == 1 && closes(link.node))
            .collect();
        let Some(end) = closing.iter().map(|(link, _)| link.node).max() else {
            return;
        };
        // For each node from `first` on, the chain's length and the node before.
        let mut chains: Vec<Option<(u32, usize)>> = vec![Some((0, first))];
        for node in first + 1..=end {
            let extend = |(before, cycles): (usize, u32)| {
                let (length, _) = chains[before.checked_sub(first)?]?;
                Some((length + cycles + crossing(before, node), before))
            };
            chains.push(graph.links(node).filter_map(extend).max());
        }
        for (link, cycles) in closing {
            let round = chains[link.node - first].map_or(0, |(length, _)| {
                length + cycles + crossing(link.node, first)
            });
            if round > self.cycles {
                self.cycles = round;
                let before = |&node: &usize| {
                    chains[node - first]
                        .filter(|_| node != first)
                        .map(|(_, before)| before)
                };
                self.slowest = std::iter::successors(Some(link.node), before).collect();
                self.slowest.reverse();
            }
        }
    }
}

/// Tries intervals from the least that the tiles and recurrences allow, up to `longest`.
pub fn schedule_loop(job: &Job, rules: &Rules, longest: u32) -> Option<Schedule> {
    let crossing = |from: usize, to: usize| rules.crossing(job.tiles[from], job.tiles[to]);
    let recurrences = Recurrences::new(&job.graph, crossing);
    let mut loads = vec![0; rules.mesh.tile_count()];
    job.tiles.iter().for_each(|tile| loads[tile.index()] += 1);
    let mut interval = loads.into_iter().fold(recurrences.cycles, u32::max);

    // Each recurrence is placed after all that feeds it, its longest chains first.
    let heights = job.graph.heights(crossing);
    let mut stage = vec![0; job.graph.nodes.len()];
    let mut order: Vec<usize> = (0..job.graph.nodes.len()).collect();
    order.sort_by_key(|&node| recurrences.component[node]);
    for &node in &order {
        let own = recurrences.component[node];
        let feeders = job
            .graph
            .all_links(node)
            .map(|(link, _)| recurrences.component[link.node]);
        stage[own] = feeders
            .filter(|&feeder| feeder != own)
            .map(|feeder| stage[feeder] + 1)
            .fold(stage[own], u32::max);
    }
    order.sort_by_key(|&node| {
        (
            stage[recurrences.component[node]],
            Reverse(heights[node]),
            node,
        )
    });

    while interval <= longest {
        let mut floors = vec![0; order.len()];
        for _ in 0..RETRIES {
            match Scheduler::new(job, rules, Some(interval)).run(&order, &floors) {
                Ok(schedule) => return Some(schedule),
                Err(Misfit::Early(nodes)) => nodes
                    .into_iter()
                    .for_each(|(node, cycle)| floors[node] = cycle),
                Err(Misfit::Full) => break,
            }
        }
        interval += 1 + interval / 24;
    }
    None
}
