//! The source pane: the editor, with the focus above it and problems and guesses below.

use super::editor::{EditorHandle, problems, use_editor};
use super::guesses::Guesses;
use crate::components::{Choice, Defined};
use crate::state::{Store, use_store};
use dilp_c::{Diagnostic, Severity};
use yew::prelude::*;

#[component]
pub fn SourcePane() -> Html {
    let store = use_store();
    let editor = use_editor(&store);
    let problems = problems(&store);
    html! {
        <section class="source" aria-label="Program">
            <div class="pane-head">
                <h2>{ "Source" }</h2>
                <span class="language">{ if store.request.is_assembly() { "assembly" } else if store.request.is_streamit() { "StreamIt" } else { "C" } }</span>
                if editor.functions.len() > 1 || store.request.options.c.focus.is_some() {
                    { focus_choice(&store, &editor.functions) }
                }
            </div>
            <div class="hint">
                if let Some(hint) = store.hint { <Defined text={hint} /> }
            </div>
            <div class="editor" ref={editor.parent.clone()} />
            if !problems.is_empty() {
                <ul class="problems" aria-label="Problems">
                    for problem in problems { <li>{ problem_button(&store, &editor, problem) }</li> }
                </ul>
            }
            <Guesses />
        </section>
    }
}

fn focus_choice(store: &Store, functions: &[String]) -> Html {
    let focus = &store.request.options.c.focus;
    let unlisted = focus.iter().filter(|focus| !functions.contains(focus));
    let named = functions
        .iter()
        .chain(unlisted)
        .map(|name| (Some(name.clone()), name.clone()));
    let options: Vec<_> = [(None, "everything".into())]
        .into_iter()
        .chain(named)
        .collect();
    html! {
        <Choice<Option<String>> label="Focus" {options} value={focus.clone()}
            tip="The function whose cycles are counted, so that set-up and printing do not drown it."
            onchange={store.recompiler(|request, focus| request.options.c.focus = focus)} />
    }
}

fn problem_button(store: &Store, editor: &EditorHandle, problem: &Diagnostic) -> Html {
    let (editor, place) = (editor.clone(), problem.place.clone());
    let in_source = place.file == store.request.name && place.line > 0;
    let onclick = move |_| editor.with(|editor| editor.go_to(place.line, place.column));
    let kind = match problem.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    html! {
        <button class={classes!("problem", kind)} onclick={in_source.then(|| Callback::from(onclick))}>
            <strong>{ kind } if in_source { { format!(", line {}", problem.place.line) } }{ ": " }</strong>
            { &problem.message }
            if let Some(help) = &problem.help { <span>{ help }</span> }
            for note in &problem.notes {
                <span>{ format!("{} ({}:{})", note.message, note.place.file, note.place.line) }</span>
            }
        </button>
    }
}
