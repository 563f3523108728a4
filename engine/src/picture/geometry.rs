//! Points, boxes and the curves that join them.

use serde::{Deserialize, Serialize};
use std::fmt::Write;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

impl Point {
    pub const fn new(x: f32, y: f32) -> Point {
        Point { x, y }
    }
}

impl std::ops::Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point::new(self.x + other.x, self.y + other.y)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub width: f32,
    pub height: f32,
}

impl Size {
    pub const fn new(width: f32, height: f32) -> Size {
        Size { width, height }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    /// The north-west corner.
    pub corner: Point,
    pub size: Size,
}

impl Rect {
    pub fn centre(self) -> Point {
        self.corner + Point::new(self.size.width / 2.0, self.size.height / 2.0)
    }

    pub fn right(self) -> f32 {
        self.corner.x + self.size.width
    }

    pub fn bottom(self) -> f32 {
        self.corner.y + self.size.height
    }
}

/// The way in which a graph's edges point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Down,
    Right,
}

/// One or more arrows as SVG path data. The heads are apart so that a dashed shaft can have a solid
/// head.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    pub shaft: String,
    pub head: String,
}

impl Arrow {
    /// A curve that is vertical at each of `points`, with its head at the last.
    pub fn curve(points: &[Point]) -> Arrow {
        Arrow::flowing(points, Flow::Down)
    }

    /// A curve that follows `flow` at each of `points`, with its head at the last.
    pub fn flowing(points: &[Point], flow: Flow) -> Arrow {
        let mut arrow = Arrow::default();
        for (index, pair) in points.windows(2).enumerate() {
            let [Point { x: x0, y: y0 }, Point { x, y }] = [pair[0], pair[1]];
            if index == 0 {
                arrow.shaft = format!("M{x0:.0} {y0:.0}");
            }
            let controls = match flow {
                Flow::Down => format!("{x0:.0} {0:.0} {x:.0} {0:.0}", (y0 + y) / 2.0),
                Flow::Right => format!("{0:.0} {y0:.0} {0:.0} {y:.0}", (x0 + x) / 2.0),
            };
            let _ = write!(arrow.shaft, "C{controls} {x:.0} {y:.0}");
        }
        if let [.., before, tip] = *points {
            arrow.head = head(before, tip, 6.0);
        }
        arrow
    }

    /// Straight lines through `points`, with a head of the given length at the last.
    pub fn line(points: &[Point], head_length: f32) -> Arrow {
        let mut arrow = Arrow::default();
        for (index, Point { x, y }) in points.iter().enumerate() {
            let _ = write!(
                arrow.shaft,
                "{}{x:.1} {y:.1}",
                if index == 0 { 'M' } else { 'L' }
            );
        }
        if let [.., before, tip] = *points {
            arrow.head = head(before, tip, head_length);
        }
        arrow
    }
}

impl<'a> FromIterator<&'a Arrow> for Arrow {
    fn from_iter<I: IntoIterator<Item = &'a Arrow>>(arrows: I) -> Arrow {
        let mut all = Arrow::default();
        for arrow in arrows {
            all.shaft.push_str(&arrow.shaft);
            all.head.push_str(&arrow.head);
        }
        all
    }
}

/// A triangle with its point at `tip`, facing away from `before`.
fn head(before: Point, tip: Point, length: f32) -> String {
    let (dx, dy) = (before.x - tip.x, before.y - tip.y);
    let scale = length / libm::hypotf(dx, dy).max(f32::EPSILON);
    let (back_x, back_y) = (dx * scale, dy * scale);
    let (side_x, side_y) = (back_y / 2.0, -back_x / 2.0);
    format!(
        "M{:.1} {:.1}l{:.1} {:.1}l{:.1} {:.1}z",
        tip.x,
        tip.y,
        back_x + side_x,
        back_y + side_y,
        -2.0 * side_x,
        -2.0 * side_y
    )
}
