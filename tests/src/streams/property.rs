//! Random graphs with random rates print what the plain interpreter prints, on random machines.

use super::model::{Filter, Role, Stream};
use super::{finish, request};
use num_integer::gcd;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

const LINES: usize = 150;
/// The most items in or out of a stream before it repeats.
const MOST_ITEMS: usize = 36;

/// A stream, with the items that it takes for those that it gives.
struct Rated {
    stream: Stream,
    pop: usize,
    push: usize,
}

fn rated(stream: Stream, pop: usize, push: usize) -> Rated {
    Rated {
        stream,
        pop: pop / gcd(pop, push),
        push: push / gcd(pop, push),
    }
}

fn filter(random: &mut Random, [pop, push]: [usize; 2], role: Role) -> Rated {
    let mut sometimes = |chance, most| {
        if random.random_bool(chance) {
            random.random_range(1..=most) as usize
        } else {
            0
        }
    };
    let (extra, delay, spin) = (
        sometimes(0.4, 40_u32),
        sometimes(0.2, 60),
        sometimes(0.5, 100) as i32,
    );
    let delay = if role == Role::Plain { delay } else { 0 };
    rated(
        Stream::Filter(Filter {
            peek: pop + extra,
            pop,
            push,
            delay,
            stateful: random.random_bool(0.2),
            spin,
            role,
        }),
        pop,
        push,
    )
}

fn small(random: &mut Random) -> usize {
    random.random_range(0..=3_u32).max(1) as usize
}

fn any_filter(random: &mut Random, role: Role) -> Rated {
    let rates = [small(random), small(random)];
    filter(random, rates, role)
}

fn pipeline(parts: Vec<Rated>) -> Rated {
    let (pop, push) = parts.iter().fold((1, 1), |(pop, push), part| {
        (pop * part.pop, push * part.push)
    });
    rated(
        Stream::Pipeline(parts.into_iter().map(|part| part.stream).collect()),
        pop,
        push,
    )
}

fn splitjoin(random: &mut Random, branches: Vec<Rated>) -> Rated {
    let split: Vec<usize> = if random.random_bool(0.5) {
        Vec::new()
    } else {
        branches.iter().map(|_| small(random)).collect()
    };
    let cycles: usize = branches.iter().map(|branch| branch.pop).product();
    let given = branches
        .iter()
        .enumerate()
        .map(|(at, branch)| cycles * split.get(at).unwrap_or(&1) / branch.pop * branch.push);
    let given: Vec<usize> = given.collect();
    let common = given.iter().copied().fold(0, gcd);
    let (pop, push) = (
        cycles * split.iter().sum::<usize>().max(1),
        given.iter().sum(),
    );
    let (join, branches) = (
        given.iter().map(|items| items / common).collect(),
        branches.into_iter().map(|branch| branch.stream).collect(),
    );
    rated(
        Stream::SplitJoin {
            split,
            branches,
            join,
        },
        pop,
        push,
    )
}

fn feedbackloop(random: &mut Random, body: Rated) -> Rated {
    let join = [small(random), small(random)];
    let given = (join[0] + join[1]) * body.push;
    let (returned, common) = (join[1] * body.pop, gcd(given, join[1] * body.pop));
    let back = filter(random, [given / common, returned / common], Role::Plain);
    let enqueued = random.random_range(0..150_u32) as usize;
    rated(
        Stream::FeedbackLoop {
            join,
            parts: [body.stream, back.stream].into(),
            enqueued,
        },
        join[0] * body.pop,
        given,
    )
}

fn stream(random: &mut Random, depth: u32) -> Rated {
    let (kind, count) = (
        if depth == 0 {
            0
        } else {
            random.random_range(0..8_u32)
        },
        random.random_range(2..=3_u32),
    );
    let parts = |random: &mut Random| Vec::from_iter((0..count).map(|_| stream(random, depth - 1)));
    let made = match kind {
        0 | 1 => return any_filter(random, Role::Plain),
        2 | 3 => pipeline(parts(random)),
        4 => {
            let body = stream(random, depth - 1);
            feedbackloop(random, body)
        }
        _ => {
            let branches = parts(random);
            splitjoin(random, branches)
        }
    };
    if made.pop.max(made.push) <= MOST_ITEMS {
        made
    } else {
        any_filter(random, Role::Plain)
    }
}

fn graph(random: &mut Random) -> Stream {
    let mut parts = vec![stream(random, 2), stream(random, 2)];
    if random.random_bool(0.4) {
        let goes_upstream = random.random_bool(0.5);
        let sender = Role::Sender {
            every: random.random_range(1..9),
            latency: random.random_range(if goes_upstream { 0 } else { -3 }..7),
        };
        let roles = if goes_upstream {
            [Role::Receiver, sender]
        } else {
            [sender, Role::Receiver]
        };
        parts.insert(0, any_filter(random, roles[0]));
        parts.insert(2, any_filter(random, roles[1]));
    }
    pipeline(parts).stream
}

#[test]
fn random_graphs_print_what_the_interpreter_prints() {
    let (mut split, mut starved) = (0, 0);
    let seeds = crate::seeds(60);
    for seed in 0..seeds {
        let random = &mut Random::seed_from_u64(seed);
        let graph = graph(random);
        let mut request = request(
            &graph.program(),
            [0; 2].map(|_| random.random_range(1..=5_u32) as usize),
            LINES,
        );
        request.options.streams.balance = random.random_bool(0.8);
        request.options.streams.lines = Some(1 << random.random_range(3..13));
        request.options.machine.queue_depth = random.random_range(1..=4);
        (
            request.options.seed,
            request.run.jitter,
            request.run.max_cycles,
        ) = (seed, Some(seed), u64::MAX);
        match (finish(request), graph.interpret(LINES)) {
            (Ok(session), Some(items)) => {
                let expected = String::from_iter(items.iter().map(|item| format!("{item}\n")));
                assert!(
                    session.output() == expected.as_bytes(),
                    "seed {seed}: {:?}\n{}",
                    session.report().message,
                    graph.program()
                );
                let kernels = &session.records().unwrap().streams.as_ref().unwrap().kernels;
                split += u64::from(kernels.iter().any(|kernel| kernel.parts.len() > 1));
            }
            (Err(errors), None) if errors.0[0].message.contains("starves") => starved += 1,
            (compiled, _) => panic!(
                "seed {seed}: {:?}\n{}",
                compiled.err().map(|errors| errors.to_string()),
                graph.program()
            ),
        }
    }
    assert!(
        split >= seeds / 10 && starved <= seeds / 4,
        "{split} were split, {starved} starved"
    );
}
