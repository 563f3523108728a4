//! Reads from the simulated machine how far each kernel has come, and what is in the mailboxes.

use dilp_compiler::records::streams::{Kernel, MailboxLayout, StreamRecord};
use dilp_machine::{CodePoint, Opcode, SiteId, TileId, Unit};
use dilp_simulator::{Activity, Simulator};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most messages that are read from one mailbox.
const MOST_LETTERS: u32 = 32;

/// A kernel's iterations count once the call that makes them has returned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    /// By channel, the items that have been pushed and not yet popped.
    pub items: Vec<u64>,
    /// By kernel, the tiles that are running it.
    pub running: Vec<Vec<TileId>>,
    pub letters: Vec<Letter>,
}

/// A message that has been sent and not yet handled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    /// The node that gets it.
    pub to: u32,
    pub handler: String,
    /// The receiver's firing before which it is handled, counted from 1.
    pub due: u64,
}

impl Traffic {
    pub fn new(record: &StreamRecord, simulator: &mut Simulator) -> Traffic {
        let mut calls = BTreeMap::<SiteId, CodePoint>::new();
        let program = simulator.program();
        for tile in program.mesh.tiles() {
            let code = program
                .points(Unit::Processor(tile))
                .zip(&program.tiles[tile.index()].processor);
            calls.extend(
                code.filter(|(_, noted)| noted.instr.op == Opcode::Jal)
                    .map(|(point, _)| (program.note(point).site, point)),
            );
        }
        let (mut iterations, mut running) = (
            vec![0; record.kernels.len()],
            vec![Vec::new(); record.kernels.len()],
        );
        for (index, kernel) in record.kernels.iter().enumerate() {
            for (part, &point) in kernel
                .parts
                .iter()
                .filter_map(|part| Some((part, calls.get(&part.call)?)))
            {
                let is_open = simulator.calls(point.unit.tile()).any(|open| open == point);
                iterations[index] += simulator.profile().whole(point)[Activity::Busy]
                    .saturating_sub(is_open.into())
                    * part.iterations;
                running[index].extend(is_open.then_some(point.unit.tile()));
            }
        }
        let moved = |kernel: u32, flow: u64| {
            iterations[kernel as usize] * flow / record.kernels[kernel as usize].repeats
        };
        let items = record.channels.iter().map(|channel| {
            match channel.writer.zip(record.nodes[channel.to as usize].kernel) {
                Some((writer, reader)) => (channel.waiting + moved(writer, channel.flow))
                    .saturating_sub(moved(reader, channel.flow)),
                None => channel.waiting,
            }
        });
        let items = items.collect();
        let letters = record
            .kernels
            .iter()
            .filter_map(|kernel| letters(kernel, simulator))
            .flatten()
            .collect();
        Traffic {
            items,
            running,
            letters,
        }
    }
}

fn letters(kernel: &Kernel, simulator: &mut Simulator) -> Option<Vec<Letter>> {
    let name = kernel
        .memory
        .as_deref()
        .filter(|_| !kernel.mailboxes.is_empty())?;
    let (memory, _) = simulator
        .program()
        .data
        .iter()
        .find(|(_, data)| &*data.name == name)?;
    let start = simulator.address(memory);
    let mut word = |offset: u32, index: u32| {
        simulator
            .peek(start + offset + 4 * index)
            .map(|(word, _)| word as u32)
    };
    let mut letters = Vec::new();
    for mailbox in &kernel.mailboxes {
        for index in 0..word(mailbox.offset, 0)?.min(MOST_LETTERS) {
            let message = mailbox.offset + 4 + index * mailbox.stride;
            let handler = mailbox
                .handlers
                .get(word(message, MailboxLayout::HANDLER)? as usize)?
                .clone();
            letters.push(Letter {
                to: mailbox.node,
                handler,
                due: mailbox.first_firing + u64::from(word(message, MailboxLayout::DUE)?),
            });
        }
    }
    Some(letters)
}
