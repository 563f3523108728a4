//! The queues between processors and switches.

use crate::NEVER;
use dilp_machine::{Cycle, Direction, Machine, Mesh, Port, TileId, Unit};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueueId {
    /// A tile's `$csto`.
    Send(TileId),
    /// A tile's `$csti`.
    Receive(TileId),
    /// The link that leaves a tile's switch in a direction.
    Link(TileId, Direction),
}

const QUEUES_A_TILE: usize = 6;

impl QueueId {
    pub fn all(mesh: Mesh) -> impl Iterator<Item = QueueId> {
        mesh.tiles().flat_map(move |tile| {
            let links = mesh
                .neighbours(tile)
                .map(move |(side, _)| QueueId::Link(tile, side));
            [QueueId::Send(tile), QueueId::Receive(tile)]
                .into_iter()
                .chain(links)
        })
    }

    /// The queue that a switch reads at a port; none for a register or the mesh's edge.
    pub fn source(mesh: Mesh, tile: TileId, port: Port) -> Option<QueueId> {
        match port {
            Port::Processor => Some(QueueId::Send(tile)),
            Port::Link(side) => Some(QueueId::Link(mesh.neighbour(tile, side)?, side.opposite())),
            Port::Register(_) => None,
        }
    }

    pub fn destination(tile: TileId, port: Port) -> Option<QueueId> {
        match port {
            Port::Processor => Some(QueueId::Receive(tile)),
            Port::Link(side) => Some(QueueId::Link(tile, side)),
            Port::Register(_) => None,
        }
    }

    pub fn writer(self) -> Unit {
        match self {
            QueueId::Send(tile) => Unit::Processor(tile),
            QueueId::Receive(tile) | QueueId::Link(tile, _) => Unit::Switch(tile),
        }
    }

    pub fn reader(self, mesh: Mesh) -> Unit {
        match self {
            QueueId::Send(tile) => Unit::Switch(tile),
            QueueId::Receive(tile) => Unit::Processor(tile),
            QueueId::Link(tile, side) => Unit::Switch(mesh.neighbour(tile, side).unwrap_or(tile)),
        }
    }

    /// What the assembly of `unit`, at one end of the queue, calls it.
    pub fn name_at(self, unit: Unit) -> String {
        match self {
            QueueId::Send(_) => Port::Processor.source_name(),
            QueueId::Receive(_) => Port::Processor.destination_name(),
            QueueId::Link(_, side) if unit == self.writer() => Port::Link(side).destination_name(),
            QueueId::Link(_, side) => Port::Link(side.opposite()).source_name(),
        }
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        let (tile, place) = match self {
            QueueId::Send(tile) => (tile, 0),
            QueueId::Receive(tile) => (tile, 1),
            QueueId::Link(tile, side) => (tile, 2 + side.index()),
        };
        tile.index() * QUEUES_A_TILE + place
    }
}

impl fmt::Display for QueueId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} of tile {}",
            self.name_at(self.writer()),
            self.writer().tile()
        )
    }
}

/// A set of processors and switches, a bit for each tile.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Units {
    pub processors: u64,
    pub switches: u64,
}

impl Units {
    pub fn of(unit: Unit) -> Units {
        match unit {
            Unit::Processor(tile) => Units {
                processors: 1 << tile.0,
                switches: 0,
            },
            Unit::Switch(tile) => Units {
                processors: 0,
                switches: 1 << tile.0,
            },
        }
    }

    #[inline(always)]
    pub fn add(&mut self, other: Units) {
        self.processors |= other.processors;
        self.switches |= other.switches;
    }
}

/// A slot is full or empty, so one of its two cycles is always [`NEVER`].
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub value: i64,
    pub readable: Cycle,
    writable: Cycle,
}

/// A ring of slots.
#[derive(Clone, Default)]
pub(crate) struct Queue {
    slots: Box<[Slot]>,
    head: usize,
    tail: usize,
    /// Copies of the head's and the tail's cycles, which are asked for far more often than set.
    pub readable: Cycle,
    pub writable: Cycle,
    writer: Units,
    reader: Units,
    /// Every word ever put in.
    pub carried: u64,
}

impl Queue {
    pub fn depth(&self) -> usize {
        self.slots.len()
    }

    /// Oldest first.
    pub fn words(&self) -> impl Iterator<Item = &Slot> {
        let (wrapped, first) = self.slots.split_at(self.head);
        first
            .iter()
            .chain(wrapped)
            .take_while(|slot| slot.readable != NEVER)
    }

    #[inline(always)]
    fn after(&self, index: usize) -> usize {
        if index + 1 == self.slots.len() {
            0
        } else {
            index + 1
        }
    }
}

#[derive(Clone)]
pub(crate) struct Network {
    /// By [`QueueId::index`].
    pub queues: Vec<Queue>,
    /// Units for which a queue has stopped being empty or full since this was last cleared.
    pub stirred: Units,
}

impl Network {
    pub fn new(mesh: Mesh, machine: &Machine) -> Network {
        let mut queues = vec![Queue::default(); mesh.tile_count() * QUEUES_A_TILE];
        for id in QueueId::all(mesh) {
            let depth = match id {
                QueueId::Send(_) => machine.send_depth,
                QueueId::Receive(_) => machine.receive_depth,
                QueueId::Link(..) => machine.queue_depth,
            };
            queues[id.index()] = Queue {
                slots: vec![
                    Slot {
                        value: 0,
                        readable: NEVER,
                        writable: 0
                    };
                    depth as usize
                ]
                .into(),
                readable: NEVER,
                writer: Units::of(id.writer()),
                reader: Units::of(id.reader(mesh)),
                ..Queue::default()
            };
        }
        Network {
            queues,
            stirred: Units::default(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, queue: usize, value: i64, readable: Cycle) {
        let queue = &mut self.queues[queue];
        queue.slots[queue.tail] = Slot {
            value,
            readable,
            writable: NEVER,
        };
        queue.tail = queue.after(queue.tail);
        queue.writable = queue.slots[queue.tail].writable;
        queue.carried += 1;
        if queue.readable == NEVER {
            queue.readable = readable;
            self.stirred.add(queue.reader);
        }
    }

    #[inline(always)]
    pub fn pop(&mut self, queue: usize, now: Cycle) -> i64 {
        let queue = &mut self.queues[queue];
        let slot = &mut queue.slots[queue.head];
        (slot.readable, slot.writable) = (NEVER, now + 1);
        let value = slot.value;
        queue.head = queue.after(queue.head);
        queue.readable = queue.slots[queue.head].readable;
        if queue.writable == NEVER {
            queue.writable = now + 1;
            self.stirred.add(queue.writer);
        }
        value
    }
}
