//! The papers' studies, most from chapter 8 of the Reptile thesis, rerun on this compiler and machine.

use super::{Axis, Baseline, Point, Series, Study, mesh};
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

/// The complex filter at four widths, along one axis.
struct Filters {
    axis: Axis,
    /// How many of the axis's points the paper has.
    points: usize,
    /// Reported speed-ups of the last point.
    reported: &'static [Reported],
    note: &'static str,
}

struct Reported {
    taps: u32,
    speed_up: f64,
}

const FILTERS: &str = "The complex filter with 2, 4, 8 and 16 taps.";

pub const EXPERIMENTS: &[Experiment] = &[
    Experiment {
        name: "mesh",
        title: "Speed-up by mesh (figure 8-4)",
        subject: FILTERS,
        build: || {
            Filters {
        axis: Axis::Mesh,
        points: 5,
        reported: &[],
        note: "In the paper 2 and 4 taps are quickest on 4 tiles, and 8 and 16 taps on 16. It ran on MIT's \
               simulator and spilled every tile's registers to one stack; here caches are perfect, and the \
               compiler and the filter's source are this project's own. Every filter takes two samples in each block.",
}.study()
        },
    },
    Experiment {
        name: "placement",
        title: "Best against worst placement (figure 8-8)",
        subject: FILTERS,
        build: || {
            Filters {
        axis: Axis::Placement,
        points: 2,
        reported: &[
            Reported {
                taps: 8,
                speed_up: 1.47,
            },
            Reported {
                taps: 16,
                speed_up: 1.56,
            },
        ],
        note: "Each block takes two samples. As in the paper, 2 and 4 taps run on 2x2, 8 and 16 on 4x4, and placement counts all words. \
               The compiler and the filter's source are this project's own, and each schedule is made for \
               the placement that it has, which hides some of the distance.",
}.study()
        },
    },
    Experiment {
        name: "peepholes",
        title: "What each peephole gains (figure 8-9)",
        subject: FILTERS,
        build: || {
            Filters {
        axis: Axis::Peepholes,
        points: 4,
        reported: &[],
        note: "Each bar adds a peephole to those before it. Blocks take two samples; 2 and 4 taps run on 2x2, 8 and 16 on 4x4. The \
               paper's text gives no numbers, and says that larger filters gain less from Queue Allocation.",
}.study()
        },
    },
    Experiment {
        name: "costs",
        title: "The four partitioning costs",
        subject: FILTERS,
        build: || {
            Filters {
        axis: Axis::Cost,
        points: 4,
        reported: &[],
        note: "Blocks take two samples; 2 and 4 taps run on 2x2, 8 and 16 on 4x4. The paper's results do not compare the costs.",
}.study()
        },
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

impl Filters {
    fn study(&self) -> Study {
        Study {
            title: String::new(),
            axis: self.axis.name(),
            series: [2, 4, 8, 16].map(|taps| self.series(taps)).into(),
            baseline: Baseline::FirstOfItsSeries,
            seeds: 1,
            note: self.note,
        }
    }

    fn series(&self, taps: u32) -> Series {
        let mut points: Vec<Point> = self.axis.points(&filter(taps));
        points.truncate(self.points);
        let reported = self.reported.iter().find(|reported| reported.taps == taps);
        points[self.points - 1].paper = reported.map(|reported| reported.speed_up);
        Series {
            name: format!("{taps} taps"),
            points,
        }
    }
}
