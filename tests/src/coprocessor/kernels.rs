//! What the compiler puts on the array, and what that gains.

use crate::finished;
use dilp_engine::compiler::coprocessor::Kernels;
use dilp_engine::compiler::coprocessor::records::{LoopRecord, Phase, Verdict};
use dilp_engine::compiler::{Detail, Target};
use dilp_engine::study::{Sample, in_software};
use dilp_engine::{Ending, Request, Session};

fn loops(session: &Session) -> impl Iterator<Item = &LoopRecord> {
    let focus = session.build().focus_name();
    let all = &session
        .records()
        .unwrap()
        .coprocessor
        .as_ref()
        .unwrap()
        .loops;
    all.iter()
        .filter(move |record| Some(&record.function) == focus.as_ref())
}

fn on_coprocessor(source: &str, input: &str) -> Request {
    let mut request = Request {
        source: source.into(),
        input: input.into(),
        ..Request::default()
    };
    request.options.target = Target::Coprocessor;
    request
}

#[test]
fn each_phase_prunes_its_sample_as_well_as_a_full_search() {
    for (sample, phase) in [
        (Sample::INFEASIBLE, Phase::Feasibility),
        (Sample::TOO_LARGE, Phase::Fit),
        (Sample::SLOW_PATH, Phase::Performance),
    ] {
        let mut request = sample.on(Request::default());
        request.options.detail = Detail::Graphs;
        let (array, software) = (finished(&request), finished(&in_software(&request).request));
        assert_eq!(array.output(), software.output());
        assert!(
            2 * array.report().focus_cycles < software.report().focus_cycles,
            "{phase:?}"
        );
        let record = loops(&array).next().unwrap();
        assert_eq!(
            record
                .steps
                .iter()
                .map(|step| step.phase)
                .collect::<Vec<_>>(),
            [Phase::Whole, phase]
        );
        assert_eq!(
            record.search.as_ref().unwrap().best_pruned,
            record.steps[1].pruned
        );
    }
}

#[test]
fn a_hyperblock_keeps_a_switch_whole() {
    let mut request = Sample::SWITCH.on(Request::default());
    request.options.coprocessor.kernels = Kernels::Hyperblocks;
    let session = finished(&request);
    let record = loops(&session).next().unwrap();
    assert_eq!(record.verdict, Verdict::OnArray);
    assert!(record.blocks.len() > 7 && record.steps.last().unwrap().pruned.is_empty());
}

#[test]
fn the_load_graph_stops_thrashing() {
    let mut request = Sample::THRASHING.on(Request::default());
    let (chosen, software) = (finished(&request), finished(&in_software(&request).request));
    request.options.coprocessor.load_graph = false;
    let all = finished(&request);
    assert_eq!(
        loops(&chosen)
            .filter(|it| it.verdict == Verdict::Thrashes)
            .count(),
        1
    );
    assert!(chosen.cycles() < software.cycles() && software.cycles() < all.cycles());
    assert_eq!([chosen.output(), all.output()], [software.output(); 2]);
}

#[test]
fn a_misleading_profile_loses_at_most_a_tenth() {
    const SOURCE: &str = r#"
        #include <stdio.h>
        int data[4000];
        int main(void) {
            int level;
            unsigned sum = 0;
            float rare = 0;
            scanf("%d", &level);
            for (int i = 0; i < 4000; i++) data[i] = level + (i & 63);
            for (int round = 0; round < 5; round++)
                for (int i = 0; i < 4000; i++) {
                    if (data[i] < 0) rare += data[i];
                    sum = (sum << 1 | sum >> 31) ^ data[i];
                }
            printf("%u %g\n", sum, rare);
        }"#;
    let run = |request: &Request, input: &str| {
        let assembly = Some(finished(request).build().listing().text.clone());
        finished(&Request {
            assembly,
            input: input.into(),
            ..request.clone()
        })
    };
    let mut request = on_coprocessor(SOURCE, "1");
    let software = in_software(&request).request;
    assert!(2 * run(&request, "2").cycles() < run(&software, "2").cycles());
    let (misled, software) = (run(&request, "-100"), run(&software, "-100"));
    assert_eq!(misled.output(), software.output());
    assert!(
        10 * misled.cycles() <= 11 * software.cycles(),
        "{} {}",
        misled.cycles(),
        software.cycles()
    );
    request.options.coprocessor.fallback = false;
    assert!(10 * run(&request, "-100").cycles() > 11 * software.cycles());
}

#[test]
fn a_fault_on_the_array_names_the_line_of_its_load() {
    let source = "int a[500];\nint main(void) {\n  int i = 0;\n  while (1) {\n    if (a[i] == 7) return i;\n    a[i++] = 1;\n  }\n}\n";
    let mut request = on_coprocessor(source, "");
    request.options.coprocessor.force = true;
    let report = finished(&request).report();
    assert_eq!(report.outcome, Ending::Fault);
    let message = report.message.unwrap();
    assert!(
        message.contains(":5: fault") && message.contains("cop2"),
        "{message}"
    );
}

#[test]
fn a_caller_sees_what_its_callee_wrote_on_the_array() {
    let source = "
        int a[100];
        void raise_all(void) { for (int i = 0; i < 100; i++) a[i] += i; }
        int main(void) {
            void (*volatile call)(void) = raise_all;
            a[40] = 2;
            call();
            return a[40];
        }";
    let mut request = on_coprocessor(source, "");
    request.options.coprocessor.force = true;
    let session = finished(&request);
    assert_eq!(session.program().paths.len(), 1);
    assert_eq!(session.report().status, Some(42));
}
