//! Division by constants, as multiplication (Granlund and Montgomery).

use super::Numbering;
use super::algebra::width;
use super::range::Range;
use dilp_ir::Binary::{self, *};
use dilp_ir::{Compare, Emit, Op, Type, Unary, ValueId};

/// `x / divisor` is `x * factor >> (width + shift)`.
struct Reciprocal {
    factor: u128,
    shift: u32,
}

impl Reciprocal {
    /// One that is exact up to `most` and whose factor fits the width, if there is any.
    fn new(divisor: u128, most: u128, width: u32) -> Option<Reciprocal> {
        (0..=divisor.ilog2()).find_map(|shift| {
            let scale = 1 << (width + shift);
            let factor = scale / divisor + 1;
            ((factor * divisor - scale) * most < scale).then_some(Reciprocal { factor, shift })
        })
    }
}

impl Numbering<'_> {
    pub(super) fn divide_by_number(
        &mut self,
        binary: Binary,
        x: ValueId,
        bits: i64,
    ) -> Option<ValueId> {
        let ty = self.function.ty(x);
        let range = self.range(x);
        let unsigned = matches!(binary, DivUnsigned | RemUnsigned) || (range.low >= 0 && bits > 0);
        let wants_quotient = matches!(binary, Div | DivUnsigned);
        let quotient = match bits {
            0 => return None,
            1 => x,
            _ if !unsigned => self.signed_quotient(x, bits, ty)?,
            ..0 => {
                let divisor = self.number(bits, ty);
                let once = self.compare(Compare::LeUnsigned, divisor, x);
                self.unary(Unary::Convert, once, ty)
            }
            _ if bits.count_ones() > 1 => self.unsigned_quotient(x, bits, ty),
            _ if wants_quotient => self.immediate(ShiftRightUnsigned, x, bits.ilog2().into()),
            _ => return Some(self.immediate(And, x, bits - 1)),
        };
        if wants_quotient {
            return Some(quotient);
        }
        let product = self.immediate(Mul, quotient, bits);
        let remainder = self.binary(Sub, x, product);
        if unsigned && bits > 0 {
            self.ranges[remainder] = Some(Range {
                low: 0,
                high: bits - 1,
            });
        }
        Some(remainder)
    }

    fn unsigned_quotient(&mut self, x: ValueId, divisor: i64, ty: Type) -> ValueId {
        let width = 8 * ty.bytes();
        let most = match self.range(x) {
            Range { low: 0.., high } => high as u128,
            _ => (1 << width) - 1,
        };
        let divisor = divisor as u128;
        if let Some(Reciprocal { factor, shift }) = Reciprocal::new(divisor, most, width) {
            let high = self.immediate(MulHighUnsigned, x, factor as i64);
            return self.immediate(ShiftRightUnsigned, high, shift.into());
        }
        // The factor needs one more bit, which adding `x` supplies; halving first avoids a carry.
        let shift = divisor.ilog2();
        let factor = (1 << (width + shift + 1)) / divisor + 1;
        let high = self.immediate(MulHighUnsigned, x, factor as i64);
        let rest = self.binary(Sub, x, high);
        let half = self.immediate(ShiftRightUnsigned, rest, 1);
        let sum = self.binary(Add, half, high);
        self.immediate(ShiftRightUnsigned, sum, shift.into())
    }

    fn signed_quotient(&mut self, x: ValueId, divisor: i64, ty: Type) -> Option<ValueId> {
        let (size, width) = (divisor.unsigned_abs(), width(ty));
        let quotient = if size == 1 {
            x
        } else if size.is_power_of_two() {
            let shift = i64::from(size.ilog2());
            let sign = self.immediate(ShiftRight, x, if shift == 1 { 0 } else { width - 1 });
            let bias = self.immediate(ShiftRightUnsigned, sign, width - shift);
            let biased = self.binary(Add, x, bias);
            self.immediate(ShiftRight, biased, shift)
        } else {
            let Reciprocal { factor, shift } =
                Reciprocal::new(size.into(), 1 << (width - 1), width as u32)?;
            let mut high = self.immediate(MulHigh, x, factor as i64);
            if factor >> (width - 1) != 0 {
                high = self.binary(Add, high, x);
            }
            let floor = self.immediate(ShiftRight, high, shift.into());
            let sign = self.immediate(ShiftRight, x, width - 1);
            self.binary(Sub, floor, sign)
        };
        Some(if divisor < 0 {
            self.negate(quotient)
        } else {
            quotient
        })
    }

    /// Saves a second division where the quotient is at hand.
    pub(super) fn remainder_from_quotient(
        &mut self,
        binary: Binary,
        x: ValueId,
        y: ValueId,
    ) -> Option<ValueId> {
        let division = if binary == Rem { Div } else { DivUnsigned };
        let quotient = self.lookup(Op::Binary(division), &[x, y], self.function.ty(x))?;
        let product = self.binary(Mul, quotient, y);
        Some(self.binary(Sub, x, product))
    }

    /// A float's division by a power of two is exactly a multiplication.
    pub(super) fn divide_by_power(&mut self, x: ValueId, y: ValueId, ty: Type) -> Option<ValueId> {
        let divisor = self.function.bits(y)?;
        let inverse = Div.evaluate(ty, Unary::Convert.evaluate(Type::I32, ty, 1), divisor)?;
        let is_power = |bits| {
            let wide = Unary::Convert.evaluate(ty, Type::F64, bits);
            f64::from_bits(wide as u64).is_normal() && wide << 12 == 0
        };
        (is_power(divisor) && is_power(inverse)).then(|| self.immediate(Mul, x, inverse))
    }
}
