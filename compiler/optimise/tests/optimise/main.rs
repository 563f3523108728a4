//! Each pass is tested by meaning, against the interpreter, and by a snapshot.

mod meaning;

mod snapshots;

use dilp_c::{NoIncludes, Source};
use dilp_ir::{Module, Run, interpret, verify};
use dilp_optimise::{Options, optimise};

const STEPS: u64 = 5_000_000;

fn translate(text: &str, focus: Option<&str>) -> Module {
    let options = dilp_c::Options {
        focus: focus.map(String::from),
        ..Default::default()
    };
    let source = Source::new(
        "test.c",
        format!("#include <stdio.h>\n#include <stdlib.h>\n{text}"),
    );
    let translation = dilp_c::translate(&source, &options, &NoIncludes);
    translation
        .unwrap_or_else(|errors| panic!("{errors}\n{text}"))
        .module
}

/// Checks that every pass leaves a valid module that ends as the original does, with its output.
fn run_after_every_pass(text: &str, options: &Options) -> Run {
    let mut module = translate(text, None);
    let expected = interpret(&module, b"", STEPS);
    let outcome = |run: &Run| {
        let ending = match &run.ending {
            // Objects move as others are dropped.
            dilp_ir::Ending::Fault(dilp_ir::Fault::BadAddress(_)) => "bad address".into(),
            other => format!("{other:?}"),
        };
        (ending, String::from_utf8_lossy(&run.output).into_owned())
    };
    optimise(&mut module, STEPS, options, &mut |pass, module| {
        verify(module).unwrap_or_else(|flaw| panic!("after {pass}: {flaw}\n{text}"));
        let run = interpret(module, b"", STEPS);
        assert_eq!(outcome(&run), outcome(&expected), "after {pass}\n{text}");
    });
    expected
}
