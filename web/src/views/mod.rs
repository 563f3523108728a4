//! The tabs of the stage. Each is a folder with its view models and the components that draw them.

use crate::components::Empty;
use crate::state::Tab;
use yew::prelude::*;

pub fn view(tab: Tab) -> Html {
    match tab {
        Tab::Graph => html! { <Empty>{ "Graph" }</Empty> },

        Tab::Anneal => html! { <Empty>{ "Anneal" }</Empty> },

        Tab::Mesh => html! { <Empty>{ "Mesh" }</Empty> },

        Tab::Run => html! { <Empty>{ "Run" }</Empty> },

        Tab::Code => html! { <Empty>{ "Code" }</Empty> },

        Tab::Compare => html! { <Empty>{ "Compare" }</Empty> },
    }
}
