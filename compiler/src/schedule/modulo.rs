//! Modulo scheduling: the least interval at which a loop's iterations can start.

use super::list::{Misfit, Scheduler};
use super::{Job, Rules, Schedule};
use crate::code::Var;
use crate::graph::Graph;
use crate::registers::REGISTERS;
use dilp_machine::TileId;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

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

impl Schedule {
    /// In a loop, for how many cycles a register of a tile must keep each of one iteration's results.
    pub fn lives(&self) -> impl Iterator<Item = (TileId, u32)> {
        let writes = self
            .issues
            .iter()
            .filter(|issue| issue.inst.def.is_some_and(Var::is_virtual));
        let mut spans: BTreeMap<(TileId, usize), [u32; 2]> = writes
            .map(|issue| ((issue.tile, issue.node), [issue.cycle; 2]))
            .collect();
        for issue in &self.issues {
            for link in issue.operands.iter().flatten() {
                if let Some([_, end]) = spans.get_mut(&(issue.tile, link.node)) {
                    *end = (*end).max(issue.cycle + link.distance * self.interval.unwrap_or(0));
                }
            }
        }
        spans
            .into_iter()
            .map(|((tile, _), [start, end])| (tile, end - start))
    }

    /// A loop's interval, and the cycles that its fullest tile will lose to spills.
    pub fn pace(&self) -> u32 {
        let interval = self.interval.unwrap_or(self.length);
        let mut held: BTreeMap<TileId, (u32, BTreeSet<Var>)> = BTreeMap::new();
        self.lives()
            .for_each(|(tile, life)| held.entry(tile).or_default().0 += life);
        for issue in &self.issues {
            let fixed = issue
                .inst
                .uses
                .iter()
                .zip(&issue.operands)
                .filter(|(var, link)| var.is_virtual() && link.is_none());
            held.entry(issue.tile)
                .or_default()
                .1
                .extend(fixed.map(|(&var, _)| var));
        }
        // The peak lies somewhat above the mean.
        let most = held
            .values()
            .map(|(lives, fixed)| (5 * lives).div_ceil(4 * interval) + fixed.len() as u32)
            .max();
        interval + most.unwrap_or(0).saturating_sub(REGISTERS as u32 - 2)
    }
}

/// Tries intervals from the least that the tiles and recurrences allow, up to `longest`.
pub fn schedule_loop(job: &Job, rules: &Rules, longest: u32) -> Option<Schedule> {
    let crossing = |from: usize, to: usize| rules.crossing(job.tiles[from], job.tiles[to]);
    let Recurrences {
        component, cycles, ..
    } = Recurrences::new(&job.graph, crossing);
    let mut loads = vec![0; rules.mesh.tile_count()];
    job.tiles.iter().for_each(|tile| loads[tile.index()] += 1);
    let mut interval = loads.into_iter().fold(cycles, u32::max);

    // Each recurrence is placed after all that feeds it, its longest chains first. Following one
    // chain at a time holds few registers; going level by level packs the network better.
    let heights = job.graph.heights(crossing);
    let mut by_chain: Vec<usize> = (0..job.graph.nodes.len()).collect();
    by_chain.sort_by_key(|&node| (component[node], Reverse(heights[node]), node));
    let mut levels = vec![0; by_chain.len()];
    for &node in &by_chain {
        let feeders = job
            .graph
            .all_links(node)
            .map(|(link, _)| component[link.node])
            .filter(|&feeder| feeder != component[node]);
        levels[component[node]] = feeders
            .map(|feeder| levels[feeder] + 1)
            .fold(levels[component[node]], u32::max);
    }
    let mut by_level = by_chain.clone();
    by_level.sort_by_key(|&node| (levels[component[node]], Reverse(heights[node]), node));

    let mut best: Option<(u32, Schedule)> = None;
    while interval < best.as_ref().map_or(longest + 1, |&(pace, _)| pace) {
        for schedule in [&by_level, &by_chain]
            .into_iter()
            .filter_map(|order| fit(job, rules, interval, order))
        {
            let pace = schedule.pace();
            if pace == interval {
                return Some(schedule);
            }
            best = best
                .filter(|&(best, _)| best <= pace)
                .or(Some((pace, schedule)));
        }
        interval += 1 + interval / 16;
    }
    best.map(|(_, schedule)| schedule)
}

fn fit(job: &Job, rules: &Rules, interval: u32, order: &[usize]) -> Option<Schedule> {
    let mut floors = vec![0; order.len()];
    for _ in 0..RETRIES {
        match Scheduler::new(job, rules, Some(interval)).run(order, &floors) {
            Ok(schedule) => return Some(schedule),
            Err(Misfit::Early(nodes)) => nodes
                .into_iter()
                .for_each(|(node, cycle)| floors[node] = cycle),
            Err(Misfit::Full) => break,
        }
    }
    None
}
