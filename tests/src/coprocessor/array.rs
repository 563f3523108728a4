//! Handwritten data paths: their exact cycles, and those that the array refuses.

use crate::finished;
use dilp_engine::machine::{TileId, Unit, assemble};
use dilp_engine::simulator::Activity;
use dilp_engine::{Ending, Request, Session};

/// Sums words up to a zero. The loads run ahead of the exit, past the end of the data.
const SUM: &str = "\
.mesh 1x1
.data words home 0
        .word 20, 15, 7, 0
.tile 0
        la    $8, words
        mtc2  $8, $c1
        cop2  sum
        mfc2  $4, $c1
        syscall exit
.path sum configuration 0 interval 1
        %word = read.w $c1, 4      at 0
        %sum = carry 0, %next      at 3
        %next = add %sum, %word    at 3
        exit %next unless %word    at 3
";

fn assembly(source: &str) -> Request {
    Request {
        name: "test.s".into(),
        source: source.into(),
        ..Request::default()
    }
}

fn spent(source: &str, activity: Activity) -> u64 {
    finished(&assembly(source))
        .simulator()
        .tally(Unit::Processor(TileId(0)))[activity]
}

#[test]
fn a_run_takes_its_intervals_and_one_fill_of_the_pipeline() {
    assert_eq!(finished(&assembly(SUM)).report().status, Some(42));
    assert_eq!(spent(SUM, Activity::Array), 3 + 4);
    assert_eq!(
        spent(&SUM.replace("interval 1", "interval 5"), Activity::Array),
        3 * 5 + 4
    );
    assert_eq!(spent(SUM, Activity::Reconfiguration), 3 * 12);
    assert_eq!(spent(SUM, Activity::Transfer), 2);
}

#[test]
fn a_bad_load_faults_only_if_its_value_is_used() {
    let report = finished(&assembly(&SUM.replace("7, 0", "7, 1"))).report();
    assert_eq!(report.outcome, Ending::Fault);
    assert!(
        report
            .message
            .unwrap()
            .contains("byte 16 is outside `words`")
    );
}

#[test]
fn the_cache_drops_the_least_recently_used_configuration() {
    let loading = |order: &str| {
        let starts: String = order.chars().map(|name| format!("cop2 {name}\n")).collect();
        let path = |(name, number)| {
            let multipliers = "mul $c1, $c2 at 0\n".repeat(6);
            format!(".path {name} configuration {number} interval 1\n{multipliers}exit at 0\n")
        };
        let paths: String = "abc".chars().zip(0..).map(path).collect();
        spent(
            &format!(".mesh 1x1\n.tile 0\n{starts}{paths}"),
            Activity::Reconfiguration,
        )
    };
    let miss = 49 * 12;
    assert_eq!(loading("aaa"), miss);
    assert_eq!(loading("abab"), 2 * miss + 2 * 5);
    assert_eq!(loading("abaca"), 3 * miss + 2 * 5);
    assert_eq!(loading("abcabc"), 6 * miss);
}

#[test]
fn a_path_that_breaks_the_table_is_refused_at_its_line() {
    let after = |line: &str, count: usize| format!("{SUM}{}", format!("{line}\n").repeat(count));
    for (source, line, complaint) in [
        (
            SUM.replace("%word    at 3", "%word at 2"),
            13,
            "ready only in cycle 3",
        ),
        (SUM.replace("add", "mul"), 12, "ready only in cycle 6"),
        (SUM.replace("add", "div"), 13, "the operator table lacks"),
        (
            SUM.replace("add %sum,", "add"),
            13,
            "wrong number of operands",
        ),
        (SUM.replace("interval 1", "interval 0"), 10, "at least 1"),
        (after("load.w $c1 at 7", 2), 16, "memory serves one"),
        (after("read.b $c1, 1 at 0", 3), 17, "all 3 are taken"),
        (after("mul $c1, $c1 at 0", 8), 10, "67 rows"),
    ] {
        let message = Session::new(assembly(&source)).err().unwrap().to_string();
        assert!(
            message.contains(&format!("test.s:{line}:")) && message.contains(complaint),
            "{message}"
        );
    }
}

#[test]
fn an_endless_path_meets_the_cycle_limit() {
    let mut request = assembly(&SUM.replace("unless %word", "if 0"));
    request.run.max_cycles = 500;
    let report = finished(&request).report();
    assert_eq!((report.outcome, report.cycles), (Ending::Limit, 500));
}

#[test]
fn paths_print_as_they_were_read() {
    let (program, _) = assemble(SUM).unwrap();
    let (again, _) = assemble(&program.to_string()).unwrap();
    assert_eq!((again.paths, again.tiles), (program.paths, program.tiles));
}
