//! Lessons on placement, queues and switch code.

use super::{variant, with};
use crate::examples::{crossover, unsafe_exchange, wide_filter};
use crate::lessons::{Ask, Lesson, Pointer, Step};
use crate::state::Tab;
use dilp_compiler::Placement;
use dilp_engine::Request;
use dilp_engine::study::{Axis, Point, mesh};

fn badly_placed() -> Request {
    with(wide_filter(8), |options| {
        options.placement = Placement::Worst
    })
}

fn worst_and_best(scene: &Request) -> Vec<Point> {
    let mut points = Axis::Placement.points(scene);
    points.truncate(2);
    points
}

pub const PLACEMENT: Lesson = Lesson {
    title: "Placement and routing",
    summary: "The same partitions on the best, the worst and the exact tiles.",
    steps: &[
        Step {
            text: "Placement gives each partition a tile. Each arrow is an operand's route, along one dimension and then the other, and each hop takes time. This placement is the worst that the annealer could find.",
            scene: badly_placed,
            tab: Tab::Mesh,
            pointer: Pointer::Stage,
            question: "The partitions stay the same. Which placement runs quicker?",
            ask: Ask::Quickest,
            variants: worst_and_best,
            moral: "The best placement puts partitions that talk side by side. Click each row and compare the arrows.",
        },
        Step {
            text: "Distance cost little there, because a tile works on other words while one is on its way. Here Queue Allocation is off, so each tile sees one word through before it turns to the next.",
            scene: || {
                with(badly_placed(), |options| {
                    options.peepholes.queue_allocation = false
                })
            },
            tab: Tab::Run,
            pointer: Pointer::Stage,
            question: "Which runs quicker, and by more or less than before?",
            ask: Ask::Quickest,
            variants: worst_and_best,
            moral: "A hop costs time only while something waits for it. When journeys cannot overlap, every hop of every word is waited for.",
        },
        Step {
            text: "Annealing gives no guarantee. On a small mesh, branch and bound can find the placement with the least sum of words times hops, and prove it.",
            scene: || {
                with(wide_filter(8), |options| {
                    options.mesh = mesh([2, 4]);
                    options.placement = Placement::Exact;
                })
            },
            tab: Tab::Mesh,
            pointer: Pointer::Stage,
            question: "Which runs quickest?",
            ask: Ask::Quickest,
            variants: |scene| Axis::Placement.points(scene),
            moral: "The sum of words times hops only stands in for time. A hop off the critical path is free, so the exact placement need not be the quickest.",
        },
        Step {
            text: "Here is the worst placement again. Drag one tile onto another to swap their partitions. The communication matrix shows which pairs talk most.",
            scene: badly_placed,
            tab: Tab::Mesh,
            pointer: Pointer::Stage,
            question: "How close can you get to the best? Swap some tiles, then compare.",
            ask: Ask::Try,
            variants: worst_and_best,
            moral: "Every sample comes from the critical tile and goes back to it, so start by moving that one to the middle.",
        },
    ],
};

fn as_it_is(scene: &Request) -> Point {
    variant("sends first", scene, |_| {})
}

pub const DEADLOCK: Lesson = Lesson {
    title: "Queues and deadlock",
    summary: "Make a deadlock from C, read its cycle, and cure it in two ways.",
    steps: &[
        Step {
            text: "Two tiles exchange values in every iteration, over queues that hold a single word. The compiler has ordered the switch code with care. An unsafe setting makes each switch do all its sends first instead.",
            scene: || with(unsafe_exchange(), |options| options.sends_first = false),
            tab: Tab::Code,
            pointer: Pointer::Stage,
            question: "What happens if both switches send first?",
            ask: Ask::Finishes,
            variants: |scene| {
                vec![
                    variant("safe order", scene, |_| {}),
                    variant("sends first", scene, |options| options.sends_first = true),
                ]
            },
            moral: "A send into a full queue waits, and a switch runs in order, so it never reaches the receive that would make room for its neighbour.",
        },
        Step {
            text: "This is the unsafe run. Follow the arrows: an instruction waits for a queue, which is held until another instruction runs, which waits in turn. A cycle of waits is a deadlock.",
            scene: unsafe_exchange,
            tab: Tab::Run,
            pointer: Pointer::Stage,
            question: "First cure: what happens with deep queues?",
            ask: Ask::Finishes,
            variants: |scene| {
                vec![
                    as_it_is(scene),
                    variant("deep queues", scene, |options| {
                        options.machine.queue_depth = 16
                    }),
                ]
            },
            moral: "With room for every word that is on its way, no send waits and the cycle is broken. A larger block may need more room still.",
        },
        Step {
            text: "The same trap in a few lines of assembly. The second cure needs no more hardware: let one of the switches receive before it sends. Try it in the editor.",
            scene: crossover,
            tab: Tab::Run,
            pointer: Pointer::Source,
            question: "What happens if the second switch receives first?",
            ask: Ask::Finishes,
            variants: |scene| {
                let [send, receive] = ["$csto->$cWo", "$cWi->$csti"]
                    .map(|route| format!("    route {route}\n").repeat(2));
                let reorder = |request: &mut Request| {
                    request.source = request
                        .source
                        .replace(&format!("{send}{receive}"), &format!("{receive}{send}"));
                };
                vec![as_it_is(scene), Point::of("reordered", scene, reorder)]
            },
            moral: "The compiler takes every switch's order from one timed schedule that respects the queues' depths, which is why its code cannot deadlock.",
        },
    ],
};

/// The filter with its first `count` peepholes.
fn peepholes(count: usize) -> Request {
    Axis::Peepholes
        .points(&wide_filter(4))
        .swap_remove(count)
        .request
}

fn up_to(count: usize, scene: &Request) -> Vec<Point> {
    Axis::Peepholes
        .points(scene)
        .into_iter()
        .take(count + 1)
        .collect()
}

pub const PEEPHOLES: Lesson = Lesson {
    title: "Bang, Use and Queue Allocation",
    summary: "Three peepholes that take the overhead out of sending a word.",
    steps: &[
        Step {
            text: "With no peepholes, each operand that leaves a tile needs an instruction of its own: a move to `$csto`. Bang lets the instruction that makes the value send it too.",
            scene: || peepholes(0),
            tab: Tab::Code,
            pointer: Pointer::Stage,
            question: "Which is quicker?",
            ask: Ask::Quickest,
            variants: |scene| up_to(1, scene),
            moral: "Click the Bang row, and look for `$csto` as a destination and for names that end in an exclamation mark.",
        },
        Step {
            text: "The receiver still moves each word from `$csti` into a register before it computes. Use lets an instruction read the queue directly.",
            scene: || peepholes(1),
            tab: Tab::Code,
            pointer: Pointer::Stage,
            question: "Which is quickest?",
            ask: Ask::Quickest,
            variants: |scene| up_to(2, scene),
            moral: "With both, a word can travel from tile to tile with no instruction spent on it. Only the latency is left.",
        },
        Step {
            text: "So far the switch code has played safe, as if each queue held one word. Queue Allocation counts the room that is really there, and lets words cross and wait in it.",
            scene: || peepholes(2),
            tab: Tab::Run,
            pointer: Pointer::Stage,
            question: "Which is quickest?",
            ask: Ask::Quickest,
            variants: |scene| up_to(3, scene),
            moral: "Words that wait in queues let their senders go on. The price is that the code now depends on the queues' depth.",
        },
    ],
};
