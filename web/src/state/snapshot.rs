//! The part of the state that links, drafts, examples and lessons restore.

use super::{Selection, Tab};
use dilp_compiler::{Detail, Strategy};
use dilp_engine::Request;
use dilp_engine::study::mesh;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub request: Request,
    pub tab: Tab,
    pub selection: Selection,
    pub cycle: Option<u64>,
}

impl Snapshot {
    pub fn of(request: Request, tab: Tab) -> Snapshot {
        Snapshot {
            request,
            tab,
            selection: Selection::default(),
            cycle: None,
        }
    }
}

/// The page's defaults, which favour a picture over speed.
pub fn page_request() -> Request {
    let mut request = Request::default();
    request.run.max_cycles = 50_000_000;
    request.run.max_output = 1 << 20;
    let options = &mut request.options;
    options.mesh = mesh([2, 2]);
    options.strategy = Strategy::Reptile;
    options.force_split = true;
    options.c.keep_arithmetic = true;
    options.detail = Detail::Graphs;
    request
}

/// Replaces the text, and drops the handwork that was done on the old one. The page has no file
/// names, so a `.mesh` or `.tile` line, which C cannot hold, is what marks assembly.
pub fn set_source(request: &mut Request, text: String) {
    let is_assembly = text.lines().any(|line| {
        let mut words = line.split_whitespace();
        matches!(words.next(), Some(".mesh" | ".tile"))
            && words
                .next()
                .is_some_and(|word| word.starts_with(|first: char| first.is_ascii_digit()))
    });
    request.name = if is_assembly { "main.s" } else { "main.c" }.into();
    // The focus ends with its function, as when another program is pasted.
    request
        .options
        .c
        .focus
        .take_if(|name| !calls_or_defines(&text, name));
    request.source = text;
    request.forget_handwork();
}

fn calls_or_defines(text: &str, function: &str) -> bool {
    let in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut before_brackets = text.split('(').map(str::trim_end);
    before_brackets.any(|before| before.rsplit(|letter| !in_name(letter)).next() == Some(function))
}
