//! Where in the source an instruction came from, through any inlining.

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A name from the source.
pub type Name = Arc<str>;

/// A source file. File 0 is the one the user gave.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

/// An entry of a program's table of sites. Site 0 is nowhere: code that the compiler made up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
pub struct SiteId(u32);
entity_impl!(SiteId, "site");

/// A line of a function, and the inlined call that brought it to where it now stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: FileId,
    /// Counted from 1; 0 for nowhere.
    pub line: u32,
    pub function: Name,
    pub origin: Origin,
    pub inlined_at: Option<SiteId>,
}

/// Who wrote a piece of code. Views fold away all but the user's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    User,
    /// The `main` made up for a fragment.
    Driver,
    #[default]
    Library,
}
