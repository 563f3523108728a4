//! The assembly cases: each `# expect:` line holds, and replay agrees with the run.

use crate::finished;

use dilp_engine::simulator::{Activity, Tally};
use dilp_engine::{Breakpoint, Ending, Report, Request, Search, Session};

use std::fs;

fn cases() -> Vec<Request> {
    let paths = crate::cases("machine", "s");
    let request = |path: &std::path::PathBuf| Request {
        name: path.file_name().unwrap().to_string_lossy().into(),
        source: fs::read_to_string(path).unwrap(),
        ..Request::default()
    };
    paths.iter().map(request).collect()
}

/// The run in the words of an `# expect:` line.
fn verdict(request: &Request, claim: &str) -> String {
    let Report {
        outcome,
        status,
        cycles,
        deadlock,
        ..
    } = finished(request).report();
    match (outcome, deadlock) {
        _ if claim.ends_with("a round") => {
            let source = request.source.replace("100          # rounds", "200");
            let longer = finished(&Request {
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
        let mut session = finished(&request);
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
    let mut session = finished(&request);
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
