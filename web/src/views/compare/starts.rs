//! The studies on offer, each one click away.

use super::pinned;
use crate::components::Choice;
use crate::state::{Action, Store};
use dilp_engine::Request;
use dilp_engine::study::{Axis, EXPERIMENTS, Study, by_processors, by_svm_technique};
use dilp_machine::Machine;
use yew::prelude::*;

fn question(axis: Axis) -> &'static str {
    match axis {
        Axis::Mesh => "From 1 to 64 tiles, under reptile and fast.",
        Axis::Placement => "Worst, best and exact.",
        Axis::Cost => "The four things that reptile can anneal for.",
        Axis::Peepholes => "Bang, Use and Queue Allocation, added in turn.",
        Axis::Unrolling => "More iterations in one block.",
        Axis::Techniques => "Each of the seven turned off alone.",
        Axis::Machine(index) => Machine::PARAMETERS[index].meaning,
    }
}

fn card(store: &Store, title: &str, line: &str, study: impl Fn() -> Study + 'static) -> Html {
    html! {
        <button onclick={store.callback(move |_| Action::Study(Some(study())))}>
            <strong>{ title }</strong>
            <span>{ line.replace('`', "") }</span>
        </button>
    }
}

pub fn starts(store: &Store) -> Html {
    let sweep = |axis: Axis| {
        let request = store.request.clone();
        card(store, &axis.name(), question(axis), move || {
            axis.study(&request)
        })
    };
    let svm_sweep = |title, line, study: fn(&Request) -> Study| {
        let request = store.request.clone();
        card(store, title, line, move || study(&request))
    };
    let numbers = (0..Machine::PARAMETERS.len()).map(Axis::Machine);
    let numbers = numbers.map(|axis| (Some(axis), axis.name()));
    let numbers: Vec<_> = [(None, "choose…".into())]
        .into_iter()
        .chain(numbers)
        .collect();
    let request = store.request.clone();
    let sweep_number = store
        .callback(move |axis: Option<Axis>| Action::Study(axis.map(|axis| axis.study(&request))));
    let pins = store.pinned.clone();
    html! {
        <>
            <h3>{ "Sweep this program" }</h3>
            <div class="starts">
                if store.request.is_svm() && !store.request.is_assembly() {
                    { svm_sweep("Processors", "From 1 to 64.", by_processors) }
                    { svm_sweep("Techniques", "Double buffering and distributed control, each off and on.", by_svm_technique) }
                } else if !store.request.is_assembly() { { for Axis::OF_THE_COMPILER.map(sweep) } }
                <div class="card">
                    <strong>{ "Any number of the machine" }</strong>
                    <Choice<Option<Axis>> label="Vary" options={numbers} value={None::<Axis>} onchange={sweep_number} />
                </div>
            </div>
            <h3>{ "Pinned runs" }</h3>
            <div class="starts">
                <button disabled={pins.contains(&store.request)} onclick={store.callback(|_| Action::Pin)}>
                    <strong>{ "Pin this run" }</strong>
                    <span>{ "Then change anything, and pin again." }</span>
                </button>
                if !pins.is_empty() {
                    { card(store, &format!("Compare the {} pinned", pins.len()), "Side by side, named by how they differ.", move || pinned::study(&pins)) }
                    <button onclick={store.callback(|_| Action::UnpinAll)}><strong>{ "Unpin all" }</strong></button>
                }
            </div>
            <h3>{ "The papers' experiments" }</h3>
            <div class="starts">
                for experiment in EXPERIMENTS {
                    { card(store, experiment.title, experiment.subject, || experiment.study()) }
                }
            </div>
        </>
    }
}
