//! The first kernels and moves of a few processors, as a diagram.

use super::model::{Picture, Spot};
use crate::views::diagram::{Card, Diagram, Look, Tie};
use dilp_engine::svm::{Flow, Step, Task};
use dilp_engine::{Build, grouped};
use dilp_machine::{Cycle, TileId};
use dilp_simulator::Journal;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Of each processor.
const MOST_KERNELS: usize = 3;
const MOST_MOVES: usize = 24;
/// Processors that wait for one another are drawn together, as far as they have this many steps.
const MOST_STEPS: usize = 30;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowPicture {
    pub diagram: Diagram,
    /// One for each card.
    pub spots: Vec<Spot>,
    /// Each goes by its first tile.
    pub groups: Vec<(TileId, String)>,
    pub group: TileId,
}

/// By tile, its first kernels from `start` on, with the moves that they wait for or cause.
fn openings(flow: &Flow, start: Cycle) -> BTreeMap<TileId, Vec<usize>> {
    let mut all = BTreeMap::<TileId, Vec<usize>>::new();
    for (index, step) in flow
        .steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.cycles.start >= start)
    {
        all.entry(step.tile).or_default().push(index);
    }
    let is_kernel = |index: &usize| matches!(flow.steps[*index].task, Task::Kernel { .. });
    for steps in all.values_mut() {
        let (mut kernels, mut moves): (Vec<_>, Vec<_>) = steps.iter().copied().partition(is_kernel);
        if let Some(&next) = kernels.get(MOST_KERNELS) {
            kernels.truncate(MOST_KERNELS);
            let joined = |&index: &usize, &kernel: &usize| {
                flow.steps[kernel].after.contains(&index)
                    || flow.steps[index].after.contains(&kernel)
            };
            moves.retain(|index| {
                *index < next && kernels.iter().any(|kernel| joined(index, kernel))
            });
        }
        moves.truncate(MOST_MOVES);
        *steps = [kernels, moves].concat();
    }
    all
}

fn card(build: &Build, step: &Step) -> Card {
    let (start, end) = (step.cycles.start, step.cycles.end);
    let (title, detail, tip) = match &step.task {
        Task::Move(moved) => (moved.route(build), moved.shape(), moved.story(build)),
        Task::Kernel { name } => (
            name.clone(),
            format!("tile {}, {} cycles", step.tile, grouped(end - start)),
            format!(
                "Processor {} works from cycle {} to {}.",
                step.tile,
                grouped(start),
                grouped(end)
            ),
        ),
    };
    Card {
        title,
        detail,
        tip,
        colour: Some(step.tile.index()),
        look: if matches!(step.task, Task::Move(_)) {
            Look::Outlined
        } else {
            Look::Plain
        },
        lines: step.line.into_iter().collect(),
    }
}

impl FlowPicture {
    pub fn picture(build: &Build, flow: &Flow, start: Cycle, tile: TileId) -> (Picture, String) {
        let tiles = Vec::from_iter(openings(flow, start));
        if tiles.is_empty() {
            return (
                Picture::Nothing(format!(
                    "No block moved, and no kernel worked for as long as {} cycles.",
                    Journal::SHORTEST_WORK
                )),
                String::new(),
            );
        }
        let all: BTreeSet<_> = tiles.iter().flat_map(|(_, steps)| steps).collect();
        let talks = |step: &Step| {
            (step.after.iter())
                .any(|earlier| all.contains(earlier) && flow.steps[*earlier].tile != step.tile)
        };
        let talking = all.iter().any(|&&index| talks(&flow.steps[index]));
        let together = (MOST_STEPS * tiles.len() / all.len().max(1)).max(2);
        let groups: Vec<_> = tiles.chunks(if talking { together } else { 1 }).collect();
        let group = groups
            .iter()
            .rposition(|group| group[0].0 <= tile)
            .unwrap_or(0);
        let shown: BTreeSet<usize> = groups[group]
            .iter()
            .flat_map(|(_, steps)| steps)
            .copied()
            .collect();
        let steps: Vec<_> = shown.iter().map(|&index| &flow.steps[index]).collect();
        let place = |index: usize| shown.iter().position(|&other| other == index);
        let ties = steps.iter().enumerate().flat_map(|(to, step)| {
            let waits = BTreeSet::from_iter(&step.after)
                .into_iter()
                .map(|&from| (from, Look::Plain));
            let order = step.follows.map(|from| (from, Look::Carried));
            waits.chain(order).filter_map(move |(from, look)| {
                Some(Tie {
                    ends: [place(from)?, to],
                    look,
                    ..Tie::default()
                })
            })
        });
        let name = |tiles: &&[(TileId, _)]| match tiles {
            [(first, _), .., (last, _)] => format!("{first} to {last}"),
            _ => tiles[0].0.to_string(),
        };
        let spot = |step: &&Step| Spot {
            tile: Some(step.tile),
            line: step.line,
            cycle: Some(step.cycles.start),
        };
        let picture = FlowPicture {
            diagram: Diagram::new(
                steps.iter().map(|step| card(build, step)).collect(),
                ties.collect(),
            ),
            spots: steps.iter().map(spot).collect(),
            groups: groups
                .iter()
                .map(|tiles| (tiles[0].0, name(tiles)))
                .collect(),
            group: groups[group][0].0,
        };
        let caption = String::from(
            "A processor's first kernels (filled) and their moves. A solid arrow is a wait, and a dashed one its own order.",
        );
        (Picture::Flow(picture), caption)
    }
}
