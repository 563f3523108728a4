//! The lesson on the Streaming Virtual Machine.

use super::{variant, with};
use crate::examples::{pipeline, vector_add, vector_add_by_hand};
use crate::lessons::{Ask, Lesson, Pointer, Step};
use crate::state::{Tab, page_request};
use dilp_engine::study::{Benchmark, mesh, sequential};

pub const BLOCKS: Lesson = Lesson {
    title: "Blocks, kernels and DMA",
    summary: "Feed processors from main memory through their DMA engines, and hide the transfers behind the work.",
    steps: &[
        Step {
            text: "On the Streaming Virtual Machine the arrays live in main memory, and a processor works in its own local memory. This vector add moves its blocks by hand: fetch, wait, add, send back. In the timeline, see whether a processor and its DMA engine are ever busy at once.",
            scene: vector_add_by_hand,
            tab: Tab::Run,
            pointer: Pointer::Stage,
            question: "Every transfer waits before its first byte moves. Which machine is quickest?",
            ask: Ask::Quickest,
            variants: |scene| {
                vec![
                    variant("as it is", scene, |_| {}),
                    variant("no wait", scene, |options| options.machine.dma_latency = 1),
                    variant("twice the bytes a cycle", scene, |options| {
                        options.machine.dma_width *= 2
                    }),
                ]
            },
            moral: "The wait of each transfer overlaps the one before it, so a batch pays it once. The bytes are paid for in full, and the processor stands idle through both.",
        },
        Step {
            text: "Here the same sum is a doloop, and the compiler writes the moves. Open Local memory: with double buffering an array has two buffers, so that the engine fills one while the processor uses the other. Generated C shows how.",
            scene: vector_add,
            tab: Tab::Svm,
            pointer: Pointer::Stage,
            question: "Which is quicker?",
            ask: Ask::Quickest,
            variants: |scene| {
                vec![
                    variant("one buffer", scene, |options| {
                        options.svm.double_buffering = false
                    }),
                    variant("two buffers", scene, |_| {}),
                ]
            },
            moral: "With one buffer a step costs its transfers plus its work. With two it costs the larger of them, and only the first fetch and the last store stand alone.",
        },
        Step {
            text: "A corner turn does no arithmetic: each word is fetched, put in its new place and sent back. See how the two arrays are cut, then open Run and look for engines that find no port.",
            scene: || {
                with(Benchmark::CORNER_TURN.on(page_request()), |options| {
                    options.mesh = mesh([4, 4])
                })
            },
            tab: Tab::Svm,
            pointer: Pointer::Result,
            question: "Which helps more?",
            ask: Ask::Quickest,
            variants: |scene| {
                vec![
                    variant("twice the processors", scene, |options| {
                        options.mesh = mesh([4, 8])
                    }),
                    variant("twice the ports", scene, |options| {
                        options.machine.dma_ports *= 2
                    }),
                ]
            },
            moral: "Once the engines queue for main memory, more processors only lengthen the queue.",
        },
        Step {
            text: "A matrix product uses each element many times for the once that it moves. Grey blocks are fetched by several processors.",
            scene: || Benchmark::MATRIX_MULTIPLY.on(page_request()),
            tab: Tab::Svm,
            pointer: Pointer::Stage,
            question: "Would this program rather have more processors or more ports?",
            ask: Ask::Quickest,
            variants: |scene| {
                vec![
                    sequential(scene),
                    variant("twice the processors", scene, |options| {
                        options.mesh = mesh([2, 4])
                    }),
                    variant("twice the ports", scene, |options| {
                        options.machine.dma_ports *= 2
                    }),
                ]
            },
            moral: "Work grows with a block's volume and transfers with its faces, so large blocks leave the engines idle and the processors set the pace.",
        },
        Step {
            text: "A transfer need not touch main memory. Each processor here is one stage, and fetches each row from the local memory of the one before. Signals say when a row is ready, and when it has been taken.",
            scene: pipeline,
            tab: Tab::Run,
            pointer: Pointer::Source,
            question: "Can you make it quicker? Change ROWS and N, and keep their product.",
            ask: Ask::Try,
            variants: |scene| vec![variant("as written", scene, |_| {})],
            moral: "Short rows fill the pipeline sooner, but each pays for its own transfer's wait and its signals.",
        },
    ],
};
