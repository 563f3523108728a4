//! The lesson on StreamIt.

use super::{on_meshes, variant, with};
use crate::examples::{echo, radio, smoothing, stream_filter};
use crate::lessons::{Ask, Lesson, Pointer, Step};
use crate::state::Tab;
use dilp_engine::study::languages;

pub const STREAMS: Lesson = Lesson {
    title: "Streams: fusion and fission",
    summary: "What a compiler can do when rates are declared.",
    steps: &[
        Step {
            text: "Each filter declares what it peeks, pops and pushes, so the compiler knows every firing's items in advance. Average keeps nothing between firings. Press Fused and split to see its firings dealt over the tiles.",
            scene: smoothing,
            tab: Tab::Streams,
            pointer: Pointer::Stage,
            question: "There are three filters. Which mesh is quickest?",
            ask: Ask::Quickest,
            variants: |scene| on_meshes(scene, &[[1, 1], [1, 2], [1, 3], [2, 2], [3, 3]]),
            moral: "Fission needs no more filters than one, only firings that are independent. Each tile gets its own copy of the items that it peeks at.",
        },
        Step {
            text: "Here load balancing is off: every tile has one kernel of the radio, however much work that is. Look at the tiles' loads, then turn it on.",
            scene: || with(radio(), |options| options.streams.balance = false),
            tab: Tab::Streams,
            pointer: Pointer::Stage,
            question: "Which is quicker, and by how much?",
            ask: Ask::Quickest,
            variants: |scene| {
                [("unbalanced", false), ("balanced", true)]
                    .map(|(label, on)| {
                        variant(label, scene, |options| options.streams.balance = on)
                    })
                    .into()
            },
            moral: "A round lasts as long as its busiest tile. Balancing splits the heavy filters until what cannot be split sets the pace.",
        },
        Step {
            text: "Muffle keeps nothing between firings either, but it stands in a feedback loop: its input is its own earlier output.",
            scene: echo,
            tab: Tab::Streams,
            pointer: Pointer::Result,
            question: "Which mesh is quickest, and do the larger ones gain?",
            ask: Ask::Quickest,
            variants: |scene| on_meshes(scene, &[[1, 1], [1, 2], [2, 2], [4, 4]]),
            moral: "A loop is fused into one kernel with state. Other tiles can take the source and the printer from it, and nothing more.",
        },
        Step {
            text: "This is the complex filter of the first lesson, with 16 taps, as a stream. In C the compiler has to find its parallelism within one sample's operations.",
            scene: || stream_filter(16),
            tab: Tab::Streams,
            pointer: Pointer::Source,
            question: "On the same mesh and the same samples, which is quickest?",
            ask: Ask::Quickest,
            variants: |_| languages(16),
            moral: "Reptile sends operands between tiles within every sample, and waits for them. The stream program gives each tile whole samples, and sends items once a round. The fast strategy attacks the same waits in C, by overlapping iterations.",
        },
    ],
};
