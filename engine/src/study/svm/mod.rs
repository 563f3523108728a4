//! The SVM thesis's four benchmarks, its tables 5.1 to 5.3, and sweeps of one's own SVM program.

use super::{Baseline, Point, Series, Study, in_software, mesh};
use crate::Request;
use crate::svm::Breakdown;
use dilp_compiler::Target;

/// A program whose focus is `kernel`, and what the paper reports of its like on 4 processors.
#[derive(Clone, Copy)]
pub struct Benchmark {
    name: &'static str,
    source: &'static str,
    speed_up: f64,
    breakdown: Breakdown,
}

impl Benchmark {
    pub const MATRIX_MULTIPLY: Benchmark = Benchmark {
        name: "matrix multiply",
        source: include_str!("multiply.c"),
        speed_up: 3.718,
        breakdown: Breakdown {
            master: [99.799, 0.042, 0.129, 0.065],
            dma_utilisation: 0.139,
        },
    };
    pub const FILTER: Benchmark = Benchmark {
        name: "FIR filter",
        source: include_str!("filter.c"),
        speed_up: 3.730,
        breakdown: Breakdown {
            master: [98.207, 0.004, 0.012, 1.777],
            dma_utilisation: 0.046,
        },
    };
    pub const CONVOLUTION: Benchmark = Benchmark {
        name: "fast convolution",
        source: include_str!("convolution.c"),
        speed_up: 3.646,
        breakdown: Breakdown {
            master: [98.917, 0.002, 0.003, 1.078],
            dma_utilisation: 0.025,
        },
    };
    pub const CORNER_TURN: Benchmark = Benchmark {
        name: "corner turn",
        source: include_str!("turn.c"),
        speed_up: 0.922,
        breakdown: Breakdown {
            master: [63.312, 13.204, 16.512, 6.972],
            dma_utilisation: 57.028,
        },
    };
    const ALL: [Benchmark; 4] = [
        Self::MATRIX_MULTIPLY,
        Self::FILTER,
        Self::CONVOLUTION,
        Self::CORNER_TURN,
    ];

    /// `base`, with this program on 4 processors.
    pub fn on(self, mut base: Request) -> Request {
        base.source = self.source.into();
        (base.options.target, base.options.mesh) = (Target::Svm, mesh([2, 2]));
        base.options.c.focus = Some("kernel".into());
        base
    }

    fn series(self) -> Series {
        let request = self.on(Request::default());
        let parallel = Point {
            paper: Some(self.speed_up),
            paper_breakdown: Some(self.breakdown),
            ..Point::of("4 processors", &request, |_| {})
        };
        Series {
            name: self.name.into(),
            points: vec![sequential(&request), parallel],
        }
    }
}

/// The same program on one processor, whose every access hits.
pub fn sequential(base: &Request) -> Point {
    Point {
        label: "sequential".into(),
        ..in_software(base)
    }
}

/// A program with `doloop`s on 1 to 64 processors.
pub fn by_processors(base: &Request) -> Study {
    let on = |sides: [usize; 2]| {
        Point::of((sides[0] * sides[1]).to_string(), base, |request| {
            request.forget_handwork();
            request.options.mesh = mesh(sides);
        })
    };
    let sizes = [[1, 1], [1, 2], [2, 2], [2, 4], [4, 4], [4, 8], [8, 8]];
    Study::of("Speed-up by processors", "processors", sizes.map(on).into())
}

/// A program with neither of the compiler's two techniques, with each, and with both.
pub fn by_svm_technique(base: &Request) -> Study {
    let with = |label, double_buffering, distributed_control| {
        Point::of(label, base, |request| {
            request.forget_handwork();
            request.options.svm.double_buffering = double_buffering;
            request.options.svm.distributed_control = distributed_control;
        })
    };
    let points = vec![
        with("neither", false, false),
        with("double buffering", true, false),
        with("distributed control", false, true),
        with("both", true, true),
    ];
    Study::of("Speed-up by technique", "technique", points)
}

pub(super) fn study() -> Study {
    Study {
        series: Benchmark::ALL.map(Benchmark::series).into(),
        baseline: Baseline::FirstOfItsSeries,
        note: "Both set 4 processors against one whose every access hits. The paper estimated cycles on the \
               out-of-order TRIPS processor, corrected its compiler's output by hand, and ran far larger problems \
               (1040x1040 matrices, 250,000 words to turn), which hide more of the start and the end; tuning its \
               library later raised the corner turn to 1.20x. Here the tiles are in order, the compiler's output \
               runs as it is, the programs are this project's own, and waiting for a transfer counts as \
               synchronisation.",
        ..Study::of("", "machine", Vec::new())
    }
}
