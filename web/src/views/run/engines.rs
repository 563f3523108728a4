//! The SVM's part of the Run tab: each DMA engine with its transfers, main memory's ports, and the
//! breakdown of the whole run.

use crate::components::{Ink, Term, part_class};
use crate::state::use_query;
use crate::worker::{Query, Work};
use dilp_engine::Build;
use dilp_engine::picture::{Size, shorten};
use dilp_engine::svm::{Breakdown, Move, SvmReport, percent};
use dilp_machine::TileId;
use dilp_simulator::{Duty, EngineActivity, Simulator};
use serde::{Deserialize, Serialize};
use yew::prelude::*;

/// A tile that holds a processor and an engine.
pub const ENGINE_TILE: Size = Size {
    width: 286.0,
    height: 150.0,
};
/// The height that main memory takes above the tiles.
pub const MAIN_MEMORY: f32 = 50.0;
const BOX: Size = Size {
    width: 274.0,
    height: 80.0,
};
const SLOT_PITCH: f32 = 13.0;
/// No more ports or pending transfers than these are drawn.
const MOST_SLOTS: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EngineFace {
    activity: EngineActivity,
    /// Of the oldest transfer.
    route: String,
    shape: String,
    tip: String,
    pub line: Option<u32>,
    progress: f32,
    pending: usize,
    room: usize,
}

impl EngineFace {
    pub fn new(build: &Build, simulator: &Simulator, tile: TileId, room: u32) -> EngineFace {
        let view = simulator.engine(tile);
        let oldest = view
            .pending
            .first()
            .map(|&transfer| Move::new(build, simulator, transfer));
        let story = oldest.map(|moved| moved.story(build)).unwrap_or_default();
        EngineFace {
            activity: view.activity,
            route: oldest.map(|moved| moved.route(build)).unwrap_or_default(),
            shape: oldest.map(|moved| moved.shape()).unwrap_or_default(),
            tip: format!("{} {story}", view.activity.definition()),
            line: oldest.and_then(|moved| moved.line),
            progress: oldest.map_or(0.0, |moved| {
                view.served as f32 / moved.transfer.beats.max(1) as f32
            }),
            pending: view.pending.len(),
            room: room as usize,
        }
    }

    pub fn draw(&self, lit: bool) -> Html {
        let class = classes!(
            "unit",
            "of-engine",
            Ink::Engine(self.activity).class(),
            lit.then_some("lit")
        );
        let slots = self.room.min(MOST_SLOTS);
        let bar = BOX.width - 24.0 - SLOT_PITCH * slots as f32;
        html! {
            <g {class} transform="translate(6 64)" data-tip={self.tip.clone()}>
                <rect class="body" width={BOX.width.to_string()} height={BOX.height.to_string()} rx="6" />
                <rect class="lamp" x={(BOX.width - 20.0).to_string()} y="7" width="13" height="13" rx="3" />
                <text class="name" x="8" y="19">{ "DMA" }</text>
                <text class="status" x={(BOX.width - 26.0).to_string()} y="19">{ self.activity.name() }</text>
                <text class="instruction" x="8" y="38">{ shorten(&self.route, 29) }</text>
                <text class="instruction" x="8" y="56">{ shorten(&self.shape, 29) }</text>
                <rect class="track" x="8" y="64" width={bar.to_string()} height="10" />
                <rect class="progress" x="8" y="64" width={(bar * self.progress).to_string()} height="10" />
                <g data-tip={format!("{} of {} transfers pending.", self.pending, self.room)}>
                    for slot in 0..slots {
                        <rect class={classes!("slot", (slot < self.pending).then_some("taken"))}
                            x={(bar + 18.0 + SLOT_PITCH * slot as f32).to_string()} y="64" width="10" height="10" rx="2" />
                    }
                </g>
            </g>
        }
    }
}

/// A bar with a place for each port, which names the tile that it serves in this cycle.
pub fn main_memory(engines: &[EngineFace], ports: u32, width: f32) -> Html {
    const PITCH: f32 = 34.0;
    let served = engines
        .iter()
        .enumerate()
        .filter(|(_, face)| face.activity == EngineActivity::Main);
    let places = (ports as usize).min(engines.len()).min(MOST_SLOTS);
    let served = served
        .map(|(tile, _)| Some(tile))
        .chain(std::iter::repeat(None));
    let port = |(place, tile): (usize, Option<usize>)| {
        let x = width - PITCH * (places - place) as f32 - 4.0;
        html! {
            <g class={classes!("port", tile.map(part_class))} transform={format!("translate({x} 6)")}>
                <rect width="28" height="24" rx="4" />
                <text x="14" y="17.5">{ tile }</text>
            </g>
        }
    };
    html! {
        <g class="main-memory"
            data-tip={format!("Main memory serves {ports} engines in any one cycle. Each port shows the tile that it serves.")}>
            <rect class="body" width={width.to_string()} height="36" rx="8" />
            <text class="name" x="12" y="24">{ "Main memory" }</text>
            { for served.take(places).enumerate().map(port) }
        </g>
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UsageQuery;

impl Query for UsageQuery {
    type Answer = Option<SvmReport>;

    fn answer(self, work: &mut Work) -> Option<SvmReport> {
        SvmReport::new(work.session.simulator())
    }
}

/// The focus's cycles by duty and by what the engines did, for the master and for all tiles.
#[component]
pub fn UsageTable() -> Html {
    let report = use_query(UsageQuery);
    let Some(Some(report)) = report.as_deref() else {
        return Html::default();
    };
    let row = |ink: Ink, [master, all]: [f64; 2]| {
        html! {
            if all > 0.0 {
                <tr class={ink.class()}>
                    <th scope="row"><Term definition={ink.definition()}>{ ink.name() }</Term></th>
                    <td>{ format!("{master:.1}%") }</td>
                    <td>{ format!("{all:.1}%") }</td>
                </tr>
            }
        }
    };
    let head = |name: &str| html! { <tr><th scope="col">{ name }</th><th scope="col">{ "Master" }</th><th scope="col">{ "All" }</th></tr> };
    let master = &report.tiles[0];
    let moving = [EngineActivity::Main, EngineActivity::Local];
    let moved = |cycles| {
        format!(
            "{:.1}%",
            moving
                .map(|doing| percent(cycles, doing))
                .iter()
                .sum::<f64>()
        )
    };
    html! {
        <table class="table usage" aria-label="Where the focus's cycles went">
            <tbody>
                { head("Processors") }
                for duty in Duty::ALL {
                    { row(Ink::Duty(duty), [&master.duties, &report.duties].map(|cycles| percent(cycles, duty))) }
                }
                { head("Engines") }
                for doing in EngineActivity::ALL {
                    { row(Ink::Engine(doing), [&master.engine, &report.engines].map(|cycles| percent(cycles, doing))) }
                }
                <tr class="total">
                    <th scope="row"><Term definition="The share of the cycles in which an engine moves bytes.">{ Breakdown::UTILISATION }</Term></th>
                    <td>{ moved(&master.engine) }</td>
                    <td>{ moved(&report.engines) }</td>
                </tr>
            </tbody>
        </table>
    }
}
