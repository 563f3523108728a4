//! The frame of the page: everything around the tabs.

use crate::state::{Action, Provider, State, Tab, use_store};
use crate::worker::{Connect, Query, Work};
use serde::{Deserialize, Serialize};
use yew::prelude::*;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ExpandQuery;

impl Query for ExpandQuery {
    type Answer = ();

    fn answer(self, _: &mut Work) {}
}

#[component]
pub fn App() -> Html {
    html! { <Provider initial={State::default()} connect={Connect::thread()}><Stage /></Provider> }
}

#[component]
fn Stage() -> Html {
    let store = use_store();
    html! {
        <div class="app">
            <div role="tablist">
                for tab in Tab::ALL {
                    <button role="tab" onclick={store.callback(move |_| Action::Show(tab))}>{ tab.name() }</button>
                }
            </div>
            <div class="stage-panel">{ crate::views::view(store.tab) }</div>
        </div>
    }
}
