//! Layered drawing of a directed graph, after Sugiyama: ranks, then sweeps that order and place
//! each rank. Unconnected parts are laid out alone and packed to the shape of a screen.

use super::geometry::{Flow, Point, Rect, Size};
use petgraph::unionfind::UnionFind;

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

const BOX_GAP: f32 = 16.0;
const LANE_GAP: f32 = 10.0;
const RANK_GAP: f32 = 34.0;
const PART_GAP: f32 = 36.0;
/// The straight end of a link, which holds its arrowhead.
const STUB: f32 = 7.0;
/// The room to the right of a box for a link to itself.
const LOOP_ROOM: f32 = 14.0;
const SCREEN_ASPECT: f32 = 1.5;
/// A picture no wider than this is readable as it is.
const ROOMY_WIDTH: f32 = 800.0;
/// Lane cells allowed for each box. Links beyond them run straight, which keeps the work linear.
const LANES_PER_BOX: usize = 24;
const ORDERING_SWEEPS: usize = 6;
const STRAIGHTENING_SWEEPS: usize = 12;

/// Flows downwards.
pub fn lay_out(sizes: &[Size], links: &[Link]) -> Layout {
    arrange(sizes, links, SCREEN_ASPECT)
}

/// Flows downwards, unless flowing to the right makes a wide graph much larger on a screen.
pub fn lay_out_to_fit(sizes: &[Size], links: &[Link]) -> Layout {
    let down = lay_out(sizes, links);
    let down_extent = extent(down.size, SCREEN_ASPECT);
    if down_extent < ROOMY_WIDTH || down_extent > down.size.width {
        return down;
    }
    let turn_size = |Size { width, height }| Size {
        width: height,
        height: width,
    };
    let turn = |Point { x, y }| Point { x: y, y: x };
    let turned: Vec<Size> = sizes.iter().copied().map(turn_size).collect();
    let Layout {
        size, boxes, links, ..
    } = arrange(&turned, links, 1.0 / SCREEN_ASPECT);
    if 1.25 * extent(turn_size(size), SCREEN_ASPECT) > down_extent {
        return down;
    }
    let turn_box = |Rect { corner, size }| Rect {
        corner: turn(corner),
        size: turn_size(size),
    };
    Layout {
        flow: Flow::Right,
        size: turn_size(size),
        boxes: boxes.into_iter().map(turn_box).collect(),
        links: links
            .into_iter()
            .map(|points| points.into_iter().map(turn).collect())
            .collect(),
    }
}

/// The width of the least screen of this shape that holds `size`.
fn extent(size: Size, aspect: f32) -> f32 {
    size.width.max(size.height * aspect)
}

fn arrange(sizes: &[Size], links: &[Link], aspect: f32) -> Layout {
    let mut grid = Grid::new(sizes, links);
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

/// A box, or one rank's worth of a lane.
#[derive(Clone, Default)]
struct Cell {
    rank: usize,
    /// The box that this is, or whose lane this is.
    owner: usize,
    size: Size,
    x: f32,
    top: f32,
    above: Vec<usize>,
    below: Vec<usize>,
}

impl Cell {
    fn is_lane(&self) -> bool {
        self.size.width == 0.0
    }

    fn rect(&self, size: Size) -> Rect {
        let corner = Point {
            x: self.x - size.width / 2.0,
            y: self.top + (self.size.height - size.height) / 2.0,
        };
        Rect { corner, size }
    }
}

/// The cells of one connected part, rank by rank.
type Part = Vec<Vec<usize>>;

#[derive(Clone, Copy, PartialEq)]
enum Pull {
    Above,
    Below,
    Both,
}

struct Grid {
    /// The boxes first, in their own order.
    cells: Vec<Cell>,
    /// For each box, the cells that its long downward links share, one for each rank below it.
    lanes: Vec<Vec<usize>>,
    /// The same for the links that come up to it.
    return_lanes: Vec<Vec<usize>>,
}

impl Grid {
    fn new(sizes: &[Size], links: &[Link]) -> Grid {
        let ranks = ranks(sizes.len(), links);
        let cells = sizes.iter().enumerate().map(|(owner, &size)| Cell {
            rank: ranks[owner],
            owner,
            size,
            ..Cell::default()
        });
        let lanes = vec![Vec::new(); sizes.len()];
        let mut grid = Grid {
            cells: cells.collect(),
            return_lanes: lanes.clone(),
            lanes,
        };
        for &link in links {
            if link.from == link.to {
                grid.cells[link.from].size.width = sizes[link.from].width + 2.0 * LOOP_ROOM;
            } else {
                grid.connect(link);
            }
        }
        grid
    }

    /// How many ranks lie strictly between the link's ends.
    fn span(&self, link: Link) -> usize {
        self.cells[link.lower()].rank - self.cells[link.upper()].rank - 1
    }

    fn connect(&mut self, link: Link) {
        let (owner, span) = (link.upper(), self.span(link));
        let budget = self.lanes.len() * (LANES_PER_BOX + 1);
        let lanes = if link.from < link.to {
            &mut self.lanes
        } else {
            &mut self.return_lanes
        };
        let lane = &mut lanes[owner];
        if self.cells.len() + span.saturating_sub(lane.len()) > budget {
            return;
        }
        let join = |cells: &mut [Cell], upper: usize, lower: usize| {
            cells[upper].below.push(lower);
            cells[lower].above.push(upper);
        };
        while lane.len() < span {
            let (last, next) = (lane.last().copied().unwrap_or(owner), self.cells.len());
            self.cells.push(Cell {
                rank: self.cells[last].rank + 1,
                owner,
                ..Cell::default()
            });
            join(&mut self.cells, last, next);
            lane.push(next);
        }
        let last = lane[..span].last().copied().unwrap_or(owner);
        join(&mut self.cells, last, link.lower());
    }

    fn parts(&self, links: &[Link]) -> Vec<Part> {
        let mut sets = UnionFind::new(self.lanes.len());
        for link in links {
            sets.union(link.from, link.to);
        }
        let mut parts: Vec<Part> = Vec::new();
        let mut part_of = vec![None; self.lanes.len()];
        for (index, cell) in self.cells.iter().enumerate() {
            let part = *part_of[sets.find_mut(cell.owner)].get_or_insert_with(|| {
                parts.push(Part::new());
                parts.len() - 1
            });
            let part = &mut parts[part];
            part.resize(part.len().max(cell.rank + 1), Vec::new());
            part[cell.rank].push(index);
        }
        parts
    }

    /// Places a part's cells with its corner at the origin, and gives its size.
    fn arrange(&mut self, part: &mut Part) -> Size {
        for sweep in 0..ORDERING_SWEEPS {
            for rank in part.iter_mut().rev() {
                self.settle(rank, Pull::Below, true);
            }
            if sweep + 1 < ORDERING_SWEEPS {
                part.iter_mut()
                    .for_each(|rank| self.settle(rank, Pull::Above, true));
            }
        }
        for _ in 0..STRAIGHTENING_SWEEPS {
            part.iter_mut()
                .for_each(|rank| self.settle(rank, Pull::Both, false));
        }
        for rank in part.iter_mut().rev() {
            self.settle(rank, Pull::Both, false);
        }

        let cells = || part.iter().flatten().map(|&cell| &self.cells[cell]);
        let left = cells()
            .map(|cell| cell.x - cell.size.width / 2.0)
            .fold(f32::MAX, f32::min);
        let right = cells()
            .map(|cell| cell.x + cell.size.width / 2.0)
            .fold(f32::MIN, f32::max);
        let mut top = 0.0;
        for rank in part.iter().filter(|rank| !rank.is_empty()) {
            let height = rank
                .iter()
                .map(|&cell| self.cells[cell].size.height)
                .fold(0.0, f32::max);
            for &cell in rank {
                let cell = &mut self.cells[cell];
                (cell.x, cell.top, cell.size.height) = (cell.x - left, top, height);
            }
            top += height + RANK_GAP;
        }
        Size {
            width: right - left,
            height: top - RANK_GAP,
        }
    }

    /// Moves each cell of a rank as near to the mean of its neighbours as the others allow.
    fn settle(&mut self, rank: &mut [usize], pull: Pull, reorder: bool) {
        for &index in rank.iter() {
            let cell = &self.cells[index];
            let above = cell.above.iter().filter(|_| pull != Pull::Below);
            let below = cell.below.iter().filter(|_| pull != Pull::Above);
            let (mut sum, mut weights) = (0.0, 0.0);
            for &other in above.chain(below) {
                let other = &self.cells[other];
                // A lane holds on to itself, so that long links run straight.
                let weight = if cell.is_lane() && other.is_lane() {
                    4.0
                } else {
                    1.0
                };
                sum += weight * other.x;
                weights += weight;
            }
            if weights > 0.0 {
                self.cells[index].x = sum / weights;
            }
        }
        if reorder {
            rank.sort_by(|&one, &other| self.cells[one].x.total_cmp(&self.cells[other].x));
        }
        self.separate(rank);
    }

    /// The least-squares move that leaves no overlap: cells that would collide are pooled, and
    /// each pool stands at the mean of its wishes.
    fn separate(&mut self, rank: &[usize]) {
        struct Pool {
            wishes: f32,
            count: usize,
        }
        let mean = |pool: &Pool| pool.wishes / pool.count as f32;
        let mut offsets = Vec::with_capacity(rank.len());
        let mut pools: Vec<Pool> = Vec::new();
        let mut edge = 0.0;
        for &cell in rank {
            let cell = &self.cells[cell];
            let room = cell.size.width + if cell.is_lane() { LANE_GAP } else { BOX_GAP };
            let offset = edge + room / 2.0;
            edge += room;
            offsets.push(offset);
            let mut pool = Pool {
                wishes: cell.x - offset,
                count: 1,
            };
            while let Some(last) = pools.pop_if(|last| mean(last) > mean(&pool)) {
                pool.wishes += last.wishes;
                pool.count += last.count;
            }
            pools.push(pool);
        }
        let bases = pools
            .iter()
            .flat_map(|pool| std::iter::repeat_n(mean(pool), pool.count));
        for ((&cell, offset), base) in rank.iter().zip(offsets).zip(bases) {
            self.cells[cell].x = base + offset;
        }
    }

    fn draw(&self, links: &[Link], boxes: &[Rect]) -> Vec<Vec<Point>> {
        let mut paths: Vec<Vec<Point>> = links
            .iter()
            .map(|&link| self.descend(link, boxes))
            .collect();
        let mut arrivals = vec![Vec::new(); boxes.len()];
        for (index, link) in links
            .iter()
            .enumerate()
            .filter(|(_, link)| link.from != link.to)
        {
            arrivals[link.lower()].push(index);
        }
        for (target, mut arriving) in boxes.iter().zip(arrivals) {
            // Links share the top of their box in the order in which they come, so that none cross
            // there.
            let last_x = |&index: &usize| paths[index].last().map_or(0.0, |point| point.x);
            arriving.sort_by(|one, other| last_x(one).total_cmp(&last_x(other)));
            let pitch = target.size.width / (arriving.len() + 1) as f32;
            for (port, index) in arriving.into_iter().enumerate() {
                let x = target.corner.x + pitch * (port + 1) as f32;
                paths[index].extend([STUB, 1.0].map(|lift| Point {
                    x,
                    y: target.corner.y - lift,
                }));
                if links[index].from > links[index].to {
                    paths[index].reverse();
                }
            }
        }
        paths
    }

    /// A link's points from its upper box down to the rank above its lower one.
    fn descend(&self, link: Link, boxes: &[Rect]) -> Vec<Point> {
        let upper = boxes[link.upper()];
        if link.from == link.to {
            let (inside, outside) = (upper.right() - LOOP_ROOM, upper.right() + LOOP_ROOM - 4.0);
            let (above, below) = (upper.corner.y - 1.0, upper.bottom());
            let at = |x, y| Point { x, y };
            return vec![
                at(inside, below),
                at(outside, below),
                at(outside, above - STUB),
                at(inside, above - STUB),
                at(inside, above),
            ];
        }
        let (lane, x) = if link.from < link.to {
            (&self.lanes[link.from], upper.centre().x)
        } else {
            (
                &self.return_lanes[link.to],
                upper.right() - upper.size.width / 5.0,
            )
        };
        let cell = &self.cells[link.upper()];
        let leaves = (cell.top + cell.size.height)
            .max(upper.bottom() + if link.from < link.to { 1.0 } else { STUB });
        let mut points = vec![
            Point {
                x,
                y: upper.bottom(),
            },
            Point { x, y: leaves },
        ];
        for &cell in lane.get(..self.span(link)).unwrap_or_default() {
            let cell = &self.cells[cell];
            points.extend([0.0, cell.size.height].map(|depth| Point {
                x: cell.x,
                y: cell.top + depth,
            }));
        }
        points
    }
}

/// Each box as low as its successors allow, so that a load stands just above its use.
fn ranks(count: usize, links: &[Link]) -> Vec<usize> {
    let mut lower = vec![Vec::new(); count];
    for link in links.iter().filter(|link| link.from != link.to) {
        lower[link.upper()].push(link.lower());
    }
    let mut ranks = vec![0; count];
    for upper in 0..count {
        for &next in &lower[upper] {
            ranks[next] = ranks[next].max(ranks[upper] + 1);
        }
    }
    for upper in (0..count).rev() {
        if let Some(nearest) = lower[upper].iter().map(|&next| ranks[next]).min() {
            ranks[upper] = nearest - 1;
        }
    }
    ranks
}

/// Sets parts in rows, choosing the row width at which the whole is largest on a screen.
fn pack(parts: &[Size], aspect: f32) -> (Vec<Point>, Size) {
    let widest = parts.iter().map(|part| part.width).fold(0.0, f32::max);
    let area: f32 = parts
        .iter()
        .map(|part| (part.width + PART_GAP) * (part.height + PART_GAP))
        .sum();
    let square = libm::sqrtf(area * aspect);

    [3.0, 2.0, 1.5, 1.2, 1.0, 0.8]
        .map(|stretch| shelve(parts, widest.max(square * stretch)))
        .into_iter()
        .min_by(|(_, one), (_, other)| extent(*one, aspect).total_cmp(&extent(*other, aspect)))
        .unwrap_or_default()
}

fn shelve(parts: &[Size], limit: f32) -> (Vec<Point>, Size) {
    let (mut next, mut whole) = (Point::default(), Size::default());
    let corners = parts.iter().map(|part| {
        if next.x + part.width > limit {
            next = Point {
                x: 0.0,
                y: whole.height + PART_GAP,
            };
        }
        let corner = next;
        whole.width = whole.width.max(corner.x + part.width);
        whole.height = whole.height.max(corner.y + part.height);
        next.x += part.width + PART_GAP;
        corner
    });
    (corners.collect(), whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOX: Size = Size {
        width: 80.0,
        height: 40.0,
    };

    /// Each box uses two earlier ones, near and far.
    fn tangle(count: usize) -> Vec<Link> {
        let sources = |to: usize| [to - 1 - (to * 7) % to.min(5), (to * to + 3) % to];
        (1..count)
            .flat_map(|to| sources(to).map(|from| Link { from, to }))
            .collect()
    }

    #[test]
    fn boxes_stay_apart_and_inside_and_links_point_down() {
        let links = tangle(500);
        let layout = lay_out(&[BOX; 500], &links);
        for (index, one) in layout.boxes.iter().enumerate() {
            assert!(one.corner.x > -0.1 && one.right() < layout.size.width + 0.1);
            assert!(one.corner.y > -0.1 && one.bottom() < layout.size.height + 0.1);
            for other in &layout.boxes[..index] {
                let apart =
                    |a: &Rect, b: &Rect| a.right() <= b.corner.x || a.bottom() <= b.corner.y;
                assert!(
                    apart(one, other) || apart(other, one),
                    "{one:?} overlaps {other:?}"
                );
            }
        }
        for (link, points) in links.iter().zip(&layout.links) {
            assert_eq!(points[0].y, layout.boxes[link.from].bottom());
            assert!(points.is_sorted_by(|one, other| one.y <= other.y));
        }
    }

    #[test]
    fn a_long_link_passes_beside_the_box_between_its_ends() {
        let links = [(0, 1), (1, 2), (0, 2)].map(|(from, to)| Link { from, to });
        let layout = lay_out(&[BOX; 3], &links);
        let middle = layout.boxes[1];
        let beside = layout.links[2]
            .iter()
            .find(|point| point.y == middle.corner.y)
            .unwrap();
        assert!(beside.x < middle.corner.x || beside.x > middle.right());
    }

    #[test]
    fn a_link_back_ends_under_its_target() {
        let links = [(0, 1), (1, 0), (1, 1)].map(|(from, to)| Link { from, to });
        let layout = lay_out(&[BOX; 2], &links);
        assert_eq!(layout.links[1].last().unwrap().y, layout.boxes[0].bottom());
        assert!(
            layout.links[2]
                .iter()
                .any(|point| point.x > layout.boxes[1].right())
        );
    }

    #[test]
    fn a_wide_graph_flows_to_the_right() {
        let links: Vec<Link> = (0..12).map(|from| Link { from, to: 12 }).collect();
        let layout = lay_out_to_fit(
            &[Size {
                width: 200.0,
                ..BOX
            }; 13],
            &links,
        );
        assert_eq!(layout.flow, Flow::Right);
        assert_eq!(layout.links[0][0].x, layout.boxes[0].right());
        assert!(layout.boxes[0].right() < layout.boxes[12].corner.x);
    }

    #[test]
    fn unconnected_boxes_fill_a_screen() {
        let size = lay_out(&[BOX; 100], &[]).size;
        assert!((1.0..2.2).contains(&(size.width / size.height)), "{size:?}");
    }
}
