//! The IR as text, both ways.

mod parse;
mod print;

pub use parse::ParseError;
pub use print::Listing;
pub(crate) use print::keyword;
