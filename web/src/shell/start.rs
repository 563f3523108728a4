//! Decides what the page opens on, and follows links that arrive later.

use super::crash;
use super::drafts::{Draft, Place};
use crate::examples::EXAMPLES;
use crate::state::{Action, Snapshot, State, use_store};
use dilp_engine::link::{Link, LinkError};
use gloo::events::EventListener;
use gloo::utils::{history, window};
use wasm_bindgen::JsValue;
use yew::prelude::*;

/// `?embed` leaves out the menus, for a frame in a course page.
pub fn is_embedded() -> bool {
    let query = window().location().search().unwrap_or_default();
    query.split(['?', '&']).any(|word| word == "embed")
}

/// The page's own address, with no query and no fragment.
pub fn address() -> String {
    let href = window().location().href().unwrap_or_default();
    href.split(['?', '#']).next().unwrap_or_default().into()
}

/// Takes the link out of the address bar, where it would undo later edits at each reload.
fn take_link() -> Option<Result<Link<Snapshot>, LinkError>> {
    let hash = window().location().hash().ok()?;
    let link = Link::decode(hash.strip_prefix('#')?);
    // A frame is reloaded with the address that its page gave it, whatever happens here.
    if !is_embedded() {
        history()
            .replace_state_with_url(&JsValue::NULL, "", Some(&address()))
            .ok();
    }
    Some(link)
}

pub struct Start {
    pub state: State,
    /// The key of the draft that was being written before a reload.
    pub draft: Option<String>,
}

/// A link; or else where this browser tab was, the newest draft, or the first example.
pub fn start() -> Start {
    let (mut state, mut draft) = (State::default(), None);
    let link = take_link().transpose().unwrap_or_else(|error| {
        state.notice = Some(error.to_string());
        None
    });
    if let Some(link) = link {
        state.notice = link.caveat();
        state.open(link.snapshot, None);
    } else if crash::just_happened() {
        state.notice = Some("Your text is under Drafts.".into());
        state.open(EXAMPLES[0].snapshot(), Some(EXAMPLES[0].hint));
    } else if let Some(place) = Place::recall() {
        draft = place.draft;
        state.open(place.snapshot, None);
    } else if let Some(newest) = Draft::all().into_iter().next() {
        state.open(newest.snapshot, None);
    } else {
        state.open(EXAMPLES[0].snapshot(), Some(EXAMPLES[0].hint));
    }
    Start { state, draft }
}

/// Opens a link that is pasted into the address bar of the running page.
#[hook]
pub fn use_later_links() {
    let store = use_store();
    use_effect_with((), move |()| {
        let listener = EventListener::new(&window(), "hashchange", move |_| match take_link() {
            Some(Ok(link)) => {
                store.dispatch(Action::Notify(link.caveat()));
                store.visit(link.snapshot, None);
            }
            Some(Err(error)) => store.dispatch(Action::Notify(Some(error.to_string()))),
            None => {}
        });
        || drop(listener)
    });
}
