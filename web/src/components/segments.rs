//! A row of joined buttons, of which one is pressed.

use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct SegmentsProps<T: PartialEq + 'static> {
    /// Names the group, to a screen reader.
    pub label: AttrValue,
    /// Each value with its name.
    pub options: &'static [(T, &'static str)],
    pub value: T,
    pub onchange: Callback<T>,
}

#[component]
pub fn Segments<T: Copy + PartialEq + 'static>(props: &SegmentsProps<T>) -> Html {
    html! {
        <span class="segments" role="group" aria-label={&props.label}>
            for &(value, name) in props.options {
                <button aria-pressed={(value == props.value).to_string()}
                    onclick={props.onchange.reform(move |_| value)}>{ name }</button>
            }
        </span>
    }
}
