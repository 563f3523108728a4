//! Compiles, simulates and reports: the core behind the dilp command and the page.

pub mod picture;

/// A program and its settings.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Request {
    pub source: String,
    pub input: String,
    pub options: dilp_compiler::Options,
}

/// A compiled program and its run.
pub struct Session;
