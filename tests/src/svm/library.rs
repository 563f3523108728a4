//! Kernels, blocks and moves, by hand.

use super::{complaint, printed, request};
use crate::finished;
use dilp_engine::{Ending, Request, Session};

/// `body` starts on line 4, with a block over `a` and a move at hand.
fn program(functions: &str, body: &str) -> String {
    format!(
        "#include <stdio.h>\n#include <svm.h>\nint a[4][6]; {functions} int main(void) {{ svm_block all, here, there; \
         svm_kernel move, one, other; svm_moveInit(&move); svm_blockInitMain(&all, a, sizeof a); \
         for (int i = 0; i < 24; i++) a[i / 6][i % 6] = i;\n{body} }}"
    )
}

fn under_jitter(source: &str, expected: &str) {
    for jitter in [None, Some(1), Some(2)] {
        let mut request = request(source, "2x2");
        request.run.jitter = jitter;
        assert_eq!(printed(&finished(&request)), expected);
    }
}

#[test]
fn a_column_is_gathered_worked_on_elsewhere_and_scattered() {
    let negate = "void negate(void *block) { int *data = svm_blockData(block); \
                  for (int i = 0; i < 4; i++) data[i] *= -svm_processor(); }";
    let body = r#"svm_blockInit(&here, 1, 0, 16); svm_blockInit(&there, 3, 64, 16);
        svm_stridedGatherB2B(&move, &here, 0, &all, 4, 4, 4, sizeof a[0]);
        svm_moveB2B(&move, &there, 0, &here, 0, 16);
        svm_kernelInit(&one, 3, negate, &there, sizeof there);
        svm_kernelAddDependence(&one, &move);
        svm_kernelRun(&one);
        svm_kernelAddDependence(&move, &one);
        svm_stridedScatterB2B(&move, &all, 8, &there, 0, 4, 4, sizeof a[0]);
        svm_kernelWait(&move);
        printf("%d %d %d %d", a[0][2], a[3][2], a[3][1], a[3][3]);"#;
    under_jitter(&program(negate, body), "-3 -57 19 21");
}

#[test]
fn a_processor_runs_more_kernels_than_its_queue_holds_in_order() {
    let say = r#"void say(void *number) { printf("%d", *(int *)number); }"#;
    let body = "for (int i = 0; i < 20; i++) { svm_kernelInit(&one, 2, say, &a[i / 6][i % 6], 4); svm_kernelRun(&one); }
        svm_kernelWait(&one);";
    under_jitter(&program(say, body), "012345678910111213141516171819");
}

#[test]
fn signals_order_the_processors() {
    let speak = r#"void speak(void *none) { int self = svm_processor();
        if (self < 3) svm_await(self + 1);
        printf("%d", self);
        if (self > 0) svm_signal(self - 1); }"#;
    let body = "for (int p = 3; p >= 0; p--) { svm_kernelInit(&one, p, speak, 0, 0); svm_kernelRun(&one); }";
    under_jitter(&program(speak, body), "3210");
}

#[test]
fn a_cycle_of_dependences_is_a_deadlock_among_their_processors() {
    let body = "svm_kernelInit(&one, 1, idle, 0, 0); svm_kernelInit(&other, 3, idle, 0, 0);
        svm_kernelAddDependence(&one, &other); svm_kernelAddDependence(&other, &one);
        svm_kernelRun(&one); svm_kernelRun(&other);";
    let report = finished(&request(&program("void idle(void *none) {}", body), "2x2")).report();
    assert_eq!(report.outcome, Ending::Deadlock);
    assert_eq!(report.deadlock.unwrap().cycle.len(), 2);
    let message = report.message.unwrap();
    assert!(message.starts_with("main.c:6: deadlock"), "{message}");
    assert!(message.contains("processor 1 waits") && message.contains("processor 3 waits"));
}

#[test]
fn misuse_is_a_fault_at_its_line() {
    let fill = "svm_blockInit(&here, 0, 0, 96); svm_moveB2B(&move, &here, 0, &all, 0, 96);";
    for (body, cause) in [
        (
            "svm_blockInit(&here, 1, 8, SVM_LOCAL_BYTES);",
            "does not fit in local memory",
        ),
        ("svm_blockInit(&here, 4, 0, 8);", "no such processor"),
        (
            "svm_blockInit(&here, 1, 0, 64); svm_moveB2B(&move, &here, 0, &all, 0, 96);",
            "does not fit in the block",
        ),
        (
            "svm_blockInit(&here, 1, 0, 64); svm_stridedGatherB2B(&move, &here, 0, &all, 4, 4, 5, 24);",
            "outside the block",
        ),
        (
            &format!("{fill} return *(int *)svm_blockData(&here);"),
            "still writing",
        ),
        ("svm_kernelInit(&one, 1, 0, a, 2000);", "1024 bytes at most"),
    ] {
        let message = complaint(&program("", body));
        assert!(
            message.starts_with("main.c:4: fault") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn the_header_names_the_target_that_it_needs() {
    let request = Request {
        source: program("", ""),
        ..Request::default()
    };
    let errors = Session::new(request).err().unwrap().to_string();
    assert!(errors.contains("needs --target svm") && errors.contains("main.c:2"));
}
