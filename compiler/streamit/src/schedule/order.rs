//! Puts the steps of some nodes in an order in which each has its items and its messages.

use super::{Schedule, first_from};
use crate::graph::{Graph, NodeId, Steps};
use crate::limits;
use crate::problem::{Outcome, Problem};

/// Steps of one node in a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub node: NodeId,
    /// How far into its cycle the node is when they start.
    pub phase: u64,
    pub steps: u64,
}

/// Runs in the order of their nodes, all of which may be made several times over.
pub struct Pass {
    pub runs: Vec<Run>,
    pub repeats: u64,
}

impl Schedule {
    /// Takes `nodes`, which are in order, from `done` steps on to `goal`. Items from other nodes are
    /// taken to be there. Each node goes as far as it can, so without loops and messages there is one pass.
    pub fn order(
        &self,
        graph: &Graph,
        nodes: &[NodeId],
        done: &mut Steps,
        goal: impl Fn(NodeId) -> u64,
    ) -> Outcome<Vec<Pass>> {
        let (mut passes, mut listed, mut effort) = (Vec::<Pass>::new(), 0, 0);
        loop {
            let mut runs = Vec::new();
            for &node in nodes {
                let blocked =
                    |steps| steps > goal(node) || !self.allows(graph, nodes, done, node, steps);
                let steps = first_from(done[node] + 1, blocked)
                    .map_or(0, |blocked| blocked - 1 - done[node]);
                runs.extend((steps > 0).then(|| Run {
                    node,
                    phase: done[node] % graph.nodes[node].cycle,
                    steps,
                }));
                done[node] += steps;
            }
            let Some(first) = runs.first().map(|run| &graph.nodes[run.node]) else {
                return Ok(passes);
            };
            effort += nodes.len() as u64;
            match passes.last_mut() {
                Some(last) if last.runs == runs => last.repeats += 1,
                _ => {
                    listed += if passes.is_empty() { 0 } else { runs.len() };
                    passes.push(Pass { runs, repeats: 1 });
                }
            }
            if listed > limits::RUNS || effort > limits::STEPS / 8 {
                let message = format!(
                    "the schedule is too long: around `{}`, filters take turns more than {} times before it repeats",
                    first.name,
                    limits::RUNS
                );
                return Err(Problem::new(first.span, message)
                    .help("more items enqueued, or a greater latency, would let each run longer"));
            }
        }
    }

    fn allows(
        &self,
        graph: &Graph,
        nodes: &[NodeId],
        done: &Steps,
        node: NodeId,
        steps: u64,
    ) -> bool {
        let mut inputs = graph.nodes[node]
            .inputs
            .iter()
            .map(|&channel| &graph.channels[channel]);
        let mut links = graph
            .links
            .iter()
            .zip(&self.timings)
            .filter(|(link, _)| link.to == node);
        inputs.all(|channel| {
            channel.supplied(done[channel.from]) >= channel.pop.needed(steps)
                || nodes.binary_search(&channel.from).is_err()
        }) && links.all(|(link, timing)| timing.due(done[link.from] + 1) > steps)
    }
}
