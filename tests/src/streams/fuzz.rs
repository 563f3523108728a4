//! Mutated programs are refused with a place, or else print the same on one tile as on four.

use super::{HEAVY, LIGHT, finish, request};
use dilp_engine::Ending;
use dilp_engine::study::{radio, stream_filter};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

const INTRUDERS: &str = "0 1 -1 2 7 65536 2147483647 1.5 2i \"s\" \" /* é { } ( ) [ ] [2] ; , . : ? = += ++ - * / % << -> void int \
    float complex boolean portal<Show> static struct pop() peek(1) push(0); println(1); return; break; prework handler duplicate \
    roundrobin enqueue(1); Identity<int> feedbackloop splitjoin pipeline filter to if(peek(0)>0) while(false) abs {1,2}";

/// Words, numbers and single marks, each with the space before it.
fn pieces(source: &str) -> Vec<&str> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'.';
    let joined = |&before: &u8, &after: &u8| {
        before.is_ascii_whitespace()
            || (is_word(before) && is_word(after))
            || [before, after] == *b"->"
    };
    source
        .as_bytes()
        .chunk_by(joined)
        .map(|piece| str::from_utf8(piece).unwrap())
        .collect()
}

fn mutate(source: &str, random: &mut Random) -> String {
    let code = String::from_iter(
        source
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .map(|line| format!("{line}\n")),
    );
    let (mut pieces, intruders) = (
        pieces(&code),
        Vec::from_iter(INTRUDERS.split(' ').map(|word| format!(" {word} "))),
    );
    let mut below = |count: usize| random.random_range(0..count as u32) as usize;
    let class = |piece: &str| {
        piece
            .trim()
            .bytes()
            .next()
            .map(|first| (first.is_ascii_digit(), first.is_ascii_alphabetic()))
    };
    for _ in 0..=below(2) {
        let (at, other) = (below(pieces.len()), below(pieces.len()));
        let numbers = Vec::from_iter(
            (0..pieces.len()).filter(|&at| class(pieces[at]) == Some((true, false))),
        );
        match below(8) {
            0 => drop(pieces.drain(at..pieces.len().min(at + 1 + below(6)))),
            1 => pieces.insert(at, &intruders[below(intruders.len())]),
            2 => pieces[at] = &intruders[below(intruders.len())],
            3 | 4 => {
                pieces[at] = pieces[other..]
                    .iter()
                    .copied()
                    .find(|like| class(like) == class(pieces[at]))
                    .unwrap_or("")
            }
            _ => pieces[numbers[below(numbers.len())]] = &intruders[below(8)],
        }
    }
    pieces.concat()
}

/// `DILP_SEEDS` makes it longer.
#[test]
fn mutants_never_panic() {
    let mut sources = Vec::from_iter(
        LIGHT
            .iter()
            .chain(&HEAVY)
            .map(|case| case.source.to_owned()),
    );
    sources.extend([radio().source, stream_filter(4).source]);
    let mut compiled = 0;
    for seed in 0..super::seeds(150) {
        let source = mutate(
            &sources[seed as usize % sources.len()],
            &mut Random::seed_from_u64(seed),
        );
        let run = |size| {
            let mut request = request(&source, size, 30);
            request.run.max_cycles = 200_000;
            std::panic::catch_unwind(|| finish(request))
                .unwrap_or_else(|_| panic!("seed {seed}:\n{source}"))
        };
        match run([2, 2]) {
            Err(errors) => {
                assert!((1..=source.lines().count() as u32).contains(&errors.0[0].place.line))
            }
            Ok(spread) => {
                let alone = run([1, 1]).unwrap();
                let common = alone.output().len().min(spread.output().len());
                assert!(
                    spread.report().outcome != Ending::Deadlock
                        && alone.output()[..common] == spread.output()[..common],
                    "seed {seed}:\n{source}"
                );
                compiled += 1;
            }
        }
    }
    assert!(compiled >= 10);
}
