//! Damaged programs and fragments get a located error or a well-formed module, never a panic.

use crate::{cases, translate};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const ODD: &str = "( ) { } [ ] , ; : ? # ## ... . -> * & = \" ' \\\n /* \n \n#define \n#if \n#else\n \n#endif\n \
    \n#undef \n#include __VA_ARGS__ __VA_OPT__( defined é “ 0 -1 1e999 0x7fffffff 18446744073709551615 L'x' '' \"\" \
    void struct union enum typedef static extern const sizeof _Generic _Alignas(8) typeof(x) case default goto \
    return main int[n] (void) (float) (char*) ({ }) __attribute__((packed)) __builtin_va_arg";

fn words(text: &str) -> Vec<&str> {
    text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
        .flat_map(|piece| {
            let name = piece
                .trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_')
                .len();
            [&piece[..name], &piece[name..]]
        })
        .filter(|word| !word.is_empty())
        .collect()
}

fn mutate(corpus: &[Vec<&str>], random: &mut Xoshiro256PlusPlus) -> String {
    let odd: Vec<&str> = ODD.split(' ').collect();
    let mut text = corpus.choose(random).unwrap().clone();
    for _ in 0..random.random_range(1..4) {
        let (at, other) = (
            random.random_range(0..text.len()),
            corpus.choose(random).unwrap(),
        );
        let end = text.len().min(at + random.random_range(1..12));
        match random.random_range(0..8) {
            0 => text[at..end].fill(""),
            1 => text.insert(at, odd.choose(random).unwrap()),
            2 => drop(
                text.splice(
                    at..at,
                    other
                        .iter()
                        .copied()
                        .skip(random.random_range(0..other.len()))
                        .take(20),
                ),
            ),
            3 => text
                .iter_mut()
                .filter(|word| **word == "main")
                .for_each(|word| *word = "entry"),
            // Swapping names keeps the syntax, and so reaches the checker and the lowering.
            _ => {
                let names: Vec<usize> = (0..text.len())
                    .filter(|&at| text[at].starts_with(char::is_alphanumeric))
                    .collect();
                if let Some((&to, &from)) = names.choose(random).zip(names.choose(random)) {
                    text[to] = text[from];
                }
            }
        }
    }
    text.concat()
}

/// `FUZZ_ROUNDS` sets a longer run.
#[test]
fn damaged_c_is_refused_or_translated() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let paths = [cases("programs"), cases("fragments")].concat();
    let texts: Vec<String> = paths
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let corpus: Vec<Vec<&str>> = texts.iter().map(|text| words(text)).collect();
    let (mut translated, mut failures) = (0, Vec::new());
    for seed in 0..rounds {
        let text = mutate(&corpus, &mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let outcome = std::panic::catch_unwind(|| match translate(&text) {
            Ok(translation) => dilp_ir::verify(&translation.module).map(|()| 1).unwrap(),
            Err(errors) => errors
                .to_string()
                .find("test.c:")
                .map(|_| 0)
                .expect("an error names its place"),
        });
        translated += outcome.unwrap_or_else(|_| {
            failures.push(format!("seed {seed}:\n{text}"));
            0
        });
        assert!(failures.len() < 8, "{}", failures.join("\n"));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(translated > rounds / 10);
}
