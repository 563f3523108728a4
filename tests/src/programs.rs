//! The C cases, from source to simulator: programs and fragments print what gcc's builds print,
//! and mistakes are told with their lines.

use crate::{case, cases, finished};
use dilp_engine::compiler::Strategy;
use dilp_engine::{Ending, Request, Session};
use std::fs;
use std::path::Path;

fn request(path: &Path, mesh: &str) -> Request {
    let mut request = Request {
        name: path.file_name().unwrap().to_string_lossy().into(),
        source: fs::read_to_string(path).unwrap(),
        input: fs::read_to_string(path.with_extension("in")).unwrap_or_default(),
        ..Request::default()
    };
    request.options.mesh = mesh.parse().unwrap();
    request
}

/// The cases take the settings in turn, so that each is compiled once.
fn check_outputs(name: &str) {
    let settings = [
        ("2x2", Strategy::Reptile),
        ("4x4", Strategy::Fast),
        ("1x1", Strategy::Fast),
        ("2x3", Strategy::Fast),
    ];
    let outputs = cases(name, "out");
    assert!(outputs.len() > 30);
    for (path, (mesh, strategy)) in outputs.iter().zip(settings.into_iter().cycle()) {
        let mut request = request(&path.with_extension("c"), mesh);
        request.options.strategy = strategy;
        let session = finished(&request);
        assert_eq!(session.report().message, None, "{path:?} on {mesh}");
        assert_eq!(
            String::from_utf8_lossy(session.output()),
            fs::read_to_string(path).unwrap(),
            "{path:?} on {mesh}"
        );
    }
}

#[test]
fn programs_print_what_gcc_prints() {
    check_outputs("programs");
}

#[test]
fn fragments_print_what_gcc_prints() {
    check_outputs("fragments");
}

#[test]
fn mistakes_name_their_lines() {
    for row in fs::read_to_string(case("mistakes").join("expected.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let [file, when, lines] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (stage, message) = match Session::new(request(&case("mistakes").join(file), "2x2")) {
            Err(errors) => ("compile", errors.to_string()),
            Ok(mut session) => {
                session.advance(u64::MAX);
                assert_eq!(session.report().outcome, Ending::Fault, "{file}");
                ("run", session.report().message.unwrap())
            }
        };
        assert_eq!(stage, when, "{message}");
        assert!(
            lines
                .split(',')
                .any(|line| message.contains(&format!("{file}:{line}"))),
            "{message}"
        );
    }
}

#[test]
fn arithmetic_on_literals_is_kept_only_where_it_would_all_fold() {
    let multiplies = |source: &str, keep| {
        let mut request = Request {
            name: "slide.c".into(),
            source: source.into(),
            ..Request::default()
        };
        request.options.c.keep_arithmetic = keep;
        Session::new(request)
            .unwrap()
            .program()
            .to_string()
            .contains("mul.s")
    };
    let slide = "float w = 7, h = 4, area;\narea = w * h;";
    assert!(multiplies(slide, true) && !multiplies(slide, false));
    assert!(!multiplies(
        "float w = 7, h = 4, area;\narea = w * h + x;",
        true
    ));
}
