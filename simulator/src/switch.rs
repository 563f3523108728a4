//! A tile's switch: one instruction a cycle, whose routes fire together or not at all.

use crate::network::{Network, QueueId};
use crate::pace::{Gates, Pace};
use crate::{Activity, FaultKind, NEVER, Tally};
use dilp_machine::*;

/// A latch for each source: the four registers, then the five queues. A power of two.
const LATCHES: usize = 16;
const REGISTERS: usize = Port::REGISTERS as usize;

fn latch(port: Port) -> u8 {
    match port {
        Port::Register(number) => number,
        Port::Link(side) => (REGISTERS + side.index()) as u8,
        Port::Processor => (REGISTERS + Direction::ALL.len()) as u8,
    }
}

/// A word's way between a queue and a latch.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub id: QueueId,
    pub queue: u16,
    latch: u8,
    /// For a word that is put in, the cycles until it can be taken out.
    latency: u16,
}

/// A switch instruction with its queues and target worked out.
#[derive(Default)]
pub(crate) struct Step {
    pub reads: Box<[Transfer]>,
    pub writes: Box<[Transfer]>,
    /// The latch that each register takes its next value from, if any changes.
    registers: Option<[u8; REGISTERS]>,
    op: SwitchOp,
    tested: u8,
    target: u32,
    end: bool,
}

impl Step {
    pub fn end() -> Step {
        Step {
            end: true,
            ..Step::default()
        }
    }

    pub fn new(
        instr: &SwitchInstr,
        target: u32,
        mesh: Mesh,
        tile: TileId,
        machine: &Machine,
    ) -> Step {
        let transfer = |id: QueueId, from: Port| {
            let latency = if id == QueueId::Receive(tile) {
                machine.receive_latency
            } else {
                machine.hop_latency
            };
            Transfer {
                id,
                queue: id.index() as u16,
                latch: latch(from),
                latency: latency as u16,
            }
        };
        let read = Port::all().filter(|&port| instr.sources().any(|source| source == port));
        let writes = instr
            .routes
            .iter()
            .filter_map(|route| Some(transfer(QueueId::destination(tile, route.to)?, route.from)));
        let mut registers = None;
        for route in &instr.routes {
            if let Port::Register(number) = route.to {
                registers.get_or_insert([0, 1, 2, 3])[usize::from(number)] = latch(route.from);
            }
        }
        Step {
            reads: read
                .filter_map(|port| Some(transfer(QueueId::source(mesh, tile, port)?, port)))
                .collect(),
            writes: writes.collect(),
            registers,
            op: instr.op,
            tested: instr.op.source().map_or(0, latch),
            target,
            end: false,
        }
    }

    #[inline(always)]
    pub fn gates(&self, network: &Network) -> Gates {
        let mut gates = Gates {
            code: if self.end { NEVER } else { 0 },
            ..Gates::default()
        };
        for read in &self.reads {
            gates.receive = gates
                .receive
                .max(network.queues[usize::from(read.queue)].readable);
        }
        for write in &self.writes {
            gates.send = gates
                .send
                .max(network.queues[usize::from(write.queue)].writable);
        }
        gates
    }
}

#[derive(Clone)]
pub(crate) struct Switch {
    pub pace: Pace,
    latches: [i64; LATCHES],
}

impl Switch {
    pub fn new(tile: TileId, jitter: Option<u64>) -> Switch {
        Switch {
            pace: Pace::new(Unit::Switch(tile), jitter),
            latches: [0; LATCHES],
        }
    }

    pub fn registers(&self) -> &[i64] {
        &self.latches[..REGISTERS]
    }

    #[inline(always)]
    fn latch(&mut self, index: u8) -> &mut i64 {
        &mut self.latches[usize::from(index) % LATCHES]
    }

    /// Fires the next instruction if it can fire in cycle `now`.
    #[inline(always)]
    pub fn run(
        &mut self,
        code: &[Step],
        network: &mut Network,
        profile: &mut [Tally],
        now: Cycle,
    ) -> Result<(), FaultKind> {
        let pc = self.pace.pc;
        let step = &code[pc as usize];
        let gates = step.gates(network);
        if gates.open() > now {
            self.pace.wake = gates.open();
            return Ok(());
        }
        let charged = &mut profile[pc as usize];
        for read in &step.reads {
            *self.latch(read.latch) = network.pop(read.queue.into(), now);
        }
        for write in &step.writes {
            network.push(
                write.queue.into(),
                *self.latch(write.latch),
                now + Cycle::from(write.latency),
            );
        }
        let tested = *self.latch(step.tested);
        if let Some(sources) = step.registers {
            let values = sources.map(|source| *self.latch(source));
            self.latches[..REGISTERS].copy_from_slice(&values);
        }
        self.pace.pc = self.follow(step, tested, code.len() as u32 - 1)?;
        let pace = &mut self.pace;
        let mut charge = |cause, cycles| {
            pace.spent[cause] += cycles;
            charged[cause] += cycles;
        };
        if now > pace.next {
            gates.charge(pace.next, now, &mut charge);
        }
        charge(Activity::Busy, 1);
        pace.next = now + 1;
        if now >= pace.next_jitter {
            pace.jitter(pc, charged);
        }
        pace.wake = pace.next;
        Ok(())
    }

    /// Does the operation, and gives the next instruction.
    #[inline(always)]
    fn follow(&mut self, step: &Step, tested: i64, end: u32) -> Result<u32, FaultKind> {
        let after = self.pace.pc + 1;
        let branch = |taken| if taken { step.target } else { after };
        Ok(match step.op {
            SwitchOp::Nop => after,
            // A jump to itself that moves nothing would hide a deadlock, so it is a halt.
            SwitchOp::J(_)
                if step.target == self.pace.pc
                    && step.reads.is_empty()
                    && step.writes.is_empty() =>
            {
                end
            }
            SwitchOp::J(_) => step.target,
            SwitchOp::Jal(_) => {
                *self.latch(Port::LINK_REGISTER) = code_address(after).bits();
                step.target
            }
            SwitchOp::Jr(_) => {
                let target = code_index(tested as u32).filter(|&index| index <= end);
                target.ok_or(FaultKind::BadJump(tested as u32))?
            }
            SwitchOp::Beqz(..) => branch(tested == 0),
            SwitchOp::Bnez(..) => branch(tested != 0),
            SwitchOp::Bnezd(register, _) => {
                *self.latch(register) = tested.wrapping_sub(1);
                branch(tested != 0)
            }
            SwitchOp::Halt => end,
        })
    }
}
