//! Running, compiling and sweeping, and how the command behaves in a shell.

use crate::{DILP, Folder, SUM, finish, project_text};
use std::io::Read;

#[test]
fn run_passes_on_input_output_and_status() {
    let folder = Folder::with("run", &[("sum.c", SUM)]);
    let run = folder.dilp(
        "run sum.c --mesh 2x2 --focus share --explain --report report.json",
        "12 4",
    );
    assert_eq!((run.status, run.output.as_str()), (3, "3 each\ndone\n"));
    assert!(run.errors.starts_with("share() takes "), "{}", run.errors);
    let report = folder.report();
    assert_eq!(report["outcome"], "exit");
    assert_eq!(report["settings"]["options"]["mesh"], "2x2");
    assert!(report["focus_cycles"].as_u64() < report["cycles"].as_u64());
    let cut = folder.dilp("run sum.c --outputs 1", "12 4");
    assert_eq!((cut.status, cut.output.as_str()), (0, "3 each\n"));
}

#[test]
fn a_stream_that_meets_a_limit_is_told_how_to_end() {
    let stream = project_text("web/examples/smoothing.str");
    let folder = Folder::with("endless-stream", &[("a.str", &stream)]);
    for (flags, told) in [("", true), ("--outputs 1000", false)] {
        let run = folder.dilp(&format!("run a.str --max-output 50 {flags}"), "");
        assert_eq!(run.status, 125);
        assert_eq!(run.errors.contains("--outputs N"), told, "{}", run.errors);
    }
}

#[test]
fn a_fault_names_its_line_and_its_caller_also_from_assembly() {
    let folder = Folder::with("fault", &[("sum.c", SUM)]);
    assert_eq!(folder.dilp("compile sum.c -o sum.s", "").status, 0);
    for file in ["sum.c", "sum.s"] {
        let run = folder.dilp(&format!("run {file} --report report.json"), "12 0");
        assert_eq!((run.status, run.output.as_str()), (125, ""));
        assert!(
            run.errors.starts_with("sum.c:2: fault: division by zero\n"),
            "{}",
            run.errors
        );
        assert!(
            run.errors.contains("called from `main` at sum.c:6\n"),
            "{}",
            run.errors
        );
        assert_eq!(folder.report()["outcome"], "fault");
    }
}

#[test]
fn a_machine_file_changes_the_timing_and_is_checked() {
    let program = ".mesh 1x1\n.tile 0\nlw $2, -4($sp)\nmove $2, $2\n";
    let files = [
        ("load.s", program),
        ("slow.json", r#"{"load_latency": 30}"#),
        ("typo.json", r#"{"load": 3}"#),
    ];
    let folder = Folder::with("machine", &files);
    folder.dilp("run load.s --machine slow.json --report report.json", "");
    assert_eq!(folder.report()["cycles"], 31);
    for (flags, complaint) in [
        ("--machine typo.json", "unknown field `load`"),
        ("--queue-depth 0", "from 1 to 64"),
    ] {
        let run = folder.dilp(&format!("run load.s {flags}"), "");
        assert!(
            run.status == 125 && run.errors.contains(complaint),
            "{}",
            run.errors
        );
    }
}

#[test]
fn compile_emits_each_stage() {
    let folder = Folder::with("emit", &[("sum.c", SUM)]);
    let emit = |what: &str| {
        folder
            .dilp(&format!("compile sum.c --focus share --emit {what}"), "")
            .output
    };
    let passes = emit("passes");
    assert!(
        emit(&format!(
            "ir --after {}",
            passes.lines().next().unwrap().split(' ').next().unwrap()
        ))
        .contains("share")
    );
    assert!(emit("assembly").starts_with(".mesh 4x4"));
    assert!(emit("dot").starts_with("digraph"));
    assert!(emit("svg").contains("<svg"));
}

#[test]
fn every_language_is_read_with_any_line_end_and_name() {
    let folder = Folder::with("line-ends", &[]);
    for name in ["fault.c", "relay.s", "smoothing.str"] {
        let text = project_text(&format!("web/examples/{name}"));
        let [plain, windows, old_mac] = ["\n", "\r\n", "\r"].map(|end| {
            folder.write(name, text.replace('\n', end));
            folder.dilp(&format!("run {name} --outputs 5 --explain"), "")
        });
        assert!(plain.errors.contains("busy"), "{}", plain.errors);
        assert_eq!(plain, windows);
        assert_eq!(plain, old_mac);
    }
    folder.write("LOUD.STR", project_text("web/examples/smoothing.str"));
    let [loud, quiet] = ["LOUD.STR", "smoothing.str"]
        .map(|name| folder.quietly(&format!("run {name} --outputs 2")));
    assert_eq!(loud, quiet);
}

#[test]
fn a_flag_that_does_nothing_is_pointed_out() {
    let stream = project_text("web/examples/smoothing.str");
    let files = [
        ("a.c", "c = a + b;"),
        ("a.s", ".mesh 1x1\n"),
        ("a.str", &stream),
    ];
    let folder = Folder::with("idle", &files);
    for (arguments, flag, reason) in [
        ("a.str --target coprocessor", "--target", "it is for C"),
        ("a.s --mesh 2x2", "--mesh", "assembly is not compiled"),
        (
            "a.c --placement worst",
            "--placement",
            "it needs --strategy reptile",
        ),
        (
            "a.c --target coprocessor --mesh 2x2",
            "--mesh",
            "the coprocessor has one",
        ),
        (
            "a.c --without reuse",
            "--without reuse",
            "it needs --target coprocessor",
        ),
        ("a.c --after parse", "--after", "it needs --emit ir"),
    ] {
        let run = folder.dilp(&format!("compile {arguments}"), "");
        let warning = format!("dilp: warning: {flag} has no effect: {reason}");
        assert!(
            run.status == 0 && run.errors.starts_with(&warning),
            "{run:?}"
        );
    }
    folder.quietly("compile a.c --placement worst --strategy reptile");
}

#[test]
fn colour_stays_out_of_pipes_unless_it_is_forced() {
    let folder = Folder::with("colour", &[("bad.c", "int main(void) { return 1 }")]);
    let plain = folder.dilp("run bad.c", "").errors;
    assert!(plain.starts_with("error: ") && !plain.contains(['\x1b', '\r']));
    let mut forced = folder.command(DILP);
    forced
        .args(["run", "bad.c"])
        .env("CLICOLOR_FORCE", "1")
        .env_remove("NO_COLOR");
    assert!(finish(&mut forced, "").errors.starts_with("\x1b["));
}

#[test]
fn a_closed_pipe_ends_an_endless_stream_quietly() {
    let stream = project_text("web/examples/smoothing.str");
    let folder = Folder::with("pipe", &[("a.str", &stream)]);
    let mut child = folder.command(DILP).args(["run", "a.str"]).spawn().unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_sweep_gives_the_same_table_on_any_number_of_cores() {
    let files = [
        ("a.c", "#include \"sum.h\"\nx = SUM * (c - d);"),
        ("sum.h", "#define SUM (a + b)"),
    ];
    let folder = Folder::with("sweep", &files);
    let [one, four] = ["1", "4"].map(|threads| {
        let mut sweep = folder.command(DILP);
        sweep.args("sweep a.c --over float_latency --mesh 1x2 --seeds 2".split(' '));
        finish(sweep.env("RAYON_NUM_THREADS", threads), "")
    });
    assert_eq!(one.output.matches("  exit  ").count(), 12, "{one:?}");
    assert_eq!(one, four);
}

#[test]
fn completions_know_the_flags_and_their_values() {
    let script = Folder::with("completions", &[]).quietly("completions bash");
    assert!(script.contains("--queue-depth") && script.contains("fast reptile"));
}
