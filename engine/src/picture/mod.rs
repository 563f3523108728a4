//! Pictures of the compiler's graphs: laid out here, and drawn by the page or saved as SVG or DOT.

mod export;
mod geometry;
mod graph;
mod label;
mod layout;
mod streams;
#[cfg(test)]
mod tests;

pub use export::{dot, svg};
pub use geometry::{Arrow, Flow, Point, Rect, Size};
pub use graph::{BADGE_WIDTH, Cluster, EdgeShape, Folding, GraphPicture, Member, NodeShape};
pub use label::{Label, glyph, labels, shorten};
pub use layout::{Layout, Link, lay_out};
pub use streams::{StreamPicture, Wire};
