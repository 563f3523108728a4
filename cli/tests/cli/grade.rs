//! `dilp grade`.

use crate::{Folder, project_text};
use std::collections::BTreeMap;

type Row = BTreeMap<String, String>;

fn rows(csv: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

fn summary(row: &Row) -> String {
    ["file", "outcome", "matches"]
        .map(|column| &*row[column])
        .join(" ")
}

#[test]
fn no_submission_spoils_another() {
    let folder = Folder::with(
        "grade",
        &[("input", "2 3 4"), ("expected", "\u{feff}25 \r\n\r\n")],
    );
    for name in ["right.c", "off-by-one.c", "endless.c", "unfinished.c"] {
        let text = project_text(&format!("tests/cases/homework/submissions/{name}"));
        folder.write(&format!("class/{name}"), text);
    }
    let right = project_text("tests/cases/homework/solution.c");
    folder.write("class/=1+1.c", &right);
    folder.write("class/.hidden.c", &right);
    folder.write("class/essay.pdf", b"%PDF\xff\0");
    folder.write("class/binary.s", b"\x7fELF\xff\0\x01");
    folder.write(
        "class/stuck.s",
        project_text("tests/cases/machine/ring-of-waits.s"),
    );
    folder.write(
        "class/late/by-hand.s",
        folder.quietly("compile class/right.c"),
    );
    let link = folder.quietly("link class/right.c --set load_latency=1");
    folder.write(
        "class/link.url",
        format!("[InternetShortcut]\r\nURL={link}"),
    );
    folder.write("class/cut.txt", &link[..link.len() / 2]);
    let unbounded = folder.quietly("link class/endless.c --max-cycles 1000000000000");
    folder.write("class/unbounded.txt", unbounded);

    let flags = "--stdin input --max-cycles 100000";
    let csv = folder.quietly(&format!("grade class --expect expected {flags}"));
    let rows = rows(&csv);
    let late = format!("late{}by-hand.s exit yes", std::path::MAIN_SEPARATOR);
    let expected = [
        "'=1+1.c exit yes",
        "binary.s error no",
        "cut.txt error no",
        "endless.c limit no",
        "essay.pdf error no",
        &late,
        "link.url exit yes",
        "off-by-one.c exit no",
        "right.c exit yes",
        "stuck.s deadlock no",
        "unbounded.txt limit no",
        "unfinished.c error no",
    ];
    assert_eq!(Vec::from_iter(rows.iter().map(summary)), expected);
    let row = |name: &str| rows.iter().find(|row| row["file"] == name).unwrap();
    assert_eq!(row("link.url")["machine"], "load_latency=1");
    assert_eq!(row("off-by-one.c")["first_difference"], "1");
    assert!(row("unfinished.c")["message"].contains("unfinished.c:9: "));
    folder.quietly("run class/right.c --stdin input --report report.json");
    assert_eq!(
        row("right.c")["cycles"],
        folder.report()["cycles"].to_string()
    );

    folder.write("solution.c", right);
    assert_eq!(
        folder.quietly(&format!("grade class --reference solution.c {flags}")),
        csv
    );
    let manual = project_text("docs/teaching.md");
    for column in rows[0].keys() {
        assert!(manual.contains(&format!("`{column}`")), "{column}");
    }
}

#[test]
fn a_stream_runs_for_as_many_lines_as_are_expected() {
    let stream = project_text("web/examples/smoothing.str");
    let folder = Folder::with("grade-stream", &[("a.str", &stream)]);
    folder.write("expected.txt", folder.quietly("run a.str --outputs 7"));
    let rows = rows(&folder.quietly("grade . --expect expected.txt"));
    assert_eq!(Vec::from_iter(rows.iter().map(summary)), ["a.str exit yes"]);
}

#[test]
fn the_markers_own_mistakes_end_the_command() {
    let folder = Folder::with(
        "grade-marker",
        &[
            ("class/a.c", "c = a + b;"),
            ("bad.c", "int main(void) { abort(); }"),
        ],
    );
    for (arguments, reason) in [
        ("class/a.c", "not a folder"),
        (
            "class --reference bad.c",
            "the reference does not run to its end",
        ),
        ("class --set hop=1", "hop"),
    ] {
        let run = folder.dilp(&format!("grade {arguments}"), "");
        assert!(run.status == 125 && run.errors.contains(reason), "{run:?}");
    }
}
