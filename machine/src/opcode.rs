//! The one table of processor instructions: spelling, operands, timing class and meaning.
//!
//! A register holds 64 bits. A 32-bit integer, and the bits of a single, are kept sign-extended.

use crate::array::COPROCESSOR_REGISTERS;
use serde::{Deserialize, Serialize};

/// The operands of an instruction, as they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// No operands.
    Bare,
    /// `dest, a`
    Unary,
    /// `dest, a, b`
    Binary,
    /// `dest, a, b`, and `dest` is read too.
    Move,
    /// `dest, a, -32768..=32767`
    Signed,
    /// `dest, a, 0..=65535`
    Unsigned,
    /// `dest, a, 16 bits` of either sign
    Half,
    /// `dest, 16 bits` of either sign
    Upper,
    /// `dest, 16 bits` of either sign, and `dest` is read too.
    Higher,
    /// `dest, a, count`, the count below this width
    Shift(u8),
    /// `dest, a, b, 1..=4`
    Scaled,
    /// `dest, a, position, size`, within this width
    Extract(u8),
    /// As `Extract`, and `dest` is read too.
    Insert(u8),
    /// `dest, offset(a)`, of so many bytes
    Load(u8),
    /// `b, offset(a)`, of so many bytes
    Store(u8),
    /// `a, b, label`
    Compare,
    /// `a, label`
    Test,
    /// `label`
    Jump,
    /// `a`
    Indirect,
    /// `name`
    Service,
    /// `a, $cN`
    Put,
    /// `dest, $cN`
    Get,
    /// `name`, of a data path
    Path,
    /// `dest`
    Dest,
    /// `a`
    Source,
    /// `a, b`
    Pair,
}

impl Form {
    /// Whether the instruction names a destination.
    pub fn has_dest(self) -> bool {
        use Form::*;
        !matches!(
            self,
            Bare | Store(_)
                | Compare
                | Test
                | Jump
                | Indirect
                | Service
                | Put
                | Path
                | Source
                | Pair
        )
    }

    #[inline(always)]
    pub fn reads_dest(self) -> bool {
        matches!(self, Form::Move | Form::Higher | Form::Insert(_))
    }

    pub fn reads_a(self) -> bool {
        use Form::*;
        !matches!(
            self,
            Bare | Upper | Higher | Jump | Service | Get | Path | Dest
        )
    }

    pub fn reads_b(self) -> bool {
        use Form::*;
        matches!(self, Binary | Move | Scaled | Store(_) | Compare | Pair)
    }

    /// Whether every operand is a register.
    pub fn registers_only(self) -> bool {
        use Form::*;
        matches!(
            self,
            Bare | Unary | Binary | Move | Indirect | Dest | Source | Pair
        )
    }

    /// The bytes that a load or store moves; 0 for any other instruction.
    pub fn access_bytes(self) -> usize {
        match self {
            Form::Load(bytes) | Form::Store(bytes) => bytes.into(),
            _ => 0,
        }
    }

    /// The numbers that the instruction's immediate can be, if it has one.
    pub fn immediates(self) -> Option<std::ops::RangeInclusive<i64>> {
        match self {
            Form::Signed | Form::Load(_) | Form::Store(_) => Some(-0x8000..=0x7fff),
            Form::Unsigned => Some(0..=0xffff),
            Form::Half | Form::Upper | Form::Higher => Some(-0x8000..=0xffff),
            Form::Shift(width) => Some(0..=i64::from(width) - 1),
            Form::Scaled => Some(1..=4),
            Form::Put | Form::Get => Some(0..=COPROCESSOR_REGISTERS as i64 - 1),
            Form::Path => Some(0..=i32::MAX.into()),
            _ => None,
        }
    }
}

/// Instructions that are timed alike; see [`crate::Machine::latency`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Alu,
    Multiply,
    /// One at a time, and a fault when `b` is zero.
    Divide,
    Float,
    /// One at a time.
    FloatDivide,
    Load,
    Store,
    RemoteLoad,
    RemoteStore,
    Branch,
    Jump,
    IndirectJump,
    Syscall,
    Coprocessor,
    /// Transfers and signals, which only `.target svm` has.
    Dma,
    Halt,
}

macro_rules! opcodes {
    (|$a:ident, $b:ident, $old:ident, $imm:ident|
     $($variant:ident $name:literal $form:expr, $class:ident, $meaning:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Opcode { $($variant,)* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Self::$variant,)*];

            pub fn from_mnemonic(name: &str) -> Option<Opcode> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub fn mnemonic(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            #[inline(always)]
            pub fn form(self) -> Form {
                use Form::*;
                match self { $(Self::$variant => $form,)* }
            }

            #[inline(always)]
            pub fn class(self) -> Class {
                match self { $(Self::$variant => Class::$class,)* }
            }

            /// Calls `visit` with this opcode as a constant, so that an inlined `visit` is compiled
            /// once for each opcode and all its own matches on it fold away.
            #[inline(always)]
            pub fn specialise<R>(self, visit: impl FnOnce(Opcode) -> R) -> R {
                match self { $(Self::$variant => visit(Self::$variant),)* }
            }

            /// The result, from the sources, the destination's old value and the immediate.
            /// A branch gives 1 when taken. A load extends the bytes given as the first source.
            /// A division by zero gives 0, and the caller faults.
            #[inline(always)]
            pub fn evaluate(self, $a: i64, $b: i64, $old: i64, $imm: i64) -> i64 {
                match self { $(Self::$variant => Bits::bits($meaning),)* }
            }
        }
    };
}

opcodes! { |a, b, old, imm|
    Addu "addu" Binary, Alu, int(a).wrapping_add(int(b));
    Addiu "addiu" Signed, Alu, int(a).wrapping_add(int(imm));
    Subu "subu" Binary, Alu, int(a).wrapping_sub(int(b));
    Daddu "daddu" Binary, Alu, a.wrapping_add(b);
    Daddiu "daddiu" Signed, Alu, a.wrapping_add(imm);
    Dsubu "dsubu" Binary, Alu, a.wrapping_sub(b);
    Lsa "lsa" Scaled, Alu, (int(a) << (imm & 7)).wrapping_add(int(b));
    Dlsa "dlsa" Scaled, Alu, (a << (imm & 7)).wrapping_add(b);
    Lui "lui" Upper, Alu, int(imm) << 16;
    Aui "aui" Half, Alu, int(a).wrapping_add(int(imm) << 16);
    Daui "daui" Half, Alu, a.wrapping_add((imm as i16).bits() << 16);
    Dahi "dahi" Higher, Alu, old.wrapping_add((imm as i16).bits() << 32);
    Dati "dati" Higher, Alu, old.wrapping_add(imm << 48);

    And "and" Binary, Alu, a & b;
    Or "or" Binary, Alu, a | b;
    Xor "xor" Binary, Alu, a ^ b;
    Nor "nor" Binary, Alu, !(a | b);
    Andi "andi" Unsigned, Alu, a & imm;
    Ori "ori" Unsigned, Alu, a | imm;
    Xori "xori" Unsigned, Alu, a ^ imm;
    Slt "slt" Binary, Alu, a < b;
    Sltu "sltu" Binary, Alu, (a as u64) < b as u64;
    Slti "slti" Signed, Alu, a < imm;
    Sltiu "sltiu" Signed, Alu, (a as u64) < imm as u64;
    Movn "movn" Move, Alu, if b != 0 { a } else { old };
    Movz "movz" Move, Alu, if b == 0 { a } else { old };
    Seleqz "seleqz" Binary, Alu, if b == 0 { a } else { 0 };
    Selnez "selnez" Binary, Alu, if b != 0 { a } else { 0 };

    Sll "sll" Shift(32), Alu, int(a).wrapping_shl(uint(imm));
    Srl "srl" Shift(32), Alu, uint(a).wrapping_shr(uint(imm));
    Sra "sra" Shift(32), Alu, int(a).wrapping_shr(uint(imm));
    Rotr "rotr" Shift(32), Alu, int(a).rotate_right(uint(imm));
    Sllv "sllv" Binary, Alu, int(a).wrapping_shl(uint(b));
    Srlv "srlv" Binary, Alu, uint(a).wrapping_shr(uint(b));
    Srav "srav" Binary, Alu, int(a).wrapping_shr(uint(b));
    Rotrv "rotrv" Binary, Alu, int(a).rotate_right(uint(b));
    Dsll "dsll" Shift(64), Alu, a.wrapping_shl(uint(imm));
    Dsrl "dsrl" Shift(64), Alu, (a as u64).wrapping_shr(uint(imm));
    Dsra "dsra" Shift(64), Alu, a.wrapping_shr(uint(imm));
    Drotr "drotr" Shift(64), Alu, a.rotate_right(uint(imm));
    Dsllv "dsllv" Binary, Alu, a.wrapping_shl(uint(b));
    Dsrlv "dsrlv" Binary, Alu, (a as u64).wrapping_shr(uint(b));
    Dsrav "dsrav" Binary, Alu, a.wrapping_shr(uint(b));
    Drotrv "drotrv" Binary, Alu, a.rotate_right(uint(b));

    Seb "seb" Unary, Alu, a as i8;
    Seh "seh" Unary, Alu, a as i16;
    Clz "clz" Unary, Alu, int(a).leading_zeros();
    Dclz "dclz" Unary, Alu, a.leading_zeros();
    Wsbh "wsbh" Unary, Alu, int(a).swap_bytes().rotate_right(16);
    Ext "ext" Extract(32), Alu, int(extract(a, imm));
    Dext "dext" Extract(64), Alu, extract(a, imm);
    Ins "ins" Insert(32), Alu, int(insert(old, a, imm));
    Dins "dins" Insert(64), Alu, insert(old, a, imm);

    Mul "mul" Binary, Multiply, int(a).wrapping_mul(int(b));
    Muh "muh" Binary, Multiply, (int(a).bits() * int(b).bits()) >> 32;
    Muhu "muhu" Binary, Multiply, ((u64::from(uint(a)) * u64::from(uint(b))) >> 32) as u32;
    Dmul "dmul" Binary, Multiply, a.wrapping_mul(b);
    Dmuh "dmuh" Binary, Multiply, ((i128::from(a) * i128::from(b)) >> 64) as i64;
    Dmuhu "dmuhu" Binary, Multiply, ((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64;
    Div "div" Binary, Divide, if int(b) == 0 { 0 } else { int(a).wrapping_div(int(b)) };
    Mod "mod" Binary, Divide, int(a).checked_rem(int(b)).unwrap_or(0);
    Divu "divu" Binary, Divide, uint(a).checked_div(uint(b)).unwrap_or(0);
    Modu "modu" Binary, Divide, uint(a).checked_rem(uint(b)).unwrap_or(0);
    Ddiv "ddiv" Binary, Divide, if b == 0 { 0 } else { a.wrapping_div(b) };
    Dmod "dmod" Binary, Divide, a.checked_rem(b).unwrap_or(0);
    Ddivu "ddivu" Binary, Divide, (a as u64).checked_div(b as u64).unwrap_or(0);
    Dmodu "dmodu" Binary, Divide, (a as u64).checked_rem(b as u64).unwrap_or(0);

    AddS "add.s" Binary, Float, quiet(single(a) + single(b));
    SubS "sub.s" Binary, Float, quiet(single(a) - single(b));
    MulS "mul.s" Binary, Float, quiet(single(a) * single(b));
    DivS "div.s" Binary, FloatDivide, quiet(single(a) / single(b));
    SqrtS "sqrt.s" Unary, FloatDivide, quiet(single(a).sqrt());
    NegS "neg.s" Unary, Float, -single(a);
    AbsS "abs.s" Unary, Float, single(a).abs();
    RintS "rint.s" Unary, Float, single(a).round_ties_even();
    AddD "add.d" Binary, Float, quiet(double(a) + double(b));
    SubD "sub.d" Binary, Float, quiet(double(a) - double(b));
    MulD "mul.d" Binary, Float, quiet(double(a) * double(b));
    DivD "div.d" Binary, FloatDivide, quiet(double(a) / double(b));
    SqrtD "sqrt.d" Unary, FloatDivide, quiet(double(a).sqrt());
    NegD "neg.d" Unary, Float, -double(a);
    AbsD "abs.d" Unary, Float, double(a).abs();
    RintD "rint.d" Unary, Float, double(a).round_ties_even();
    CmpEqS "cmp.eq.s" Binary, Float, mask(single(a) == single(b));
    CmpUneS "cmp.une.s" Binary, Float, mask(single(a) != single(b));
    CmpLtS "cmp.lt.s" Binary, Float, mask(single(a) < single(b));
    CmpLeS "cmp.le.s" Binary, Float, mask(single(a) <= single(b));
    CmpEqD "cmp.eq.d" Binary, Float, mask(double(a) == double(b));
    CmpUneD "cmp.une.d" Binary, Float, mask(double(a) != double(b));
    CmpLtD "cmp.lt.d" Binary, Float, mask(double(a) < double(b));
    CmpLeD "cmp.le.d" Binary, Float, mask(double(a) <= double(b));
    CvtSW "cvt.s.w" Unary, Float, int(a) as f32;
    CvtSL "cvt.s.l" Unary, Float, a as f32;
    CvtSD "cvt.s.d" Unary, Float, quiet(double(a) as f32);
    CvtDW "cvt.d.w" Unary, Float, f64::from(int(a));
    CvtDL "cvt.d.l" Unary, Float, a as f64;
    CvtDS "cvt.d.s" Unary, Float, quiet(f64::from(single(a)));
    TruncWS "trunc.w.s" Unary, Float, single(a) as i32;
    TruncWD "trunc.w.d" Unary, Float, double(a) as i32;
    TruncLS "trunc.l.s" Unary, Float, single(a) as i64;
    TruncLD "trunc.l.d" Unary, Float, double(a) as i64;

    Lb "lb" Load(1), Load, a as i8;
    Lbu "lbu" Load(1), Load, a & 0xff;
    Lh "lh" Load(2), Load, a as i16;
    Lhu "lhu" Load(2), Load, a & 0xffff;
    Lw "lw" Load(4), Load, int(a);
    Lwu "lwu" Load(4), Load, a & 0xffff_ffff;
    Ld "ld" Load(8), Load, a;
    Sb "sb" Store(1), Store, 0;
    Sh "sh" Store(2), Store, 0;
    Sw "sw" Store(4), Store, 0;
    Sd "sd" Store(8), Store, 0;
    Rlb "rlb" Load(1), RemoteLoad, a as i8;
    Rlbu "rlbu" Load(1), RemoteLoad, a & 0xff;
    Rlh "rlh" Load(2), RemoteLoad, a as i16;
    Rlhu "rlhu" Load(2), RemoteLoad, a & 0xffff;
    Rlw "rlw" Load(4), RemoteLoad, int(a);
    Rlwu "rlwu" Load(4), RemoteLoad, a & 0xffff_ffff;
    Rld "rld" Load(8), RemoteLoad, a;
    Rsb "rsb" Store(1), RemoteStore, 0;
    Rsh "rsh" Store(2), RemoteStore, 0;
    Rsw "rsw" Store(4), RemoteStore, 0;
    Rsd "rsd" Store(8), RemoteStore, 0;

    Beq "beq" Compare, Branch, a == b;
    Bne "bne" Compare, Branch, a != b;
    Bltc "bltc" Compare, Branch, a < b;
    Bgec "bgec" Compare, Branch, a >= b;
    Bltuc "bltuc" Compare, Branch, (a as u64) < b as u64;
    Bgeuc "bgeuc" Compare, Branch, a as u64 >= b as u64;
    Beqz "beqz" Test, Branch, a == 0;
    Bnez "bnez" Test, Branch, a != 0;
    Bltz "bltz" Test, Branch, a < 0;
    Blez "blez" Test, Branch, a <= 0;
    Bgtz "bgtz" Test, Branch, a > 0;
    Bgez "bgez" Test, Branch, a >= 0;
    J "j" Jump, Jump, 0;
    Jal "jal" Jump, Jump, 0;
    Jr "jr" Indirect, IndirectJump, 0;
    Jalr "jalr" Indirect, IndirectJump, 0;
    Nop "nop" Bare, Alu, 0;
    Syscall "syscall" Service, Syscall, 0;
    Mtc2 "mtc2" Put, Coprocessor, 0;
    Mfc2 "mfc2" Get, Coprocessor, 0;
    Cop2 "cop2" Path, Coprocessor, 0;
    DmaMove "dma.move" Dest, Dma, 0;
    DmaGather "dma.gather" Dest, Dma, 0;
    DmaScatter "dma.scatter" Dest, Dma, 0;
    DmaWait "dma.wait" Source, Dma, 0;
    Signal "signal" Pair, Dma, 0;
    Await "await" Pair, Dma, 0;
    Halt "halt" Bare, Halt, 0;
}

impl Opcode {
    /// The remote form of an ordinary load or store.
    pub fn remote(self) -> Option<Opcode> {
        matches!(self.class(), Class::Load | Class::Store)
            .then(|| Self::from_mnemonic(&format!("r{}", self.mnemonic())))?
    }

    /// The branch that is taken exactly when this one is not.
    pub fn inverse(self) -> Option<Opcode> {
        use Opcode::*;
        let pairs = [
            [Beq, Bne],
            [Bltc, Bgec],
            [Bltuc, Bgeuc],
            [Beqz, Bnez],
            [Bltz, Bgez],
            [Blez, Bgtz],
        ];
        let pair = pairs.into_iter().find(|pair| pair.contains(&self))?;
        pair.into_iter().find(|&other| other != self)
    }

    /// Whether this is a division that faults with `divisor` as its second source.
    pub fn divides_by_zero(self, divisor: i64) -> bool {
        use Opcode::*;
        match self {
            Div | Mod | Divu | Modu => int(divisor) == 0,
            Ddiv | Dmod | Ddivu | Dmodu => divisor == 0,
            _ => false,
        }
    }
}

/// A value as a register holds it.
pub trait Bits {
    fn bits(self) -> i64;
}

macro_rules! bits {
    ($($ty:ty => $convert:expr;)*) => {$(
        impl Bits for $ty {
            #[inline(always)]
            fn bits(self) -> i64 {
                $convert(self)
            }
        }
    )*};
}

bits! {
    bool => i64::from;
    i8 => i64::from;
    i16 => i64::from;
    i32 => i64::from;
    i64 => i64::from;
    u32 => |value| i64::from(value as i32);
    u64 => u64::cast_signed;
    f32 => |value: f32| value.to_bits().bits();
    f64 => |value: f64| value.to_bits().bits();
}

#[inline(always)]
fn int(bits: i64) -> i32 {
    bits as i32
}

#[inline(always)]
fn uint(bits: i64) -> u32 {
    bits as u32
}

/// A register read as a `float`.
#[inline(always)]
pub fn single(bits: i64) -> f32 {
    f32::from_bits(bits as u32)
}

/// A register read as a `double`.
#[inline(always)]
pub fn double(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

/// Hosts differ in the NaN that they make, so arithmetic gives the one positive quiet NaN.
#[inline(always)]
pub(crate) fn quiet<F: Bits + Copy + PartialOrd>(value: F) -> i64 {
    match value.partial_cmp(&value) {
        Some(_) => value.bits(),
        None if size_of::<F>() == 4 => 0x7fc0_0000,
        None => 0x7ff8_0000_0000_0000,
    }
}

#[inline(always)]
fn mask(holds: bool) -> i64 {
    -i64::from(holds)
}

/// The immediate that [`Opcode::evaluate`] takes for a bit field.
pub fn field_immediate(position: u8, size: u8) -> i64 {
    i64::from(position) | i64::from(64 - size) << 8
}

#[inline(always)]
fn field_ones(field: i64) -> i64 {
    u64::MAX.wrapping_shr(uint(field >> 8)).bits()
}

#[inline(always)]
fn extract(value: i64, field: i64) -> i64 {
    value.wrapping_shr(uint(field)) & field_ones(field)
}

#[inline(always)]
fn insert(old: i64, value: i64, field: i64) -> i64 {
    let place = field_ones(field).wrapping_shl(uint(field));
    old & !place | value.wrapping_shl(uint(field)) & place
}
