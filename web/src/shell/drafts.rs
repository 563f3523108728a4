//! Keeps what the user has typed.
//!
//! The first edit to whatever was opened starts a draft under a key of its own, so neither an
//! example, a link nor another browser tab can write over one. The browser tab also remembers
//! where it was, for a reload.

use crate::state::{Action, Snapshot, State, Store, use_store};
use dilp_engine::Request;
use dilp_machine::Order;
use gloo::events::EventListener;
use gloo::utils::window;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::mem::replace;
use std::rc::Rc;
use web_sys::Storage;
use yew::prelude::*;

const DRAFT_PREFIX: &str = "dilp-draft-";
const PLACE_KEY: &str = "dilp-place";

#[derive(Serialize, Deserialize)]
pub struct Draft {
    pub key: String,
    /// In milliseconds since 1970.
    pub saved: f64,
    pub snapshot: Snapshot,
}

/// Where this browser tab was.
#[derive(Serialize, Deserialize)]
pub struct Place {
    /// The key of the draft that it was writing.
    pub draft: Option<String>,
    pub snapshot: Snapshot,
}

/// Either store is missing where the browser is set to keep no data.
pub fn lasting() -> Option<Storage> {
    window().local_storage().ok()?
}

pub fn of_this_tab() -> Option<Storage> {
    window().session_storage().ok()?
}

pub fn read<T: DeserializeOwned>(storage: Option<Storage>, key: &str) -> Option<T> {
    serde_json::from_str(&storage?.get_item(key).ok()??).ok()
}

/// Gives none when the store is missing or full.
pub fn write(storage: Option<Storage>, key: &str, value: &impl Serialize) -> Option<()> {
    storage?
        .set_item(key, &serde_json::to_string(value).ok()?)
        .ok()
}

impl Place {
    pub fn recall() -> Option<Place> {
        read(of_this_tab(), PLACE_KEY)
    }
}

impl Draft {
    /// Newest first.
    pub fn all() -> Vec<Draft> {
        let Some(storage) = lasting() else {
            return Vec::new();
        };
        let keys =
            (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
        let keys = keys.filter(|key| key.starts_with(DRAFT_PREFIX));
        let mut drafts: Vec<Draft> = keys.filter_map(|key| read(lasting(), &key)).collect();
        drafts.order_by(|one, other| other.saved.total_cmp(&one.saved));
        drafts
    }

    pub fn delete(key: &str) {
        lasting().and_then(|storage| storage.remove_item(key).ok());
    }

    /// Its first line with words in it.
    pub fn title(&self) -> String {
        let mut lines = self.snapshot.request.source.lines().map(str::trim);
        let line =
            lines.find(|line| line.contains(char::is_alphabetic) && !line.starts_with("#include"));
        line.unwrap_or("(empty)").chars().take(60).collect()
    }
}

fn typed(request: &Request) -> (&str, &str, Option<&str>) {
    (&request.source, &request.input, request.assembly.as_deref())
}

/// Saves the state, and gives the key of the draft if there is one.
fn save(store: &Store, mut key: Option<String>) -> Option<String> {
    let (state, now): (&State, f64) = (store, js_sys::Date::now());
    if typed(&state.request) != typed(&state.opened) {
        key.get_or_insert_with(|| format!("{DRAFT_PREFIX}{now}"));
    }
    // Clearing the editor is how a new program starts, so the old one keeps its draft.
    if state.request.source.trim().is_empty() {
        key = None;
    }
    if let Some(key) = &key {
        let draft = Draft {
            key: key.clone(),
            saved: now,
            snapshot: state.snapshot(),
        };
        if write(lasting(), key, &draft).is_none() {
            let notice = "The browser could not store this draft. Copy your text elsewhere, or delete old drafts.";
            store.dispatch(Action::Notify(Some(notice.into())));
        }
    }
    key
}

/// Writes the draft and the place.
struct Keeper {
    /// As of the last render.
    store: Store,
    /// What was open at the last write; once that changes, edits belong to a new draft.
    opened: Rc<Request>,
    draft: Option<String>,
    /// The draft holds edited assembly.
    has_assembly: bool,
}

impl Keeper {
    fn keep(&mut self) {
        // A recompile drops edited assembly, which must then stay in the draft that has it.
        let has_assembly = self.store.request.assembly.is_some();
        if replace(&mut self.has_assembly, has_assembly)
            && !has_assembly
            && self.draft.take().is_some()
        {
            let notice = "Your edited assembly is no longer in use. It is kept under Drafts.";
            self.store.dispatch(Action::Notify(Some(notice.into())));
        }
        if !Rc::ptr_eq(&self.opened, &self.store.opened) {
            self.opened = self.store.opened.clone();
            self.draft = None;
        }
        self.draft = save(&self.store, self.draft.take());
        let place = Place {
            draft: self.draft.clone(),
            snapshot: self.store.snapshot(),
        };
        if write(of_this_tab(), PLACE_KEY, &place).is_none() {
            // An older place must not come back in place of the draft.
            of_this_tab().and_then(|storage| storage.remove_item(PLACE_KEY).ok());
        }
    }
}

/// Saves every change to the request. `resumed` is the draft that a reload came back to.
#[hook]
pub fn use_drafts(resumed: Option<String>) {
    let store = use_store();
    let keeper = use_mut_ref(|| Keeper {
        store: store.clone(),
        opened: store.opened.clone(),
        draft: resumed,
        has_assembly: store.request.assembly.is_some(),
    });
    keeper.borrow_mut().store = store.clone();
    use_effect_with(store.request.clone(), {
        let keeper = keeper.clone();
        move |_| keeper.borrow_mut().keep()
    });
    // The tab, selection and cycle change too often to be written each time, and the page may be
    // left before the effect above has seen the last key.
    use_effect_with((), move |()| {
        let listener =
            EventListener::new(&window(), "pagehide", move |_| keeper.borrow_mut().keep());
        || drop(listener)
    });
}
