//! The one sentence on what limits a run, and the table of stalls behind it. Both count the focus.

use crate::svm::{self, Breakdown, percent};
use crate::{Build, Report};
use dilp_compiler::records::PaceLimit;
use dilp_machine::{Class, CodePoint, Cycle, Instr, TileId, Unit};
use dilp_simulator::{Activity, Simulator, Tally};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The activities that a processor would have with a network that is never late.
const OWN_WORK: [Activity; 8] = [
    Activity::Busy,
    Activity::Operand,
    Activity::Branch,
    Activity::Divider,
    Activity::Remote,
    Activity::Syscall,
    Activity::Array,
    Activity::Reconfiguration,
];
/// A tile whose own work fills this much of the time sets the pace.
const SETS_THE_PACE: f64 = 0.6;
/// A tile counts as used when it issues this share of what the busiest does.
const USED: f64 = 0.02;

/// A number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub(crate) fn sentence(build: &Build, simulator: &Simulator) -> String {
    let (cycles, total) = (simulator.focus_cycles(), simulator.now());
    let mesh = build.program.mesh;
    let tallies: Vec<_> = mesh
        .tiles()
        .map(|tile| simulator.focus_tally(Unit::Processor(tile)))
        .collect();
    let most = tallies
        .iter()
        .map(|tally| tally[Activity::Busy])
        .max()
        .unwrap_or(0);
    let subject = build
        .focus_name()
        .map_or("The program".into(), |name| format!("{name}()"));
    if most == 0 {
        return format!(
            "{subject} ran no instruction, in a run of {} cycles.",
            grouped(total)
        );
    }
    let used = mesh
        .tiles()
        .filter(|tile| tallies[tile.index()][Activity::Busy] as f64 >= USED * most as f64);
    let run = Figures {
        build,
        simulator,
        cycles,
        used: used.collect(),
        tallies,
    };
    let whole = if cycles < total {
        format!(" of the run's {}", grouped(total))
    } else {
        String::new()
    };
    let tiles = match (run.used.len(), mesh.tile_count()) {
        (_, 1) => "one tile".into(),
        (2, 2) => "both tiles".into(),
        (used, all) if used == all => format!("all {all} tiles"),
        (used, all) => format!("{used} of {all} tiles"),
    };
    format!(
        "{subject} takes {}{whole} cycles on {tiles}; {}.",
        grouped(cycles),
        run.limit()
    )
}

struct Figures<'a> {
    build: &'a Build,
    simulator: &'a Simulator,
    cycles: Cycle,
    /// By tile, its processor's.
    tallies: Vec<Tally>,
    used: Vec<TileId>,
}

impl Figures<'_> {
    fn share(&self, cycles: Cycle) -> String {
        format!("{:.0}%", 100.0 * cycles as f64 / self.cycles as f64)
    }

    /// The mean share of the time over the tiles that are used.
    fn mean_share(&self, cycles: impl Fn(TileId) -> Cycle) -> String {
        self.share(self.used.iter().copied().map(cycles).sum::<Cycle>() / self.used.len() as u64)
    }

    fn instructions(&self, tile: TileId) -> impl Iterator<Item = (CodePoint, &Instr, Tally)> {
        let program = &self.build.program;
        let code = program
            .points(Unit::Processor(tile))
            .zip(&program.tiles[tile.index()].processor);
        code.map(|(point, noted)| (point, &noted.instr, self.simulator.profile().focus(point)))
    }

    /// The cycles that a tile's instructions of some classes spent on an activity.
    fn by_class(&self, tile: TileId, classes: &[Class], activity: Activity) -> Cycle {
        let chosen = self
            .instructions(tile)
            .filter(|(_, instr, _)| classes.contains(&instr.op.class()));
        chosen.map(|(.., tally)| tally[activity]).sum()
    }

    /// Names the source line on which a tile spent the most on an activity.
    fn mostly_at(&self, tile: TileId, activity: Activity) -> String {
        let mut lines = BTreeMap::<u32, Cycle>::new();
        for (point, _, tally) in self
            .instructions(tile)
            .filter(|(.., tally)| tally[activity] > 0)
        {
            if let Some(line) = self.build.source_line(point) {
                *lines.entry(line).or_default() += tally[activity];
            }
        }
        let worst = lines.into_iter().min_by_key(|&(_, cycles)| Reverse(cycles));
        worst
            .map(|(line, _)| format!(", most of all at line {line}"))
            .unwrap_or_default()
    }

    fn limit(&self) -> String {
        let streams = self
            .build
            .records
            .as_ref()
            .and_then(|records| records.streams.as_ref());
        if let Some(limit) = streams.and_then(crate::streams::unsplit_limit) {
            return limit;
        }
        if let Some(limit) = svm::limit(self.simulator) {
            return limit;
        }
        let own = |tile: TileId| {
            OWN_WORK
                .iter()
                .map(|&activity| self.tallies[tile.index()][activity])
                .sum::<Cycle>()
        };
        let tile = self
            .used
            .iter()
            .copied()
            .min_by_key(|&tile| Reverse(own(tile)))
            .unwrap_or_default();
        let tally = self.tallies[tile.index()];
        if self.used.len() > 1 && (own(tile) as f64) < SETS_THE_PACE * self.cycles as f64 {
            return self.waiting(tile);
        }
        // A stall is the news even when it is somewhat smaller than the work.
        let weight = |activity| tally[activity] * if activity == Activity::Busy { 2 } else { 3 };
        let cause = OWN_WORK
            .into_iter()
            .min_by_key(|&activity| Reverse(weight(activity)))
            .unwrap_or(Activity::Busy);
        let (limit, doing) = match cause {
            Activity::Operand => (
                "chains of dependent operations",
                "waits for its own results",
            ),
            Activity::Branch => ("hard-to-predict branches and returns", "recovers from them"),
            Activity::Divider => ("divisions", "waits for its divider"),
            Activity::Remote => ("remote accesses", "waits for other tiles' memory"),
            Activity::Syscall => ("input, output and library services", "waits for them"),
            Activity::Array => ("the data paths' own intervals", "waits for the array"),
            Activity::Reconfiguration => ("loads of configurations", "waits for them"),
            _ => return self.working(tile),
        };
        format!(
            "{limit} limit it: tile {tile} {doing} {} of the time{}",
            self.share(tally[cause]),
            self.mostly_at(tile, cause)
        )
    }

    /// The limit is the instructions that `tile` has to issue.
    fn working(&self, tile: TileId) -> String {
        let busy = |tile: TileId| self.tallies[tile.index()][Activity::Busy];
        let share = self.share(busy(tile));
        if self.used.len() == 1 {
            return format!(
                "one instruction a cycle is the limit, and tile {tile} issues in {share} of them"
            );
        }
        let accesses = |tile| self.by_class(tile, &[Class::Load, Class::Store], Activity::Busy);
        let (own, all) = (
            accesses(tile),
            self.used.iter().copied().map(accesses).sum::<u64>(),
        );
        let all_busy: Cycle = self.used.iter().copied().map(busy).sum();
        let mean = self.mean_share(busy);
        if 10 * own >= 9 * all && 3 * own >= busy(tile) {
            let how_many = if own == all {
                "all".into()
            } else {
                format!("{} of the", grouped(own))
            };
            format!(
                "memory on one tile limits it: tile {tile} does {how_many} {} loads and stores",
                grouped(all)
            )
        } else if 4 * all_busy >= 3 * busy(tile) * self.used.len() as u64 {
            format!("the work is shared evenly, and the tiles are busy {mean} of the time")
        } else {
            format!(
                "the busiest tile limits it: tile {tile} is busy {share} of the time, against {mean} on average"
            )
        }
    }

    /// No tile has enough to do: they wait for one another. `tile` has the most.
    fn waiting(&self, tile: TileId) -> String {
        let hottest = self
            .build
            .records
            .as_ref()
            .and_then(|records| records.blocks.first());
        if let Some(PaceLimit::Recurrence { nodes, cycles }) =
            hottest.and_then(|block| Some(&block.pace.as_ref()?.limit))
        {
            return format!(
                "a recurrence limits it: each iteration waits {cycles} cycles for a chain of {} operations",
                nodes.len()
            );
        }
        let tally = self.tallies[tile.index()];
        let for_branches = |tile| self.by_class(tile, &[Class::Branch], Activity::Receive);
        let (receive, send) = (tally[Activity::Receive], tally[Activity::Send]);
        if tally[Activity::Jitter] > receive.max(send) {
            format!(
                "jitter limits it: even the busiest tile is held {} of the time",
                self.share(tally[Activity::Jitter])
            )
        } else if send > receive {
            format!(
                "full queues limit it: even the busiest tile, {tile}, waits to send {} of the time",
                self.share(send)
            )
        } else if 2 * for_branches(tile) > receive {
            format!(
                "branches limit it: the tiles wait {} of the time to hear which way to go",
                self.mean_share(for_branches)
            )
        } else {
            let place = self.mostly_at(tile, Activity::Receive);
            format!(
                "the network limits it: even the busiest tile, {tile}, waits for other tiles' results {} of the time{place}",
                self.share(receive)
            )
        }
    }
}

/// Each processor's share of the focus's cycles by activity, and what the activities mean. An SVM
/// run also has its processors' duties and its DMA engines' use.
pub fn stall_table(report: &Report) -> String {
    let stalls = report.tiles.iter().map(|tile| &tile.processor);
    let mut text = table("tile", stalls, &report.stalls, |term| {
        [term.name(), term.definition()]
    });
    if let Some(svm) = &report.svm {
        let duties = svm.tiles.iter().map(|tile| &tile.duties);
        let engines = svm.tiles.iter().map(|tile| &tile.engine);
        text += &format!(
            "\n{}\n{}\n{}: {:.1}%\n",
            table("tile", duties, &svm.duties, |term| [
                term.name(),
                term.definition()
            ]),
            table("DMA", engines, &svm.engines, |term| [
                term.name(),
                term.definition()
            ]),
            Breakdown::UTILISATION,
            svm.breakdown().dma_utilisation
        );
    }
    text
}

/// A row for each tile and a column for each term that has cycles, then the terms' definitions.
fn table<'a, T: Copy + Ord + 'a>(
    heading: &str,
    tiles: impl ExactSizeIterator<Item = &'a BTreeMap<T, Cycle>>,
    sum: &'a BTreeMap<T, Cycle>,
    words: fn(T) -> [&'static str; 2],
) -> String {
    let seen = || {
        sum.iter()
            .filter(|&(_, &cycles)| cycles > 0)
            .map(|(&term, _)| (term, words(term)))
    };
    let width = |name: &str| name.len().max(7) + 2;
    let row = |(label, cycles): (String, &BTreeMap<T, Cycle>)| {
        let cells = seen()
            .map(|(term, [name, _])| format!("{:1$.1}%", percent(cycles, term), width(name) - 1));
        format!("{label:>4}{}\n", cells.collect::<String>())
    };
    let mean = (tiles.len() > 1).then(|| ("mean".into(), sum));
    let numbered = tiles
        .enumerate()
        .map(|(tile, cycles)| (tile.to_string(), cycles));
    let rows: String = numbered.chain(mean).map(row).collect();
    let names: String = seen()
        .map(|(_, [name, _])| format!("{name:>0$}", width(name)))
        .collect();
    let widest = seen().map(|(_, [name, _])| width(name)).max().unwrap_or(0);
    let key: String = seen()
        .map(|(_, [name, definition])| format!("{name:widest$}{definition}\n"))
        .collect();
    format!("{heading:>4}{names}\n{rows}\n{key}")
}
