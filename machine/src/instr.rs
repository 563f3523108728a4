//! A processor's registers and instructions.

use crate::{Address, Form, LabelId, Opcode, Service};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt;

/// `$0` to `$31`, or one of the processor's two queues.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Reg(pub u8);

impl Reg {
    pub const COUNT: usize = 32;
    pub const ZERO: Reg = Reg(0);
    /// Holds the first half of an `li` or `la` whose destination is `$csto`.
    pub const TEMPORARY: Reg = Reg(1);
    pub const RESULT: Reg = Reg(2);
    pub const ARGUMENTS: [Reg; 8] = [
        Reg(4),
        Reg(5),
        Reg(6),
        Reg(7),
        Reg(8),
        Reg(9),
        Reg(10),
        Reg(11),
    ];
    pub const STACK: Reg = Reg(29);
    pub const LINK: Reg = Reg(31);
    /// As a source, receives a word.
    pub const CSTI: Reg = Reg(32);
    /// As a destination, sends the result.
    pub const CSTO: Reg = Reg(33);

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Reg::CSTI => f.write_str("$csti"),
            Reg::CSTO => f.write_str("$csto"),
            Reg(number) => write!(f, "${number}"),
        }
    }
}

/// The operand that is not a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Imm {
    #[default]
    None,
    Int(i32),
    /// `%hi`: the upper half of an address, adjusted for a signed lower half.
    Hi(Address),
    /// `%lo`: the lower half of an address, signed.
    Lo(Address),
    Field {
        position: u8,
        size: u8,
    },
    Label(LabelId),
    Service(Service),
}

impl From<i32> for Imm {
    fn from(value: i32) -> Imm {
        Imm::Int(value)
    }
}

/// A processor instruction. [`Form`] says which fields count; the others stay at their defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instr {
    pub op: Opcode,
    pub dest: Reg,
    /// The first source, or an address's base.
    pub a: Reg,
    /// The second source, or the value that is stored.
    pub b: Reg,
    pub imm: Imm,
    /// Sends the result as well as keeping it in `dest`.
    pub bang: bool,
}

impl Instr {
    pub fn bare(op: Opcode) -> Instr {
        Instr::binary(op, Reg::ZERO, Reg::ZERO, Reg::ZERO)
    }

    pub fn unary(op: Opcode, dest: Reg, a: Reg) -> Instr {
        Instr::binary(op, dest, a, Reg::ZERO)
    }

    pub fn binary(op: Opcode, dest: Reg, a: Reg, b: Reg) -> Instr {
        Instr {
            op,
            dest,
            a,
            b,
            imm: Imm::None,
            bang: false,
        }
    }

    /// An operation on a register and an immediate, or a load from `imm(a)`.
    pub fn immediate(op: Opcode, dest: Reg, a: Reg, imm: impl Into<Imm>) -> Instr {
        Instr::unary(op, dest, a).with(imm)
    }

    pub fn store(op: Opcode, value: Reg, base: Reg, offset: impl Into<Imm>) -> Instr {
        Instr::binary(op, Reg::ZERO, base, value).with(offset)
    }

    pub fn branch(op: Opcode, a: Reg, b: Reg, target: LabelId) -> Instr {
        Instr::binary(op, Reg::ZERO, a, b).with(Imm::Label(target))
    }

    /// `j` or `jal`.
    pub fn jump(op: Opcode, target: LabelId) -> Instr {
        Instr::bare(op).with(Imm::Label(target))
    }

    /// `jr` or `jalr`.
    pub fn indirect(op: Opcode, target: Reg) -> Instr {
        Instr::unary(op, Reg::ZERO, target)
    }

    pub fn syscall(service: Service) -> Instr {
        Instr::bare(Opcode::Syscall).with(Imm::Service(service))
    }

    /// What `move` stands for.
    pub fn copy(dest: Reg, source: Reg) -> Instr {
        Instr::unary(Opcode::Or, dest, source)
    }

    /// What `li` stands for: one to four instructions.
    pub fn load_constant(dest: Reg, value: i64) -> SmallVec<[Instr; 4]> {
        let work = work_register(dest);
        let step = |op, a, imm: i64| Instr::immediate(op, work, a, imm as i32);
        let low = i64::from(value as i32);
        let mut steps = SmallVec::<[Instr; 4]>::new();
        if i16::try_from(low).is_ok() {
            steps.push(step(Opcode::Addiu, Reg::ZERO, low));
        } else if u16::try_from(low).is_ok() {
            steps.push(step(Opcode::Ori, Reg::ZERO, low));
        } else {
            steps.push(step(Opcode::Lui, Reg::ZERO, (low >> 16) & 0xffff));
            if low & 0xffff != 0 {
                steps.push(step(Opcode::Ori, work, low & 0xffff));
            }
        }
        let upper = value.wrapping_sub(low) >> 32;
        let higher = i64::from(upper as i16);
        for (op, part) in [
            (Opcode::Dahi, higher),
            (Opcode::Dati, (upper - higher) >> 16),
        ] {
            if part != 0 {
                steps.push(step(op, Reg::ZERO, part));
            }
        }
        if let Some(last) = steps.last_mut() {
            if last.op.form().reads_dest() {
                last.bang = dest == Reg::CSTO;
            } else {
                last.dest = dest;
            }
        }
        steps
    }

    /// What `la` stands for.
    pub fn load_address(dest: Reg, address: Address) -> [Instr; 2] {
        let work = work_register(dest);
        [
            Instr::immediate(Opcode::Lui, work, Reg::ZERO, Imm::Hi(address)),
            Instr::immediate(Opcode::Addiu, dest, work, Imm::Lo(address)),
        ]
    }

    pub fn with(self, imm: impl Into<Imm>) -> Instr {
        Instr {
            imm: imm.into(),
            ..self
        }
    }

    /// The registers that the instruction names and reads, `$csti` among them.
    pub fn sources(&self) -> impl Iterator<Item = Reg> + use<> {
        let form = self.op.form();
        [
            (form.reads_a(), self.a),
            (form.reads_b(), self.b),
            (form.reads_dest(), self.dest),
        ]
        .into_iter()
        .filter_map(|(reads, reg)| reads.then_some(reg))
    }

    pub fn sends(&self) -> bool {
        self.bang || self.dest == Reg::CSTO
    }

    pub fn receives(&self) -> bool {
        self.sources().any(|reg| reg == Reg::CSTI)
    }

    /// Checks that the machine has such an instruction.
    pub fn validate(&self) -> Result<(), String> {
        let (form, name) = (self.op.form(), self.op.mnemonic());
        if self.dest == Reg::CSTI {
            return Err("`$csti` can only be read; send with `$csto`".into());
        }
        if self.dest == Reg::CSTO && form.reads_dest() {
            return Err(format!(
                "`{name}` reads its destination, so send with `{name}!` instead"
            ));
        }
        if self.sources().any(|reg| reg == Reg::CSTO) {
            return Err("`$csto` can only be written; receive with `$csti`".into());
        }
        if self.sources().chain([self.dest]).any(|reg| reg > Reg::CSTO) {
            return Err("the registers are `$0` to `$31`".into());
        }
        if matches!(self.op, Opcode::DmaWait | Opcode::Await) && self.receives() {
            return Err(format!(
                "`{name}` waits on registers; `move` the word from `$csti` first"
            ));
        }
        if self.sends() && !form.has_dest() {
            return Err(format!("`{name}` has no result to send"));
        }
        if self.bang && self.dest == Reg::CSTO {
            return Err(
                "`!` sends a result that is kept in a register; drop it before `$csto`".into(),
            );
        }
        self.validate_immediate()
    }

    fn validate_immediate(&self) -> Result<(), String> {
        let (form, name) = (self.op.form(), self.op.mnemonic());
        let fits = match (self.imm, form) {
            (Imm::Int(value), _) if let Some(range) = form.immediates() => {
                let (least, most) = range.clone().into_inner();
                if !range.contains(&value.into()) {
                    return Err(format!(
                        "`{name}` takes a number from {least} to {most}, not {value}"
                    ));
                }
                true
            }
            (Imm::Field { position, size }, Form::Extract(width) | Form::Insert(width)) => {
                if size == 0 || position.saturating_add(size) > width {
                    return Err(format!(
                        "the field of `{name}` must lie within {width} bits"
                    ));
                }
                true
            }
            (Imm::Hi(_), _) => matches!(form, Form::Upper | Form::Half),
            (Imm::Lo(_), _) => matches!(form, Form::Signed | Form::Load(_) | Form::Store(_)),
            (Imm::Label(_), _) => matches!(form, Form::Compare | Form::Test | Form::Jump),
            (Imm::Service(_), _) => form == Form::Service,
            (Imm::None, _) => form.registers_only(),
            _ => false,
        };
        fits.then_some(())
            .ok_or_else(|| format!("`{name}` cannot take this operand"))
    }
}

/// Where a shorthand of several instructions keeps its unfinished value.
fn work_register(dest: Reg) -> Reg {
    if dest == Reg::CSTO {
        Reg::TEMPORARY
    } else {
        dest
    }
}
