//! The `dilp` command, run as a user runs it.

use serde_json::Value;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const SUM: &str = "#include <stdio.h>
int share(int total, int people) { return total / people; }
int main(void) {
    int total, people;
    scanf(\"%d %d\", &total, &people);
    printf(\"%d each\\n\", share(total, people));
    puts(\"done\");
    return 3;
}
";

struct Folder(PathBuf);

struct Finished {
    status: i32,
    output: String,
    errors: String,
}

impl Folder {
    fn with(name: &str, files: &[(&str, &str)]) -> Folder {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(&path).unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(path.join(name), text).unwrap());
        Folder(path)
    }

    fn dilp(&self, arguments: &str, input: &str) -> Finished {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dilp"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let done = child.wait_with_output().unwrap();
        let [output, errors] =
            [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished {
            status: done.status.code().unwrap(),
            output,
            errors,
        }
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.0.join("report.json")).unwrap()).unwrap()
    }
}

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
