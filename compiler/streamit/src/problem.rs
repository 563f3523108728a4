//! A user's mistake and its place in the source.

use dilp_c::{Diagnostic, Source};
use std::ops::Range;

/// Bytes of the source. The prelude's are empty, at line 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span {
            end: last.end.max(self.end),
            ..self
        }
    }

    fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub span: Span,
    message: String,
    help: Option<String>,
    notes: Vec<(Span, String)>,
}

pub type Outcome<T> = Result<T, Problem>;

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Problem {
        Problem {
            span,
            message: message.into(),
            help: None,
            notes: Vec::new(),
        }
    }

    pub fn help(self, help: impl Into<String>) -> Problem {
        self.maybe_help(Some(help.into()))
    }

    pub fn maybe_help(self, help: Option<String>) -> Problem {
        Problem { help, ..self }
    }

    pub fn note(mut self, span: Span, message: impl Into<String>) -> Problem {
        self.notes.push((span, message.into()));
        self
    }

    pub fn render(self, source: &Source) -> Diagnostic {
        let notes = self
            .notes
            .into_iter()
            .map(|(span, message)| (span.bytes(), message));
        Diagnostic::error(source, self.span.bytes(), &self.message, self.help, notes)
    }
}

/// Such as "1 item" and "3 items".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
