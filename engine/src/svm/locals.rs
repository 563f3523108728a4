//! The buffers in each local memory.

use super::{Move, Place};
use crate::Build;
use dilp_compiler::high_level::TilingRecord;
use dilp_machine::TileId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    pub tile: TileId,
    /// Offsets in the local memory.
    pub bytes: Range<u32>,
    /// What transfers filled it from, and what they emptied it to.
    pub sources: BTreeSet<String>,
    pub destinations: BTreeSet<String>,
    pub transfers: u32,
    /// That of its first transfer.
    pub line: Option<u32>,
}

/// By tile and offset. A buffer is a stretch that transfers overlap in. Where a `tiling` planned
/// the memory, a transfer stands for the whole of the buffer that it falls in.
pub fn local_buffers(build: &Build, moves: &[Move], tiling: Option<&TilingRecord>) -> Vec<Buffer> {
    let blocks = tiling.iter().flat_map(|tiling| &tiling.blocks);
    let planned: Vec<_> = blocks
        .flat_map(|block| {
            let starts = (0..block.buffers).map(|index| block.offset + index * block.bytes);
            starts.map(|start| start..start + block.bytes)
        })
        .collect();
    let mut touched = Vec::new();
    for moved in moves {
        for (_, place, pieces) in moved.sides() {
            let Place::Local { tile, offset } = place else {
                continue;
            };
            let (hull, base) = (pieces.hull(), pieces.start - offset);
            let whole = planned.iter().find(|buffer| buffer.contains(&offset));
            let other = |end: Place| {
                (end != place)
                    .then(|| end.name(build))
                    .into_iter()
                    .collect()
            };
            touched.push(Buffer {
                tile,
                bytes: whole.cloned().unwrap_or(hull.start - base..hull.end - base),
                sources: other(moved.from),
                destinations: other(moved.to),
                transfers: 1,
                line: moved.line,
            });
        }
    }
    touched.sort_by_key(|buffer| (buffer.tile, buffer.bytes.start));
    touched.dedup_by(|next, buffer| {
        let overlaps = next.tile == buffer.tile && next.bytes.start < buffer.bytes.end;
        if overlaps {
            buffer.bytes.end = buffer.bytes.end.max(next.bytes.end);
            buffer.sources.append(&mut next.sources);
            buffer.destinations.append(&mut next.destinations);
            buffer.transfers += 1;
        }
        overlaps
    });
    touched
}
