//! Draws each local memory as a bar of its buffers, as in the paper's figure 4.3.

use super::arrays::rectangle;
use super::model::{Picture, Spot};
use crate::components::part_class;
use crate::state::Selection;
use dilp_engine::grouped;
use dilp_engine::picture::{Point, Rect, Size, shorten};
use dilp_engine::svm::{Buffer, size_text};
use serde::{Deserialize, Serialize};
use yew::prelude::*;

const NAMES: f32 = 70.0;
/// The part of the memory that any tile uses is drawn to scale, and the rest as one short box.
const USED: f32 = 600.0;
const FREE: f32 = 84.0;
const ROW: f32 = 46.0;
const PITCH: f32 = 54.0;
const MOST_BUFFERS: usize = 1200;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Locals {
    /// By tile and offset.
    buffers: Vec<Buffer>,
    used: u32,
    capacity: u32,
}

/// Such as "from a" or "to c"; a buffer that goes back where it came from is "a, in and out".
fn purpose(buffer: &Buffer) -> String {
    let list = |names: &std::collections::BTreeSet<String>| {
        Vec::from_iter(names.iter().cloned()).join(", ")
    };
    match [&buffer.sources, &buffer.destinations].map(list) {
        [from, to] if from == to => format!("↔ {from}"),
        [from, to] if to.is_empty() => format!("← {from}"),
        [from, to] if from.is_empty() => format!("→ {to}"),
        [from, to] => format!("{from} → {to}"),
    }
}

impl Locals {
    pub fn picture(mut buffers: Vec<Buffer>, capacity: u32) -> (Picture, String) {
        let Some(used) = buffers.iter().map(|buffer| buffer.bytes.end).max() else {
            return (
                Picture::Nothing("No transfer touches a local memory.".into()),
                String::new(),
            );
        };
        let [some, all] = [used, capacity].map(|bytes| size_text(bytes.into()));
        let mut caption = format!(
            "The buffers reach {some} into each local memory of {all}. ← is filled from, → is emptied to, and ↔ both."
        );
        if buffers.len() > MOST_BUFFERS {
            caption += " Only the first are drawn.";
        }
        buffers.truncate(MOST_BUFFERS);
        (
            Picture::Locals(Locals {
                buffers,
                used,
                capacity,
            }),
            caption,
        )
    }

    fn memories(&self) -> impl Iterator<Item = &[Buffer]> {
        self.buffers.chunk_by(|one, other| one.tile == other.tile)
    }

    pub fn size(&self) -> Size {
        Size::new(
            NAMES + USED + FREE,
            PITCH * (self.memories().count() - 1) as f32 + ROW,
        )
    }

    pub fn spots(&self) -> Vec<Spot> {
        let spot = |buffer: &Buffer| Spot {
            tile: Some(buffer.tile),
            line: buffer.line,
            cycle: None,
        };
        self.buffers.iter().map(spot).collect()
    }

    pub fn draw(&self, selection: Selection) -> Html {
        let mut picks = 0..;
        let memory = |(row, buffers): (usize, &[Buffer])| {
            let tile = buffers[0].tile;
            let class = classes!(
                "local",
                part_class(tile.index()),
                (selection.tile == Some(tile)).then_some("selected")
            );
            html! {
                <g {class} transform={format!("translate(0 {})", PITCH * row as f32)}>
                    <text class="name" y="28">{ format!("Tile {tile}") }</text>
                    { rectangle("ground", bar(NAMES, USED + FREE)) }
                    { label(bar(NAMES + USED, FREE), "free", &size_text((self.capacity - self.used).into())) }
                    { for buffers.iter().zip(&mut picks).map(|(buffer, pick)| self.buffer(buffer, pick, selection)) }
                </g>
            }
        };
        self.memories().enumerate().map(memory).collect()
    }

    fn buffer(&self, buffer: &Buffer, pick: usize, selection: Selection) -> Html {
        let scale = USED / self.used as f32;
        let rect = bar(
            NAMES + scale * buffer.bytes.start as f32,
            scale * buffer.bytes.len() as f32,
        );
        let (purpose, size) = (purpose(buffer), size_text(buffer.bytes.len() as u64));
        let tip = format!(
            "{purpose}: {size} at offset {}, in {} transfers.",
            grouped(buffer.bytes.start.into()),
            buffer.transfers
        );
        let lit = selection.line.is_some() && selection.line == buffer.line;
        html! {
            <g class={classes!("buffer", lit.then_some("lit"))} data-pick={pick.to_string()} data-tip={tip}>
                { rectangle("body", rect) }
                { label(rect, &purpose, &size) }
            </g>
        }
    }
}

fn bar(x: f32, width: f32) -> Rect {
    Rect {
        corner: Point::new(x, 0.0),
        size: Size::new(width, ROW),
    }
}

/// As much of two lines as fits.
fn label(rect: Rect, title: &str, detail: &str) -> Html {
    let (x, room) = (rect.centre().x.to_string(), |each: f32| {
        ((rect.size.width - 4.0) / each) as usize
    });
    html! {
        <>
            if room(8.5) >= 3 { <text class="title" x={x.clone()} y="20">{ shorten(title, room(8.5)) }</text> }
            if room(7.3) >= detail.len() { <text class="detail" {x} y="37">{ detail }</text> }
        </>
    }
}
