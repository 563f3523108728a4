//! A short list of figures, each with its definition and with what it was before a change by hand.

use super::{Term, figure};
use crate::state::use_store;
use serde::{Deserialize, Serialize};
use yew::prelude::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub name: String,
    pub definition: String,
    pub value: f64,
}

impl Fact {
    pub fn new(name: &str, value: f64, definition: &str) -> Fact {
        Fact {
            name: name.to_owned(),
            definition: definition.to_owned(),
            value,
        }
    }
}

#[derive(PartialEq, Properties)]
pub struct FactsProps {
    pub facts: Vec<Fact>,
    /// The figures follow a change by hand, so those last seen without one stand beside them.
    pub changed: bool,
}

#[component]
pub fn Facts(props: &FactsProps) -> Html {
    let untouched = use_mut_ref(Vec::new);
    // The figures of the program before linger until the new ones come, and are no baseline.
    let lingering = use_mut_ref(Vec::new);
    let text_version = use_store().text_version;
    let seen_in = use_mut_ref(|| text_version);
    if seen_in.replace(text_version) != text_version {
        lingering.replace(untouched.take());
    }
    if !props.changed && *lingering.borrow() != props.facts {
        untouched.borrow_mut().clone_from(&props.facts);
    }
    let before = |fact: &Fact| {
        let untouched = untouched.borrow();
        let old = untouched.iter().find(|old| old.name == fact.name)?.value;
        (old != fact.value).then(|| html! { <span class="before">{ figure(old) }{ " → " }</span> })
    };
    html! {
        <dl class="facts">
            for fact in &props.facts {
                <dt><Term definition={fact.definition.clone()}>{ &fact.name }</Term></dt>
                <dd>{ before(fact) }{ figure(fact.value) }</dd>
            }
        </dl>
    }
}
