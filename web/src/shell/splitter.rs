//! The bar between the source and the stage, which is dragged or moved with the arrow keys.

use web_sys::Element;
use yew::prelude::*;

/// The source's share of the page's width, in per cent; styles/shell.css starts at the same.
const START: f64 = 33.0;
const NARROWEST: f64 = 15.0;
const WIDEST: f64 = 70.0;
const KEY_STEP: f64 = 3.0;

#[derive(PartialEq, Properties)]
pub struct SplitterProps {
    pub percent: Option<f64>,
    pub onchange: Callback<f64>,
}

#[component]
pub fn Splitter(props: &SplitterProps) -> Html {
    let percent = props.percent.unwrap_or(START);
    let resize = props
        .onchange
        .reform(|percent: f64| percent.clamp(NARROWEST, WIDEST));
    let onpointerdown = |event: PointerEvent| {
        let bar: Element = event.target_unchecked_into();
        bar.set_pointer_capture(event.pointer_id()).ok();
    };
    let onpointermove = {
        let resize = resize.clone();
        move |event: PointerEvent| {
            let bar: Element = event.target_unchecked_into();
            if bar.has_pointer_capture(event.pointer_id()) {
                let width = gloo::utils::body().client_width();
                resize.emit(100.0 * f64::from(event.client_x()) / f64::from(width));
            }
        }
    };
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" => resize.emit(percent - KEY_STEP),
        "ArrowRight" => resize.emit(percent + KEY_STEP),
        _ => {}
    };
    html! {
        <div class="splitter" role="separator" tabindex="0" aria-orientation="vertical"
            aria-label="Width of the editor" aria-valuenow={format!("{percent:.0}")}
            {onpointerdown} {onpointermove} {onkeydown} />
    }
}
