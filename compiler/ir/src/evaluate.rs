//! What each operation gives, on bits as registers hold them. Constant folding and the
//! interpreter share it, and it agrees with the machine.

use crate::{Binary, Compare, Function, Op, Type, Unary, ValueId};
use dilp_machine::{double, single};

fn single_bits(value: f32) -> i64 {
    i64::from(value.to_bits() as i32)
}

fn double_bits(value: f64) -> i64 {
    value.to_bits() as i64
}

/// A float of either type; widening is exact.
fn float(ty: Type, bits: i64) -> f64 {
    match ty {
        Type::F32 => single(bits).into(),
        _ => double(bits),
    }
}

/// Rounds to a float type. A double is wide enough that rounding a single's sum, product,
/// quotient or root twice equals rounding it once. Hosts differ in the NaNs they make, so all
/// become one.
fn float_bits(ty: Type, value: f64) -> i64 {
    match ty {
        Type::F32 if value.is_nan() => single_bits(f32::NAN),
        Type::F32 => single_bits(value as f32),
        _ if value.is_nan() => double_bits(f64::NAN),
        _ => double_bits(value),
    }
}

impl Unary {
    /// The result, of type `to`, for an argument of type `from`.
    #[inline]
    pub fn evaluate(self, from: Type, to: Type, x: i64) -> i64 {
        let sign = -1 << (8 * to.bytes() - 1);
        match self {
            Unary::Neg => x ^ sign,
            Unary::Abs => x & !sign,
            Unary::Sqrt => float_bits(to, float(from, x).sqrt()),
            Unary::Extend8 => (x as i8).into(),
            Unary::Extend16 => (x as i16).into(),
            Unary::Convert => convert(from, to, x),
            Unary::ZeroExtend => (x as u32).into(),
            Unary::Bitcast => x,
            Unary::Machine(opcode) => to.wrap(opcode.evaluate(x, 0, 0, 0)),
        }
    }
}

/// Floats that are out of an integer's range saturate, and a NaN gives zero.
fn convert(from: Type, to: Type, x: i64) -> i64 {
    match (from.is_float(), to) {
        (false, Type::I32 | Type::I64) => to.wrap(x),
        (false, Type::F32) => single_bits(x as f32),
        (false, Type::F64) => double_bits(x as f64),
        (true, Type::I32) => (float(from, x) as i32).into(),
        (true, Type::I64) => float(from, x) as i64,
        (true, Type::F32 | Type::F64) => float_bits(to, float(from, x)),
    }
}

impl Binary {
    /// The result, or `None` for an integer division by zero, which is a fault.
    #[inline]
    pub fn evaluate(self, ty: Type, x: i64, y: i64) -> Option<i64> {
        if ty.is_float() {
            return Some(float_bits(ty, self.on_floats(float(ty, x), float(ty, y))));
        }
        let width = 8 * ty.bytes();
        let unsigned = |bits: i64| bits as u64 & (u64::MAX >> (64 - width));
        let count = y as u32 & (width - 1);
        Some(ty.wrap(match self {
            Binary::Add => x.wrapping_add(y),
            Binary::Sub => x.wrapping_sub(y),
            Binary::Mul => x.wrapping_mul(y),
            Binary::Div | Binary::Rem if y == 0 => return None,
            Binary::Div => x.wrapping_div(y),
            Binary::Rem => x.wrapping_rem(y),
            Binary::DivUnsigned => unsigned(x).checked_div(unsigned(y))? as i64,
            Binary::RemUnsigned => unsigned(x).checked_rem(unsigned(y))? as i64,
            Binary::MulHigh => ((i128::from(x) * i128::from(y)) >> width) as i64,
            Binary::MulHighUnsigned => {
                ((u128::from(unsigned(x)) * u128::from(unsigned(y))) >> width) as i64
            }
            Binary::And => x & y,
            Binary::Or => x | y,
            Binary::Xor => x ^ y,
            Binary::ShiftLeft => x << count,
            Binary::ShiftRight => x >> count,
            Binary::ShiftRightUnsigned => (unsigned(x) >> count) as i64,
            Binary::RotateRight if ty == Type::I32 => (x as u32).rotate_right(count).into(),
            Binary::RotateRight => x.rotate_right(count),
        }))
    }

    #[inline]
    fn on_floats(self, x: f64, y: f64) -> f64 {
        match self {
            Binary::Add => x + y,
            Binary::Sub => x - y,
            Binary::Mul => x * y,
            Binary::Div => x / y,
            _ => unreachable!("{self:?} takes integers"),
        }
    }
}

impl Compare {
    /// Whether the comparison holds for arguments of type `ty`.
    #[inline]
    pub fn evaluate(self, ty: Type, x: i64, y: i64) -> bool {
        match self {
            // Sign extension keeps the unsigned order.
            Compare::LtUnsigned | Compare::LeUnsigned => self.holds(x as u64, y as u64),
            _ if ty.is_float() => self.holds(float(ty, x), float(ty, y)),
            _ => self.holds(x, y),
        }
    }

    #[inline]
    fn holds<T: PartialOrd>(self, x: T, y: T) -> bool {
        match self {
            Compare::Eq => x == y,
            Compare::Ne => x != y,
            Compare::Lt | Compare::LtUnsigned => x < y,
            Compare::Le | Compare::LeUnsigned => x <= y,
        }
    }
}

impl Function {
    /// The bits that `op` gives as a `ty`, if it only computes, its arguments are numbers known
    /// now, and it does not fault.
    pub fn evaluate(&self, op: Op, args: &[ValueId], ty: Type) -> Option<i64> {
        let bits = |index: usize| self.bits(args[index]);
        match op {
            Op::Const(bits) => Some(bits),
            Op::Unary(unary) => Some(unary.evaluate(self.ty(args[0]), ty, bits(0)?)),
            Op::Binary(binary) => binary.evaluate(ty, bits(0)?, bits(1)?),
            Op::Compare(compare) => {
                let holds = compare.evaluate(self.ty(args[0]), bits(0)?, bits(1)?);
                Some(holds.into())
            }
            Op::Select => bits(if bits(0)? != 0 { 1 } else { 2 }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap_to_their_type() {
        let min = i64::from(i32::MIN);
        assert_eq!(Binary::Div.evaluate(Type::I32, min, -1), Some(min));
        assert_eq!(Binary::Rem.evaluate(Type::I64, 7, 0), None);
        assert_eq!(Binary::ShiftLeft.evaluate(Type::I32, 1, 63), Some(min));
        let high = Binary::MulHighUnsigned.evaluate(Type::I32, -1, -1);
        assert_eq!(high, Some(-2));
        assert!(Compare::LtUnsigned.evaluate(Type::I32, 1, min));
    }

    #[test]
    fn floats_saturate_and_keep_their_sign_extended() {
        let to_int = |x: f32| Unary::Convert.evaluate(Type::F32, Type::I32, single_bits(x));
        assert_eq!(to_int(1e20), i32::MAX.into());
        assert_eq!(to_int(f32::NAN), 0);
        assert_eq!(to_int(-2.9), -2);
        let negated = Unary::Neg.evaluate(Type::F32, Type::F32, single_bits(1.5));
        assert_eq!(negated, single_bits(-1.5));
    }
}
