//! The graph of kernels and moves. A kernel is a processor's work between two dealings with its
//! engine or its counters, and an edge is a wait that really passed.

use super::{Move, Movement};
use crate::Build;
use dilp_machine::{Class, CodePoint, Cycle, Origin, TileId};
use dilp_simulator::{Activity, Deed, Entry, Simulator};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::take;
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Task<'a> {
    Kernel { name: String },
    Move(Move<'a>),
}

#[derive(Clone, Debug)]
pub struct Step<'a> {
    pub tile: TileId,
    pub task: Task<'a>,
    /// A move's start with its queueing.
    pub cycles: Range<Cycle>,
    pub line: Option<u32>,
    /// The earlier steps that it waited for.
    pub after: Vec<usize>,
    /// For a kernel, its processor's last.
    pub follows: Option<usize>,
}

/// The steps that the journal holds, each after all that it names.
#[derive(Clone, Debug, Default)]
pub struct Flow<'a> {
    pub steps: Vec<Step<'a>>,
}

/// What one processor has seen so far.
#[derive(Clone, Default)]
struct Trail {
    kernel: Option<usize>,
    /// Whether more work would still be the same kernel.
    open: bool,
    /// Its transfers that it has not waited for: their numbers and steps.
    flying: VecDeque<(u32, usize)>,
    /// Since its last kernel: its own moves that it waited for, and the steps of others.
    landed: Vec<usize>,
    heard: Vec<usize>,
}

/// Those sent to one counter.
#[derive(Default)]
struct Signals {
    /// The last step before each that has not been waited for.
    sent: VecDeque<Option<usize>>,
    /// How many have been.
    taken: u32,
}

struct Reader<'a> {
    build: &'a Build,
    simulator: &'a Simulator,
    steps: Vec<Step<'a>>,
    trails: Vec<Trail>,
    /// By the instruction that a kernel starts at.
    hearts: BTreeMap<CodePoint, CodePoint>,
    /// By tile and counter.
    signals: BTreeMap<(TileId, u8), Signals>,
}

impl<'a> Flow<'a> {
    pub fn new(build: &'a Build, simulator: &'a Simulator) -> Flow<'a> {
        let mut reader = Reader {
            build,
            simulator,
            steps: Vec::new(),
            trails: vec![Trail::default(); build.program.mesh.tile_count()],
            hearts: BTreeMap::new(),
            signals: BTreeMap::new(),
        };
        for entry in simulator.journal().entries() {
            reader.read(entry);
        }
        Flow {
            steps: reader.steps,
        }
    }
}

/// The instruction that names a kernel: the user's that ran most often, of those that its start
/// leads to before the next dealing with the engine or a counter.
fn heart(build: &Build, simulator: &Simulator, entry: CodePoint) -> CodePoint {
    let code = &build.program.tiles[entry.unit.tile().index()].processor;
    let is_work = |&index: &u32| {
        code.get(index as usize)
            .is_some_and(|noted| noted.instr.op.class() != Class::Dma)
    };
    let (mut seen, mut open) = (BTreeSet::from([entry.index]), vec![entry.index]);
    while let Some(index) = open.pop() {
        let next = build.program.successors(CodePoint { index, ..entry });
        open.extend(next.filter(is_work).filter(|&index| seen.insert(index)));
    }
    let points = seen
        .into_iter()
        .rev()
        .map(|index| CodePoint { index, ..entry });
    let heat = |&point: &CodePoint| {
        (
            build.source_line(point).is_some(),
            simulator.profile().whole(point)[Activity::Busy],
        )
    };
    points.max_by_key(heat).unwrap_or(entry)
}

impl<'a> Reader<'a> {
    fn read(&mut self, &Entry { cycle, point, deed }: &Entry) {
        let tile = point.unit.tile();
        let trail = &mut self.trails[tile.index()];
        let continues = std::mem::replace(&mut trail.open, matches!(deed, Deed::Work { .. }));
        match deed {
            Deed::Work { until } => match trail.kernel.filter(|_| continues) {
                Some(kernel) => self.steps[kernel].cycles.end = until,
                None => self.kernel(point, cycle..until),
            },
            Deed::Queue(transfer) => self.queue(Move::new(self.build, self.simulator, transfer)),
            Deed::Wait { number } => {
                while let Some((_, step)) = trail.flying.pop_front_if(|flying| flying.0 <= number) {
                    trail.landed.push(step);
                }
            }
            Deed::Signal { to, counter } => {
                let latest = trail.landed.last().copied().or(trail.kernel);
                self.signals
                    .entry((to, counter))
                    .or_default()
                    .sent
                    .push_back(latest);
            }
            Deed::Await { counter, count } => {
                let Signals { sent, taken } = self.signals.entry((tile, counter)).or_default();
                let fresh = (count.saturating_sub(*taken) as usize).min(sent.len());
                *taken += fresh as u32;
                trail.heard.extend(sent.drain(..fresh).flatten());
            }
        }
    }

    fn kernel(&mut self, entry: CodePoint, cycles: Range<Cycle>) {
        let (build, simulator) = (self.build, self.simulator);
        let point = *(self.hearts.entry(entry)).or_insert_with(|| heart(build, simulator, entry));
        let program = &self.build.program;
        let mut sites = program.site_chain(program.note(point).site);
        let function = sites.find(|site| site.origin == Origin::User);
        let (tile, index) = (point.unit.tile(), self.steps.len());
        let trail = &mut self.trails[tile.index()];
        self.steps.push(Step {
            tile,
            task: Task::Kernel {
                name: function.map_or("work".into(), |site| site.function.to_string()),
            },
            cycles,
            line: self.build.source_line(point),
            after: [take(&mut trail.landed), take(&mut trail.heard)].concat(),
            follows: trail.kernel.replace(index),
        });
    }

    /// A move out of a local memory carries what the last kernel made, or else what has landed.
    fn queue(&mut self, moved: Move<'a>) {
        if !moved.is_programs(self.build) {
            return;
        }
        let transfer = moved.transfer;
        let trail = &mut self.trails[transfer.engine.index()];
        let mut after = trail.heard.clone();
        if moved.movement() != Movement::In {
            after.extend(trail.kernel.or(trail.landed.last().copied()));
            trail.heard.clear();
        }
        trail.flying.push_back((transfer.number, self.steps.len()));
        self.steps.push(Step {
            tile: transfer.engine,
            task: Task::Move(moved),
            cycles: transfer.queued..transfer.done.unwrap_or(self.simulator.now()),
            line: moved.line,
            after,
            follows: None,
        });
    }
}
