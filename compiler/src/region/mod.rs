//! Regions: code that the critical tile hands to other tiles, as stages that all of them go through.
//!
//! A stage holds each unit's share of one timed schedule. Stages at the entries take live values
//! out, and stages at the exits bring them back, so the rest of the function knows nothing of it.

mod check;
mod expand;
mod find;
mod install;
pub mod partitioned;
pub mod pipelined;
mod steady;

pub use find::{Heat, find_regions};
pub use install::install;

use crate::code::{Branch, Code, Effect, Inst, Label, Liveness, Var, Vars};
use crate::graph::{Graph, Link, Node, Role};
use crate::memory::Memory;
use crate::options::Options;
use crate::partition::Task;
use crate::records::{Annealing, NodeId, Pace, Shape};
use crate::schedule::{Hop, Issue, Job, Rules, Schedule};
use dilp_ir::SiteId;
use dilp_machine::{Note, Port, SwitchInstr, SwitchOp, TileId};

/// What planning a function's regions needs to know.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub options: &'a Options,
    pub rules: Rules<'a>,
    pub memory: &'a Memory<'a>,
    pub liveness: &'a Liveness,
}

pub struct Region {
    pub shape: Shape,
    /// The blocks that it takes the place of.
    pub blocks: Vec<Label>,
    pub stages: Vec<Stage>,
    pub entries: Vec<Entry>,
    /// The critical tile is first.
    pub processors: Vec<TileId>,
    pub switches: Vec<TileId>,
    /// What it would take on the critical tile alone, over the whole run.
    pub sequential_cycles: f64,
}

pub struct Entry {
    /// The block whose incoming edges now lead here.
    pub block: Label,
    pub stage: usize,
    /// What the critical tile does first.
    pub preamble: Vec<Inst>,
    /// Goes to its second target, and not to the stage, if its test fails.
    pub guard: Option<Branch>,
}

pub struct Stage {
    pub steps: Vec<Step>,
    pub hops: Vec<StageHop>,
    pub cycles: u32,
    pub count: f64,
    pub site: SiteId,
    pub next: Next,
}

/// An instruction of a processor, with the words that it is meant to send and receive.
pub struct Step {
    pub tile: TileId,
    pub inst: Inst,
    pub sends: Option<Word>,
    pub receives: Option<Word>,
}

/// Tells a stage's words apart: the number of the node that made it.
pub type Word = usize;

pub struct StageHop {
    pub hop: Hop,
    pub note: Note,
}

pub enum Next {
    Jump(usize),
    /// Each processor tests its own copy of the condition, listed as in [`Region::processors`].
    Branch {
        conditions: Vec<Var>,
        made_on: TileId,
        to: [usize; 2],
        chance: f64,
    },
    /// Runs again until each processor's counter, listed likewise, has passed zero.
    Repeat {
        counters: Vec<Var>,
        then: usize,
        chance: f64,
    },
    Leave(Label),
}

/// A block as it was partitioned and scheduled, for the records.
pub struct Outcome {
    pub label: Label,
    pub job: Job,
    pub schedule: Schedule,
    pub decision: Decision,
    pub sequential_length: u32,
    pub pace: Option<Pace>,
}

/// What partitioning decided for one graph.
#[derive(Clone, Default)]
pub struct Decision {
    pub partitions: Vec<u8>,
    /// Each node's partition, if it had no choice.
    pub fixed: Vec<Option<u8>>,
    /// The node that each moved with.
    pub leaders: Vec<usize>,
    pub cost: f64,
    pub annealing: Option<Annealing>,
}

impl Decision {
    fn unpinned(task: &Task, annealing: Annealing) -> Decision {
        let partitions = annealing.best.clone();
        Decision {
            cost: task.cost(&partitions),
            partitions,
            fixed: task.fixed.clone(),
            leaders: task.leaders.clone(),
            annealing: Some(annealing),
        }
    }

    /// `partitions`, after the moves that the user made by hand.
    fn pinned(
        task: &Task,
        mut partitions: Vec<u8>,
        annealing: Option<Annealing>,
        options: &Options,
    ) -> Decision {
        for pin in &options.pins {
            let node = task
                .graph
                .nodes
                .iter()
                .position(|node| node.inst.node == Some(pin.node));
            if let (Some(node), Ok(partition)) = (node, u8::try_from(pin.partition.0)) {
                task.pin(&mut partitions, node, partition);
            }
        }
        Decision {
            cost: task.cost(&partitions),
            partitions,
            fixed: task.fixed.clone(),
            leaders: task.leaders.clone(),
            annealing,
        }
    }

    /// Renumbers partitions that were counted within a corner of the mesh.
    fn on(mut self, corner: &[u8]) -> Decision {
        let renumber = |partition: &mut u8| *partition = corner[usize::from(*partition)];
        self.partitions
            .iter_mut()
            .chain(self.fixed.iter_mut().flatten())
            .for_each(renumber);
        if let Some(run) = &mut self.annealing {
            run.start.iter_mut().chain(&mut run.best).for_each(renumber);
            for step in &mut run.steps {
                step.assignment
                    .iter_mut()
                    .chain([&mut step.sample.from, &mut step.sample.to])
                    .for_each(renumber);
            }
        }
        self
    }
}

/// The cycles that an operand loses between each two of some tiles, row by row.
pub fn crossings(rules: &Rules, tiles: &[u8]) -> Vec<u32> {
    tiles
        .iter()
        .flat_map(|&from| {
            tiles
                .iter()
                .map(move |&to| rules.crossing(TileId(from), TileId(to)))
        })
        .collect()
}

impl Region {
    pub fn cycles(&self) -> f64 {
        self.stages
            .iter()
            .map(|stage| stage.count * f64::from(stage.cycles))
            .sum()
    }
}

impl Step {
    fn new(issue: &Issue) -> Step {
        let direct = issue.inst.uses.iter().position(|&var| var == Var::NETWORK);
        Step {
            tile: issue.tile,
            inst: issue.inst.clone(),
            sends: issue.inst.sends().then_some(issue.node),
            receives: direct.map(|at| issue.operands[at].map_or(issue.node, |link| link.node)),
        }
    }

    fn local(tile: TileId, inst: Inst) -> Step {
        Step {
            tile,
            inst,
            sends: None,
            receives: None,
        }
    }
}

impl StageHop {
    fn new(hop: Hop, graph: &Graph) -> StageHop {
        let inst = &graph.nodes[hop.node].inst;
        StageHop {
            hop,
            note: Note {
                site: inst.site,
                tag: inst.node.map(|NodeId(tag)| tag),
            },
        }
    }
}

impl Stage {
    fn new(job: &Job, schedule: &Schedule, count: f64, site: SiteId, next: Next) -> Stage {
        Stage {
            steps: schedule.issues.iter().map(Step::new).collect(),
            hops: schedule
                .hops
                .iter()
                .map(|&hop| StageHop::new(hop, &job.graph))
                .collect(),
            cycles: schedule.length,
            count,
            site,
            next,
        }
    }

    /// One switch's instructions: its routes, with those of one cycle together.
    fn switch_steps(&self, tile: TileId, sends_first: bool) -> Vec<(SwitchInstr, Note)> {
        let own: Vec<&StageHop> = self.hops.iter().filter(|it| it.hop.tile == tile).collect();
        let together = |one: &&StageHop, other: &&StageHop| {
            one.hop.cycle == other.hop.cycle && (!sends_first || one.hop.node == other.hop.node)
        };
        let instr = |hops: &[&StageHop]| {
            (
                SwitchInstr::new(SwitchOp::Nop, hops.iter().map(|it| it.hop.route)),
                hops[0].note,
            )
        };
        let mut steps: Vec<_> = own.chunk_by(together).map(instr).collect();
        if sends_first {
            hoist_sends(&mut steps);
        }
        steps
    }
}

/// The unsafe order: each send goes as early as it can without changing the order of any one queue.
fn hoist_sends(steps: &mut [(SwitchInstr, Note)]) {
    let sends = |instr: &SwitchInstr| instr.routes[0].from == Port::Processor;
    for at in 0..steps.len() {
        let send = &steps[at].0;
        let blocks = |(other, _): &(SwitchInstr, Note)| {
            sends(other)
                || other
                    .destinations()
                    .any(|port| send.destinations().any(|own| own == port))
        };
        if sends(send) {
            let first = steps[..at]
                .iter()
                .rposition(blocks)
                .map_or(0, |blocker| blocker + 1);
            steps[first..=at].rotate_right(1);
        }
    }
}

/// Builds the job of an entry or an exit, which only moves values between tiles.
struct Transfers<'a> {
    job: Job,
    vars: &'a mut Vars,
    site: SiteId,
    latency: u32,
}

impl<'a> Transfers<'a> {
    fn new(code: &'a mut Code, site: SiteId, rules: &Rules) -> Transfers<'a> {
        Transfers {
            job: Job::default(),
            vars: &mut code.vars,
            site,
            latency: rules.machine.alu_latency,
        }
    }

    fn add(&mut self, tile: TileId, inst: Inst, source: Option<usize>) -> usize {
        let (role, latency) = if inst.uses.is_empty() {
            (Role::Input, 0)
        } else {
            (Role::Output, self.latency)
        };
        let operands = inst.uses.iter().map(|_| source.map(Link::to)).collect();
        let remote = self.vars.fresh();
        self.job.graph.nodes.push(Node {
            inst,
            role,
            latency,
            operands,
            after: Default::default(),
            remote,
        });
        self.job.tiles.push(tile);
        self.job.tiles.len() - 1
    }

    fn input(&mut self, tile: TileId, var: Var) -> usize {
        self.add(
            tile,
            Inst::new(crate::code::Kind::Move, Some(var), &[], self.site),
            None,
        )
    }

    /// Copies `var` of the tile `from` into a variable on each of some tiles.
    fn carry(&mut self, from: TileId, var: Var, to: impl IntoIterator<Item = (TileId, Var)>) {
        let mut input = None;
        for (tile, def) in to.into_iter().filter(|&target| target != (from, var)) {
            let source = *input.get_or_insert_with(|| self.input(from, var));
            self.add(tile, Inst::copy(def, var, self.site), Some(source));
        }
    }

    /// Makes the critical tile wait for each tile that could have faulted, so that no fault comes late.
    fn await_faults<'j>(&mut self, jobs: impl Iterator<Item = &'j Job>, critical: TileId) {
        let nodes = jobs.flat_map(|job| job.graph.nodes.iter().zip(&job.tiles));
        let mut tiles: Vec<TileId> = nodes
            .filter(|(node, _)| node.inst.effect == Effect::Divide)
            .map(|(_, &tile)| tile)
            .collect();
        tiles.sort();
        tiles.dedup();
        for tile in tiles.into_iter().filter(|&tile| tile != critical) {
            let heard = self.vars.fresh();
            self.carry(tile, Var::ZERO, [(critical, heard)]);
        }
    }
}

/// The cycles from the critical tile's naming a region until the farthest of `tiles` runs it.
fn dispatch_cycles(rules: &Rules, tiles: &[TileId]) -> u32 {
    let farthest = tiles
        .iter()
        .map(|&tile| rules.crossing(tiles[0], tile))
        .max();
    farthest.unwrap_or(0) + rules.machine.branch_penalty + 4
}

/// Whether a node can run only where the program's memory and stack are.
pub fn needs_critical_tile(inst: &Inst) -> bool {
    !matches!(inst.effect, Effect::None | Effect::Divide)
        || matches!(inst.kind, crate::code::Kind::Constant(_))
}

/// The critical tile, then the other tiles of `jobs` in order.
fn processors<'j>(jobs: impl Iterator<Item = &'j Job>, critical: TileId) -> Vec<TileId> {
    let mut tiles: Vec<TileId> = jobs
        .flat_map(|job| &job.tiles)
        .copied()
        .chain([critical])
        .collect();
    tiles.sort_by_key(|&tile| (tile != critical, tile));
    tiles.dedup();
    tiles
}
