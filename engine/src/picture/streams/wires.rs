//! The arrows between boxes that have their places.

use super::{Along, Drafter, Placed, STEP, Wire};
use crate::picture::{Arrow, Point};

const HEAD: f32 = 7.0;

impl Drafter<'_> {
    fn polyline(&self, index: usize, points: &[Along]) -> Wire {
        let points = Vec::from_iter(points.iter().map(|&point| self.turn(point)));
        let [one, other] = [points[points.len() / 2 - 1], points[points.len() / 2]];
        Wire {
            index,
            arrow: Arrow::line(&points, HEAD),
            middle: Point::new(one.x.midpoint(other.x), one.y.midpoint(other.y)),
        }
    }

    /// Leaves one box by its flank, runs along `lane`, and enters the other by its own.
    pub(super) fn detour(&self, index: usize, [from, to]: [Along; 2], lane: f32) -> Wire {
        let mut points = vec![from, Along { y: lane, ..from }, Along { y: lane, ..to }, to];
        points.dedup();
        self.polyline(index, &points)
    }

    /// A wire turns only just before the box that it enters, to stay clear of longer branches.
    pub(super) fn wire(&self, index: usize, [from, to]: [Placed; 2], lane: f32) -> Wire {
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
        let middle = self.turn(Along::new(bend.x.midpoint(end.x), bend.y.midpoint(end.y)));
        Wire {
            index,
            arrow: Arrow::flowing(&points, self.flow),
            middle,
        }
    }
}
