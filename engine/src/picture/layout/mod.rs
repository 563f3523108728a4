//! Layered drawing of a directed graph, after Sugiyama: ranks, then sweeps that order and place
//! each rank. Unconnected parts are laid out alone and packed to the shape of a screen.

mod grid;
mod links;
mod pack;
#[cfg(test)]
mod tests;

use super::geometry::{Flow, Point, Rect, Size};
use grid::{Gaps, Grid};
use pack::{extent, pack};

/// An edge between two boxes, by index. The boxes' order is the graph's topological order: a link
/// to an earlier box is drawn upwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub from: usize,
    pub to: usize,
}

impl Link {
    fn upper(self) -> usize {
        self.from.min(self.to)
    }

    fn lower(self) -> usize {
        self.from.max(self.to)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub flow: Flow,
    pub size: Size,
    pub boxes: Vec<Rect>,
    /// The points that each link passes, from its source to its target.
    pub links: Vec<Vec<Point>>,
}

const SCREEN_ASPECT: f32 = 1.5;
/// A picture no wider than this is readable as it is.
const ROOMY_WIDTH: f32 = 800.0;
const DOWNWARDS: Gaps = Gaps {
    boxes: 14.0,
    ranks: 30.0,
};
const RIGHTWARDS: Gaps = Gaps {
    boxes: 6.0,
    ranks: 30.0,
};
const WIDEST_RANK_GAP: f32 = 400.0;

/// Flows downwards.
pub fn lay_out(sizes: &[Size], links: &[Link]) -> Layout {
    arrange(sizes, links, SCREEN_ASPECT, DOWNWARDS)
}

/// Flows downwards, unless flowing to the right makes a wide graph much larger on a screen.
pub fn lay_out_to_fit(sizes: &[Size], links: &[Link]) -> Layout {
    let down = lay_out(sizes, links);
    let down_extent = extent(down.size, SCREEN_ASPECT);
    if down_extent < ROOMY_WIDTH || down_extent > down.size.width {
        return down;
    }
    let right = rightwards(sizes, links, RIGHTWARDS);
    if 1.25 * extent(right.size, SCREEN_ASPECT) > down_extent {
        return down;
    }
    // A tall picture leaves the screen's sides empty, and its links are clearer for using them.
    let Size { width, height } = right.size;
    if height < 1.2 * width {
        return right;
    }
    let depth = Grid::new(sizes, links, RIGHTWARDS).depth() as f32;
    let ranks = (RIGHTWARDS.ranks + (height - width) / depth).min(WIDEST_RANK_GAP);
    rightwards(
        sizes,
        links,
        Gaps {
            ranks,
            ..RIGHTWARDS
        },
    )
}

fn rightwards(sizes: &[Size], links: &[Link], gaps: Gaps) -> Layout {
    let turn_size = |size: Size| Size::new(size.height, size.width);
    let turn = |point: Point| Point::new(point.y, point.x);
    let turn_box = |Rect { corner, size }| Rect {
        corner: turn(corner),
        size: turn_size(size),
    };
    let turned: Vec<Size> = sizes.iter().copied().map(turn_size).collect();
    let down = arrange(&turned, links, 1.0 / SCREEN_ASPECT, gaps);
    Layout {
        flow: Flow::Right,
        size: turn_size(down.size),
        boxes: down.boxes.into_iter().map(turn_box).collect(),
        links: down
            .links
            .into_iter()
            .map(|points| points.into_iter().map(turn).collect())
            .collect(),
    }
}

fn arrange(sizes: &[Size], links: &[Link], aspect: f32, gaps: Gaps) -> Layout {
    let mut grid = Grid::new(sizes, links, gaps);
    let mut parts = grid.parts(links);
    let extents: Vec<Size> = parts.iter_mut().map(|part| grid.arrange(part)).collect();
    let (corners, size) = pack(&extents, aspect);
    for (part, corner) in parts.iter().zip(corners) {
        for &cell in part.iter().flatten() {
            grid.cells[cell].x += corner.x;
            grid.cells[cell].top += corner.y;
        }
    }
    let boxes: Vec<Rect> = (0..sizes.len())
        .map(|index| grid.cells[index].rect(sizes[index]))
        .collect();
    let links = grid.draw(links, &boxes);
    Layout {
        flow: Flow::Down,
        size,
        boxes,
        links,
    }
}
