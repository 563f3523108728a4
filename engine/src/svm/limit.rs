//! What limits an SVM run. The time in which an average processor does not work is split by
//! cause, and the largest part is named.

use dilp_machine::{Cycle, TileId, Unit};
use dilp_simulator::{Activity, Duty, EngineActivity, Simulator, Usage};

/// A smaller share of the time is not what limits a run.
const SLIGHT: f64 = 0.1;
/// Engines that are refused a port in this share of their tries are held back by main memory.
const CROWDED: f64 = 0.25;

/// One processor's shares of the focus's time.
struct Shares {
    tile: TileId,
    work: f64,
    transfers: f64,
    /// It has something to do: it neither waits for a signal nor has halted.
    engaged: f64,
}

#[derive(Clone, Copy)]
enum Loss {
    Transfers,
    Library,
    Sequential,
    Uneven,
    Signals,
}

impl Loss {
    fn name(self) -> &'static str {
        match self {
            Loss::Transfers => "transfers",
            Loss::Library => "assignment and DMA control",
            Loss::Sequential => "the master's sequential part",
            Loss::Uneven => "uneven shares",
            Loss::Signals => "synchronisation",
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// None where neither a transfer nor another processor plays a part.
pub(crate) fn limit(simulator: &Simulator) -> Option<String> {
    let time = simulator.focus_cycles() as f64;
    let usages = simulator.engines().map(|tile| simulator.focus_usage(tile));
    let usage = usages.reduce(|sum, usage| sum + usage)?;
    let shares = |tile| {
        let tally = simulator.focus_tally(Unit::Processor(tile));
        Shares {
            tile,
            work: simulator.focus_usage(tile)[Duty::Work] as f64 / time,
            transfers: tally[Activity::Dma] as f64 / time,
            engaged: 1.0 - (tally[Activity::Signal] + tally[Activity::Halted]) as f64 / time,
        }
    };
    // A worker that was never given a kernel has only started up.
    let took_part = |&tile: &TileId| {
        let tally = simulator.focus_tally(Unit::Processor(tile));
        let usage = simulator.focus_usage(tile);
        tile.0 == 0 || usage.moving() > 0 || 100 * usage[Duty::Work] > tally.total()
    };
    let all: Vec<_> = simulator.engines().filter(took_part).map(shares).collect();
    if all.len() == 1 && usage.moving() == 0 {
        return None;
    }
    let mean = |of: fn(&Shares) -> f64| all.iter().map(of).sum::<f64>() / all.len() as f64;
    let (work, transfers, engaged) = (
        mean(|it| it.work),
        mean(|it| it.transfers),
        mean(|it| it.engaged),
    );
    let (master, workers) = all.split_first()?;
    let busiest = workers
        .iter()
        .max_by(|one, other| one.engaged.total_cmp(&other.engaged));
    let busiest = busiest.unwrap_or(master);
    let longest = master.engaged.max(busiest.engaged);
    let sequential = (longest - busiest.engaged) * workers.len() as f64 / all.len() as f64;
    let losses = [
        (Loss::Transfers, transfers),
        (Loss::Library, engaged - work - transfers),
        (Loss::Sequential, sequential),
        (Loss::Uneven, longest - engaged - sequential),
        (Loss::Signals, 1.0 - longest),
    ];
    let (loss, share) = losses
        .into_iter()
        .max_by(|one, other| one.1.total_cmp(&other.1))?;
    if share < SLIGHT {
        return Some(format!(
            "the kernels' own instructions limit it: the processors work {} of the time, and lose {} to {}",
            percent(work),
            percent(share),
            loss.name()
        ));
    }
    let (name, share) = (loss.name(), percent(share));
    Some(match loss {
        Loss::Transfers => waiting_for_transfers(usage, &share),
        Loss::Library => format!("{name} limit it: they take {share} of the processors' time"),
        Loss::Sequential => format!(
            "{name} limits it: for {} of the time the other processors have nothing to do",
            percent(longest - busiest.engaged)
        ),
        Loss::Uneven => format!(
            "{name} limit it: processor {} has something to do {} of the time, against {} on average",
            busiest.tile,
            percent(busiest.engaged),
            percent(engaged)
        ),
        Loss::Signals => format!(
            "{name} limits it: every processor waits for the others at least {share} of the time"
        ),
    })
}

fn waiting_for_transfers(usage: Usage, share: &str) -> String {
    let refused: Cycle = usage[EngineActivity::NoPort];
    let crowding = refused as f64 / (refused + usage.moving()).max(1) as f64;
    if crowding >= CROWDED {
        format!(
            "main memory's ports limit it: the processors wait {share} of the time for transfers, which find no free port in {} of their cycles",
            percent(crowding)
        )
    } else {
        format!("transfers limit it: the processors wait {share} of the time for their DMA engines")
    }
}
