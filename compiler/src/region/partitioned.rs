//! The partitioned shape, after Reptile: each block is spread over tiles, which all follow its branch.

use super::{Context, Decision, Entry, Heat, Next, Outcome, Region, Stage, Transfers};
use super::{dispatch_cycles, needs_critical_tile, processors};
use crate::anneal::Random;
use crate::code::{CONDITION, Code, Exit, Inst, Label, Test, Var};
use crate::graph::{Graph, Role, Surroundings};
use crate::options::Traffic;
use crate::partition::{Objective, Search, Task};
use crate::place::Words;
use crate::records::Shape;
use crate::route;
use crate::schedule::{Job, Sink, Steering, schedule_block};
use dilp_machine::{Opcode, TileId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// How many nodes the annealer may cost for a block that is all of the focus's work.
const BUDGET: f64 = 8e6;
/// A block with a smaller share of the focus's work stays on the critical tile as far as it can.
const LEAST_SHARE: f64 = 0.002;

/// How the blocks of a region are to be partitioned.
pub struct Method<'a> {
    pub partitions: usize,
    /// The cycles that an operand loses between two partitions, row by row.
    pub crossings: &'a [u32],
    pub greedy_start: bool,
    /// The region's hottest block may not stay on one tile.
    pub must_split: bool,
    pub heat: Heat,
}

/// A region that is partitioned but not yet placed.
pub struct Plan {
    blocks: Vec<PlannedBlock>,
    /// The partition of each variable that the region writes. Any other that it reads is copied to
    /// every tile that reads it.
    homes: BTreeMap<Var, u8>,
}

struct PlannedBlock {
    label: Label,
    graph: Graph,
    /// The node whose result is not zero exactly when the branch's first or second edge is taken.
    steering: Option<(usize, Test)>,
    decision: Decision,
}

impl Plan {
    /// Partitions `labels` in order, each under the bindings that the hotter ones made.
    pub fn new(
        code: &mut Code,
        labels: &[Label],
        method: &Method,
        context: Context,
        random: &mut Random,
    ) -> Plan {
        let written: FxHashSet<Var> = labels
            .iter()
            .flat_map(|&label| &code.blocks[label].insts)
            .filter_map(|inst| inst.def)
            .collect();
        let mut plan = Plan {
            blocks: Vec::new(),
            homes: BTreeMap::new(),
        };
        for &label in labels {
            let outlives = |var| context.liveness.live_out[label].binary_search(&var).is_ok();
            let (insts, steering) = plan.instructions(code, label, &outlives);
            let around = Surroundings {
                machine: context.rules.machine,
                outlives: &outlives,
                everywhere: &|var| !written.contains(&var),
                may_overlap: &|first, second| context.memory.may_overlap(first, second),
            };
            let graph = Graph::new(&insts, &mut code.vars, &around);
            let node_of = |inst: usize| {
                (0..)
                    .filter(|&node| graph.nodes[node].role != Role::Input)
                    .nth(inst)
            };
            let steering = steering.and_then(|(inst, test)| Some((node_of(inst)?, test)));
            let task = plan.task(&graph, steering.map(|(node, _)| node), method, context);
            let share = method.heat.share(&code.blocks[label]);
            let decision = decide(
                task,
                share,
                method.must_split && label == labels[0],
                method,
                context,
                random,
            );
            for (node, &partition) in graph.nodes.iter().zip(&decision.partitions) {
                plan.homes
                    .extend(node.variable().map(|var| (var, partition)));
            }
            plan.blocks.push(PlannedBlock {
                label,
                graph,
                steering,
                decision,
            });
        }
        plan
    }

    /// A block's instructions with the branch's test as one of them, and with a move wherever the
    /// critical tile must make a value that is bound elsewhere.
    fn instructions(
        &self,
        code: &mut Code,
        label: Label,
        outlives: &dyn Fn(Var) -> bool,
    ) -> (Vec<Inst>, Option<(usize, Test)>) {
        let block = &code.blocks[label];
        let mut insts = Vec::new();
        for inst in &block.insts {
            let bound_elsewhere =
                |def: &Var| outlives(*def) && self.homes.get(def).is_some_and(|&home| home != 0);
            match inst
                .def
                .filter(bound_elsewhere)
                .filter(|_| needs_critical_tile(inst))
            {
                Some(def) => {
                    let made = code.vars.fresh();
                    insts.extend([
                        Inst {
                            def: Some(made),
                            ..inst.clone()
                        },
                        Inst::copy(def, made, inst.site),
                    ]);
                }
                None => insts.push(inst.clone()),
            }
        }
        let Exit::Branch(branch) = block.exit else {
            return (insts, None);
        };
        let (opcode, test) = match branch.test {
            Test::Equal | Test::Unequal => (Opcode::Xor, branch.test),
            Test::Less => (Opcode::Slt, Test::Unequal),
            Test::NotLess => (Opcode::Slt, Test::Equal),
            Test::Below => (Opcode::Sltu, Test::Unequal),
            Test::NotBelow => (Opcode::Sltu, Test::Equal),
        };
        let made_here = insts
            .iter()
            .rposition(|inst| inst.def == Some(branch.uses[0]));
        let at = made_here
            .filter(|_| opcode == Opcode::Xor && branch.uses[1] == Var::ZERO)
            .unwrap_or_else(|| {
                let test =
                    Inst::operation(opcode, code.vars.fresh(), &branch.uses, block.exit_site);
                insts.push(Inst {
                    node: block.exit_node,
                    ..test
                });
                insts.len() - 1
            });
        (insts, Some((at, test)))
    }

    /// A variable is where it is written; one that is only read goes to its first reader.
    fn task<'a>(
        &self,
        graph: &'a Graph,
        steering: Option<usize>,
        method: &Method<'a>,
        context: Context,
    ) -> Task<'a> {
        let numbered = || graph.nodes.iter().enumerate();
        let outputs: FxHashMap<Var, usize> = numbered()
            .filter(|(_, node)| node.role == Role::Output)
            .filter_map(|(index, node)| Some((node.variable()?, index)))
            .collect();
        let readers = graph.readers();
        let home = |index: usize| self.homes.get(&graph.nodes[index].variable()?).copied();
        let leader = |(index, node): (usize, &crate::graph::Node)| match node.variable() {
            Some(var) if node.role == Role::Input && home(index).is_none() => {
                outputs.get(&var).copied().unwrap_or(readers[index][0].node)
            }
            _ => index,
        };
        let leaders: Vec<usize> = numbered().map(leader).collect();
        let fixed = |&leader: &usize| {
            if needs_critical_tile(&graph.nodes[leader].inst) {
                Some(0)
            } else {
                home(leader)
            }
        };
        Task {
            graph,
            fixed: leaders.iter().map(fixed).collect(),
            leaders,
            partitions: method.partitions,
            crossings: method.crossings,
            multicast: context.rules.multicast,
            steering,
            objective: Objective::Block(context.options.cost),
            must_split: false,
        }
    }

    /// Renumbers partitions that were counted within a corner of the mesh.
    pub fn on(mut self, corner: &[u8]) -> Plan {
        self.homes
            .values_mut()
            .for_each(|home| *home = corner[usize::from(*home)]);
        self.blocks
            .iter_mut()
            .for_each(|block| block.decision = std::mem::take(&mut block.decision).on(corner));
        self
    }

    /// Adds the words that its blocks send between partitions.
    pub fn count_words(&self, code: &Code, traffic: Traffic, words: &mut Words) {
        let mut used: Vec<u8> = self
            .blocks
            .iter()
            .flat_map(|block| &block.decision.partitions)
            .copied()
            .chain([0])
            .collect();
        used.sort_unstable();
        used.dedup();
        for PlannedBlock {
            label,
            graph,
            steering,
            decision,
        } in &self.blocks
        {
            let (critical, _) = graph.critical_path();
            for (node, readers) in graph.readers().iter().enumerate() {
                let counts =
                    |reader: usize| traffic == Traffic::All || (critical[node] && critical[reader]);
                let reads = |&to: &u8| {
                    readers
                        .iter()
                        .any(|link| decision.partitions[link.node] == to && counts(link.node))
                };
                let (from, steers) = (
                    decision.partitions[node],
                    steering.is_some_and(|(steers, _)| steers == node),
                );
                for &to in used
                    .iter()
                    .filter(|&to| *to != from && (steers || reads(to)))
                {
                    words[usize::from(from)][usize::from(to)] += code.blocks[*label].count;
                }
            }
        }
    }

    /// Schedules every block, entry and exit, given each partition's tile.
    pub fn schedule(
        self,
        code: &mut Code,
        placement: &[TileId],
        context: Context,
    ) -> (Region, Vec<Outcome>) {
        let (rules, critical) = (&context.rules, placement[0]);
        let tile = |partition: &u8| placement[usize::from(*partition)];
        let job = |block: &PlannedBlock| Job {
            graph: block.graph.clone(),
            tiles: block.decision.partitions.iter().map(tile).collect(),
            steering: None,
        };
        let jobs: Vec<Job> = self.blocks.iter().map(job).collect();
        let processors = processors(jobs.iter(), critical);
        let mut builder = Builder {
            homes: self
                .homes
                .iter()
                .map(|(&var, home)| (var, tile(home)))
                .collect(),
            copies: copies(&jobs, code),
            region: Region {
                shape: Shape::Partitioned,
                blocks: self.blocks.iter().map(|block| block.label).collect(),
                stages: Vec::new(),
                entries: Vec::new(),
                switches: route::rectangle(rules.mesh, &processors),
                processors,
                sequential_cycles: 0.0,
            },
            exits: Vec::new(),
            context,
        };
        let outcomes: Vec<Outcome> = self
            .blocks
            .into_iter()
            .zip(jobs)
            .map(|(block, job)| builder.add_block(code, block, job))
            .collect();
        builder.add_exits(code, &outcomes);
        builder.add_entries(code);
        (builder.region, outcomes)
    }
}

fn decide(
    mut task: Task,
    share: f64,
    must_split: bool,
    method: &Method,
    context: Context,
    random: &mut Random,
) -> Decision {
    let mut anneal = |task: &Task| {
        let budget = (BUDGET * share.sqrt()) as usize;
        task.anneal(Search {
            cooling: context.options.cooling,
            greedy_start: method.greedy_start,
            budget,
            random,
        })
    };
    let mut annealing = (share >= LEAST_SHARE).then(|| anneal(&task));
    let on_one_tile = |best: &[u8]| {
        let mut work = best
            .iter()
            .zip(&task.graph.nodes)
            .filter(|(_, node)| node.role != Role::Input)
            .map(|(at, _)| at);
        work.next()
            .is_none_or(|first| work.all(|other| other == first))
    };
    if must_split && annealing.as_ref().is_some_and(|run| on_one_tile(&run.best)) {
        task.must_split = true;
        annealing = Some(anneal(&task));
    }
    let partitions = annealing
        .as_ref()
        .map_or_else(|| task.assign(|| 0), |run| run.best.clone());
    Decision::pinned(&task, partitions, annealing, context.options)
}

/// The tiles that read each variable that the region does not write.
pub(super) fn copies(jobs: &[Job], code: &Code) -> BTreeMap<Var, Vec<TileId>> {
    let mut copies: BTreeMap<Var, Vec<TileId>> = BTreeMap::new();
    for (node, tile) in jobs
        .iter()
        .flat_map(|job| job.graph.nodes.iter().zip(&job.tiles))
    {
        for (&var, _) in node
            .inst
            .uses
            .iter()
            .zip(&node.operands)
            .filter(|(var, link)| link.is_none() && code.vars.is_written(**var))
        {
            let tiles = copies.entry(var).or_default();
            if !tiles.contains(tile) {
                tiles.push(*tile);
            }
        }
    }
    copies
}

struct Builder<'a> {
    region: Region,
    homes: BTreeMap<Var, TileId>,
    copies: BTreeMap<Var, Vec<TileId>>,
    /// The blocks that the region leaves for, and how often. Their stages follow its own blocks'.
    exits: Vec<(Label, f64)>,
    context: Context<'a>,
}

impl Builder<'_> {
    fn stage_of(&mut self, label: Label, count: f64) -> usize {
        self.region
            .blocks
            .iter()
            .position(|&own| own == label)
            .unwrap_or_else(|| {
                let at = self
                    .exits
                    .iter()
                    .position(|&(exit, _)| exit == label)
                    .unwrap_or_else(|| {
                        self.exits.push((label, 0.0));
                        self.exits.len() - 1
                    });
                self.exits[at].1 += count;
                self.region.blocks.len() + at
            })
    }

    fn add_block(&mut self, code: &Code, planned: PlannedBlock, mut job: Job) -> Outcome {
        let (block, rules) = (&code.blocks[planned.label], self.context.rules);
        let alone = Job {
            tiles: vec![TileId(0); job.tiles.len()],
            ..job.clone()
        };
        let sequential_length = schedule_block(&alone, &rules, true).length;
        let next = match (&block.exit, planned.steering) {
            (&Exit::Branch(branch), Some((node, test))) => {
                let branch = if test == Test::Unequal {
                    branch
                } else {
                    branch.reversed()
                };
                let Region {
                    processors,
                    switches,
                    ..
                } = &self.region;
                let sink = |&tile: &TileId| Sink {
                    tile,
                    processor: processors.contains(&tile),
                    register: Some(CONDITION),
                };
                job.steering = (processors.len() > 1).then(|| Steering {
                    node,
                    sinks: switches.iter().map(sink).collect(),
                });
                let conditions = processors
                    .iter()
                    .map(|&tile| job.holder(node, tile))
                    .collect();
                let made_on = job.tiles[node];
                let chances = [branch.chance, 1.0 - branch.chance];
                let to =
                    [0, 1].map(|edge| self.stage_of(branch.to[edge], block.count * chances[edge]));
                Next::Branch {
                    conditions,
                    made_on,
                    to,
                    chance: branch.chance,
                }
            }
            (exit, _) => Next::Jump(self.stage_of(exit.targets()[0], block.count)),
        };
        let schedule = schedule_block(&job, &rules, true);
        self.region.sequential_cycles += block.count * f64::from(sequential_length);
        self.region.stages.push(Stage::new(
            &job,
            &schedule,
            block.count,
            block.exit_site,
            next,
        ));
        Outcome {
            label: planned.label,
            job,
            schedule,
            decision: planned.decision,
            sequential_length,
            pace: None,
        }
    }

    fn add_exits(&mut self, code: &mut Code, outcomes: &[Outcome]) {
        let (rules, critical, site) = (
            &self.context.rules,
            self.region.processors[0],
            self.region.stages[0].site,
        );
        for &(label, count) in &self.exits {
            let mut transfers = Transfers::new(code, site, rules);
            for var in &self.context.liveness.live_in[label] {
                if let Some(&home) = self.homes.get(var) {
                    transfers.carry(home, *var, [(critical, *var)]);
                }
            }
            transfers.await_faults(outcomes.iter().map(|outcome| &outcome.job), critical);
            let schedule = schedule_block(&transfers.job, rules, false);
            self.region.stages.push(Stage::new(
                &transfers.job,
                &schedule,
                count,
                site,
                Next::Leave(label),
            ));
        }
    }

    fn add_entries(&mut self, code: &mut Code) {
        let (rules, critical, site) = (
            &self.context.rules,
            self.region.processors[0],
            self.region.stages[0].site,
        );
        let mut counts: BTreeMap<usize, f64> = BTreeMap::new();
        for from in self
            .context
            .liveness
            .order
            .iter()
            .filter(|from| !self.region.blocks.contains(from))
        {
            let from = &code.blocks[*from];
            for (edge, to) in from.exit.targets().iter().enumerate() {
                if let Some(stage) = self.region.blocks.iter().position(|own| own == to) {
                    *counts.entry(stage).or_default() += from.count * from.exit.chance(edge);
                }
            }
        }
        for (stage, count) in counts {
            let block = self.region.blocks[stage];
            let mut transfers = Transfers::new(code, site, rules);
            for &var in &self.context.liveness.live_in[block] {
                let tiles = self
                    .homes
                    .get(&var)
                    .into_iter()
                    .chain(self.copies.get(&var).into_iter().flatten());
                transfers.carry(critical, var, tiles.map(|&tile| (tile, var)));
            }
            let schedule = schedule_block(&transfers.job, rules, false);
            let mut entry = Stage::new(&transfers.job, &schedule, count, site, Next::Jump(stage));
            entry.cycles = entry
                .cycles
                .max(dispatch_cycles(rules, &self.region.processors))
                + 3;
            self.region.entries.push(Entry {
                block,
                stage: self.region.stages.len(),
                preamble: Vec::new(),
                guard: None,
            });
            self.region.stages.push(entry);
        }
    }
}
