//! The papers' studies, most from chapter 8 of the Reptile thesis, rerun on this compiler and machine.

use super::{Axis, Baseline, Series, Study, mesh};
use crate::Request;
use dilp_compiler::Strategy;

pub struct Experiment {
    /// What the command line calls it.
    pub name: &'static str,
    pub title: &'static str,
    /// The programs that it runs.
    pub subject: &'static str,
    build: fn() -> Study,
}

/// The thesis's gain of the best placement over the worst, for some numbers of taps.
const PLACEMENT_GAINS: [(u32, f64); 2] = [(8, 1.47), (16, 1.56)];

const FILTERS: &str = "The complex filter with 2, 4, 8 and 16 taps.";
const MESH_NOTE: &str = "In the paper 2 and 4 taps are quickest on 4 tiles, and 8 and 16 taps on \
    16. It ran on MIT's simulator and spilled every tile's registers to one stack; here caches are \
    perfect, and the compiler and the filter's source are this project's own. Every filter takes \
    two samples in each block.";
const PLACEMENT_NOTE: &str = "As in the paper, 2 and 4 taps run on 2x2 and the rest on 4x4. This \
    scheduler knows each distance and overlaps transfers with work, which hides most of a bad \
    placement. The paper's compiler routes one whole transfer \
    after another. The serial series come nearer to that: with Queue Allocation off, a tile is in \
    one transfer at a time and waits out every hop. Each block takes two samples.";
const PEEPHOLES_NOTE: &str = "Each bar adds a peephole to those before it. Blocks take two \
    samples; 2 and 4 taps run on 2x2, 8 and 16 on 4x4. The paper's text gives no numbers, and says \
    that larger filters gain less from Queue Allocation.";
const COSTS_NOTE: &str = "Blocks take two samples; 2 and 4 taps run on 2x2, 8 and 16 on 4x4. The \
    paper's results do not compare the costs.";

pub const EXPERIMENTS: &[Experiment] = &[
    Experiment {
        name: "mesh",
        title: "Speed-up by mesh (figure 8-4)",
        subject: FILTERS,
        build: || filters(Axis::Mesh, 5, MESH_NOTE),
    },
    Experiment {
        name: "placement",
        title: "Best against worst placement (figure 8-8)",
        subject: FILTERS,
        build: placement,
    },
    Experiment {
        name: "peepholes",
        title: "What each peephole gains (figure 8-9)",
        subject: FILTERS,
        build: || filters(Axis::Peepholes, 4, PEEPHOLES_NOTE),
    },
    Experiment {
        name: "costs",
        title: "The partitioning costs",
        subject: FILTERS,
        build: || filters(Axis::Cost, usize::MAX, COSTS_NOTE),
    },
    Experiment {
        name: "kernels",
        title: "Pruning against hyperblocks",
        subject: "Five small programs on the coprocessor.",
        build: super::kernels::study,
    },
    Experiment {
        name: "balancing",
        title: "StreamIt: load balancing off and on",
        subject: "The software radio, with a 256-tap channel filter before four 64-tap bands.",
        build: super::streams::load_balancing,
    },
    Experiment {
        name: "languages",
        title: "The complex filter in C and in StreamIt (figure 8-5)",
        subject: FILTERS,
        build: super::streams::c_against_streamit,
    },
    Experiment {
        name: "svm",
        title: "The SVM on 4 processors (tables 5.1 to 5.3)",
        subject: "Matrix multiply, a FIR filter, fast convolution and a corner turn.",
        build: super::svm::study,
    },
];

/// The complex filter under `reptile`, on the mesh that the paper found best for it.
pub fn filter(taps: u32) -> Request {
    let mut request = Request {
        source: include_str!("filter.c").replace("#define TAPS 8", &format!("#define TAPS {taps}")),
        ..Request::default()
    };
    request.options.strategy = Strategy::Reptile;
    request.options.mesh = mesh(if taps < 8 { [2, 2] } else { [4, 4] });
    // One sample alone is bound by its trip from memory and back, on any mesh.
    request.options.unroll = Some(2);
    request.options.c.focus = Some("filter".into());
    request
}

impl Experiment {
    pub fn study(&self) -> Study {
        Study {
            title: self.title.into(),
            ..(self.build)()
        }
    }
}

/// The complex filter at four widths, over the first `points` of an axis.
fn filters(axis: Axis, points: usize, note: &'static str) -> Study {
    let series = |taps| series(format!("{taps} taps"), &filter(taps), axis, points);
    Study {
        title: String::new(),
        axis: axis.name(),
        series: [2, 4, 8, 16].map(series).into(),
        baseline: Baseline::FirstOfItsSeries,
        seeds: 1,
        note,
    }
}

fn series(name: String, base: &Request, axis: Axis, count: usize) -> Series {
    let mut points = axis.points(base);
    points.truncate(count);
    Series { name, points }
}

fn placement() -> Study {
    let mut study = filters(Axis::Placement, 2, PLACEMENT_NOTE);
    for (place, (taps, gain)) in (2..).zip(PLACEMENT_GAINS) {
        let mut request = filter(taps);
        request.options.peepholes.queue_allocation = false;
        let mut serial = series(format!("{taps} taps, serial"), &request, Axis::Placement, 2);
        serial.points[1].paper = Some(gain);
        study.series[place].points[1].paper = Some(gain);
        study.series.push(serial);
    }
    study
}
