//! Pieces that several parts of the page draw with.

mod controls;
mod text;

pub use controls::{Choice, NumberField, Toggle};
pub use text::{Empty, Term, part_class};
