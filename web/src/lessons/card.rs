//! The card above the editor that plays one step of a lesson.

use super::verdict::{choices, verdict};
use super::{Ask, LESSONS, Step, open_step};
use crate::components::Defined;
use crate::state::{Action, Bookmark, Snapshot, Store, use_store, use_sweep};
use dilp_engine::grouped;
use dilp_engine::study::{Results, Row};
use std::rc::Rc;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct LessonProps {
    pub bookmark: Bookmark,
}

/// Must be keyed by its bookmark, so that each step starts unanswered.
#[component]
pub fn LessonCard(&LessonProps { bookmark }: &LessonProps) -> Html {
    let store = use_store();
    let (lesson, step) = (&LESSONS[bookmark.lesson], Step::at(bookmark));
    let study = use_memo((), |()| step.study());
    let choice = use_state(|| None);
    let results = use_sweep(
        store.connect.clone(),
        choice.map(|_| Rc::clone(&study)),
        false,
    );
    let labels = study.series[0]
        .points
        .iter()
        .map(|point| point.label.clone());
    let buttons = choices(step.ask, labels)
        .into_iter()
        .enumerate()
        .map(|(index, label)| {
            let choice = choice.setter();
            html! { <button onclick={move |_| choice.set(Some(index))}>{ label }</button> }
        });
    html! {
        <section class="lesson" aria-label="Lesson">
            <div class="pane-head">
                <h2>{ lesson.title }</h2>
                <span class="muted">{ format!("{} of {}", bookmark.step + 1, lesson.steps.len()) }</span>
                <button class="quiet" aria-label="Leave the lesson" onclick={store.callback(|_| Action::Learn(None))}>{ "✕" }</button>
            </div>
            <div class="lesson-body" tabindex="0">
                if choice.is_none() { <p><Defined text={step.text} /></p> }
                <p class="question">{ step.question }</p>
                if let (Some(choice), Some(results)) = (*choice, results) {
                    { answer(&store, step, &results, choice) }
                } else {
                    <div class="choices">{ for buttons }</div>
                }
            </div>
            { turning(&store, bookmark) }
        </section>
    }
}

fn answer(store: &Store, step: &Step, results: &Results, choice: usize) -> Html {
    let ending = store
        .summary
        .as_ref()
        .filter(|_| !store.is_stale())
        .and_then(|summary| summary.ending.as_ref());
    let own = ending
        .and_then(|ending| ending.measurement.finished_in())
        .filter(|_| step.ask == Ask::Try);
    let most = results
        .rows()
        .filter_map(|row| row.cycles())
        .chain(own)
        .max()
        .unwrap_or(1);
    let bar = |label: &str, cycles: Option<u64>, otherwise: &str| {
        html! {
            <>
                <span>{ label }</span>
                <span class="bar"><span style={format!("width: {}%", 100 * cycles.unwrap_or(0) / most.max(1))} /></span>
                <span>{ cycles.map_or(otherwise.into(), |cycles| format!("{} cycles", grouped(cycles))) }</span>
            </>
        }
    };
    let variant = |row: Row| {
        let (request, tab) = (row.point.request.clone(), store.tab);
        let open = store
            .callback(move |_| Action::Open(Box::new(Snapshot::of(request.clone(), tab)), None));
        let otherwise = row.measured.map_or("…", |_| row.outcome());
        html! {
            <button class="measured quiet" aria-pressed={(row.point.request == *store.request).to_string()} onclick={open}>
                { bar(&row.point.label, row.cycles(), otherwise) }
            </button>
        }
    };
    html! {
        <>
            <div class="measurements">
                { for results.rows().map(variant) }
                if step.ask == Ask::Try { <div class="measured">{ bar("yours", own, "…") }</div> }
            </div>
            <div aria-live="polite">
                if results.missing().next().is_none() {
                    <p class="conclusion">{ verdict(step.ask, results, choice, own) }</p>
                    <p><Defined text={step.moral} /></p>
                }
            </div>
        </>
    }
}

fn turning(store: &Store, bookmark: Bookmark) -> Html {
    let turn = |step: usize| {
        let store = store.clone();
        move |_| open_step(&store, Bookmark { step, ..bookmark })
    };
    html! {
        <div class="lesson-foot">
            <button disabled={bookmark.step == 0} onclick={turn(bookmark.step.saturating_sub(1))}>{ "Back" }</button>
            if bookmark.step + 1 < LESSONS[bookmark.lesson].steps.len() {
                <button class="primary" onclick={turn(bookmark.step + 1)}>{ "Next" }</button>
            } else {
                <button class="primary" onclick={store.callback(|_| Action::Learn(None))}>{ "Finish" }</button>
            }
        </div>
    }
}
