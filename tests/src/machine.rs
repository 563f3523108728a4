//! The assembly cases: each `# expect:` line holds, replay agrees with the run, and no damage to
//! the text makes the assembler or the simulator panic.

use dilp_engine::machine::assemble;
use dilp_engine::simulator::{Activity, Tally};
use dilp_engine::{Breakpoint, Ending, Report, Request, Search, Session};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};
use std::fs;

fn cases() -> Vec<Request> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/machine");
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let request = |path: &std::path::PathBuf| Request {
        name: path.file_name().unwrap().to_string_lossy().into(),
        source: fs::read_to_string(path).unwrap(),
        ..Request::default()
    };
    paths.iter().map(request).collect()
}

fn finished(request: Request) -> Session {
    let mut session = Session::new(request).unwrap();
    assert!(session.advance(u64::MAX));
    session
}

/// The run in the words of an `# expect:` line.
fn verdict(request: &Request, claim: &str) -> String {
    let Report {
        outcome,
        status,
        cycles,
        deadlock,
        ..
    } = finished(request.clone()).report();
    match (outcome, deadlock) {
        _ if claim.ends_with("a round") => {
            let source = request.source.replace("100          # rounds", "200");
            let longer = finished(Request {
                source,
                ..request.clone()
            })
            .cycles();
            format!("{} cycles a round", (longer - cycles) as f64 / 100.0)
        }
        (_, Some(deadlock)) if deadlock.cycle.is_empty() => "deadlock without a cycle".into(),
        (_, Some(_)) => "deadlock with a cycle".into(),
        (Ending::Exit, _) => format!("exit {}", status.unwrap()),
        (other, _) => format!("{other:?}").to_lowercase(),
    }
}

#[test]
fn every_expectation_holds() {
    for case in cases() {
        let lines: Vec<_> = case
            .source
            .lines()
            .filter_map(|line| line.strip_prefix("# expect: "))
            .collect();
        assert!(!lines.is_empty(), "{} expects nothing", case.name);
        for line in lines {
            let (claim, flag) = line.split_once(" with --").unwrap_or((line, ""));
            let mut request = case.clone();
            request.run.jitter = flag
                .strip_prefix("jitter ")
                .map(|seed| seed.parse().unwrap());
            request.run.queue_depth = flag
                .strip_prefix("queue-depth ")
                .map(|depth| depth.parse().unwrap());
            assert_eq!(verdict(&request, claim), claim, "{}", case.name);
        }
    }
}

/// What each unit is seen to do, a cycle at a time, adds up to the tallies of an unbroken run.
#[test]
fn stepping_and_seeking_agree_with_the_run() {
    for (mut request, jitter) in cases()
        .into_iter()
        .flat_map(|case| [(case.clone(), None), (case, Some(3))])
    {
        request.run.jitter = jitter;
        let mut session = finished(request.clone());
        let (last, units) = (session.cycles() - 1, session.program().mesh.units());
        let mut seen: Vec<_> = units.clone().map(|_| Tally::default()).collect();
        for cycle in 0..last {
            let simulator = session.seek(cycle);
            units
                .clone()
                .for_each(|unit| seen[unit.index()][simulator.unit(unit).activity] += 1);
        }
        assert_eq!(
            session.timeline(0..last, 1)[0].units,
            seen,
            "{}",
            request.name
        );
        let mut sliced = Session::new(request).unwrap();
        while !sliced.advance(7) {}
        assert_eq!(sliced.report(), session.report());
    }
}

#[test]
fn a_long_run_can_be_revisited_and_searched() {
    let source = ".mesh 1x1\n.data cell home 0\n.word 0\n.tile 0\nla $9, cell\nli $8, 1000000\n\
                  loop: sw $8, 0($9)\naddiu $8, $8, -1\nbnez $8, loop\nli $csto, 1\nhalt";
    let mut request = Request {
        name: "count.s".into(),
        source: source.into(),
        ..Request::default()
    };
    request.options.machine.send_depth = 1;
    let mut session = finished(request);
    for round in [999_999, 5, 700_000, 699_999] {
        let cell = session
            .seek(5 + 3 * round)
            .peek(dilp_engine::machine::DATA_BASE);
        assert_eq!(cell.map(|(value, _)| value), Some(1_000_000 - round as i32));
    }
    assert_eq!(
        session.find(Breakpoint::Line(10), 0..u64::MAX),
        Search::Found(3_000_007)
    );
    assert_eq!(
        session.find(Breakpoint::FullQueue, 3_000_000..u64::MAX),
        Search::Found(3_000_008)
    );
    assert_eq!(
        session.find(Breakpoint::Line(5), 9..u64::MAX),
        Search::Never
    );
    assert_eq!(
        session.find(Breakpoint::Line(10), 0..3_000_007),
        Search::Never
    );
    let slices = session.timeline(0..u64::MAX, 100);
    let busy: u64 = slices
        .iter()
        .map(|slice| slice.units[0][Activity::Busy])
        .sum();
    assert_eq!(busy, session.report().instructions);
}

fn mutate(text: &str, others: &[&str], random: &mut Xoshiro256PlusPlus) -> String {
    const ODD: [&str; 24] = [
        "0",
        "-1",
        "64",
        "65535",
        "4294967295",
        "9223372036854775808",
        "$0",
        "$29",
        "$31",
        "$csti",
        "$csto",
        "$sw3",
        "!",
        ":",
        "\"",
        "'",
        "\\",
        "\n",
        "é",
        "jal",
        "jalr",
        "syscall place",
        "syscall printf",
        "syscall sscanf",
    ];
    let mut pieces: Vec<_> = text.split_inclusive([' ', ',', '\n', '(']).collect();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..pieces.len());
        let other = others.choose(random).unwrap();
        match random.random_range(0..5) {
            0 => pieces[at] = "",
            1 => {
                pieces[at] = other
                    .split_inclusive([' ', ','])
                    .nth(at % 40)
                    .unwrap_or("x")
            }
            2 => {
                _ = pieces.splice(
                    at..=at,
                    [
                        *ODD.choose(random).unwrap(),
                        &pieces[at][pieces[at].trim_end_matches([' ', ',', '\n', '(']).len()..],
                    ],
                )
            }
            _ => {
                let lines: Vec<_> = other.split_inclusive('\n').collect();
                let line_start = pieces[..at]
                    .iter()
                    .rposition(|piece| piece.ends_with('\n'))
                    .map_or(0, |end| end + 1);
                pieces.insert(line_start, lines.choose(random).unwrap());
            }
        }
    }
    pieces.concat()
}

/// `FUZZ_ROUNDS` sets a longer run.
#[test]
fn damaged_assembly_is_refused_or_runs() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let cases = cases();
    let texts: Vec<_> = cases.iter().map(|case| case.source.as_str()).collect();
    let mut ran = 0;
    for seed in 0..rounds {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let source = mutate(texts.choose(random).unwrap(), &texts, random);
        let mut request = Request {
            name: "damaged.s".into(),
            source,
            ..Request::default()
        };
        (request.run.max_cycles, request.run.jitter) = (3000, (seed % 2 == 0).then_some(seed));
        match Session::new(request) {
            Err(errors) => assert!(errors.to_string().starts_with("damaged.s:"), "seed {seed}"),
            Ok(mut session) => {
                assert!(session.advance(u64::MAX), "seed {seed}");
                let report = session.report();
                assert_eq!(
                    report.message.is_none(),
                    report.outcome == Ending::Exit,
                    "seed {seed}"
                );
                let printed = session.program().to_string();
                assert_eq!(
                    assemble(&printed).unwrap().0.code_size(),
                    session.program().code_size(),
                    "seed {seed}"
                );
                ran += 1;
            }
        }
    }
    assert!(ran > rounds / 10);
}
