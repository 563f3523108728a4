//! What each unit did with its cycles, as rows of colour around the present cycle.

use super::frame::Source;
use crate::components::{Term, activity_class};
use crate::state::{Action, Selection, use_query, use_store};
use crate::worker::{Query, Work};
use dilp_engine::{Slice, grouped};
use dilp_machine::{Cycle, Unit};
use dilp_simulator::Activity;
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;
use web_sys::Element;
use yew::prelude::*;

/// The span at which each cell names its instruction.
pub const CLOSEST: Cycle = 24;
const COLUMNS: usize = 200;
/// Above this many rows they are drawn thin, without text.
const TALL_ROWS: usize = 8;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TimelineQuery(Range<Cycle>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct TimelineModel {
    cycles: Range<Cycle>,
    /// The units that have code.
    rows: Vec<Unit>,
    /// SVG path data, in which the width is 1000 and a row is 1 high.
    fills: Vec<(Activity, String)>,
    cells: Vec<Cell>,
}

/// An instruction that issued.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Cell {
    row: usize,
    cycle: Cycle,
    name: String,
    source: Source,
}

impl Query for TimelineQuery {
    type Answer = TimelineModel;

    fn answer(self, work: &mut Work) -> TimelineModel {
        let (session, cycles) = (&mut work.session, self.0);
        let units = session.program().mesh.units();
        let rows: Vec<_> = units
            .filter(|&unit| session.program().code_len(unit) > 0)
            .collect();
        let slices = session.timeline(cycles.clone(), COLUMNS);
        let mut model = TimelineModel {
            cycles: cycles.clone(),
            rows,
            fills: Vec::new(),
            cells: Vec::new(),
        };
        let fills = Activity::ALL
            .into_iter()
            .map(|activity| (activity, model.fill(&slices, activity)));
        model.fills = fills.filter(|(_, path)| !path.is_empty()).collect();
        if cycles.end - cycles.start <= CLOSEST {
            let issues = session.issues(cycles.clone());
            let printer = session.build().printer();
            for (cycle, point) in cycles
                .zip(issues)
                .flat_map(|(cycle, points)| points.into_iter().map(move |point| (cycle, point)))
            {
                let text = printer.instruction(point);
                let first = text.split(' ').next().unwrap_or_default();
                let name = if text.contains("->") { "route" } else { first }.into();
                let row = model.rows.iter().position(|&unit| unit == point.unit);
                model.cells.extend(row.map(|row| Cell {
                    row,
                    cycle,
                    name,
                    source: Source::of(session.build(), point),
                }));
            }
        }
        model
    }
}

impl TimelineModel {
    fn span(&self) -> f64 {
        (self.cycles.end - self.cycles.start).max(1) as f64
    }

    /// How far across a cycle starts, from 0 to 1.
    fn across(&self, cycle: Cycle) -> f64 {
        (cycle as f64 - self.cycles.start as f64) / self.span()
    }

    /// In each cell the activities are stacked from the bottom, by their shares.
    fn fill(&self, slices: &[Slice], activity: Activity) -> String {
        const BAR: f64 = 0.88;
        let mut path = String::new();
        for (row, unit) in (1..).zip(&self.rows) {
            let band = |slice: &Slice| {
                let tally = slice.units[unit.index()];
                let below: Cycle = tally
                    .iter()
                    .filter(|&(other, _)| other < activity)
                    .map(|(_, cycles)| cycles)
                    .sum();
                [below, tally[activity]]
                    .map(|cycles| BAR * cycles as f64 / tally.total().max(1) as f64)
            };
            for run in slices.chunk_by(|left, right| band(left) == band(right)) {
                let [below, height] = band(&run[0]);
                let [left, right] = [run[0].cycles.start, run[run.len() - 1].cycles.end]
                    .map(|cycle| 1000.0 * self.across(cycle));
                if height > 0.0 {
                    _ = write!(
                        path,
                        "M{left:.1} {:.2}H{right:.1}v-{height:.2}H{left:.1}z",
                        f64::from(row) - below
                    );
                }
            }
        }
        path
    }

    /// What a click at a share of the width and of the height means.
    fn pick(&self, across: f64, down: f64) -> (Cycle, Selection) {
        let cycle = self.cycles.start + (across.clamp(0.0, 0.999_999) * self.span()) as Cycle;
        let row = (down * self.rows.len() as f64) as usize;
        let cell = self
            .cells
            .iter()
            .find(|cell| cell.row == row && cell.cycle == cycle);
        let tile = self.rows.get(row).map(|unit| unit.tile());
        (
            cycle,
            cell.map_or(
                Selection {
                    tile,
                    ..Selection::default()
                },
                |cell| cell.source.selection(self.rows[row]),
            ),
        )
    }
}

#[derive(PartialEq, Properties)]
pub struct TimelineProps {
    pub cycle: Cycle,
    pub last: Cycle,
    /// The cycles that are shown at once.
    pub span: Cycle,
}

/// The window moves a page at a time, so that most steps redraw only the cursor.
#[component]
pub fn Timeline(&TimelineProps { cycle, last, span }: &TimelineProps) -> Html {
    let store = use_store();
    let span = span.min(last.max(CLOSEST));
    let start = cycle.min(last.saturating_sub(1)) / span * span;
    let Some(model) = use_query(TimelineQuery(start..start + span)) else {
        return Html::default();
    };
    let plot = NodeRef::default();
    let onclick = Callback::from({
        let (store, model, plot) = (store.clone(), model.clone(), plot.clone());
        move |event: MouseEvent| {
            let Some(bounds) = plot
                .cast::<Element>()
                .map(|plot| plot.get_bounding_client_rect())
            else {
                return;
            };
            let across = (f64::from(event.client_x()) - bounds.x()) / bounds.width();
            let (cycle, selection) = model.pick(
                across,
                (f64::from(event.client_y()) - bounds.y()) / bounds.height(),
            );
            store.dispatch(Action::Seek(cycle));
            store.dispatch(Action::Select(selection));
        }
    });
    let cursor = format!(
        "left:{:.2}%;width:{:.2}%",
        100.0 * model.across(cycle).clamp(0.0, 1.0),
        100.0 / model.span()
    );
    html! {
        <div class={classes!("timeline", (model.rows.len() > TALL_ROWS).then_some("thin"))}>
            <div class="timeline-rows" tabindex="0" role="group" aria-label="Timeline">
                <div class="timeline-names">
                    for unit in &model.rows {
                        <span class={classes!(matches!(unit, Unit::Switch(_)).then_some("of-switch"))}>{ name(*unit) }</span>
                    }
                </div>
                <div class="timeline-plot" ref={plot} {onclick}>
                    <Plot model={model.clone()} selection={store.selection} />
                    <div class="timeline-cursor" style={cursor} />
                </div>
            </div>
            <div class="timeline-key">
                <span>{ grouped(model.cycles.start) }</span>
                <ul>
                    for &(activity, _) in &model.fills {
                        <li class={activity_class(activity)}><Term definition={activity.definition()}>{ activity.name() }</Term></li>
                    }
                </ul>
                <span>{ grouped(model.cycles.end) }</span>
            </div>
        </div>
    }
}

fn name(unit: Unit) -> String {
    match unit {
        Unit::Processor(tile) => format!("tile {tile}"),
        Unit::Switch(_) => unit.to_string(),
    }
}

#[derive(Properties)]
struct PlotProps {
    model: Rc<TimelineModel>,
    selection: Selection,
}

impl PartialEq for PlotProps {
    fn eq(&self, other: &PlotProps) -> bool {
        Rc::ptr_eq(&self.model, &other.model) && self.selection == other.selection
    }
}

#[component]
fn Plot(PlotProps { model, selection }: &PlotProps) -> Html {
    let rows = model.rows.len().max(1);
    let cell = |cell: &Cell| {
        let style = format!(
            "left:{:.2}%;top:{:.2}%;width:{:.2}%",
            100.0 * model.across(cell.cycle),
            100.0 * cell.row as f64 / rows as f64,
            100.0 / model.span()
        );
        html! { <span class={classes!("cell", cell.source.is_lit(*selection).then_some("lit"))} {style}>{ &cell.name }</span> }
    };
    html! {
        <>
            <svg viewBox={format!("0 0 1000 {rows}")} preserveAspectRatio="none" role="img"
                aria-label="Each unit's busy and stalled cycles">
                for (activity, path) in &model.fills { <path class={activity_class(*activity)} d={path.clone()} /> }
            </svg>
            { for model.cells.iter().map(cell) }
        </>
    }
}
