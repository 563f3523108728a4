//! `dilp link`, and links in place of files. The page's tests open these links too.

use crate::{Folder, project_text};

const SCALED: &str = "#include <stdio.h>
#include \"near.h\"
#include <far.h>
int main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", n * NEAR * FAR + EXTRA); }
";

#[test]
fn a_link_runs_as_its_file_does_with_no_file_at_hand() {
    let files = [
        ("private/scaled.c", SCALED),
        ("private/near.h", "#define NEAR 2"),
        ("headers/far.h", "#include \"farther.h\""),
        ("headers/farther.h", "#define FAR 10"),
        ("input", "3"),
    ];
    let home = Folder::with("link-home", &files);
    let flags = "private/scaled.c -I headers -D EXTRA=1 --stdin input --mesh 2x2 \
                 --strategy reptile --set load_latency=9 --jitter 5";
    assert_eq!(
        home.quietly(&format!("run {flags} --report report.json")),
        "61\n"
    );
    let link = home.quietly(&format!("link {flags}"));
    assert!(link.starts_with("http://localhost:8080/#v1."));

    let message = format!("My answer is <{}>.\r\n", link.trim());
    let away = Folder::with("link-away", &[("answer.txt", &message)]);
    for argument in [&link, "answer.txt"] {
        assert_eq!(
            away.quietly(&format!("run {argument} --report report.json")),
            "61\n"
        );
        assert_eq!(away.report()["cycles"], home.report()["cycles"]);
    }
    assert!(!away.quietly("compile answer.txt").contains("private"));

    away.quietly("run answer.txt --set load_latency=30 --report report.json");
    let changed = away.report();
    assert_eq!(changed["settings"]["options"]["mesh"], "2x2");
    assert_eq!(
        changed["settings"]["options"]["machine"]["load_latency"],
        30
    );
}

#[test]
fn a_linked_stream_has_an_end() {
    let stream = project_text("web/examples/smoothing.str");
    let folder = Folder::with("link-stream", &[("a.str", &stream)]);
    let link = folder.quietly("link a.str --site https://example.org/a/?old#v1.x --embed");
    assert!(link.starts_with("https://example.org/a/?embed#v1."));
    assert_eq!(folder.quietly(&format!("run {link}")).lines().count(), 2000);
}

#[test]
fn a_bad_link_gets_its_reason() {
    let folder = Folder::with("link-bad", &[("a.c", "c = a + b;")]);
    let link = folder.quietly("link a.c");
    folder.write(
        "two.txt",
        link.clone() + &folder.quietly("link a.c --seed 2"),
    );
    for (argument, reason) in [
        (&link[..link.len() - 9], "damaged"),
        ("https://example.org/#v2.abc", "newer"),
        ("https://example.org/", "not a link"),
        ("two.txt", "several different links"),
    ] {
        let run = folder.dilp(&format!("run {argument}"), "");
        assert!(run.status == 125 && run.errors.contains(reason), "{run:?}");
    }
}
