//! Writes a modulo schedule out as a prologue, a kernel and an epilogue.
//!
//! Time is cut into slices of one interval. In slice `n`, an instruction of stage `s` serves
//! iteration `n - s`. The kernel holds several slices, so that a result which lives longer than an
//! interval has a variable for each iteration in flight. Code is written as if the kernel ran once.

use super::steady::SteadyLoop;
use super::transfers::{Transfers, copies};
use super::{Context, Entry, Next, Region, Stage, StageHop, Step};
use super::{dispatch_cycles, processors};
use crate::code::{Branch, COUNTER, Code, Immediate, Inst, Test, Var};
use crate::graph::Role;
use crate::records::Shape;
use crate::route;
use crate::schedule::{Hop, Issue, Job, Schedule, Sink, Steering, schedule_block};
use dilp_ir::SiteId;
use dilp_machine::{Opcode, TileId};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const MOST_SLICES: u32 = 8;
/// The kernel is made at least this many cycles long, to thin out its counting.
const SHORTEST_KERNEL: u32 = 40;
const MOST_INSTRUCTIONS: u32 = 3000;

pub struct Expansion<'a> {
    steady: &'a SteadyLoop,
    job: &'a Job,
    schedule: &'a Schedule,
    context: Context<'a>,
    processors: Vec<TileId>,
    interval: u32,
    pub stages: u32,
    /// The slices of the prologue and of the kernel.
    prologue: u32,
    kernel: u32,
    /// For each result, its variables on its own tile and on others, which iterations take in turn.
    turns: BTreeMap<Var, Vec<Var>>,
    /// The induction variables that each tile steps for itself.
    stepped: Vec<(TileId, Var, i32)>,
}

impl<'a> Expansion<'a> {
    /// None if the loop is too short to fill the pipeline, or its code would be too large.
    pub fn new(
        steady: &'a SteadyLoop,
        job: &'a Job,
        schedule: &'a Schedule,
        critical: TileId,
        context: Context<'a>,
    ) -> Option<Expansion<'a>> {
        let interval = schedule.interval?;
        let stages = (schedule.length - 1) / interval + 1;
        let needed = schedule
            .lives()
            .map(|(_, life)| life)
            .max()
            .unwrap_or(0)
            .div_ceil(interval)
            .max(1);
        let wanted = needed.max(
            SHORTEST_KERNEL
                .div_ceil(interval)
                .min(MOST_SLICES)
                .min(steady.iterations as u32 / 8),
        );
        let (prologue, kernel) = match steady.bound.trips {
            Some(trips) => (
                stages + trips.checked_sub(stages + wanted)? % wanted,
                wanted,
            ),
            None => (stages, wanted.next_power_of_two()),
        };
        let slices = prologue + kernel + stages;
        let reach = |inst: &Inst| match inst.immediate {
            Immediate::Number(number) => {
                i64::from(number) + i64::from(steady.stride_of(inst)) * i64::from(slices)
            }
            _ => 0,
        };
        let strides = steady
            .strides
            .values()
            .map(|&stride| i64::from(stride) * i64::from(slices));
        let offsets = job
            .graph
            .nodes
            .iter()
            .filter(|node| steady.stride_of(&node.inst) != 0)
            .map(|node| reach(&node.inst));
        let in_reach = offsets.chain(strides).all(|offset| offset.abs() < 0x7000);
        let long_enough =
            steady.bound.trips.is_some() || steady.iterations > f64::from(prologue + kernel);
        (in_reach && long_enough && kernel <= MOST_SLICES && slices * interval <= MOST_INSTRUCTIONS)
            .then(|| Expansion {
                steady,
                job,
                schedule,
                context,
                processors: processors([job].into_iter(), critical),
                interval,
                stages,
                prologue,
                kernel,
                turns: BTreeMap::new(),
                stepped: Vec::new(),
            })
    }

    fn iterations(&self) -> u32 {
        self.prologue + self.kernel
    }

    /// `pace` is the cycles that an iteration is expected to take.
    pub fn region(mut self, code: &mut Code, pace: u32) -> Region {
        for node in &self.job.graph.nodes {
            for var in node.inst.def.into_iter().chain([node.remote]) {
                self.turns
                    .insert(var, (0..self.kernel).map(|_| code.vars.fresh()).collect());
            }
        }
        let mut copies = copies(std::slice::from_ref(self.job), code);
        for (&var, &stride) in &self.steady.strides {
            let tiles = copies.entry(var).or_default();
            let outlives = self.context.liveness.live_in[self.resume()].contains(&var);
            if outlives && !tiles.contains(&self.processors[0]) {
                tiles.push(self.processors[0]);
            }
            self.stepped
                .extend(tiles.iter().map(|&tile| (tile, var, stride)));
        }
        let site = code.blocks[self.steady.label].exit_site;
        let switches = route::rectangle(self.context.rules.mesh, &self.processors);
        let (entry, repeats) = self.preamble(code, site);
        let (first, counters) = self.entry(code, repeats, &copies, &switches, site);
        let runs = ((self.steady.iterations - f64::from(self.prologue)) / f64::from(self.kernel))
            .floor()
            .max(1.0);
        let stage = |slices: Range<u32>, runs: f64, next: Next| {
            let mut stage = Stage {
                steps: Vec::new(),
                hops: Vec::new(),
                cycles: 0.0,
                count: self.steady.entries * runs,
                site,
                next,
            };
            slices
                .clone()
                .for_each(|slice| self.add_slice(slice, &mut stage));
            Stage {
                cycles: f64::from(slices.len() as u32 * pace),
                ..stage
            }
        };
        let prologue = stage(0..self.prologue, 1.0, Next::Jump(2));
        let mut kernel = stage(
            self.prologue..self.iterations(),
            runs,
            Next::Repeat {
                counters,
                then: 3,
                chance: 1.0 - 1.0 / runs,
            },
        );
        kernel.steps.extend(self.steps(self.kernel, site));
        let busiest = self
            .processors
            .iter()
            .map(|&tile| kernel.steps.iter().filter(|step| step.tile == tile).count() as u32 + 1);
        kernel.cycles = busiest.map(f64::from).fold(kernel.cycles, f64::max);
        let mut epilogue = stage(
            self.iterations()..self.iterations() + self.stages + 1,
            1.0,
            Next::Jump(4),
        );
        epilogue.steps.extend(
            self.steps(self.prologue, site)
                .filter(|step| step.tile == self.processors[0]),
        );
        epilogue.cycles = self.schedule.length.saturating_sub(self.interval).into();
        Region {
            shape: Shape::Pipelined,
            blocks: vec![self.steady.label],
            stages: vec![first, prologue, kernel, epilogue, self.exit(code, site)],
            entries: vec![entry],
            processors: self.processors,
            switches,
            sequential_cycles: 0.0,
        }
    }

    /// Where the critical tile goes on: the loop itself finishes a run of unknown length.
    fn resume(&self) -> crate::code::Label {
        if self.steady.bound.trips.is_some() {
            self.steady.after
        } else {
            self.steady.label
        }
    }

    fn steps(&self, iterations: u32, site: SiteId) -> impl Iterator<Item = Step> {
        self.stepped.iter().map(move |&(tile, var, stride)| {
            Step::local(tile, Inst::add(var, var, stride * iterations as i32, site))
        })
    }

    /// The variable that holds `var` for an iteration, from -1 up.
    fn turn(&self, var: Var, iteration: i64) -> Var {
        self.turns.get(&var).map_or(var, |turns| {
            turns[iteration.rem_euclid(self.kernel.into()) as usize]
        })
    }

    fn add_slice(&self, slice: u32, stage: &mut Stage) {
        let iteration = |cycle: u32| slice.checked_sub(cycle / self.interval);
        let mut issues: Vec<&Issue> = self.schedule.issues.iter().collect();
        issues.sort_by_key(|issue| issue.cycle % self.interval);
        stage.steps.extend(
            issues
                .into_iter()
                .filter_map(|issue| self.instance(issue, iteration(issue.cycle)?, slice)),
        );
        let runs = |hop: &&Hop| {
            iteration(hop.cycle).is_some_and(|iteration| iteration < self.iterations())
        };
        let in_slice = |&hop: &Hop| Hop {
            cycle: slice * self.interval + hop.cycle % self.interval,
            ..hop
        };
        let mut hops: Vec<Hop> = self
            .schedule
            .hops
            .iter()
            .filter(runs)
            .map(in_slice)
            .collect();
        hops.sort_by_key(|hop| hop.cycle);
        stage.hops.extend(
            hops.into_iter()
                .map(|hop| StageHop::new(hop, &self.job.graph)),
        );
    }

    fn instance(&self, issue: &Issue, iteration: u32, slice: u32) -> Option<Step> {
        let mut step = Step::new(issue);
        let carried_word = issue
            .inst
            .uses
            .iter()
            .zip(&issue.operands)
            .any(|(&var, link)| var == Var::NETWORK && link.is_some_and(|link| link.distance > 0));
        if iteration >= self.iterations() {
            // The last iteration sent a word that only the one after it would have read.
            let drain = Step {
                inst: Inst::copy(Var::ZERO, Var::NETWORK, issue.inst.site),
                sends: None,
                ..step
            };
            return (carried_word && iteration == self.iterations()).then_some(drain);
        }
        let stepped = if slice >= self.iterations() {
            self.kernel
        } else {
            0
        };
        if let Immediate::Number(number) = &mut step.inst.immediate {
            *number += self.steady.stride_of(&issue.inst) * (iteration as i32 - stepped as i32);
        }
        for (var, link) in step.inst.uses.iter_mut().zip(&issue.operands) {
            let Some(link) = link else { continue };
            let made_in = i64::from(iteration) - i64::from(link.distance);
            if *var != Var::NETWORK || made_in < 0 {
                step.receives = step.receives.filter(|_| *var != Var::NETWORK);
                *var = self.turn(self.job.holder(link.node, issue.tile), made_in);
            }
        }
        step.inst.def = step.inst.def.map(|def| self.turn(def, iteration.into()));
        Some(step)
    }

    /// The entry, and what holds one less than the number of times that the kernel runs.
    fn preamble(&self, code: &mut Code, site: SiteId) -> (Entry, Var) {
        let (label, bound) = (self.steady.label, self.steady.bound);
        let mut entry = Entry {
            block: label,
            stage: 0,
            preamble: Vec::new(),
            guard: None,
        };
        let mut add = |vars: &mut crate::code::Vars, opcode, uses: &[Var]| {
            let def = vars.fresh();
            entry
                .preamble
                .push(Inst::operation(opcode, def, uses, site));
            def
        };
        let vars = &mut code.vars;
        if let Some(trips) = bound.trips {
            let repeats = vars.number(((trips - self.prologue) / self.kernel - 1) as i32);
            return (
                Entry {
                    preamble: Vec::new(),
                    ..entry
                },
                repeats,
            );
        }
        let stride = self.steady.strides[&bound.counter];
        let [near, far] = if stride > 0 {
            [bound.counter, bound.limit]
        } else {
            [bound.limit, bound.counter]
        };
        let mut distance = add(vars, Opcode::Subu, &[far, near]);
        if let Some(less) = bound.order {
            let in_order = add(vars, less, &[near, far]);
            distance = add(vars, Opcode::Selnez, &[distance, in_order]);
        }
        let (least, round) = (
            stride.abs() * (self.iterations() as i32 + 1),
            stride.unsigned_abs() * self.kernel,
        );
        let least = vars.number(least);
        let spare = add(vars, Opcode::Subu, &[distance, least]);
        let (opcode, by) = if round.is_power_of_two() {
            (Opcode::Srlv, round.ilog2())
        } else {
            (Opcode::Divu, round)
        };
        let by = vars.number(by as i32);
        let repeats = add(vars, opcode, &[spare, by]);
        let guard = Branch {
            test: Test::NotLess,
            uses: [distance, least],
            to: [label; 2],
            chance: 0.999,
        };
        (
            Entry {
                guard: Some(guard),
                ..entry
            },
            repeats,
        )
    }

    /// The stage that sends out what the first iteration needs, and each processor's counter.
    fn entry(
        &self,
        code: &mut Code,
        repeats: Var,
        copies: &BTreeMap<Var, Vec<TileId>>,
        switches: &[TileId],
        site: SiteId,
    ) -> (Stage, Vec<Var>) {
        let (rules, critical) = (&self.context.rules, self.processors[0]);
        let counter = code.vars.fresh();
        let mut transfers = Transfers::new(code, site, rules);
        let node = transfers.add(critical, Inst::copy(counter, repeats, site), None);
        let sink = |&tile: &TileId| Sink {
            tile,
            processor: self.processors.contains(&tile),
            register: Some(COUNTER),
        };
        transfers.job.steering = Some(Steering {
            node,
            sinks: switches.iter().map(sink).collect(),
        });
        for (&var, tiles) in copies {
            transfers.carry(critical, var, tiles.iter().map(|&tile| (tile, var)));
        }
        for (source, readers) in self.job.graph.readers().iter().enumerate() {
            let tiles: BTreeSet<TileId> = readers
                .iter()
                .filter(|link| link.distance > 0)
                .map(|link| self.job.tiles[link.node])
                .collect();
            if let Some(var) = self.job.graph.nodes[source].variable() {
                transfers.carry(
                    critical,
                    var,
                    tiles
                        .into_iter()
                        .map(|tile| (tile, self.turn(self.job.holder(source, tile), -1))),
                );
            }
        }
        let schedule = schedule_block(&transfers.job, rules, false);
        let stage = Stage::new(
            &transfers.job,
            &schedule,
            self.steady.entries,
            site,
            Next::Jump(1),
        );
        let counters = self
            .processors
            .iter()
            .map(|&tile| transfers.job.holder(node, tile))
            .collect();
        (
            Stage {
                cycles: stage.cycles + f64::from(dispatch_cycles(rules, &self.processors) / 2),
                ..stage
            },
            counters,
        )
    }

    fn exit(&self, code: &mut Code, site: SiteId) -> Stage {
        let (rules, critical) = (&self.context.rules, self.processors[0]);
        let mut transfers = Transfers::new(code, site, rules);
        for (node, &tile) in self
            .job
            .graph
            .nodes
            .iter()
            .zip(&self.job.tiles)
            .filter(|(node, _)| node.role == Role::Output)
        {
            if let Some(var) = node
                .variable()
                .filter(|var| self.context.liveness.live_in[self.resume()].contains(var))
            {
                transfers.carry(
                    tile,
                    self.turn(var, i64::from(self.iterations()) - 1),
                    [(critical, var)],
                );
            }
        }
        transfers.await_faults([self.job].into_iter(), critical);
        let schedule = schedule_block(&transfers.job, rules, false);
        Stage::new(
            &transfers.job,
            &schedule,
            self.steady.entries,
            site,
            Next::Leave(self.resume()),
        )
    }
}
