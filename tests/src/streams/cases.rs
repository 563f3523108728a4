//! Whole programs: their output, their speed, and what the views are told of them.

use super::{HEAVY, LIGHT, finish, output, request};
use dilp_engine::picture::{Rect, StreamPicture};
use dilp_engine::streams::Traffic;
use dilp_engine::study::radio;

#[test]
fn the_cases_print_the_same_on_every_mesh() {
    for case in LIGHT.into_iter().chain(HEAVY) {
        for (size, depth) in [([1, 1], 4), ([2, 3], 1), ([4, 4], 4)] {
            let mut request = request(case.source, size, case.printed.lines().count());
            (request.options.machine.queue_depth, request.run.jitter) = (depth, Some(1));
            assert_eq!(output(request), case.printed);
        }
    }
}

#[test]
fn a_chain_of_filters_is_tight_on_one_tile_and_spreads_over_sixteen() {
    const LINES: usize = 8000;
    const MULTIPLY_ADDS: f64 = 224.0 * LINES as f64;
    let [alone, spread] =
        [[1, 1], [4, 4]].map(|size| finish(request(HEAVY[0].source, size, LINES)).unwrap());
    assert_eq!(alone.output(), spread.output());
    assert!(
        alone.cycles() as f64 <= 3.5 * MULTIPLY_ADDS,
        "{}",
        alone.cycles()
    );
    assert!(
        alone.cycles() as f64 >= 11.5 * spread.cycles() as f64,
        "{}",
        spread.cycles()
    );
    let estimate = spread.records().unwrap().estimated_cycles as f64;
    assert!(
        (estimate / spread.cycles() as f64 - 1.0).abs() < 0.15,
        "{estimate}"
    );
}

#[test]
fn no_two_boxes_of_a_picture_overlap() {
    let apart =
        |one: Rect, other: Rect| one.right() <= other.corner.x || one.bottom() <= other.corner.y;
    for case in LIGHT.into_iter().chain(HEAVY) {
        let session = finish(request(case.source, [2, 2], 1)).unwrap();
        let record = session.records().unwrap().streams.as_ref().unwrap();
        for (fused, aspect) in [(false, 0.01), (false, 100.0), (true, 1.0)] {
            let StreamPicture { boxes, size, .. } = StreamPicture::new(record, fused, aspect);
            assert_eq!(
                boxes.len(),
                if fused {
                    record.kernels.len()
                } else {
                    record.nodes.len()
                }
            );
            for (at, &one) in boxes.iter().enumerate() {
                assert!(
                    one.corner.x >= 0.0 && one.right() <= size.width && one.bottom() <= size.height
                );
                assert!(
                    boxes[..at]
                        .iter()
                        .all(|&other| apart(one, other) || apart(other, one))
                );
            }
        }
    }
}

#[test]
fn the_radios_message_is_seen_on_its_way_to_the_hop() {
    let mut request = radio();
    request.run.outputs = Some(200);
    let mut session = finish(request).unwrap();
    let record = session.records().unwrap().streams.clone().unwrap();
    let moments = (0..session.cycles())
        .step_by(100)
        .map(|cycle| Traffic::new(&record, session.seek(cycle)));
    let moments: Vec<Traffic> = moments.collect();
    let letter = moments
        .iter()
        .find_map(|traffic| traffic.letters.first())
        .unwrap();
    assert_eq!(
        (
            &*record.nodes[letter.to as usize].name,
            &*letter.handler,
            letter.due
        ),
        ("RFtoIF", "setFrequency", 513)
    );
    assert_eq!(
        moments[0].items,
        Vec::from_iter(record.channels.iter().map(|channel| channel.waiting))
    );
    assert!(
        moments
            .iter()
            .any(|traffic| traffic.items[0] > record.channels[0].waiting)
    );
}
