//! The part of the state that links, drafts, examples and lessons restore.

use super::{Selection, Tab};
use dilp_compiler::{Detail, Strategy, Target};
use dilp_engine::study::mesh;
use dilp_engine::{Request, RunSettings};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct Snapshot {
    pub request: Request,
    pub tab: Tab,
    pub selection: Selection,
    pub cycle: Option<u64>,
}

/// A link from the command line has only the request.
#[derive(Deserialize)]
struct Stored {
    request: Request,
    tab: Option<Tab>,
    #[serde(default)]
    selection: Selection,
    cycle: Option<u64>,
}

impl From<Stored> for Snapshot {
    fn from(stored: Stored) -> Snapshot {
        let first_tab = match stored.request.handwritten() {
            Some(_) => Tab::Run,
            None => Tab::strip(&stored.request)[0],
        };
        Snapshot {
            request: stored.request,
            tab: stored.tab.unwrap_or(first_tab),
            selection: stored.selection,
            cycle: stored.cycle,
        }
    }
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
    let mut request = Request {
        run: RunSettings::brief(),
        ..Request::default()
    };
    let options = &mut request.options;
    options.mesh = mesh([2, 2]);
    options.strategy = Strategy::Reptile;
    options.force_split = true;
    options.c.keep_arithmetic = true;
    options.detail = Detail::Graphs;
    request
}

/// Whether a line starts as `float->void filter` does, or as the same did in StreamIt's Java spelling.
fn declares_stream(line: &str) -> bool {
    let is_type = |text: &str| {
        text.chars()
            .all(|it| it.is_alphanumeric() || "_ \t[]*".contains(it))
    };
    let header = line.split(['(', '{']).next().unwrap_or_default();
    let Some((input, rest)) = header.split_once("->") else {
        return header.trim_start().starts_with("class ") && header.contains(" extends ");
    };
    let mut words = rest.split_whitespace().skip(1);
    is_type(input)
        && is_type(rest)
        && words.any(|word| ["filter", "pipeline", "splitjoin", "feedbackloop"].contains(&word))
}

/// Replaces the text, and drops the handwork that was done on the old one. The page has no file
/// names, so a `.mesh` or `.tile` line, which C cannot hold, is what marks assembly, and a
/// stream's header StreamIt.
pub fn set_source(request: &mut Request, text: String) {
    let is_assembly = text.lines().any(|line| {
        let mut words = line.split_whitespace();
        matches!(words.next(), Some(".mesh" | ".tile"))
            && words
                .next()
                .is_some_and(|word| word.starts_with(|first: char| first.is_ascii_digit()))
    });
    let is_streamit = text.lines().any(declares_stream);
    if is_streamit != request.is_streamit() {
        request.run.outputs = is_streamit.then_some(RunSettings::STREAM_LINES);
    }
    if text
        .lines()
        .any(|line| line.starts_with("#include <svm.h>"))
    {
        request.options.target = Target::Svm;
    }
    request.name = match (is_assembly, is_streamit) {
        (_, true) => "main.str",
        (true, _) => "main.s",
        _ => "main.c",
    }
    .into();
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
