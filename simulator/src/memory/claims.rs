//! The bytes that pending transfers will read or write, which processors must leave alone.
//!
//! Making or ending a claim only shuts its pages to the quick path of loads and stores. The first
//! access to a shut page opens again those of its bytes that nothing claims.

use super::{Memory, PAGE, Refusal, UNMAPPED};
use crate::Pieces;
use dilp_machine::{CodePoint, Home, TileId};
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub pieces: Pieces,
    pub access: Access,
    pub engine: TileId,
    pub queued_by: CodePoint,
}

fn page_range(page: u32) -> Range<u32> {
    page * PAGE as u32..(page + 1) * PAGE as u32
}

impl Memory {
    pub fn claims(&self) -> &[Claim] {
        &self.contents.claims
    }

    pub fn claim(&mut self, claim: Claim) {
        self.shut(claim.pieces);
        self.contents.claims.push(claim);
    }

    pub fn release(&mut self, claim: Claim) {
        self.shut(claim.pieces);
        if let Some(index) = self.claims().iter().position(|&held| held == claim) {
            self.contents.claims.remove(index);
        }
    }

    fn shut(&mut self, pieces: Pieces) {
        let hull = pieces.hull();
        for page in hull.start / PAGE as u32..hull.end.div_ceil(PAGE as u32) {
            let index = self.frame_index(page * PAGE as u32);
            if pieces.first_in(page_range(page)).is_some() {
                self.contents.frames[index].open = self.contents.frames[0].open.clone();
            }
        }
    }

    /// Refuses a processor's access to a mapped byte that a transfer claims.
    pub(super) fn check_claims(&mut self, address: u32, access: Access) -> Result<(), Refusal> {
        let (index, frames) = (self.frame_index(address), &mut self.contents.frames);
        if Rc::ptr_eq(&frames[index].open, &frames[0].open) {
            let frame = &mut frames[index];
            frame.open = frame.homes.clone();
            for claim in &self.contents.claims {
                for part in claim.pieces.parts_in(page_range(frame.page)) {
                    Rc::make_mut(&mut frame.open)[part.start as usize % PAGE..][..part.len()]
                        .fill(UNMAPPED);
                }
            }
        }
        if frames[index].open[address as usize % PAGE] != UNMAPPED {
            return Ok(());
        }
        let conflict = self.conflict(address..address + 1, access);
        conflict.map_or(Ok(()), |(claim, _)| Err(Refusal::Claimed(claim as u16)))
    }

    /// The claim that forbids an access, a writer's first, and the first byte that it forbids.
    pub(super) fn conflict(&self, range: Range<u32>, access: Access) -> Option<(usize, u32)> {
        let claims = self.claims().iter().enumerate();
        claims
            .filter(|(_, claim)| access == Access::Write || claim.access == Access::Write)
            .filter_map(|(index, claim)| Some((index, claim.pieces.first_in(range.clone())?)))
            .min_by_key(|&(index, _)| self.claims()[index].access == Access::Read)
    }

    /// Checks that an engine can reach each piece, or gives the first byte that it cannot.
    pub fn check_pieces(&self, pieces: Pieces, access: Access) -> Result<(), (u32, Refusal)> {
        pieces.ranges().try_for_each(|range| {
            let region = self.region(range.start);
            let region = region.ok_or((range.start, Refusal::Unmapped))?;
            if access == Access::Write && region.home == Home::Everywhere {
                Err((range.start, Refusal::Constant))
            } else if range.end > region.range.end {
                Err((region.range.end, Refusal::Unmapped))
            } else {
                Ok(())
            }
        })
    }

    /// Moves a transfer's bytes, as if all were read before any is written.
    pub fn copy(&mut self, from: Pieces, to: Pieces) {
        let mut bytes = Vec::new();
        for range in from.ranges() {
            self.append(range, &mut bytes);
        }
        let mut rest = &bytes[..];
        for range in to.ranges() {
            let (piece, later) = rest.split_at(range.len());
            self.overwrite(range.start, piece);
            rest = later;
        }
    }
}
