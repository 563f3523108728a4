//! The focus's cycles by duty and by what the DMA engines did, as the paper's tables 5.2 and 5.3.

use dilp_machine::{Cycle, TileId};
use dilp_simulator::{Duty, EngineActivity, Simulator, Usage};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SvmReport {
    /// Summed over the processors.
    pub duties: BTreeMap<Duty, Cycle>,
    /// Summed over the engines.
    pub engines: BTreeMap<EngineActivity, Cycle>,
    /// The share of the engines' cycles in which they moved bytes, from 0 to 1.
    pub dma_utilisation: f64,
    pub tiles: Vec<TileUsage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TileUsage {
    pub tile: TileId,
    pub duties: BTreeMap<Duty, Cycle>,
    pub engine: BTreeMap<EngineActivity, Cycle>,
}

/// A run in the paper's terms, in percent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breakdown {
    /// The master's time in each of [`Breakdown::DUTIES`].
    pub master: [f64; 4],
    pub dma_utilisation: f64,
}

impl Breakdown {
    pub const DUTIES: [Duty; 4] = [
        Duty::Work,
        Duty::Assignment,
        Duty::DmaControl,
        Duty::Synchronisation,
    ];
    pub const CAPTION: &str =
        "The master's time by duty, and the engines' time spent moving, in percent";
    pub const UTILISATION: &str = "DMA utilisation";

    /// The names of [`Breakdown::figures`].
    pub fn headings() -> impl Iterator<Item = &'static str> {
        Self::DUTIES
            .map(Duty::name)
            .into_iter()
            .chain([Self::UTILISATION])
    }

    pub fn figures(self) -> impl Iterator<Item = f64> {
        self.master.into_iter().chain([self.dma_utilisation])
    }
}

/// The percentage that one term has of them all.
pub fn percent<T: Ord>(cycles: &BTreeMap<T, Cycle>, term: T) -> f64 {
    100.0 * cycles[&term] as f64 / cycles.values().sum::<Cycle>().max(1) as f64
}

impl SvmReport {
    /// None for a machine without DMA engines.
    pub fn new(simulator: &Simulator) -> Option<SvmReport> {
        let duties = |usage: Usage| Duty::ALL.map(|duty| (duty, usage[duty])).into();
        let engine = |usage: Usage| {
            EngineActivity::ALL
                .map(|doing| (doing, usage[doing]))
                .into()
        };
        let each = simulator
            .engines()
            .map(|tile| (tile, simulator.focus_usage(tile)));
        let all = each
            .clone()
            .map(|(_, usage)| usage)
            .reduce(|sum, usage| sum + usage)?;
        let cycles: Cycle = EngineActivity::ALL.map(|doing| all[doing]).iter().sum();
        let tiles = each.map(|(tile, usage)| TileUsage {
            tile,
            duties: duties(usage),
            engine: engine(usage),
        });
        Some(SvmReport {
            duties: duties(all),
            engines: engine(all),
            dma_utilisation: all.moving() as f64 / cycles.max(1) as f64,
            tiles: tiles.collect(),
        })
    }

    pub fn breakdown(&self) -> Breakdown {
        Breakdown {
            master: Breakdown::DUTIES.map(|duty| percent(&self.tiles[0].duties, duty)),
            dma_utilisation: 100.0 * self.dma_utilisation,
        }
    }
}
