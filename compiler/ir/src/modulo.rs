//! Modulo scheduling, for a loop on the mesh and a data path on the array alike: the bound that
//! recurrences set, and the search for the least interval at which the resources also suffice.

use crate::graph;

/// Node `to` starts at least `cycles` after `from` did, `distance` iterations before.
#[derive(Clone, Copy)]
pub struct Constraint {
    pub from: usize,
    pub to: usize,
    pub cycles: u32,
    pub distance: u32,
}

impl Constraint {
    /// The earliest start that it leaves to `to`.
    pub fn bound(&self, times: &[u32], interval: u32) -> i64 {
        i64::from(times[self.from] + self.cycles) - i64::from(self.distance) * i64::from(interval)
    }
}

/// A cycle of constraints.
#[derive(Clone, Default)]
pub struct Recurrence {
    /// In order.
    pub nodes: Vec<usize>,
    /// The least that it allows.
    pub interval: u32,
}

/// One iteration of a loop. Every cycle among its constraints has some distance.
pub struct Constraints {
    pub nodes: usize,
    /// They settle soonest in the order of `to`.
    pub all: Vec<Constraint>,
}

impl Constraints {
    /// Moves nodes later until every constraint holds, unless a recurrence outlasts the interval.
    pub fn settle(&self, times: &mut [u32], interval: u32) -> Result<(), Recurrence> {
        let mut pushed_by = vec![None; self.nodes];
        loop {
            let mut last = None;
            for constraint in &self.all {
                let bound = constraint.bound(times, interval);
                if bound > times[constraint.to].into() {
                    times[constraint.to] = bound as u32;
                    pushed_by[constraint.to] = Some(constraint);
                    last = Some(constraint);
                }
            }
            if last.is_none() {
                return Ok(());
            }
            // Nodes that have pushed each other all the way round would do so for ever.
            let pushers =
                |first| std::iter::successors(first, |it: &&Constraint| pushed_by[it.from]);
            if let Some(closing) = pushers(last).nth(self.nodes) {
                let rest = pushers(pushed_by[closing.from]).take_while(|it| it.to != closing.to);
                return Err(Recurrence::new(rest.chain([closing])));
            }
        }
    }

    /// The recurrence that needs the longest interval, and the earliest times under that.
    pub fn slowest(&self) -> (Recurrence, Vec<u32>) {
        let mut slowest = Recurrence::default();
        loop {
            let mut times = vec![0; self.nodes];
            match self.settle(&mut times, slowest.interval.max(1)) {
                Ok(()) => return (slowest, times),
                Err(slower) => slowest = slower,
            }
        }
    }

    /// For each node, the number of its strongly connected component under the constraints that
    /// count. None of them leads to a lower number.
    pub fn components(&self, counts: impl Fn(&Constraint) -> bool) -> Vec<usize> {
        let edges = self
            .all
            .iter()
            .filter(|it| counts(it))
            .map(|it| [it.to, it.from]);
        let mut numbers = vec![0; self.nodes];
        for (number, nodes) in graph::components(&graph::numbered(self.nodes, edges))
            .iter()
            .enumerate()
        {
            nodes.iter().for_each(|&node| numbers[node] = number);
        }
        numbers
    }
}

impl Recurrence {
    fn new<'a>(cycle: impl Iterator<Item = &'a Constraint>) -> Recurrence {
        let (mut nodes, mut cycles, mut distance) = (Vec::new(), 0, 0);
        for constraint in cycle {
            nodes.push(constraint.to);
            cycles += constraint.cycles;
            distance += constraint.distance;
        }
        nodes.sort_unstable();
        Recurrence {
            nodes,
            interval: cycles.div_ceil(distance),
        }
    }
}

/// Why a loop does not fit an interval.
#[derive(Debug)]
pub enum Misfit {
    Full,
    /// These nodes started too soon for others; each with a cycle that would have done.
    Early(Vec<(usize, u32)>),
}

/// A target's resources, and one way of giving them out.
pub trait Placer {
    type Schedule;

    fn nodes(&self) -> usize;

    /// How often one interval is worth trying.
    fn tries(&self) -> usize;

    /// Gives each node the first cycle, from its floor on, in which the resources have room.
    fn place(&self, interval: u32, floors: &[u32]) -> Result<Self::Schedule, Misfit>;

    /// The cycles that an iteration will lose beyond its interval.
    fn loss(&self, _: &Self::Schedule) -> u32 {
        0
    }
}

/// The quickest schedule that any of `placers` finds with an interval in the range.
pub fn schedule<P: Placer>(placers: &[P], intervals: std::ops::Range<u32>) -> Option<P::Schedule> {
    let (mut interval, mut pace, mut best) = (intervals.start, u32::MAX, None);
    while interval < if best.is_some() { pace } else { intervals.end } {
        for placer in placers {
            let Some(schedule) = fit(placer, interval) else {
                continue;
            };
            match placer.loss(&schedule) {
                0 => return Some(schedule),
                loss if interval + loss < pace => (pace, best) = (interval + loss, Some(schedule)),
                _ => {}
            }
        }
        interval += 1 + interval / 16;
    }
    best
}

/// Places the nodes again and again, with those that came too early put later.
fn fit<P: Placer>(placer: &P, interval: u32) -> Option<P::Schedule> {
    let mut floors = vec![0; placer.nodes()];
    for _ in 0..placer.tries() {
        match placer.place(interval, &floors) {
            Ok(schedule) => return Some(schedule),
            Err(Misfit::Early(nodes)) => nodes
                .into_iter()
                .for_each(|(node, cycle)| floors[node] = cycle),
            Err(Misfit::Full) => break,
        }
    }
    None
}
