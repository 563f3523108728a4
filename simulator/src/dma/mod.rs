//! The instructions of `.target svm`: queueing transfers, signalling, and waiting for both.

mod engines;
mod journal;
mod transfer;

pub(crate) use engines::Engines;
pub use journal::{Deed, Entry, Journal};
pub use transfer::{Pieces, Transfer, TransferKind};

use crate::memory::{Access, Claim, Memory};
use crate::processor::World;
use crate::{Activity, FaultKind, NEVER};
use dilp_machine::{CodePoint, Cycle, DmaField, Opcode, SIGNAL_COUNTERS, TileId};
use dilp_machine::{DATA_BASE, LOCAL_BASE};
use engines::{Pending, Signal};

/// One instruction of [`dilp_machine::Class::Dma`], with its sources' values.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub tile: TileId,
    pub opcode: Opcode,
    pub a: i32,
    pub b: i32,
}

fn counter(number: i32) -> Result<u8, FaultKind> {
    let counter = u8::try_from(number).ok();
    counter
        .filter(|&counter| usize::from(counter) < SIGNAL_COUNTERS)
        .ok_or(FaultKind::NoSuchCounter(number))
}

impl Order {
    /// What it can be blocked on, and the cycle from which it is not. One that will fault never is.
    #[inline(never)]
    pub fn gate(self, engines: &Engines) -> (Activity, Cycle) {
        let engine = &engines.tiles[self.tile.index()];
        let (cause, blocked) = match self.opcode {
            Opcode::Signal => (Activity::Signal, false),
            Opcode::Await => (Activity::Signal, self.shortfall(engines).is_some()),
            Opcode::DmaWait => {
                let ahead = i64::from(self.a) - i64::from(engine.done);
                (
                    Activity::Dma,
                    (1..=engine.pending.len() as i64).contains(&ahead),
                )
            }
            _ => (Activity::Dma, engine.pending.len() >= engines.room),
        };
        (cause, if blocked { NEVER } else { engine.changed })
    }

    /// For an `await` that is blocked: its counter, and what that holds.
    pub fn shortfall(self, engines: &Engines) -> Option<(u8, u32)> {
        let counter = counter(self.a)
            .ok()
            .filter(|_| self.opcode == Opcode::Await)?;
        let count = engines.tiles[self.tile.index()].counters[usize::from(counter)];
        (i64::from(count) < self.b.into()).then_some((counter, count))
    }

    /// Carries out an order that is not blocked, and gives its result.
    pub fn issue(
        self,
        fields: &[i32],
        point: CodePoint,
        now: Cycle,
        world: &mut World,
    ) -> Result<u32, FaultKind> {
        let deed = match self.opcode {
            Opcode::Signal => {
                let to = usize::try_from(self.a).ok();
                let to = to.and_then(|index| world.image.program.mesh.tiles().nth(index));
                let (to, counter) = (to.ok_or(FaultKind::NoSuchTile(self.a))?, counter(self.b)?);
                world.engines.signals.push_back(Signal {
                    arrives: now + Cycle::from(world.image.machine.signal_latency),
                    to,
                    counter,
                });
                Deed::Signal { to, counter }
            }
            Opcode::Await => Deed::Await {
                counter: counter(self.a)?,
                count: self.b.max(0).cast_unsigned(),
            },
            Opcode::DmaWait => {
                let done = world.engines.tiles[self.tile.index()].done;
                let number = u32::try_from(self.a).ok().filter(|&number| number <= done);
                Deed::Wait {
                    number: number.ok_or(FaultKind::NoSuchTransfer(self.a))?,
                }
            }
            _ => return Ok(queue(self.transfer(fields, point, now, world)?, world)),
        };
        world.journal.add(now, point, deed);
        Ok(0)
    }

    /// The transfer that the fields describe, if it can be made.
    fn transfer(
        self,
        fields: &[i32],
        queued_by: CodePoint,
        now: Cycle,
        world: &mut World,
    ) -> Result<Transfer, FaultKind> {
        let field = |field: DmaField| fields[field as usize];
        let size = |value| u32::try_from(value).map_err(|_| FaultKind::NegativeSize(value));
        let (kind, pieces) = match self.opcode {
            Opcode::DmaGather => (TransferKind::Gather, size(field(DmaField::Pieces))?),
            Opcode::DmaScatter => (TransferKind::Scatter, size(field(DmaField::Pieces))?),
            _ => (TransferKind::Move, 1),
        };
        let bytes = size(field(DmaField::Bytes))?;
        let side = |start, strided| match field(start).cast_unsigned() {
            start if kind == strided => {
                Pieces::strided(start, bytes, pieces, field(DmaField::Stride))
            }
            start => Pieces::contiguous(start, bytes.saturating_mul(pieces)),
        };
        let (from, to) = (
            side(DmaField::From, TransferKind::Gather),
            side(DmaField::To, TransferKind::Scatter),
        );
        // The contiguous side goes first, since it bounds how many pieces the other can have.
        let mut sides = [(from, Access::Read), (to, Access::Write)];
        if from.count > to.count {
            sides.reverse();
        }
        for (side, access) in sides {
            let checked = world.memory.check_pieces(side, access);
            checked.map_err(|(address, refusal)| {
                FaultKind::of_access(world.image, world.memory, self.tile, address, refusal)
            })?;
        }
        let engine = &world.engines.tiles[self.tile.index()];
        let width = world.image.machine.dma_width;
        let transfer = Transfer {
            engine: self.tile,
            number: engine.done + engine.pending.len() as u32 + 1,
            kind,
            from,
            to,
            beats: Cycle::from(bytes.div_ceil(width)) * Cycle::from(pieces),
            uses_main: [from, to]
                .iter()
                .any(|side| is_main(world.memory, side.start)),
            queued_by,
            queued: now,
            started: None,
            done: None,
        };
        for claim in transfer.claims() {
            if !is_main(world.memory, claim.pieces.start) {
                check_race(claim, world.memory)?;
            }
        }
        Ok(transfer)
    }
}

/// Main memory is whatever is no local memory and has its home on tile 0, or everywhere.
fn is_main(memory: &mut Memory, address: u32) -> bool {
    !(LOCAL_BASE..DATA_BASE).contains(&address)
        && matches!(memory.check(None, address), Ok(None | Some(TileId(0))))
}

/// Refuses a transfer that would read what another engine writes, or write what another reads.
fn check_race(claim: Claim, memory: &Memory) -> Result<(), FaultKind> {
    let rival = |held: &&Claim| held.engine != claim.engine && held.access != claim.access;
    let mut rivals = memory.claims().iter().filter(rival);
    rivals.try_for_each(|held| match held.pieces.shared_byte(claim.pieces) {
        Some(address) => Err(FaultKind::in_transfer(address, held)),
        None => Ok(()),
    })
}

fn queue(transfer: Transfer, world: &mut World) -> u32 {
    for claim in transfer.claims() {
        world.memory.claim(claim);
    }
    let deed = Deed::Queue(transfer);
    let pending = Pending {
        transfer,
        left: transfer.beats,
        entry: world.journal.add(transfer.queued, transfer.queued_by, deed),
    };
    let engine = &mut world.engines.tiles[transfer.engine.index()];
    engine.pending.push_back(pending);
    transfer.number
}
