//! Errors and warnings, as data for an editor and as text for a terminal.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// A stretch of one line. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// Just past the last character.
    pub end_column: u32,
}

/// Another place that explains a diagnostic, such as an earlier declaration or a macro.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    /// What to do about it.
    pub help: Option<String>,
    pub notes: Vec<Note>,
    /// All of the above as plain text, with `FILE:LINE:COLUMN`, the line and a caret.
    pub rendered: String,
}

/// Diagnostics in the order found. Displays as their rendered text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|diagnostic| writeln!(out, "{}", diagnostic.rendered))
    }
}

impl std::error::Error for Diagnostics {}
