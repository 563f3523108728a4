//! The waits/holds graph: who waits for whom, and the cycle or chain in it that stops a run.

use crate::{NEVER, QueueId, Simulator};
use dilp_machine::{CodePoint, KERNEL_COUNTER, TileId, Unit, counter_source};
use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Bfs, Walker};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// The queue is empty.
    Word(QueueId),
    /// The queue is full.
    Room(QueueId),
    /// One of the tile's counters holds less than is wanted.
    Signal {
        counter: u8,
        count: u32,
        wanted: u32,
    },
}

impl Need {
    pub fn queue(self) -> Option<QueueId> {
        match self {
            Need::Word(queue) | Need::Room(queue) => Some(queue),
            Need::Signal { .. } => None,
        }
    }
}

/// An instruction that cannot issue until another unit moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub point: CodePoint,
    pub need: Need,
    /// The unit at the queue's other end, or the counter's [`counter_source`]. Where the mesh has
    /// no such tile, it is the waiter.
    pub holder: Unit,
}

impl Wait {
    /// Whether this is a worker that has nothing to do until the master gives it a kernel.
    pub fn is_idle(&self) -> bool {
        matches!(
            self.need,
            Need::Signal {
                counter: KERNEL_COUNTER,
                ..
            }
        ) && self.point.unit != self.holder
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deadlock {
    /// Each wait's holder is the next one's waiter, round to the first. Empty when none stops a
    /// processor.
    pub cycle: Vec<Wait>,
    /// From a processor to the cycle, or else to a unit that has halted.
    pub chain: Vec<Wait>,
}

type Graph = DiGraph<Unit, Wait>;

impl Simulator {
    /// Every wait on an empty or a full queue or on a counter, at this moment.
    pub fn waits(&self) -> Vec<Wait> {
        let mesh = self.program().mesh;
        let mut waits = Vec::new();
        for unit in mesh
            .units()
            .filter(|&unit| self.pace(unit).next <= self.now())
        {
            let point = CodePoint {
                unit,
                index: self.pace(unit).pc,
            };
            let mut add = |need| {
                let state = |queue: QueueId| &self.state.network.queues[queue.index()];
                let (open, holder) = match need {
                    Need::Word(queue) => (state(queue).readable, queue.writer()),
                    Need::Room(queue) => (state(queue).writable, queue.reader(mesh)),
                    Need::Signal { counter, .. } => (
                        NEVER,
                        counter_source(mesh, counter).map_or(unit, Unit::Processor),
                    ),
                };
                waits.extend((open == NEVER).then_some(Wait {
                    point,
                    need,
                    holder,
                }));
            };
            match unit {
                Unit::Processor(tile) => {
                    let code = &self.program().tiles[tile.index()].processor;
                    let Some(noted) = code.get(point.index as usize) else {
                        continue;
                    };
                    if noted.instr.receives() {
                        add(Need::Word(QueueId::Receive(tile)));
                    }
                    if noted.instr.sends() {
                        add(Need::Room(QueueId::Send(tile)));
                    }
                    let op = &self.image.processors[tile.index()][point.index as usize];
                    let order = self.state.processors[tile.index()].order(op);
                    if let Some((counter, count)) = order.shortfall(&self.state.engines) {
                        let wanted = order.b.cast_unsigned();
                        add(Need::Signal {
                            counter,
                            count,
                            wanted,
                        });
                    }
                }
                Unit::Switch(tile) => {
                    let step = &self.image.switches[tile.index()][point.index as usize];
                    step.reads.iter().for_each(|read| add(Need::Word(read.id)));
                    step.writes
                        .iter()
                        .for_each(|write| add(Need::Room(write.id)));
                }
            }
        }
        waits
    }

    /// Follows the waits of a tile's units, or else of the processors, to a cycle if there is one
    /// and otherwise to a unit that waits for none.
    pub fn waits_from(&self, tile: Option<TileId>) -> Deadlock {
        let mut graph = Graph::new();
        self.program()
            .mesh
            .units()
            .for_each(|unit| _ = graph.add_node(unit));
        let mut waits = self.waits();
        let matters = |wait: &Wait| !wait.is_idle() || tile == Some(wait.point.unit.tile());
        if waits.iter().any(matters) {
            waits.retain(matters);
        }
        for &wait in &waits {
            graph.add_edge(node(wait.point.unit), node(wait.holder), wait);
        }
        let stuck = || {
            waits
                .iter()
                .map(|wait| wait.point.unit)
                .filter(|unit| {
                    tile.map_or(matches!(unit, Unit::Processor(_)), |tile| {
                        tile == unit.tile()
                    })
                })
                .map(node)
        };
        let through_cycle = stuck().find_map(|start| {
            let (entry, cycle) = Bfs::new(&graph, start)
                .iter(&graph)
                .find_map(|entry| Some((entry, cycle_through(&graph, entry)?)))?;
            Some(Deadlock {
                cycle,
                chain: path(&graph, start, |end| end == entry)?,
            })
        });
        through_cycle.unwrap_or_else(|| {
            let halted = |end| graph.neighbors(end).next().is_none();
            let chain = stuck().find_map(|start| path(&graph, start, halted));
            Deadlock {
                cycle: Vec::new(),
                chain: chain.unwrap_or_default(),
            }
        })
    }
}

fn node(unit: Unit) -> NodeIndex {
    NodeIndex::new(unit.index())
}

/// The waits on a shortest path from `start` to a goal.
fn path(graph: &Graph, start: NodeIndex, goal: impl FnMut(NodeIndex) -> bool) -> Option<Vec<Wait>> {
    let (_, nodes) = astar(graph, start, goal, |_| 1, |_| 0)?;
    nodes
        .windows(2)
        .map(|pair| Some(graph[graph.find_edge(pair[0], pair[1])?]))
        .collect()
}

fn cycle_through(graph: &Graph, entry: NodeIndex) -> Option<Vec<Wait>> {
    let cycles = graph.edges(entry).filter_map(|edge| {
        let first = *edge.weight();
        Some(
            [
                vec![first],
                path(graph, node(first.holder), |end| end == entry)?,
            ]
            .concat(),
        )
    });
    cycles.min_by_key(Vec::len)
}
