//! Keeps CodeMirror and the state in step.

use super::glue;
use crate::state::{Action, Selection, Store, set_source};
use dilp_c::Diagnostic;
use dilp_engine::Breakpoint;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::closure::Closure;
use yew::prelude::*;

/// What glue/editor/editor.ts reports.
#[derive(Deserialize)]
enum Message {
    Typed(String),
    /// The cursor was put on a line.
    Line(u32),
    /// The text now defines these functions.
    Functions(Vec<String>),
    /// A function's focus button was clicked.
    Focus(String),
    /// The lines that now have a breakpoint.
    Breakpoints(Vec<u32>),
}

#[derive(Clone)]
pub struct EditorHandle {
    /// The element that the editor fills.
    pub parent: NodeRef,
    pub functions: UseStateHandle<Vec<String>>,
    editor: Rc<RefCell<Option<glue::Editor>>>,
}

impl EditorHandle {
    pub fn with(&self, act: impl FnOnce(&glue::Editor)) {
        self.editor.borrow().as_ref().map(act);
    }
}

fn json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("marks are plain data")
}

/// The errors; or, if the program compiled, its warnings.
pub fn problems(store: &Store) -> &[Diagnostic] {
    match &store.summary {
        Some(summary) if !store.is_stale() => &summary.warnings,
        _ => &store.errors,
    }
}

fn listener(store: Store, functions: UseStateSetter<Vec<String>>) -> Closure<dyn Fn(String)> {
    Closure::new(move |message: String| {
        match serde_json::from_str(&message).expect("the editor sends a Message") {
            Message::Typed(text) => {
                store.dispatch(Action::Type(Box::new(|request| set_source(request, text))));
            }
            Message::Line(line) => {
                let line = Some(line);
                store.dispatch(Action::Select(Selection {
                    line,
                    ..Selection::default()
                }));
            }
            Message::Breakpoints(lines) => store.dispatch(Action::BreakOnLines(lines)),
            Message::Functions(names) => functions.set(names),
            Message::Focus(name) => store.edit(|request| {
                request.forget_handwork();
                let focus = &mut request.options.c.focus;
                *focus = Some(name).filter(|name| Some(name) != focus.as_ref());
            }),
        }
    })
}

#[hook]
pub fn use_editor(store: &Store) -> EditorHandle {
    let handle = EditorHandle {
        parent: use_node_ref(),
        functions: use_state(Vec::new),
        editor: use_mut_ref(|| None),
    };
    let both = || (handle.clone(), store.clone());
    let (this, state) = both();
    use_effect_with((), move |()| {
        let listener = listener(state, this.functions.setter());
        let parent = this.parent.cast().expect("the editor's element is drawn");
        this.editor
            .replace(Some(glue::Editor::new(&parent, &listener)));
        move || {
            this.with(glue::Editor::destroy);
            drop(listener);
        }
    });
    let (this, state) = both();
    use_effect_with(store.text_version, move |_| {
        this.with(|editor| {
            editor.set_marks("[]", "[]");
            editor.set_text(&state.request.source);
        });
    });
    let (this, state) = both();
    use_effect_with(store.epoch, move |_| {
        // Stale marks stay where the editor has carried them.
        if let Some(summary) = state.summary.as_ref().filter(|_| !state.is_stale()) {
            let lines = summary
                .ending
                .as_ref()
                .map_or(&[][..], |ending| &ending.lines);
            this.with(|editor| editor.set_marks(&json(lines), &json(&summary.remarks)));
        }
    });
    let (this, state) = both();
    use_effect_with((store.epoch, store.errors.clone()), move |_| {
        let problems = problems(&state).iter();
        let ours: Vec<_> = problems
            .filter(|problem| problem.place.file == state.request.name)
            .collect();
        this.with(|editor| editor.set_problems(&json(&ours)));
    });
    let line_of = |breakpoint: &Breakpoint| match breakpoint {
        Breakpoint::Line(line) => Some(*line),
        _ => None,
    };
    let lines: Vec<u32> = store.breakpoints.iter().filter_map(line_of).collect();
    use_told(
        &handle,
        (lines, store.text_version),
        |editor, (lines, _)| editor.set_breakpoints(lines),
    );
    use_told(
        &handle,
        store.request.is_streamit(),
        |editor, &is_streamit| editor.set_streamit(is_streamit),
    );
    use_told(
        &handle,
        store.request.options.c.focus.clone(),
        |editor, focus| editor.set_focus(focus.as_deref()),
    );
    use_told(
        &handle,
        (store.selection.line, store.text_version),
        |editor, &(line, _)| editor.select(line),
    );
    handle
}

/// Tells the editor whenever `value` changes.
#[hook]
fn use_told<T: PartialEq + 'static>(handle: &EditorHandle, value: T, tell: fn(&glue::Editor, &T)) {
    let handle = handle.clone();
    use_effect_with(value, move |value| {
        handle.with(|editor| tell(editor, value))
    });
}
