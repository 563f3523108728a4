//! Lays out a stream graph: nested as it was written, or as the kernels that it was fused into.
//!
//! Positions are worked out along the flow and across it, and turned to x and y at the end.

use super::{Arrow, Flow, Point, Rect, Size};
use dilp_compiler::records::streams::{GroupKind, NodeKind, StreamRecord};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FILTER: Size = Size {
    width: 150.0,
    height: 62.0,
};
const JUNCTION: Size = Size {
    width: 104.0,
    height: 26.0,
};
const KERNEL: Size = Size {
    width: 176.0,
    height: 66.0,
};
/// Between a box and the next along the flow, and the one beside it.
const STEP: f32 = 34.0;
const ASIDE: f32 = 12.0;
/// Between a group's frame and what it holds; its name is there.
const MARGIN: f32 = 15.0;
const HEAD: f32 = 7.0;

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
        self.centre
            + Along {
                x: side * self.sign * self.extent.x / 2.0,
                y: 0.0,
            }
    }

    fn flank(self) -> Along {
        self.centre
            + Along {
                x: 0.0,
                y: self.extent.y / 2.0,
            }
    }
}

#[derive(Clone, Copy)]
enum Item {
    Node(usize),
    Group(usize),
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
            Point { x: y, y: x }
        } else {
            Point { x, y }
        }
    }

    fn extent_of(&self, size: Size) -> Along {
        self.turn(Point {
            x: size.width,
            y: size.height,
        })
    }

    fn rect(&self, Placed { centre, extent, .. }: Placed) -> Rect {
        let Point {
            x: width,
            y: height,
        } = self.turn(extent);
        Rect {
            corner: self.turn(centre)
                + Point {
                    x: -width / 2.0,
                    y: -height / 2.0,
                },
            size: Size { width, height },
        }
    }

    fn extent(&self, item: Item) -> Along {
        match item {
            Item::Group(group) => self.extents[group],
            Item::Node(node) if matches!(self.record.nodes[node].kind, NodeKind::Filter { .. }) => {
                self.extent_of(FILTER)
            }
            Item::Node(_) => self.extent_of(JUNCTION),
        }
    }

    fn in_a_row(&self, items: &[Item]) -> Along {
        let add = |row: Along, item: Along| Along {
            x: row.x + STEP + item.x,
            y: row.y.max(item.y),
        };
        items
            .iter()
            .map(|&item| self.extent(item))
            .reduce(add)
            .unwrap_or_default()
    }

    fn abreast(&self, items: &[Item]) -> Along {
        let add = |rank: Along, item: Along| Along {
            x: rank.x.max(item.x),
            y: rank.y + ASIDE + item.y,
        };
        items
            .iter()
            .map(|&item| self.extent(item))
            .reduce(add)
            .unwrap_or_default()
    }

    /// What stands directly in each group.
    fn find_children(&mut self) {
        let groups = &self.record.groups;
        self.children = vec![Vec::new(); groups.len()];
        let (mut open, mut next) = (Vec::<usize>::new(), 0);
        for node in 0..self.record.nodes.len() {
            open.retain(|&group| groups[group].nodes.contains(&(node as u32)));
            while groups
                .get(next)
                .is_some_and(|group| group.nodes.start as usize == node)
            {
                open.last()
                    .into_iter()
                    .for_each(|&parent| self.children[parent].push(Item::Group(next)));
                open.push(next);
                next += 1;
            }
            open.last()
                .into_iter()
                .for_each(|&parent| self.children[parent].push(Item::Node(node)));
        }
    }

    /// A pipeline that is all of a branch, or the whole program, needs no frame to be seen as one.
    fn margin(&self, group: usize) -> f32 {
        let group = &self.record.groups[group];
        if group.kind == GroupKind::Pipeline
            && (group.depth == 0 || group.name.starts_with("pipeline_"))
        {
            0.0
        } else {
            MARGIN
        }
    }

    fn measure(&self, group: usize) -> Along {
        let items = &self.children[group];
        let inside = match self.record.groups[group].kind {
            GroupKind::Pipeline => self.in_a_row(items),
            GroupKind::SplitJoin => {
                let (junction, branches) = (
                    self.extent_of(JUNCTION),
                    self.abreast(&items[1..items.len() - 1]),
                );
                Along {
                    x: 2.0 * (junction.x + STEP) + branches.x,
                    y: junction.y.max(branches.y),
                }
            }
            GroupKind::FeedbackLoop { .. } => {
                let (forward, back) = (self.in_a_row(&items[..3]), self.in_a_row(&items[3..]));
                Along {
                    x: forward
                        .x
                        .max(back.x + 2.0 * (self.extent_of(JUNCTION).x + STEP)),
                    y: forward.y + STEP + back.y,
                }
            }
        };
        inside
            + Along {
                x: 2.0 * self.margin(group),
                y: 2.0 * self.margin(group),
            }
    }

    fn place(&mut self, item: Item, centre: Along, sign: f32) {
        let whole = Placed {
            centre,
            extent: self.extent(item),
            sign,
        };
        let group = match item {
            Item::Node(node) => return self.placed[node] = whole,
            Item::Group(group) => group,
        };
        let (items, margin) = (
            std::mem::take(&mut self.children[group]),
            self.margin(group),
        );
        self.frames.extend((margin > 0.0).then_some((group, whole)));
        let inside = whole.extent
            + Along {
                x: -2.0 * margin,
                y: -2.0 * margin,
            };
        let to_end = sign * (inside.x - self.extent_of(JUNCTION).x) / 2.0;
        let at = |x, y| centre + Along { x, y };
        match self.record.groups[group].kind {
            GroupKind::Pipeline => {
                let mut start = -inside.x / 2.0;
                for item in items {
                    let length = self.extent(item).x;
                    self.place(item, at(sign * (start + length / 2.0), 0.0), sign);
                    start += length + STEP;
                }
            }
            GroupKind::SplitJoin => {
                let branches = &items[1..items.len() - 1];
                let rank = self.abreast(branches);
                let mut side = -rank.y / 2.0;
                for &branch in branches {
                    let extent = self.extent(branch);
                    self.place(
                        branch,
                        at(sign * (extent.x - rank.x) / 2.0, side + extent.y / 2.0),
                        sign,
                    );
                    side += extent.y + ASIDE;
                }
                self.place(items[0], at(-to_end, 0.0), sign);
                self.place(items[items.len() - 1], at(to_end, 0.0), sign);
            }
            GroupKind::FeedbackLoop { .. } => {
                let forward = (self.in_a_row(&items[..3]).y - inside.y) / 2.0;
                items
                    .iter()
                    .zip([-to_end, 0.0, to_end])
                    .for_each(|(&item, x)| self.place(item, at(x, forward), sign));
                items[3..].iter().for_each(|&back| {
                    self.place(back, at(0.0, (inside.y - self.extent(back).y) / 2.0), -sign)
                });
            }
        }
    }

    fn polyline(&self, index: usize, points: &[Along]) -> Wire {
        let points = Vec::from_iter(points.iter().map(|&point| self.turn(point)));
        let [one, other] = [points[points.len() / 2 - 1], points[points.len() / 2]];
        Wire {
            index,
            arrow: Arrow::line(&points, HEAD),
            middle: Point {
                x: one.x.midpoint(other.x),
                y: one.y.midpoint(other.y),
            },
        }
    }

    /// Leaves one box by its flank, runs along `lane`, and enters the other by its own.
    fn detour(&self, index: usize, [from, to]: [Along; 2], lane: f32) -> Wire {
        let mut points = vec![from, Along { y: lane, ..from }, Along { y: lane, ..to }, to];
        points.dedup();
        self.polyline(index, &points)
    }

    /// A wire turns only just before the box that it enters, to stay clear of longer branches.
    fn wire(&self, index: usize, [from, to]: [Placed; 2], lane: f32) -> Wire {
        let (start, end) = (from.port(1.0), to.port(-1.0));
        if from.sign != to.sign {
            let leaves_splitter = from.centre.y < to.centre.y;
            let ends = if leaves_splitter {
                [from.flank(), end]
            } else {
                [start, to.flank()]
            };
            return self.detour(index, ends, from.centre.y.max(to.centre.y));
        }
        if (end.x - start.x) * from.sign < 0.0 {
            return self.detour(index, [from.flank(), to.flank()], lane);
        }
        let gap = (end.x - start.x).abs().min(if from.extent.y < to.extent.y {
            f32::MAX
        } else {
            STEP
        });
        let bend = Along {
            x: end.x - from.sign * gap,
            ..start
        };
        let mut points = Vec::from_iter([start, bend, end].map(|point| self.turn(point)));
        points.dedup();
        let middle = self.turn(Along {
            x: bend.x.midpoint(end.x),
            y: bend.y.midpoint(end.y),
        });
        Wire {
            index,
            arrow: Arrow::flowing(&points, self.flow),
            middle,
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

    fn nested(mut self) -> StreamPicture {
        let record = self.record;
        self.find_children();
        self.extents = vec![Along::default(); record.groups.len()];
        (0..record.groups.len())
            .rev()
            .for_each(|group| self.extents[group] = self.measure(group));
        let top = if record.groups.is_empty() {
            Item::Node(0)
        } else {
            Item::Group(0)
        };
        let extent = self.extent(top)
            + Along {
                x: 2.0 * ASIDE,
                y: 2.0 * ASIDE,
            };
        self.placed = vec![Placed::default(); record.nodes.len()];
        self.place(
            top,
            Along {
                x: extent.x / 2.0,
                y: extent.y / 2.0,
            },
            1.0,
        );
        let ends = |from: u32, to: u32| [from, to].map(|node| self.placed[node as usize]);
        // What lies between two nodes in the source lies between them in the picture.
        let lane = |from: u32, to: u32| {
            self.placed[from.min(to) as usize..=from.max(to) as usize]
                .iter()
                .map(|placed| placed.flank().y)
                .fold(0.0, f32::max)
                + STEP
        };
        let wires = record.channels.iter().enumerate().map(|(index, channel)| {
            let lane = if channel.from > channel.to {
                lane(channel.from, channel.to)
            } else {
                0.0
            };
            self.wire(index, ends(channel.from, channel.to), lane)
        });
        let links = record.links.iter().enumerate().map(|(index, link)| {
            self.detour(
                index,
                ends(link.from, link.to).map(Placed::flank),
                lane(link.from, link.to),
            )
        });
        let room = if record.links.is_empty() {
            0.0
        } else {
            3.0 * STEP
        };
        self.finish(
            extent + Along { x: 0.0, y: room },
            wires.collect(),
            links.collect(),
        )
    }

    /// Each kernel stands one layer after the last that it reads from.
    fn kernels(mut self) -> StreamPicture {
        let record = self.record;
        let crossing = record
            .channels
            .iter()
            .enumerate()
            .filter_map(|(index, channel)| {
                let (writer, reader) = channel
                    .writer
                    .zip(record.nodes[channel.to as usize].kernel)?;
                (writer != reader)
                    .then_some(([writer, reader].map(|kernel| kernel as usize), index))
            });
        let crossing: BTreeMap<[usize; 2], usize> = crossing.collect();
        let mut layers = vec![0; record.kernels.len()];
        crossing
            .keys()
            .for_each(|&[writer, reader]| layers[reader] = layers[reader].max(layers[writer] + 1));
        let mut widths = vec![0.0; layers.iter().max().map_or(0, |last| last + 1)];
        layers.iter().for_each(|&layer| widths[layer] += 1.0);
        let extent = self.extent_of(KERNEL);
        let pitch = extent
            + Along {
                x: 1.3 * STEP,
                y: ASIDE,
            };
        let whole = Along {
            x: pitch.x * widths.len() as f32,
            y: ASIDE + pitch.y * widths.iter().copied().fold(0.0, f32::max),
        };
        let mut sides: Vec<f32> = widths
            .iter()
            .map(|width| (whole.y - pitch.y * (width + 1.0)) / 2.0)
            .collect();
        for layer in layers {
            sides[layer] += pitch.y;
            self.placed.push(Placed {
                centre: Along {
                    x: pitch.x * (layer as f32 + 0.5),
                    y: sides[layer],
                },
                extent,
                sign: 1.0,
            });
        }
        let wires = crossing
            .iter()
            .map(|(ends, &index)| self.wire(index, ends.map(|kernel| self.placed[kernel]), 0.0));
        self.finish(whole, wires.collect(), Vec::new())
    }
}
