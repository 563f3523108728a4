//! Lessons on cutting a block's graph into partitions.

use super::{alone_and_spread, variant, with};
use crate::examples::{butterflies, complex_filter, horner, vector_copy, wide_filter};
use crate::lessons::{Ask, Lesson, Pointer, Step};
use crate::state::Tab;
use dilp_compiler::Cooling;
use dilp_engine::study::{Axis, mesh};

pub const PARALLELISM: Lesson = Lesson {
    title: "Parallelism, and what a cut costs",
    summary: "Read a data-flow graph, and see when spreading it pays.",
    steps: &[
        Step {
            text: "Each node is an instruction and each arrow an operand. Nodes with no path between them could run at once, on different tiles. In this copy loop, the counting is independent of the copying.",
            scene: vector_copy,
            tab: Tab::Graph,
            pointer: Pointer::Stage,
            question: "Is the loop quicker on one tile or on two?",
            ask: Ask::Quickest,
            variants: alone_and_spread,
            moral: "A second tile can only take over the counting, and then must send the branch condition back. Each cut edge adds the network's latency.",
        },
        Step {
            text: "Here every operation needs the one before it, so the whole block is its own critical path. The page splits it anyway, to show you a cut edge.",
            scene: horner,
            tab: Tab::Graph,
            pointer: Pointer::Source,
            question: "Which mesh runs a chain quicker?",
            ask: Ask::Quickest,
            variants: alone_and_spread,
            moral: "Nothing in a chain can run side by side, so a cut buys nothing and still has to be paid for.",
        },
        Step {
            text: "The complex filter's multiplications do not depend on each other, so its graph is wide. Under it, the schedule shows what each tile does in each cycle.",
            scene: complex_filter,
            tab: Tab::Graph,
            pointer: Pointer::Stage,
            question: "Which mesh runs the filter quicker?",
            ask: Ask::Quickest,
            variants: alone_and_spread,
            moral: "A cut pays when the work that it moves away takes longer than the trip there and back. Click a row to see its graph.",
        },
        Step {
            text: "With more taps the graph grows wider but no deeper: there is more work, and the same critical path.",
            scene: || wide_filter(8),
            tab: Tab::Graph,
            pointer: Pointer::Stage,
            question: "Which mesh runs the wide filter quicker?",
            ask: Ask::Quickest,
            variants: alone_and_spread,
            moral: "The work divided by the critical path is the block's parallelism: about as many tiles as it can keep busy.",
        },
    ],
};

const QUENCHED: Cooling = Cooling {
    start: 0.001,
    rate: 0.1,
};
const SLOW: Cooling = Cooling {
    start: 2.0,
    rate: 0.97,
};

pub const ANNEALING: Lesson = Lesson {
    title: "Annealing",
    summary: "Quenched against slowly cooled; then beat the annealer by hand.",
    steps: &[
        Step {
            text: "The annealer starts from a random partition and moves one node at a time. This run is quenched: it is cold from the start, so it keeps no move that makes things worse. Press play.",
            scene: || with(wide_filter(4), |options| options.cooling = QUENCHED),
            tab: Tab::Anneal,
            pointer: Pointer::Stage,
            question: "Which finds the quicker code?",
            ask: Ask::Quickest,
            variants: |scene| {
                vec![
                    variant("quenched", scene, |_| {}),
                    variant("slowly cooled", scene, |options| options.cooling = SLOW),
                ]
            },
            moral: "A cold search stops at the first partition that no single move improves. Heat lets it climb out. Click a row to see its curves.",
        },
        Step {
            text: "The annealer only lowers the number that it is given. Counting cut edges or balancing the load is cheap; scheduling the block after every move is dear.",
            scene: || wide_filter(4),
            tab: Tab::Anneal,
            pointer: Pointer::Stage,
            question: "Which cost gives the quickest code?",
            ask: Ask::Quickest,
            variants: |scene| Axis::Cost.points(scene),
            moral: "Only the schedule's length counts both the work on each tile and the waiting between them. The other costs each see one half.",
        },
        Step {
            text: "Your turn. This block was quenched. Drag a node to another partition: it is pinned there, and the program is compiled and run again. Try to take cut edges off the critical path.",
            scene: || {
                with(butterflies(), |options| {
                    options.cooling = QUENCHED;
                    options.mesh = mesh([1, 2]);
                })
            },
            tab: Tab::Graph,
            pointer: Pointer::Stage,
            question: "Can you beat the annealer? Move some nodes, then compare.",
            ask: Ask::Try,
            variants: |scene| {
                vec![
                    variant("quenched", scene, |_| {}),
                    variant("slowly cooled", scene, |options| options.cooling = SLOW),
                ]
            },
            moral: "A gain often needs several moves, of which the first makes things worse. That is the move that a cold annealer refuses.",
        },
    ],
};
