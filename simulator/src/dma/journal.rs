//! What the processors of an SVM run did, in order: work, transfers, signals and waits.

use super::Transfer;
use super::engines::Pending;
use dilp_machine::{CodePoint, Cycle, TileId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    /// An unbroken span of [`crate::Duty::Work`], from the entry's cycle.
    Work {
        until: Cycle,
    },
    Queue(Transfer),
    /// A `dma.wait` passed.
    Wait {
        number: u32,
    },
    Signal {
        to: TileId,
        counter: u8,
    },
    /// An `await` passed.
    Await {
        counter: u8,
        count: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub cycle: Cycle,
    /// The instruction, or the call of the user's that led to it.
    pub point: CodePoint,
    pub deed: Deed,
}

/// The start of a run. Each processor's entries are in the order of its deeds.
#[derive(Clone, Default)]
pub struct Journal {
    entries: Vec<Entry>,
    room: usize,
}

impl Journal {
    /// No more entries than these are kept.
    pub const ROOM: usize = 50_000;
    /// A shorter span of work is the glue between two calls of the library, and is left out.
    pub const SHORTEST_WORK: Cycle = 48;

    pub(crate) fn new() -> Journal {
        Journal {
            entries: Vec::new(),
            room: Journal::ROOM,
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Gives the entry's place, unless there is no room for it.
    pub(crate) fn add(&mut self, cycle: Cycle, point: CodePoint, deed: Deed) -> Option<usize> {
        let place = self.entries.len();
        (place < self.room).then(|| {
            self.entries.push(Entry { cycle, point, deed });
            place
        })
    }

    /// Notes when a transfer started and was done.
    pub(super) fn complete(&mut self, pending: &Pending) {
        if let Some(entry) = pending.entry.and_then(|place| self.entries.get_mut(place)) {
            entry.deed = Deed::Queue(pending.transfer);
        }
    }
}
