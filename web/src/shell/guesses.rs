//! What the compiler assumed to make a fragment whole, open to correction.

use crate::state::{Action, Snapshot, Store, set_source, use_store};
use crate::worker::{Query, Work};
use dilp_c::{Guess, GuessKind};
use serde::{Deserialize, Serialize};
use web_sys::HtmlInputElement;
use yew::prelude::*;

/// Asks for the fragment as a whole program, with its driver.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ExpandQuery;

impl Query for ExpandQuery {
    type Answer = Option<String>;

    fn answer(self, work: &mut Work) -> Option<String> {
        let request = work.session.request();
        let source = dilp_c::Source::new(&request.name, &request.source);
        dilp_c::expand(&source, &request.options.c, &request.headers).ok()
    }
}

fn same_question(one: &Guess, other: &Guess) -> bool {
    one.name == other.name && one.kind == other.kind
}

#[component]
pub fn Guesses() -> Html {
    let store = use_store();
    let guesses = store
        .summary
        .as_ref()
        .map_or(&[][..], |summary| &summary.guesses);
    let corrected = !store.request.options.c.guesses.is_empty();
    if guesses.is_empty() && !corrected {
        return Html::default();
    }
    let reset = store.setter(|request, _| request.options.c.guesses.clear());
    html! {
        <details class="guesses">
            <summary>{ "A fragment: see and change what was guessed" }</summary>
            <div class="guess-list">
                for guess in guesses { { guess_row(&store, guess) } }
            </div>
            <div class="guess-actions">
                <button disabled={store.is_stale()} onclick={expand(store.clone())}>{ "Expand to a whole program" }</button>
                if corrected { <button onclick={reset}>{ "Guess again" }</button> }
            </div>
        </details>
    }
}

/// Opens the whole program as another document, so that the fragment keeps its draft.
fn expand(store: Store) -> Callback<MouseEvent> {
    Callback::from(move |_| {
        let store = store.clone();
        store.clone().ask(ExpandQuery, move |program| {
            let Some(program) = program.flatten() else {
                return;
            };
            let mut request = store.snapshot().request;
            set_source(&mut request, program);
            request.options.c.guesses.clear();
            request.options.c.focus = store
                .summary
                .as_ref()
                .and_then(|summary| summary.focus.clone());
            store.dispatch(Action::Open(
                Box::new(Snapshot::of(request, store.tab)),
                None,
            ));
        });
    })
}

fn guess_row(store: &Store, guess: &Guess) -> Html {
    let mut answers = store.request.options.c.guesses.iter();
    let shown = answers
        .find(|answer| same_question(answer, guess))
        .unwrap_or(guess);
    let question = guess.clone();
    let answer = store.setter(move |request, value| {
        request.forget_handwork();
        let answers = &mut request.options.c.guesses;
        answers.retain(|answer| !same_question(answer, &question));
        answers.push(Guess {
            value,
            ..question.clone()
        });
    });
    let onchange =
        answer.reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().value());
    let kind = match guess.kind {
        GuessKind::Type => "type",
        GuessKind::Value => "value",
        GuessKind::Length => "length",
        GuessKind::Entry => "function",
    };
    html! {
        <label>
            <span><code>{ &guess.name }</code>{ " " }{ kind }</span>
            <input type="text" value={shown.value.clone()} spellcheck="false" autocapitalize="off" {onchange} />
            <span class="muted">{ &guess.remark }</span>
        </label>
    }
}
