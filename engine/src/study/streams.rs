//! The experiments on stream programs.

use super::{Baseline, Point, Series, Study, filter, mesh};
use crate::Request;
use dilp_compiler::Strategy;

/// The samples that each version of the complex filter takes, and how many of them make a line of StreamIt's output.
const SAMPLES: u64 = 4096;
const SAMPLES_PER_LINE: u64 = 64;

fn stream_program(source: String, lines: u64) -> Request {
    let mut request = Request {
        name: "main.str".into(),
        source,
        ..Request::default()
    };
    request.run.outputs = Some(lines);
    request
}

/// The software radio of the StreamIt paper, with its frequency hop.
pub fn radio() -> Request {
    stream_program(include_str!("radio.str").into(), 4000)
}

/// The complex filter in StreamIt, on the mesh that the C version has.
pub fn stream_filter(taps: u32) -> Request {
    let source = include_str!("filter.str").replace("TAPS = 8", &format!("TAPS = {taps}"));
    let mut request = stream_program(source, SAMPLES / SAMPLES_PER_LINE);
    request.options.mesh = filter(taps).options.mesh;
    request
}

pub(super) fn load_balancing() -> Study {
    let series = |size| {
        let point = |(label, balance)| {
            Point::of(label, &radio(), |request| {
                (request.options.mesh, request.options.streams.balance) = (mesh(size), balance)
            })
        };
        Series {
            name: mesh(size).to_string(),
            points: [("off", false), ("on", true)].map(point).into(),
        }
    };
    let mut series: Vec<Series> = [[2, 2], [3, 3], [4, 4]].map(series).into();
    series[2].points[1].paper = Some(4.0);
    Study {
        series,
        baseline: Baseline::FirstOfItsSeries,
        note: "Off, each tile gets as many fused filters as the next, and none is split. The StreamIt paper \
               reports a gain of over 300%, drawn here as 4x; it names neither the program nor the mesh.",
        ..Study::of("", "load balancing", Vec::new())
    }
}

/// The complex filter in C under each strategy, and in StreamIt.
pub fn languages(taps: u32) -> Vec<Point> {
    let mut in_c = filter(taps);
    in_c.source = in_c
        .source
        .replace("#define N 128", &format!("#define N {SAMPLES}"));
    let fast = |request: &mut Request| {
        (request.options.strategy, request.options.unroll) = (Strategy::Fast, None)
    };
    vec![
        Point::of("C, reptile", &in_c, |_| {}),
        Point::of("C, fast", &in_c, fast),
        Point::of("StreamIt", &stream_filter(taps), |_| {}),
    ]
}

pub(super) fn c_against_streamit() -> Study {
    let series = [2, 4, 8, 16].map(|taps| Series {
        name: format!("{taps} taps"),
        points: languages(taps),
    });
    Study {
        series: series.into(),
        baseline: Baseline::FirstOfItsSeries,
        note: "4,096 samples; 2 and 4 taps run on 2x2, 8 and 16 on 4x4. The Reptile thesis finds StreamIt 2 to 3x \
               quicker. C counts its filter function alone, and StreamIt also its source and a print for every 64 samples.",
        ..Study::of("", "language", Vec::new())
    }
}
