//! What the cycles of an SVM run are for: each processor's duties, and its DMA engine's use.

use dilp_machine::{Class, Cycle, Imm, Instr, Noted, Opcode, Program, TileId, Unit};
use serde::{Deserialize, Serialize};
use std::ops::{Add, Index, IndexMut, Sub};

terms! {
    /// What a processor's cycle serves.
    Duty {
        Work "work" "Running a kernel or the program's own code.";
        Assignment "assignment" "Setting kernels up, and handing them to processors.";
        DmaControl "DMA control" "Describing blocks, and queueing their transfers.";
        Synchronisation "synchronisation" "Signalling, and waiting for a transfer, a kernel or more work.";
        Halted "halted" "Halted, or never given any code.";
    }
}

terms! {
    /// What a DMA engine does in one cycle.
    EngineActivity {
        Main "main memory" "Moving bytes to or from main memory.";
        Local "local" "Moving bytes from one tile's own memory to another's.";
        NoPort "no port" "Ready to move, while main memory serves other engines.";
        Latency "latency" "Waiting out the cycles between queueing a transfer and its first byte.";
        Idle "idle" "No transfer is pending.";
    }
}

impl Duty {
    /// That of a function of `svm.h`, or of one that the compiler writes for a `doloop`.
    fn of_function(name: &str) -> Option<Duty> {
        let part = name.strip_prefix("doloop");
        let part = part.map(|rest| rest.trim_start_matches(|digit: char| digit.is_ascii_digit()));
        let moves = ["svm_blockInit", "svm_blockFence", "svm_move", "svm_strided"];
        match (name, part) {
            (_, Some("_work")) => Some(Duty::Work),
            ("svm_kernelInit" | "svm_kernelRun" | "svm_kernelAddDependence" | "__svm_serve", _)
            | (_, Some("_start" | "_start_round")) => Some(Duty::Assignment),
            ("svm_kernelWait" | "svm_signal" | "svm_await", _) => Some(Duty::Synchronisation),
            (_, Some("_share" | "_share_finish")) => Some(Duty::DmaControl),
            _ => (moves.iter().any(|start| name.starts_with(start))).then_some(Duty::DmaControl),
        }
    }

    /// That of a part of `svm.h` that has not been inlined into the call that it serves.
    fn of_helper(name: &str) -> Option<Duty> {
        Some(match name.strip_prefix("__svm_")? {
            "give" => Duty::Assignment,
            "prepare" | "span" => Duty::DmaControl,
            _ => Duty::Synchronisation,
        })
    }

    /// That of the innermost function around it that has one, or else of its opcode.
    fn of_instruction(program: &Program, noted: &Noted<Instr>) -> Duty {
        let mut functions = program.site_chain(noted.note.site);
        let named = functions.find_map(|site| Duty::of_function(&site.function));
        let outermost = || program.site_chain(noted.note.site).last();
        let named = named.or_else(|| Duty::of_helper(&outermost()?.function));
        named.unwrap_or(match noted.instr.op {
            Opcode::DmaWait | Opcode::Signal | Opcode::Await => Duty::Synchronisation,
            op if op == Opcode::Mtc2 || op.class() == Class::Dma => Duty::DmaControl,
            _ => Duty::Work,
        })
    }
}

/// For each of a processor's instructions, its duty if the one run before it may have another.
/// The rest are work that follows work, and the simulator need not look at them.
pub(crate) fn turns(program: &Program, tile: TileId) -> Vec<Option<Duty>> {
    let code = &program.tiles[tile.index()].processor;
    let duties: Vec<_> = (code.iter())
        .map(|noted| Duty::of_instruction(program, noted))
        .collect();
    // An indirect jump may lead to any label, but a label that work branches to is work's own.
    let mut entered = vec![false; code.len() + 1];
    let own = |unit| unit == Unit::Processor(tile);
    for label in program.labels.values().filter(|label| own(label.unit)) {
        entered[label.index as usize] = true;
    }
    let branches = |work: bool| {
        let sources = code.iter().zip(&duties);
        sources.filter_map(move |(noted, &duty)| match noted.instr.imm {
            Imm::Label(label) if work == (duty == Duty::Work && noted.instr.op != Opcode::Jal) => {
                Some(program.labels[label].index as usize)
            }
            _ => None,
        })
    };
    branches(true).for_each(|target| entered[target] = false);
    branches(false).for_each(|target| entered[target] = true);
    for (index, (noted, &duty)) in code.iter().zip(&duties).enumerate() {
        entered[index] |= duty != Duty::Work;
        entered[index + 1] |=
            duty != Duty::Work || matches!(noted.instr.op, Opcode::Jal | Opcode::Jalr);
    }
    let turns = duties.into_iter().zip(entered);
    turns
        .map(|(duty, entered)| entered.then_some(duty))
        .collect()
}

/// A processor's duties so far. It counts only the cycles in which the processor is not blocked.
#[derive(Clone, Copy)]
pub(crate) struct DutyClock {
    pub duty: Duty,
    /// The instruction that took up the duty, and when.
    pub entry: u32,
    pub since: Cycle,
    /// Over the duties that have ended.
    spent: Usage,
}

impl DutyClock {
    pub const START: DutyClock = DutyClock {
        duty: Duty::Work,
        entry: 0,
        since: 0,
        spent: Usage([0; Usage::COUNT]),
    };

    /// The processor's duties in its first `unblocked` cycles.
    pub fn read(&self, unblocked: Cycle) -> Usage {
        let mut usage = self.spent;
        usage[self.duty] += unblocked - self.spent.0.iter().sum::<Cycle>();
        usage
    }

    pub fn turn(&mut self, duty: Duty, entry: u32, since: Cycle, unblocked: Cycle) {
        *self = DutyClock {
            duty,
            entry,
            since,
            spent: self.read(unblocked),
        };
    }
}

/// One tile's cycles: its processor's by [`Duty`], and its engine's by [`EngineActivity`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage([Cycle; Usage::COUNT]);

impl Usage {
    const COUNT: usize = Duty::COUNT + EngineActivity::COUNT;

    /// The cycles in which the engine moved bytes.
    pub fn moving(&self) -> Cycle {
        self[EngineActivity::Main] + self[EngineActivity::Local]
    }
}

macro_rules! indexed {
    ($($term:ty => $first:expr;)*) => {$(
        impl Index<$term> for Usage {
            type Output = Cycle;

            fn index(&self, term: $term) -> &Cycle {
                &self.0[$first + term as usize]
            }
        }

        impl IndexMut<$term> for Usage {
            fn index_mut(&mut self, term: $term) -> &mut Cycle {
                &mut self.0[$first + term as usize]
            }
        }
    )*};
}

indexed! {
    Duty => 0;
    EngineActivity => Duty::COUNT;
}

impl Add for Usage {
    type Output = Usage;

    fn add(self, other: Usage) -> Usage {
        Usage(std::array::from_fn(|index| self.0[index] + other.0[index]))
    }
}

impl Sub for Usage {
    type Output = Usage;

    fn sub(self, earlier: Usage) -> Usage {
        Usage(std::array::from_fn(|index| {
            self.0[index].saturating_sub(earlier.0[index])
        }))
    }
}
