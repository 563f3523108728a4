//! The tabs of the stage. Each is a folder with its view models and the components that draw them.

pub mod anneal;
pub mod blocks;
pub mod code;
mod compare;
mod diagram;
pub mod graph;
pub mod kernels;
pub mod mesh;
pub mod run;
pub mod streams;
pub mod svm;
#[cfg(test)]
mod tests;

use crate::state::Tab;
use yew::prelude::*;

pub fn view(tab: Tab) -> Html {
    match tab {
        Tab::Kernels => html! { <kernels::KernelsTab /> },

        Tab::Streams => html! { <streams::StreamsTab /> },

        Tab::Svm => html! { <svm::SvmTab /> },

        Tab::Graph => html! { <graph::GraphTab /> },

        Tab::Anneal => html! { <anneal::AnnealTab /> },

        Tab::Mesh => html! { <mesh::MeshTab /> },

        Tab::Run => html! { <run::RunTab /> },

        Tab::Code => html! { <code::CodeTab /> },

        Tab::Compare => html! { <compare::CompareTab /> },
    }
}
