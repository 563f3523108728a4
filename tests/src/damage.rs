//! Damaged C, StreamIt and assembly get a located error or a sound result, never a panic.

use crate::{cases, finished, seeds};
use dilp_engine::c::{NoIncludes, Source, translate};
use dilp_engine::machine::assemble;
use dilp_engine::study::{mesh, radio, stream_filter};
use dilp_engine::{Ending, Request, Session};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const ODD_NUMBERS: [&str; 9] = [
    "0",
    "1",
    "-1",
    "2",
    "7",
    "64",
    "65536",
    "2147483647",
    "9223372036854775808",
];
const ODD_C: &str = "( ) { } [ ] , ; : ? # ## ... . -> * & = \" ' \\\n /* \n \n#define \n#if \n#else\n \n#endif\n \
    \n#undef \n#include __VA_ARGS__ __VA_OPT__( defined é “ 0 -1 1e999 0x7fffffff 18446744073709551615 L'x' '' \"\" \
    void struct union enum typedef static extern const sizeof _Generic _Alignas(8) typeof(x) case default goto \
    return main int[n] (void) (float) (char*) ({ }) __attribute__((packed)) __builtin_va_arg";
const ODD_STREAMIT: &str = "0 1 -1 2 7 65536 2147483647 1.5 2i \"s\" \" /* é { } ( ) [ ] [2] ; , . : ? = += ++ - * / % << -> void int \
    float complex boolean portal<Show> static struct pop() peek(1) push(0); println(1); return; break; prework handler duplicate \
    roundrobin enqueue(1); Identity<int> feedbackloop splitjoin pipeline filter to if(peek(0)>0) while(false) abs {1,2}";
const ODD_ASSEMBLY: &str = "4294967295 $0 $29 $31 $csti $csto $sw3 ! : \" ' \\ \n é jal jalr \
    \nsyscall\tplace\n \nsyscall\tprintf\n \nsyscall\tsscanf\n";

/// Names, numbers and single marks.
fn words(text: &str) -> Vec<&str> {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let pieces = text
        .as_bytes()
        .chunk_by(|&one, &next| in_word(one) && in_word(next));
    pieces.map(|piece| str::from_utf8(piece).unwrap()).collect()
}

/// One of the texts, with a few changes. `odd` lists pieces of the language that may intrude.
fn mutant(corpus: &[String], odd: &str, random: &mut Xoshiro256PlusPlus) -> String {
    let odd = Vec::from_iter(odd.split(' '));
    let mut text = words(corpus.choose(random).unwrap());
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..text.len());
        let [names, numbers] = [char::is_alphabetic, char::is_numeric].map(|starts| {
            Vec::from_iter((0..text.len()).filter(|&at| text[at].starts_with(starts)))
        });
        let mut any = |places: &[usize]| *places.choose(random).unwrap_or(&at);
        let (name, other_name, number) = (any(&names), any(&names), any(&numbers));
        match random.random_range(0..9) {
            0 => text[at..]
                .iter_mut()
                .take(random.random_range(1..12))
                .for_each(|word| *word = ""),
            1 => text.insert(at, odd.choose(random).unwrap()),
            2 => text[name] = odd.choose(random).unwrap(),
            3 => {
                let lines = Vec::from_iter(corpus.choose(random).unwrap().split_inclusive('\n'));
                let start = text[..at].iter().rposition(|&word| word == "\n");
                text.insert(
                    start.map_or(0, |end| end + 1),
                    lines.choose(random).unwrap(),
                );
            }
            // A program with no `main` is read as a fragment.
            4 => text
                .iter_mut()
                .filter(|word| **word == "main")
                .for_each(|word| *word = "entry"),
            // These keep the syntax, and so reach the later stages.
            5 | 6 => text[name] = text[other_name],
            _ => text[number] = ODD_NUMBERS.choose(random).unwrap(),
        }
    }
    text.concat()
}

fn read(folder: &str, extension: &str) -> Vec<String> {
    cases(folder, extension)
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

/// `check` says whether a mutant was accepted, as a fair share must be.
fn try_mutants(corpus: &[String], odd: &str, usual: u64, check: fn(String, u64) -> bool) {
    let accepts = |&seed: &u64| {
        let source = mutant(corpus, odd, &mut Xoshiro256PlusPlus::seed_from_u64(seed));
        std::panic::catch_unwind(|| check(source.clone(), seed))
            .unwrap_or_else(|_| panic!("seed {seed}:\n{source}"))
    };
    assert!((0..seeds(usual)).filter(accepts).count() as u64 > seeds(usual) / 10);
}

#[test]
fn c_is_refused_or_translated() {
    let corpus = [read("programs", "c"), read("fragments", "c")].concat();
    try_mutants(&corpus, ODD_C, 2000, |text, _| {
        let outcome = translate(
            &Source::new("damaged.c", text),
            &Default::default(),
            &NoIncludes,
        );
        match &outcome {
            Ok(translation) => dilp_ir::verify(&translation.module).unwrap(),
            Err(errors) => assert!(errors.to_string().contains("damaged.c:")),
        }
        outcome.is_ok()
    });
}

#[test]
fn streamit_is_refused_or_prints_the_same_on_one_tile_as_on_four() {
    let mut corpus = read("streams", "str");
    corpus.extend([radio().source, stream_filter(4).source]);
    try_mutants(&corpus, ODD_STREAMIT, 150, |source, _| {
        let mut request = Request {
            name: "damaged.str".into(),
            source,
            ..Request::default()
        };
        (request.run.outputs, request.run.max_cycles) = (Some(30), 200_000);
        request.options.mesh = mesh([2, 2]);
        let mut spread = match Session::new(request.clone()) {
            Ok(session) => session,
            Err(errors) => {
                let lines = 1..=request.source.lines().count() as u32;
                assert!(lines.contains(&errors.0[0].place.line));
                return false;
            }
        };
        assert!(spread.advance(u64::MAX) && spread.report().outcome != Ending::Deadlock);
        request.options.mesh = mesh([1, 1]);
        let alone = finished(&request);
        assert!(
            alone
                .output()
                .iter()
                .zip(spread.output())
                .all(|(one, other)| one == other)
        );
        true
    });
}

#[test]
fn assembly_is_refused_or_runs() {
    try_mutants(&read("machine", "s"), ODD_ASSEMBLY, 3000, |source, seed| {
        let mut request = Request {
            name: "damaged.s".into(),
            source,
            ..Request::default()
        };
        (request.run.max_cycles, request.run.jitter) = (3000, (seed % 2 == 0).then_some(seed));
        let mut session = match Session::new(request) {
            Ok(session) => session,
            Err(errors) => {
                assert!(errors.to_string().contains("damaged.s:"));
                return false;
            }
        };
        assert!(session.advance(u64::MAX));
        let (report, program) = (session.report(), session.program());
        assert_eq!(report.message.is_none(), report.outcome == Ending::Exit);
        let (again, _) = assemble(&program.to_string()).unwrap();
        assert_eq!(again.code_size(), program.code_size());
        true
    });
}
