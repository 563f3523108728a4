//! The stream graph as it was written: pipelines in rows, split-joins abreast, and loops doubled back.

use super::{ASIDE, Along, Drafter, Placed, STEP, StreamPicture};
use crate::picture::Size;
use dilp_compiler::records::streams::{GroupKind, NodeKind};

const FILTER: Size = Size::new(150.0, 62.0);
const JUNCTION: Size = Size::new(104.0, 26.0);
/// Between a group's frame and what it holds; its name is there.
const MARGIN: f32 = 15.0;

#[derive(Clone, Copy)]
pub enum Item {
    Node(usize),
    Group(usize),
}

impl Drafter<'_> {
    pub(super) fn nested(mut self) -> StreamPicture {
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
        let extent = self.extent(top) + Along::new(2.0 * ASIDE, 2.0 * ASIDE);
        self.placed = vec![Placed::default(); record.nodes.len()];
        self.place(top, Along::new(extent.x / 2.0, extent.y / 2.0), 1.0);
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
            extent + Along::new(0.0, room),
            wires.collect(),
            links.collect(),
        )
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
        let add = |row: Along, item: Along| Along::new(row.x + STEP + item.x, row.y.max(item.y));
        items
            .iter()
            .map(|&item| self.extent(item))
            .reduce(add)
            .unwrap_or_default()
    }

    fn abreast(&self, items: &[Item]) -> Along {
        let add =
            |rank: Along, item: Along| Along::new(rank.x.max(item.x), rank.y + ASIDE + item.y);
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
                Along::new(
                    2.0 * (junction.x + STEP) + branches.x,
                    junction.y.max(branches.y),
                )
            }
            GroupKind::FeedbackLoop { .. } => {
                let (forward, back) = (self.in_a_row(&items[..3]), self.in_a_row(&items[3..]));
                Along::new(
                    forward
                        .x
                        .max(back.x + 2.0 * (self.extent_of(JUNCTION).x + STEP)),
                    forward.y + STEP + back.y,
                )
            }
        };
        inside + Along::new(2.0 * self.margin(group), 2.0 * self.margin(group))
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
        let inside = whole.extent + Along::new(-2.0 * margin, -2.0 * margin);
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
}
