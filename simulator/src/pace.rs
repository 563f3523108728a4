//! What processors and switches share: when a unit may next issue, and where its cycles went.

use crate::{Activity, NEVER, Tally};
use dilp_machine::{Cycle, Unit};
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The cycles from which each condition for a unit's next instruction holds.
#[derive(Clone, Copy)]
pub(crate) struct Gates {
    pub operand: Cycle,
    /// A divider, the DMA engine or a counter, and what waiting for it is called.
    pub resource: (Activity, Cycle),
    pub receive: Cycle,
    pub send: Cycle,
    /// Never, at the end of the code.
    pub code: Cycle,
}

impl Default for Gates {
    #[inline(always)]
    fn default() -> Gates {
        Gates {
            operand: 0,
            resource: (Activity::Divider, 0),
            receive: 0,
            send: 0,
            code: 0,
        }
    }
}

impl Gates {
    #[inline(always)]
    pub fn open(&self) -> Cycle {
        self.operand
            .max(self.resource.1)
            .max(self.receive)
            .max(self.send)
            .max(self.code)
    }

    #[inline(always)]
    fn by_cause(&self) -> [(Activity, Cycle); 5] {
        [
            (Activity::Operand, self.operand),
            self.resource,
            (Activity::Receive, self.receive),
            (Activity::Send, self.send),
            (Activity::Halted, self.code),
        ]
    }

    /// Splits the wait from `from` until `to` by cause.
    #[inline(always)]
    pub fn charge(&self, mut from: Cycle, to: Cycle, mut charge: impl FnMut(Activity, Cycle)) {
        for (cause, open) in self.by_cause() {
            let end = open.min(to);
            if end > from {
                charge(cause, end - from);
                from = end;
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Pace {
    pub pc: u32,
    /// The first cycle that `spent` does not cover; nothing issues before it.
    pub next: Cycle,
    /// No use looking at the unit before this.
    pub wake: Cycle,
    pub spent: Tally,
    /// What keeps the unit until `next`, and the instruction that caused it.
    pub held_by: Activity,
    pub held_at: u32,
    pub next_jitter: Cycle,
    random: Xoshiro256PlusPlus,
}

impl Pace {
    pub fn new(unit: Unit, jitter: Option<u64>) -> Pace {
        let seed = jitter.unwrap_or(0).rotate_left(8) ^ unit.index() as u64;
        Pace {
            pc: 0,
            next: 0,
            wake: 0,
            spent: Tally::default(),
            held_by: Activity::Busy,
            held_at: 0,
            next_jitter: if jitter.is_some() { 0 } else { NEVER },
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }

    /// Keeps the unit for `cycles` after the instruction at `pc`.
    #[inline]
    pub fn hold(&mut self, cause: Activity, cycles: Cycle, pc: u32, charged: &mut Tally) {
        self.next += cycles;
        (self.held_by, self.held_at) = (cause, pc);
        self.spent[cause] += cycles;
        charged[cause] += cycles;
    }

    /// Holds the unit for a random span. Each unit has its own generator, drawn from only as it
    /// issues, so slices and checkpoints do not change a run.
    #[cold]
    pub fn jitter(&mut self, pc: u32, charged: &mut Tally) {
        const LONGEST_HOLDS: [u64; 16] = [1, 2, 2, 3, 3, 4, 4, 4, 8, 8, 8, 16, 16, 40, 40, 400];
        const LONGEST_GAPS: [u64; 4] = [4, 16, 100, 600];
        let [hold, gap] = [&LONGEST_HOLDS[..], &LONGEST_GAPS].map(|longest| {
            let longest = longest[self.random.next_u32() as usize % longest.len()];
            self.random.next_u64() % (longest + 1)
        });
        self.hold(Activity::Jitter, hold, pc, charged);
        self.next_jitter = self.next + gap;
    }

    /// The cycles before `next` in which it was blocked on a transfer or a counter.
    pub fn blocked(&self) -> Cycle {
        self.spent[Activity::Dma] + self.spent[Activity::Signal]
    }

    /// What the unit does in cycle `now`, which has not yet run.
    pub fn activity(&self, gates: &Gates, now: Cycle) -> Activity {
        let shut = gates.by_cause().into_iter().find(|&(_, open)| open > now);
        if self.next > now {
            self.held_by
        } else {
            shut.map_or(Activity::Busy, |(cause, _)| cause)
        }
    }

    /// Exactly the cycles before `now`.
    pub fn spent_before(&self, gates: &Gates, now: Cycle) -> Tally {
        let mut spent = self.spent;
        spent[self.held_by] -= self.next.saturating_sub(now);
        gates.charge(self.next, now, |cause, cycles| spent[cause] += cycles);
        // What is left is the last cycle of a run, in which a unit may not have had its turn.
        spent[Activity::Halted] += now - spent.total();
        spent
    }
}
