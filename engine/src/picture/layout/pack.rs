//! Packs a graph's unconnected parts to the shape of a screen.

use crate::picture::{Point, Size};

const PART_GAP: f32 = 16.0;

/// The width of the least screen of this shape that holds `size`.
pub fn extent(size: Size, aspect: f32) -> f32 {
    size.width.max(size.height * aspect)
}

/// Sets parts in rows, choosing the row width at which the whole is largest on a screen.
pub fn pack(parts: &[Size], aspect: f32) -> (Vec<Point>, Size) {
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
            next = Point::new(0.0, whole.height + PART_GAP);
        }
        let corner = next;
        whole.width = whole.width.max(corner.x + part.width);
        whole.height = whole.height.max(corner.y + part.height);
        next.x += part.width + PART_GAP;
        corner
    });
    (corners.collect(), whole)
}
