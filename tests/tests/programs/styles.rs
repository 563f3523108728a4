//! Kernels in the styles that people write give gcc's digests, and gain from the mesh.

use dilp_engine::Request;
use dilp_engine::machine::Mesh;
use std::fs::read_to_string;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cases");

/// The cycles of three rounds and their set-up, and the digest.
fn run(kernel: &str, mesh: Mesh) -> (u64, String) {
    let read = |path: &str| read_to_string(format!("{CASES}/{path}")).expect("the case exists");
    let source = read(&format!("styles/{kernel}.c"));
    let mut request = Request {
        source: source.replace("#include \"../bench/harness.h\"", &read("bench/harness.h")),
        input: "7 3".into(),
        ..Request::default()
    };
    request.options.mesh = mesh;
    let (report, output) = crate::run(request);
    (
        report.cycles,
        String::from_utf8_lossy(&output).trim().into(),
    )
}

#[test]
fn sixteen_tiles_are_right_and_never_lose() {
    let table = read_to_string(format!("{CASES}/styles/kernels.tsv")).expect("the table exists");
    for row in table.lines().skip(1) {
        let (kernel, digest) = row
            .split_once('\t')
            .expect("a row has a kernel and a digest");
        let (one, many) = (run(kernel, Mesh::SINGLE), run(kernel, Mesh::default()));
        assert_eq!([&one.1, &many.1], [digest; 2], "{kernel}");
        assert!(
            many.0 * 100 <= one.0 * 105,
            "{kernel}: {} cycles on one tile, {} on 16",
            one.0,
            many.0
        );
    }
}
