//! Lays out a stream graph: nested as it was written, or as the kernels that it was fused into.
//!
//! Positions are worked out along the flow and across it, and turned to x and y at the end.

mod kernels;
mod nested;
mod wires;

use super::{Arrow, Flow, Point, Rect, Size};
use dilp_compiler::records::streams::StreamRecord;
use nested::Item;
use serde::{Deserialize, Serialize};

/// Between a box and the next along the flow, and the one beside it.
const STEP: f32 = 27.0;
const ASIDE: f32 = 12.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StreamPicture {
    pub size: Size,
    /// One for each node, or for each kernel.
    pub boxes: Vec<Rect>,
    /// Each with its group.
    pub frames: Vec<(usize, Rect)>,
    pub wires: Vec<Wire>,
    /// One for each of the record's links; none between kernels.
    pub links: Vec<Wire>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wire {
    /// The channel or link that it stands for.
    pub index: usize,
    pub arrow: Arrow,
    /// Where a label goes.
    pub middle: Point,
}

/// A length or a position: `x` along the flow, and `y` across it.
type Along = Point;

/// A box by its centre. On a loop's way back the flow is reversed, and `sign` is -1.
#[derive(Clone, Copy, Default)]
struct Placed {
    centre: Along,
    extent: Along,
    sign: f32,
}

impl Placed {
    /// The middle of the side where items leave (1) or enter (-1).
    fn port(self, side: f32) -> Along {
        self.centre + Along::new(side * self.sign * self.extent.x / 2.0, 0.0)
    }

    fn flank(self) -> Along {
        self.centre + Along::new(0.0, self.extent.y / 2.0)
    }
}

struct Drafter<'a> {
    record: &'a StreamRecord,
    flow: Flow,
    children: Vec<Vec<Item>>,
    extents: Vec<Along>,
    placed: Vec<Placed>,
    frames: Vec<(usize, Placed)>,
}

impl StreamPicture {
    /// In whichever direction comes out larger in a pane that is `aspect` times as wide as high.
    pub fn new(record: &StreamRecord, fused: bool, aspect: f32) -> StreamPicture {
        let draft = |flow| {
            let drafter = Drafter {
                record,
                flow,
                children: Vec::new(),
                extents: Vec::new(),
                placed: Vec::new(),
                frames: Vec::new(),
            };
            if fused {
                drafter.kernels()
            } else {
                drafter.nested()
            }
        };
        let [down, right] = [Flow::Down, Flow::Right].map(draft);
        let shrinking =
            |picture: &StreamPicture| (picture.size.width / aspect).max(picture.size.height);
        if shrinking(&down) <= shrinking(&right) {
            down
        } else {
            right
        }
    }
}

impl Drafter<'_> {
    /// Either way between along-and-across and x-and-y.
    fn turn(&self, Point { x, y }: Point) -> Point {
        if matches!(self.flow, Flow::Down) {
            Point::new(y, x)
        } else {
            Point { x, y }
        }
    }

    fn extent_of(&self, size: Size) -> Along {
        self.turn(Point::new(size.width, size.height))
    }

    fn rect(&self, Placed { centre, extent, .. }: Placed) -> Rect {
        let Point {
            x: width,
            y: height,
        } = self.turn(extent);
        Rect {
            corner: self.turn(centre) + Point::new(-width / 2.0, -height / 2.0),
            size: Size { width, height },
        }
    }

    fn finish(&self, extent: Along, wires: Vec<Wire>, links: Vec<Wire>) -> StreamPicture {
        let Point {
            x: width,
            y: height,
        } = self.turn(extent);
        StreamPicture {
            size: Size { width, height },
            boxes: self
                .placed
                .iter()
                .map(|&placed| self.rect(placed))
                .collect(),
            frames: self
                .frames
                .iter()
                .map(|&(group, placed)| (group, self.rect(placed)))
                .collect(),
            wires,
            links,
        }
    }
}
