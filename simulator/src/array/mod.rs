//! The reconfigurable array beside the processor, and its cache of configurations. While it
//! loads or runs, the processor waits and nothing else moves.

mod pipeline;

use crate::processor::Event;
use crate::{Activity, FaultKind, LoadError, Outcome, Simulator};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use dilp_machine::array::*;
use dilp_machine::*;
use pipeline::{Circuit, Finish, Pipeline, Poison};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const UNIT: Unit = Unit::Processor(TileId(0));

/// A program's data paths, checked and ready to run.
pub(crate) struct Circuits {
    paths: PrimaryMap<PathId, Circuit>,
    /// By configuration.
    rows: BTreeMap<u32, u32>,
}

/// What one data path has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathUse {
    pub runs: u64,
    pub iterations: u64,
    pub cycles: Cycle,
    /// The runs for which its configuration came from memory, and from the cache.
    pub misses: u64,
    pub hits: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Array {
    loaded: Option<u32>,
    /// Least recently used first.
    cache: Vec<u32>,
    job: Option<Job>,
    uses: SecondaryMap<PathId, PathUse>,
}

#[derive(Clone)]
struct Job {
    path: PathId,
    /// The cycles of reconfiguration still to come.
    loading: Cycle,
    pipeline: Pipeline,
}

impl Circuits {
    pub fn new(program: &Program, machine: &Machine) -> Result<Circuits, LoadError> {
        let alone = program.tiles.len() == 1 && program.tiles[0].switch.is_empty();
        if !alone && !program.paths.is_empty() {
            return Err(String::from("data paths need a 1x1 mesh with no switch code").into());
        }
        let rows = check_paths(&program.paths, machine).map_err(|flaw| LoadError {
            node: Some((flaw.path, flaw.node)),
            ..flaw.message.into()
        })?;
        let circuit = |path| Circuit::new(path, &machine.operators);
        Ok(Circuits {
            paths: program.paths.values().map(circuit).collect(),
            rows,
        })
    }
}

impl Array {
    /// What the processor waits for, if it does.
    pub fn activity(&self) -> Option<Activity> {
        self.job.as_ref().map(|job| match job.loading {
            0 => Activity::Array,
            _ => Activity::Reconfiguration,
        })
    }

    /// Gives the cycles that it takes to bring in a path's configuration.
    fn load(&mut self, path: PathId, wanted: u32, circuits: &Circuits, machine: &Machine) -> Cycle {
        if self.loaded.replace(wanted) == Some(wanted) {
            return 0;
        }
        let cached = self.cache.contains(&wanted);
        self.cache.retain(|&held| held != wanted);
        self.cache.push(wanted);
        while self
            .cache
            .iter()
            .map(|held| circuits.rows[held])
            .sum::<u32>()
            > machine.cache_rows
        {
            self.cache.remove(0);
        }
        if cached {
            self.uses[path].hits += 1;
            machine.cached_load.into()
        } else {
            self.uses[path].misses += 1;
            (circuits.rows[&wanted] * machine.row_load).into()
        }
    }
}

impl Simulator {
    pub fn path_use(&self, path: PathId) -> PathUse {
        self.state.array.uses[path]
    }

    pub(crate) fn start_array(&mut self, path: PathId) {
        let (image, array) = (&self.image, &mut self.state.array);
        let wanted = image.program.paths[path].configuration;
        let registers = self.state.processors[0].coprocessor;
        array.uses[path].runs += 1;
        array.job = Some(Job {
            path,
            loading: array.load(path, wanted, &image.circuits, &image.machine),
            pipeline: Pipeline::new(&image.circuits.paths[path], registers),
        });
        self.state.now += 1;
    }

    /// Gives the array some of the cycles before `until`.
    pub(crate) fn run_array(&mut self, until: Cycle) {
        let state = &mut self.state;
        let pace = &mut state.processors[0].pace;
        let (Some(activity), Some(job)) = (state.array.activity(), &mut state.array.job) else {
            return;
        };
        if pace.next > state.now {
            // Jitter holds the instruction that started the array.
            state.now = pace.next.min(until);
            return;
        }
        let (path, most, before) = (job.path, until - state.now, job.pipeline.cycle);
        let (mut cycles, mut ending) = (job.loading.min(most), None);
        job.loading -= cycles;
        if activity == Activity::Array {
            let circuit = &self.image.circuits.paths[path];
            ending = job
                .pipeline
                .advance(circuit, &mut self.memory, before + most);
            cycles = job.pipeline.cycle - before;
            state.array.uses[path].cycles += cycles;
        }
        let at = pace.pc - 1;
        let profile = self.profile.table(state.focus.opened.is_some());
        pace.hold(
            activity,
            cycles,
            at,
            &mut profile[UNIT.index()][at as usize],
        );
        state.now += cycles;
        match ending {
            Some(Ok(finish)) => self.leave_array(path, finish),
            Some(Err(poison)) => self.fault_in_array(path, poison),
            None => {}
        }
    }

    fn leave_array(&mut self, path: PathId, finish: Finish) {
        let registers = &mut self.state.processors[0].coprocessor;
        registers[0] = finish.exit as i32;
        registers[1..=finish.results.len()].copy_from_slice(&finish.results);
        self.state.array.uses[path].iterations += finish.iterations;
        self.state.array.job = None;
    }

    fn fault_in_array(&mut self, path: PathId, poison: Poison) {
        let kind = poison
            .access
            .map_or(FaultKind::DivisionByZero, |(address, refusal)| {
                FaultKind::of_access(&self.image, &self.memory, UNIT.tile(), address, refusal)
            });
        self.state.array.job = None;
        let pace = &mut self.state.processors[0].pace;
        pace.pc -= 1;
        // The cycle that ends a run is counted as it is handled.
        self.state.now -= 1;
        self.handle(UNIT, Event::Fault(kind));
        if let Some(Outcome::Fault(fault)) = &mut self.state.outcome {
            fault.site = Some(self.image.program.paths[path].nodes[poison.node].site);
        }
    }
}
