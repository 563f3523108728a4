//! What a program tells a tile's DMA engine, and the counters by which tiles signal each other.

use crate::{Mesh, TileId};

/// The fields of the next transfer. `mtc2` writes each by its number, and it stays as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DmaField {
    From,
    To,
    /// Of each piece.
    Bytes,
    Pieces,
    /// The bytes from one piece's start to the next's, on the strided side.
    Stride,
}

/// The counters of each tile.
pub const SIGNAL_COUNTERS: usize = 128;

/// The first of the counters that carry the kernels of `svm.h`. On a worker it counts work from
/// the master; on the master, this plus p counts the kernels that processor p has finished.
pub const KERNEL_COUNTER: u8 = 64;

/// The count that `svm.h` awaits for a kernel whose dependences can never be met.
pub const NEVER_REACHED: u32 = i32::MAX as u32;

/// The tile that is taken to owe a counter its signals, when a wait is reported.
pub fn counter_source(mesh: Mesh, counter: u8) -> Option<TileId> {
    mesh.tiles().nth((counter % KERNEL_COUNTER).into())
}
