//! The way out of a panic on the page's own thread, after which nothing can be drawn.

use super::drafts::{of_this_tab, write};
use gloo::utils::{body, document};
use std::panic::PanicHookInfo;

const CRASH_KEY: &str = "dilp-crashed";

pub fn report_panic(panic: &PanicHookInfo) {
    gloo::console::error!(panic.to_string());
    write(of_this_tab(), CRASH_KEY, &true);
    if let Ok(notice) = document().create_element("p") {
        let text =
            format!("The page has a bug and has stopped. Reload it; your text is kept. ({panic})");
        notice.set_class_name("notice");
        notice.set_text_content(Some(&text));
        body().append_child(&notice).ok();
    }
}

/// True once after a panic, when going back to the same place would only bring it again.
pub fn just_happened() -> bool {
    of_this_tab().is_some_and(|storage| {
        matches!(storage.get_item(CRASH_KEY), Ok(Some(_))) && storage.remove_item(CRASH_KEY).is_ok()
    })
}
