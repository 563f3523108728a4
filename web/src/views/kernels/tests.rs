use super::model::{KernelsModel, KernelsQuery, View};
use crate::views::diagram::Look;
use crate::worker::{Query, Work};
use dilp_compiler::coprocessor::Edit;
use dilp_engine::study::Sample;
use dilp_engine::{Request, Session};
use wasm_bindgen_test::wasm_bindgen_test;

fn shown(request: &Request, view: View) -> KernelsModel {
    let mut session = Session::new(request.clone()).unwrap();
    session.advance(u64::MAX);
    let query = KernelsQuery {
        view,
        key: None,
        line: None,
        step: None,
    };
    query
        .answer(&mut Work {
            session,
            caches: Default::default(),
        })
        .unwrap()
}

fn victims(model: &KernelsModel) -> usize {
    model
        .scene
        .diagram
        .cards
        .iter()
        .filter(|(card, _)| card.look == Look::Victim)
        .count()
}

#[wasm_bindgen_test]
fn restoring_a_slow_path_lengthens_the_interval() {
    let interval = |model: &KernelsModel| {
        model
            .scene
            .facts
            .iter()
            .find(|fact| fact.name == "Interval")
            .unwrap()
            .value
    };
    let mut request = Sample::SLOW_PATH.on(crate::state::page_request());
    let pruned = shown(&request, View::Flow);
    assert!(pruned.scene.notes[0].contains("phase 3") && victims(&pruned) == 1);
    let edge = pruned
        .scene
        .handles
        .iter()
        .find(|handle| handle.pruned)
        .unwrap()
        .edge;
    request.options.coprocessor.edits.push(Edit {
        key: pruned.key,
        edge,
        pruned: false,
    });
    let restored = shown(&request, View::Flow);
    assert!(restored.scene.notes[0].contains("restores"));
    assert!(interval(&restored) > interval(&pruned));
}

#[wasm_bindgen_test]
fn the_load_graph_marks_the_loops_that_would_thrash() {
    let model = shown(&Sample::THRASHING.on(Request::default()), View::LoadGraph);
    assert_eq!((model.scene.diagram.ties.len(), victims(&model)), (4, 1));
}
