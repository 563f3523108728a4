//! Draws a frame: each tile's processor and switch, and each queue with its slots and words.

use super::engines::{ENGINE_TILE, MAIN_MEMORY, main_memory};
use super::frame::{Frame, MOST_SLOTS, QueueFace, UnitFace};
use crate::components::{Floor, TileBox, activity_class};
use crate::state::Selection;
use crate::views::graph::drawing::arrow;
use dilp_engine::picture::{Arrow, Point, Rect, Size, shorten};
use dilp_machine::{Direction, Mesh, TileId, Unit};
use dilp_simulator::QueueId;
use std::fmt::Write;
use std::ops::RangeInclusive;
use yew::prelude::*;

const TILE: Size = Size {
    width: 356.0,
    height: 176.0,
};
const GAP: Size = Size {
    width: 132.0,
    height: 14.0,
};
const SLOT: Size = Size {
    width: 28.0,
    height: 20.0,
};
const LINK_SLOTS: usize = 4;
const PROCESSOR_TOP: f32 = 6.0;
const SWITCH_TOP: f32 = 110.0;

/// The part of the mesh that is drawn: the smallest rectangle that holds all the code.
pub struct Board<'a> {
    frame: &'a Frame,
    floor: Floor,
    rows: RangeInclusive<usize>,
    cols: RangeInclusive<usize>,
}

impl<'a> Board<'a> {
    pub fn new(frame: &'a Frame) -> Board<'a> {
        let mesh = frame.mesh;
        let span = |place: fn(Mesh, TileId) -> usize| {
            let places = mesh
                .tiles()
                .filter(|&tile| frame.has_code(tile))
                .map(|tile| place(mesh, tile));
            places.clone().min().unwrap_or(0)..=places.max().unwrap_or(0)
        };
        let (tile, gap) = match frame.shows_engines() {
            true => (ENGINE_TILE, Size::new(GAP.height, GAP.height)),
            false => (TILE, GAP),
        };
        let floor = Floor {
            mesh,
            tile,
            gap,
            switch: Point::default(),
        };
        Board {
            frame,
            floor,
            rows: span(Mesh::row),
            cols: span(Mesh::col),
        }
    }

    fn shows(&self, tile: TileId) -> bool {
        let mesh = self.frame.mesh;
        self.rows.contains(&mesh.row(tile)) && self.cols.contains(&mesh.col(tile))
    }

    /// How many tiles are left out.
    pub fn hidden(&self) -> usize {
        self.frame
            .mesh
            .tiles()
            .filter(|&tile| !self.shows(tile))
            .count()
    }

    /// From the floor's coordinates to the picture's.
    fn shift(&self) -> Point {
        let first = self.frame.mesh.tile(*self.rows.start(), *self.cols.start());
        let Point { x, mut y } = self.floor.rect(first).corner;
        if self.frame.shows_engines() {
            y -= MAIN_MEMORY;
        }
        Point { x: -x, y: -y }
    }

    pub fn rect(&self, tile: TileId) -> Option<Rect> {
        let corner = self.floor.rect(tile).corner + self.shift();
        self.shows(tile).then_some(Rect {
            corner,
            size: self.floor.tile,
        })
    }

    pub fn size(&self) -> Size {
        let last = self
            .rect(self.frame.mesh.tile(*self.rows.end(), *self.cols.end()))
            .unwrap_or_default();
        Size {
            width: last.right(),
            height: last.bottom(),
        }
    }

    pub fn draw(&self, selection: Selection) -> Html {
        let Board { frame, floor, .. } = *self;
        let unit = |unit: Unit| {
            let face = frame.units[unit.index()].clone();
            html! { <UnitBox {unit} lit={face.source.is_lit(selection)} {face} /> }
        };
        let engine = |tile: TileId| {
            let face = &frame.engines[tile.index()];
            face.draw(face.line.is_some() && face.line == selection.line)
        };
        let tile = |tile: TileId| {
            html! {
                <TileBox {floor} {tile} partition={frame.partitions[tile.index()]}
                    idle={!frame.has_code(tile)} selected={selection.tile == Some(tile)}>
                    { unit(Unit::Processor(tile)) }
                    if frame.shows_engines() { { engine(tile) } } else { { unit(Unit::Switch(tile)) } }
                </TileBox>
            }
        };
        let ends = |id: QueueId| [id.writer(), id.reader(frame.mesh)].map(Unit::tile);
        let queues = frame
            .queues
            .iter()
            .filter(|face| ends(face.id).into_iter().all(|tile| self.shows(tile)));
        html! {
            <>
                <g class="board" transform={format!("translate({} {})", self.shift().x, self.shift().y)}>
                    <g>{ for frame.mesh.tiles().filter(|&tile| self.shows(tile)).map(tile) }</g>
                    if !frame.shows_engines() { for face in queues { <QueueStrip {floor} face={face.clone()} /> } }
                </g>
                if frame.shows_engines() { { main_memory(&frame.engines, frame.ports, self.size().width) } }
            </>
        }
    }
}

#[derive(PartialEq, Properties)]
struct UnitProps {
    unit: Unit,
    face: UnitFace,
    lit: bool,
}

#[component]
fn UnitBox(UnitProps { unit, face, lit }: &UnitProps) -> Html {
    let (name, top, size, lines) = match unit {
        Unit::Processor(tile) => (
            format!("Tile {tile}"),
            PROCESSOR_TOP,
            [274, 52],
            vec![shorten(&face.instruction, 26)],
        ),
        Unit::Switch(_) => (
            "switch".into(),
            SWITCH_TOP,
            [344, 60],
            wrap(&face.instruction, 37),
        ),
    };
    let [width, height] = size;
    let class = classes!(
        "unit",
        if matches!(unit, Unit::Switch(_)) {
            "of-switch"
        } else {
            "of-processor"
        },
        activity_class(face.activity),
        lit.then_some("lit"),
        face.to_blame.then_some("to-blame")
    );
    html! {
        <g {class} transform={format!("translate(6 {top})")} data-tip={face.tip.clone()}>
            <rect class="body" width={width.to_string()} height={height.to_string()} rx="6" />
            <rect class="lamp" x={(width - 20).to_string()} y="7" width="13" height="13" rx="3" />
            <text class="name" x="8" y="19">{ name }</text>
            <text class="status" x={(width - 26).to_string()} y="19">{ if face.has_code { &face.status } else { "no code" } }</text>
            for (row, line) in lines.iter().enumerate() {
                <text class="instruction" x="8" y={(if lines.len() == 1 { 43 } else { 37 + 17 * row }).to_string()}>{ line }</text>
            }
        </g>
    }
}

/// One line or two, broken at a space.
fn wrap(text: &str, width: usize) -> Vec<String> {
    match text.get(..=width).and_then(|head| head.rfind(' ')) {
        Some(space) => vec![text[..space].into(), shorten(&text[space + 1..], width)],
        None => vec![text.into()],
    }
}

/// Where a queue's slots lie: the corner of the one that is read next, and the way to the others.
struct Lane {
    head: Point,
    step: Point,
    slots: usize,
}

impl Lane {
    fn new(floor: Floor, face: &QueueFace) -> Lane {
        let (across, down) = (SLOT.width, SLOT.height + 1.0);
        let room = if matches!(face.id, QueueId::Send(_)) {
            MOST_SLOTS
        } else {
            LINK_SLOTS
        };
        let slots = face.depth.min(room);
        // Links are centred on their wire, and a north-south one stands in the southern tile.
        let reach = (slots - 1) as f32 / 2.0;
        let (middle, wire) = (TILE.width + (GAP.width - SLOT.width) / 2.0, 38.0);
        let reader = face.id.reader(floor.mesh).tile();
        let (tile, [x, y], [dx, dy]) = match face.id {
            QueueId::Send(tile) => (tile, [58.0, 62.0], [across, 0.0]),
            QueueId::Receive(tile) => (tile, [58.0, 85.0], [across, 0.0]),
            QueueId::Link(tile, Direction::East) => (
                tile,
                [middle + reach * across, SWITCH_TOP + 4.0],
                [-across, 0.0],
            ),
            QueueId::Link(_, Direction::West) => (
                reader,
                [middle - reach * across, SWITCH_TOP + 36.0],
                [across, 0.0],
            ),
            QueueId::Link(_, Direction::South) => {
                (reader, [289.0, wire + reach * down], [0.0, -down])
            }
            QueueId::Link(tile, Direction::North) => {
                (tile, [322.0, wire - reach * down], [0.0, down])
            }
        };
        Lane {
            head: floor.rect(tile).corner + Point { x, y },
            step: Point { x: dx, y: dy },
            slots,
        }
    }

    fn at(&self, slot: f32) -> Point {
        self.head
            + Point {
                x: self.step.x * slot,
                y: self.step.y * slot,
            }
    }

    fn outline(&self) -> String {
        let mut path = String::new();
        for Point { x, y } in (0..self.slots).map(|slot| self.at(slot as f32)) {
            _ = write!(
                path,
                "M{x} {y}h{0}v{1}h-{0}z",
                SLOT.width - 1.0,
                SLOT.height
            );
        }
        path
    }

    /// From the switch that writes a link to the one that reads it, behind the slots.
    fn wire(&self) -> Arrow {
        let half = if self.step.y == 0.0 {
            GAP.width / 2.0 + 5.0
        } else {
            65.0
        };
        let centre = self.at((self.slots - 1) as f32 / 2.0)
            + Point {
                x: SLOT.width / 2.0,
                y: SLOT.height / 2.0,
            };
        let length = (self.step.x + self.step.y).abs();
        let end = |side: f32| {
            centre
                + Point {
                    x: side * self.step.x / length,
                    y: side * self.step.y / length,
                }
        };
        Arrow::line(&[end(half), end(2.0 - half)], 8.0)
    }
}

#[derive(PartialEq, Properties)]
struct QueueProps {
    floor: Floor,
    face: QueueFace,
}

/// A word keeps its key while it is in the queue, so it slides from the far end to the head.
#[component]
fn QueueStrip(QueueProps { floor, face }: &QueueProps) -> Html {
    let lane = Lane::new(*floor, face);
    let class = classes!(
        "queue",
        face.moving.then_some("moving"),
        face.awaited.then_some("awaited"),
        face.to_blame.then_some("to-blame")
    );
    let texts: Vec<_> = face.words.iter().map(|word| word.text.as_str()).collect();
    let tip = format!(
        "{}: {} of {} words. {}",
        face.id,
        face.length,
        face.depth,
        texts.join(", ")
    );
    let entry = lane.at(lane.slots as f32);
    let words = face.words.iter().take(lane.slots).enumerate().map(|(slot, word)| {
        let Point { x, y } = lane.at(slot as f32);
        let hidden = face.length - slot;
        let text = if slot + 1 == lane.slots && hidden > 1 { format!("+{hidden}") } else { brief(&word.text) };
        html! {
            <g key={word.number} class={classes!("word", (!word.arrived).then_some("on-its-way"))}
                style={format!("transform:translate({x}px,{y}px)")}>
                <rect x="1" y="1" width="25" height="18" rx="4" />
                <text x="13.5" y="14.5">{ text }</text>
            </g>
        }
    });
    html! {
        <g {class} data-tip={tip} style={format!("--entry:translate({}px,{}px)", entry.x, entry.y)}>
            if let QueueId::Link(..) = face.id {
                { arrow("wire", lane.wire()) }
            } else {
                <text class="queue-name" x={(lane.head.x - 50.0).to_string()} y={(lane.head.y + 15.0).to_string()}>
                    { face.id.name_at(face.id.writer()) }
                </text>
            }
            <path class="slots" d={lane.outline()} />
            <g>{ for words }</g>
        </g>
    }
}

/// As much of a value as fits a slot: a fraction may be cut, and a whole number may not.
fn brief(text: &str) -> String {
    const ROOM: usize = 4;
    let whole = text.split('.').next().unwrap_or(text);
    if whole.len() > ROOM || text.contains(['e', 'x']) {
        "•".into()
    } else {
        text[..text.len().min(ROOM)].into()
    }
}
