//! How a run ends.

use crate::Deadlock;
use crate::image::Image;
use crate::memory::{Access, Claim, Memory, Refusal};
use dilp_machine::{
    CODE_BASE, CodePoint, Name, SIGNAL_COUNTERS, STACK_STRIDE, SiteId, TileId, local_tile,
    stack_top,
};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Exit(i32),
    Deadlock(Deadlock),
    Fault(Fault),
    Limit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Cycles,
    Output,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub point: CodePoint,
    /// Where the node comes from that faulted, if the instruction ran a data path.
    pub site: Option<SiteId>,
    /// The calls that led there, innermost first, each with how often it repeats in a row.
    pub calls: Vec<(CodePoint, u32)>,
    /// The calls further out than those.
    pub omitted_calls: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    NullPointer(u32),
    Unmapped(u32),
    /// An unmapped address just outside an object, at an offset from its start.
    OutOfBounds {
        object: Name,
        size: u32,
        offset: i64,
    },
    Foreign {
        address: u32,
        home: TileId,
    },
    ConstantWritten(u32),
    /// An address past the end of a local memory, at an offset from its start.
    OutsideLocal {
        tile: TileId,
        size: u32,
        offset: u32,
    },
    /// `place` gave the byte no home.
    Homeless(u32),
    /// The same in a local memory, where such bytes fence the rows of a block.
    LeftRow(u32),
    /// A pending transfer of a tile's engine is still to write the byte, or else to read it.
    InTransfer {
        address: u32,
        engine: TileId,
        written: bool,
        queued_by: CodePoint,
    },
    NegativeSize(i32),
    NoSuchTransfer(i32),
    NoSuchTile(i32),
    NoSuchCounter(i32),
    StackFull,
    DivisionByZero,
    BadJump(u32),
    Abort(String),
}

impl FaultKind {
    pub(crate) fn in_transfer(address: u32, claim: &Claim) -> FaultKind {
        FaultKind::InTransfer {
            address,
            engine: claim.engine,
            written: claim.access == Access::Write,
            queued_by: claim.queued_by,
        }
    }

    /// Says the most that can be said of an access that `tile` was refused.
    pub(crate) fn of_access(
        image: &Image,
        memory: &Memory,
        tile: TileId,
        address: u32,
        refusal: Refusal,
    ) -> FaultKind {
        const NEAR: i64 = 4096;
        let below_stack = stack_top(tile) - STACK_STRIDE..image.stack(tile).start;
        let local = local_tile(image.program.mesh, address).filter(|_| image.program.svm);
        match refusal {
            Refusal::Claimed(index) => {
                FaultKind::in_transfer(address, &memory.claims()[usize::from(index)])
            }
            Refusal::Homeless if local.is_some() => FaultKind::LeftRow(address),
            Refusal::Homeless => FaultKind::Homeless(address),
            Refusal::Unmapped if let Some(tile) = local => FaultKind::OutsideLocal {
                tile,
                size: image.machine.local_bytes,
                offset: address - image.local(tile).start,
            },
            Refusal::Foreign(home) => FaultKind::Foreign { address, home },
            Refusal::Constant => FaultKind::ConstantWritten(address),
            Refusal::Unmapped if address < CODE_BASE => FaultKind::NullPointer(address),
            Refusal::Unmapped if below_stack.contains(&address) => FaultKind::StackFull,
            Refusal::Unmapped => {
                let objects = image.program.data.values().zip(&image.addresses);
                let near = objects.map(|(data, &start)| {
                    let offset = i64::from(address) - i64::from(start);
                    ((-offset).max(offset - i64::from(data.size)), data, offset)
                });
                match near.min_by_key(|&(distance, ..)| distance) {
                    Some((..NEAR, data, offset)) => FaultKind::OutOfBounds {
                        object: data.name.clone(),
                        size: data.size,
                        offset,
                    },
                    _ => FaultKind::Unmapped(address),
                }
            }
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NullPointer(address) => {
                write!(f, "a null pointer was used (address {address:#x})")
            }
            Self::Unmapped(address) => write!(f, "nothing is at address {address:#x}"),
            Self::OutOfBounds {
                object,
                size,
                offset,
            } => {
                write!(
                    f,
                    "byte {offset} is outside `{object}`, which has {size} bytes"
                )
            }
            Self::Foreign { address, home } => {
                write!(
                    f,
                    "address {address:#x} has its home on tile {home}, and only a remote access reaches it"
                )
            }
            Self::ConstantWritten(address) => write!(
                f,
                "address {address:#x} is a constant, and cannot be written"
            ),
            Self::OutsideLocal { tile, size, offset } => write!(
                f,
                "byte {offset} is outside the local memory of tile {tile}, which has {size} bytes"
            ),
            Self::Homeless(address) => write!(f, "`place` gave address {address:#x} no home"),
            Self::LeftRow(address) => write!(
                f,
                "a pointer made from a row has left that row (address {address:#x})"
            ),
            Self::InTransfer {
                address,
                engine,
                written,
                ..
            } => {
                let (used, moving) = if *written {
                    ("used", "writing")
                } else {
                    ("written", "reading")
                };
                write!(
                    f,
                    "address {address:#x} is {used} while a transfer of tile {engine} is still {moving} it"
                )
            }
            Self::NegativeSize(size) => write!(f, "a transfer cannot have {size} bytes or pieces"),
            Self::NoSuchTransfer(number) => write!(
                f,
                "transfer {number} is waited for, but has not been queued"
            ),
            Self::NoSuchTile(tile) => write!(f, "there is no tile {tile} to signal"),
            Self::NoSuchCounter(counter) => write!(
                f,
                "there is no counter {counter}; a tile has 0 to {}",
                SIGNAL_COUNTERS - 1
            ),
            Self::StackFull => write!(
                f,
                "the stack is full: a recursion is too deep, or local arrays too large"
            ),
            Self::DivisionByZero => write!(f, "division by zero"),
            Self::BadJump(0) => write!(f, "a jump or call through a null pointer"),
            Self::BadJump(address) => {
                write!(f, "a jump to {address:#x}, where there is no instruction")
            }
            Self::Abort(message) => f.write_str(message.trim_end()),
        }
    }
}
