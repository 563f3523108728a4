//! A transfer, and the bytes on each side of it.

use crate::memory::{Access, Claim};
use dilp_machine::{CodePoint, Cycle, TileId};
use serde::{Deserialize, Serialize};
use std::ops::Range;

terms! {
    /// Which side of a transfer is strided.
    TransferKind {
        Move "move" "One contiguous piece.";
        Gather "gather" "Pieces that lie a stride apart, put side by side.";
        Scatter "scatter" "Pieces that lie side by side, put a stride apart.";
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// The tile whose engine runs it.
    pub engine: TileId,
    /// Counted from 1 for each engine.
    pub number: u32,
    pub kind: TransferKind,
    pub from: Pieces,
    pub to: Pieces,
    /// The cycles in which it has to be served.
    pub beats: Cycle,
    /// Whether either side is in main memory, so that it needs a port.
    pub uses_main: bool,
    /// The instruction that queued it, or the call of the user's that led there.
    pub queued_by: CodePoint,
    pub queued: Cycle,
    /// The first cycle in which it could move.
    pub started: Option<Cycle>,
    /// The first cycle in which its bytes can be used.
    pub done: Option<Cycle>,
}

impl Transfer {
    pub(crate) fn claims(&self) -> [Claim; 2] {
        [(self.from, Access::Read), (self.to, Access::Write)].map(|(pieces, access)| Claim {
            pieces,
            access,
            engine: self.engine,
            queued_by: self.queued_by,
        })
    }
}

/// `count` pieces of `bytes` each. Once a transfer is queued, all of them are mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pieces {
    pub start: u32,
    pub bytes: u32,
    /// Zero when there are no bytes.
    pub count: u32,
    pub stride: i32,
}

impl Pieces {
    pub fn contiguous(start: u32, bytes: u32) -> Pieces {
        Pieces::strided(start, bytes, 1, 0)
    }

    pub fn strided(start: u32, bytes: u32, count: u32, stride: i32) -> Pieces {
        Pieces {
            start,
            bytes,
            count: if bytes == 0 { 0 } else { count },
            stride,
        }
    }

    pub fn total_bytes(self) -> u32 {
        self.bytes.saturating_mul(self.count)
    }

    fn piece(self, index: u32) -> Range<u32> {
        let offset = self.stride.cast_unsigned().wrapping_mul(index);
        let start = self.start.wrapping_add(offset);
        start..start.saturating_add(self.bytes)
    }

    /// In the order in which they move.
    pub fn ranges(self) -> impl Iterator<Item = Range<u32>> {
        (0..self.count).map(move |index| self.piece(index))
    }

    /// From the lowest byte to past the highest.
    pub fn hull(self) -> Range<u32> {
        let Some(last) = self.count.checked_sub(1) else {
            return 0..0;
        };
        let (first, last) = (self.piece(0), self.piece(last));
        first.start.min(last.start)..first.end.max(last.end)
    }

    /// The parts of the pieces that lie in `range`, lowest first.
    pub fn parts_in(self, range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let hull = self.hull();
        let (start, end) = (range.start.max(hull.start), range.end.min(hull.end));
        let (bytes, stride) = match self.stride.unsigned_abs() {
            stride if stride > self.bytes => (self.bytes, stride),
            _ => (hull.end - hull.start, u32::MAX),
        };
        let passed = (start - hull.start).checked_sub(bytes);
        let first = passed.map_or(0, |passed| passed / stride + 1);
        (first..self.count)
            .map(move |index| hull.start.saturating_add(index.saturating_mul(stride)))
            .map(move |piece| piece.max(start)..piece.saturating_add(bytes).min(end))
            .take_while(|part| !part.is_empty())
    }

    pub fn first_in(self, range: Range<u32>) -> Option<u32> {
        self.parts_in(range).next().map(|part| part.start)
    }

    /// Some byte that both hold.
    pub fn shared_byte(self, other: Pieces) -> Option<u32> {
        self.parts_in(other.hull())
            .find_map(|part| other.first_in(part))
    }
}
