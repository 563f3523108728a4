//! The lesson on moving loops onto the reconfigurable array.

use super::variant;
use crate::lessons::{Ask, Lesson, Pointer, Step};
use crate::state::{Tab, page_request};
use dilp_engine::study::{Sample, in_software, ways_of_choosing};

pub const KERNELS: Lesson = Lesson {
    title: "Loops in hardware",
    summary: "Prune a loop until a reconfigurable array can hold it, and keep the array from thrashing.",
    steps: &[
        Step {
            text: "Beside the processor is an array on which every operation of a loop gets its own hardware. It cannot call printf, so that path is pruned: an iteration that takes it finishes in software, and the next returns to the array. Step back to see the whole loop, and open Data path to see what it became.",
            scene: || Sample::INFEASIBLE.on(page_request()),
            tab: Tab::Kernels,
            pointer: Pointer::Stage,
            question: "Loading the array takes hundreds of cycles. Which is quicker?",
            ask: Ask::Quickest,
            variants: |scene| vec![in_software(scene), variant("array", scene, |_| {})],
            moral: "Both arms of every branch run at once and iterations overlap, so a new one starts every few cycles. The load is paid once.",
        },
        Step {
            text: "This loop has too many multiplications to fit, so something must go. Pruning looks at how often each path ran. Hyperblocks never run the program: they guess frequencies from its shape, and prefer small paths.",
            scene: || Sample::TOO_LARGE.on(page_request()),
            tab: Tab::Kernels,
            pointer: Pointer::Targets,
            question: "Which is quickest?",
            ask: Ask::Quickest,
            variants: ways_of_choosing,
            moral: "Each early exit costs transfers and a refill of the pipeline. Only a measured profile can tell that an exit is rare enough to be worth it.",
        },
        Step {
            text: "Here the whole loop would fit, and yet a path was pruned. Restore it, with its button or the label on its edge, and watch the critical cycle. Then try pruning the other edge.",
            scene: || Sample::SLOW_PATH.on(page_request()),
            tab: Tab::Kernels,
            pointer: Pointer::Stage,
            question: "Can you beat the compiler's kernel? Change it, then compare.",
            ask: Ask::Try,
            variants: ways_of_choosing,
            moral: "A data path has one timing for all its paths. A rare one on the recurrence makes every iteration wait for it.",
        },
        Step {
            text: "Four loops take turns, and each would gain on the array. Open Load graph, add up their rows, and set the sum beside what the cache of configurations holds.",
            scene: || Sample::THRASHING.on(page_request()),
            tab: Tab::Kernels,
            pointer: Pointer::Stage,
            question: "Which is quickest?",
            ask: Ask::Quickest,
            variants: |scene| {
                let all = variant("every loop on the array", scene, |options| {
                    options.coprocessor.load_graph = false
                });
                vec![
                    in_software(scene),
                    all,
                    variant("chosen by the load graph", scene, |_| {}),
                ]
            },
            moral: "The cache drops what was used longest ago, which in a cycle is always what is wanted next. One configuration too many turns every hit into a miss.",
        },
    ],
};
