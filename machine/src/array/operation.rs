//! What a node of a data path can do: spelling, operator and meaning. Every value has 32 bits.

use super::Operator;
use serde::{Deserialize, Serialize};

macro_rules! functions {
    (|$a:ident, $b:ident| $($variant:ident $name:literal $operator:ident $arity:literal $meaning:expr;)*) => {
        /// An operation whose result follows from its operands alone.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Function { $($variant,)* }

        impl Function {
            const ALL: &[Function] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn operator(self) -> Operator {
                match self { $(Self::$variant => Operator::$operator,)* }
            }

            fn arity(self) -> usize {
                match self { $(Self::$variant => $arity,)* }
            }

            /// None for a division by zero.
            #[inline]
            pub fn evaluate(self, $a: i32, $b: i32) -> Option<i32> {
                Some(match self { $(Self::$variant => $meaning,)* })
            }
        }
    };
}

functions! { |a, b|
    Add "add" Add 2 a.wrapping_add(b);
    Sub "sub" Add 2 a.wrapping_sub(b);
    And "and" Logic 2 a & b;
    Or "or" Logic 2 a | b;
    Xor "xor" Logic 2 a ^ b;
    Eq "eq" Compare 2 (a == b).into();
    Ne "ne" Compare 2 (a != b).into();
    Lt "lt" Compare 2 (a < b).into();
    Le "le" Compare 2 (a <= b).into();
    LtUnsigned "ltu" Compare 2 ((a as u32) < b as u32).into();
    LeUnsigned "leu" Compare 2 (a as u32 <= b as u32).into();
    ShiftLeft "sll" Shift 2 a.wrapping_shl(b as u32);
    ShiftRight "sra" Shift 2 a.wrapping_shr(b as u32);
    ShiftRightUnsigned "srl" Shift 2 (a as u32).wrapping_shr(b as u32) as i32;
    RotateRight "rotr" Shift 2 a.rotate_right(b as u32);
    Mul "mul" Multiply 2 a.wrapping_mul(b);
    MulHigh "muh" Multiply 2 ((i64::from(a) * i64::from(b)) >> 32) as i32;
    MulHighUnsigned "muhu" Multiply 2 ((u64::from(a as u32) * u64::from(b as u32)) >> 32) as i32;
    Div "div" Divide 2 (b != 0).then(|| a.wrapping_div(b))?;
    Rem "mod" Divide 2 (b != 0).then(|| a.wrapping_rem(b))?;
    DivUnsigned "divu" Divide 2 (a as u32).checked_div(b as u32)? as i32;
    RemUnsigned "modu" Divide 2 (a as u32).checked_rem(b as u32)? as i32;
    SignExtend8 "seb" Wiring 1 (a as i8).into();
    SignExtend16 "seh" Wiring 1 (a as i16).into();
    ZeroExtend8 "zeb" Wiring 1 a & 0xff;
    ZeroExtend16 "zeh" Wiring 1 a & 0xffff;
}

/// The size of an element in memory, and how a load extends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Width {
    Byte,
    UnsignedByte,
    Half,
    UnsignedHalf,
    Word,
}

impl Width {
    const ALL: [Width; 5] = [
        Self::Byte,
        Self::UnsignedByte,
        Self::Half,
        Self::UnsignedHalf,
        Self::Word,
    ];

    pub fn bytes(self) -> usize {
        [1, 1, 2, 2, 4][self as usize]
    }

    #[inline]
    pub fn extension(self) -> Option<Function> {
        match self {
            Width::Byte => Some(Function::SignExtend8),
            Width::UnsignedByte => Some(Function::ZeroExtend8),
            Width::Half => Some(Function::SignExtend16),
            Width::UnsignedHalf => Some(Function::ZeroExtend16),
            Width::Word => None,
        }
    }

    fn suffix(self) -> &'static str {
        ["b", "bu", "h", "hu", "w"][self as usize]
    }
}

/// The comments give the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    Compute(Function),
    /// `condition, if_not_zero, if_zero`
    Mux,
    /// `first, next`: gives `first` in the first iteration, and then the previous one's `next`.
    Carry,
    /// `address`
    Load(Width),
    /// `address, value`
    Store(Width),
    /// `start, stride`: a load through a queue, one stride further in each iteration.
    Read(Width),
    /// `start, stride, value`
    Write(Width),
    /// `results...`: ends the run, with its own number in `$c0` and the results from `$c1` up.
    Exit,
}

impl Operation {
    pub fn from_name(name: &str) -> Option<Operation> {
        let accesses = [Self::Load, Self::Store, Self::Read, Self::Write];
        (Function::ALL.iter().copied().map(Self::Compute))
            .chain([Self::Mux, Self::Carry, Self::Exit])
            .chain(
                accesses
                    .into_iter()
                    .flat_map(|access| Width::ALL.map(access)),
            )
            .find(|operation| operation.name() == name)
    }

    pub fn name(self) -> String {
        match self {
            Self::Compute(function) => function.name().into(),
            Self::Mux => "mux".into(),
            Self::Carry => "carry".into(),
            Self::Load(width) => format!("load.{}", width.suffix()),
            Self::Store(width) => format!("store.{}", width.suffix()),
            Self::Read(width) => format!("read.{}", width.suffix()),
            Self::Write(width) => format!("write.{}", width.suffix()),
            Self::Exit => "exit".into(),
        }
    }

    /// None for any number.
    pub fn arity(self) -> Option<usize> {
        match self {
            Self::Compute(function) => Some(function.arity()),
            Self::Load(_) => Some(1),
            Self::Carry | Self::Store(_) | Self::Read(_) => Some(2),
            Self::Mux | Self::Write(_) => Some(3),
            Self::Exit => None,
        }
    }

    pub fn is_store(self) -> bool {
        matches!(self, Self::Store(_) | Self::Write(_))
    }

    /// Whether it acts, under a guard, instead of giving a value.
    pub fn acts(self) -> bool {
        self.is_store() || self == Self::Exit
    }

    pub fn uses_port(self) -> bool {
        matches!(self, Self::Load(_) | Self::Store(_))
    }

    pub fn uses_queue(self) -> bool {
        matches!(self, Self::Read(_) | Self::Write(_))
    }
}
