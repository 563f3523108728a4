//! Layouts of made-up graphs.

use super::*;

const BOX: Size = Size::new(80.0, 40.0);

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
            let apart = |a: &Rect, b: &Rect| a.right() <= b.corner.x || a.bottom() <= b.corner.y;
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
