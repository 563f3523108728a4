//! Rules for comparisons and selects.

use super::Numbering;
use dilp_ir::{Binary, Compare, Emit, Op, Type, ValueId};

impl Numbering<'_> {
    pub(super) fn fold_compare(
        &mut self,
        compare: Compare,
        x: ValueId,
        y: ValueId,
    ) -> Option<ValueId> {
        let is_float = self.function.ty(x).is_float();
        let is_equality = matches!(compare, Compare::Eq | Compare::Ne);
        let known = self.decision(compare, x, y).or_else(|| {
            let difference = self.function.difference(x, y);
            let is_fixed =
                |value| matches!(self.function.op(value), Op::Address(..) | Op::Slot(..));
            match difference {
                _ if is_float => None,
                // Addresses in one object do not wrap.
                Some(gap)
                    if gap == 0 || is_equality || is_fixed(x) || self.stays_natural(y, gap) =>
                {
                    Some(compare.evaluate(Type::I64, gap.wrapping_add(1 << 32), 1 << 32))
                }
                _ if is_equality && is_fixed(x) && self.function.bits(y) == Some(0) => {
                    Some(compare == Compare::Ne)
                }
                _ => self.range(x).decides(compare, self.range(y)),
            }
        });
        if let Some(holds) = known {
            return Some(self.function.int(holds.into()));
        }
        if is_float || !is_equality {
            return None;
        }
        if self.function.bits(x).is_some() {
            return Some(self.compare(compare, y, x));
        }
        let bits = self.function.bits(y)?;
        if self.is_truth(x) {
            let same = (compare == Compare::Ne) == (bits == 0);
            return if same { Some(x) } else { self.invert(x) };
        }
        let (left, right) = (self.function.operands(x, Binary::Sub))
            .or_else(|| self.function.operands(x, Binary::Xor))?;
        (bits == 0 && self.has_one_use(x)).then(|| self.compare(compare, left, right))
    }

    /// Whether neither the `I32` nor its sum with `gap` can be negative or wrap.
    pub(super) fn stays_natural(&self, value: ValueId, gap: i64) -> bool {
        let range = self.range(value);
        self.function.ty(value) == Type::I32
            && range.low + gap.min(0) >= 0
            && range.high + gap <= i32::MAX.into()
    }

    /// The test that holds when the truth value does not, where that takes no more operations.
    pub(super) fn invert(&mut self, test: ValueId) -> Option<ValueId> {
        for (binary, dual) in [(Binary::And, Binary::Or), (Binary::Or, Binary::And)] {
            let is_comparison =
                |it| matches!(self.function.op(it), Op::Compare(_)) && self.has_one_use(it);
            if let Some((x, y)) = self.function.operands(test, binary)
                && self.has_one_use(test)
                && is_comparison(x)
                && is_comparison(y)
            {
                let (x, y) = (self.invert(x)?, self.invert(y)?);
                return Some(self.binary(dual, x, y));
            }
        }
        let Op::Compare(compare) = self.function.op(test) else {
            return None;
        };
        let [x, y] = [0, 1].map(|index| self.function.values[test].args[index]);
        Some(self.compare(compare.opposite(self.function.ty(x))?, y, x))
    }

    pub(super) fn fold_select(
        &mut self,
        test: ValueId,
        yes: ValueId,
        no: ValueId,
    ) -> Option<ValueId> {
        if let Some(holds) = self.outcome(test).or((yes == no).then_some(true)) {
            return Some(if holds { yes } else { no });
        }
        let (compare, x, y) = self.as_comparison(test);
        if x != test && y == self.function.int(0) {
            match compare {
                Compare::Ne => return Some(self.select(x, yes, no)),
                Compare::Eq => return Some(self.select(x, no, yes)),
                _ => {}
            }
        }
        let under_test = |value: ValueId, arm: usize| match &self.function.values[value] {
            inner if inner.op == Op::Select && inner.args[0] == test => inner.args[arm],
            _ => value,
        };
        let arms = (under_test(yes, 1), under_test(no, 2));
        if arms != (yes, no) {
            return Some(self.select(test, arms.0, arms.1));
        }
        if self.function.ty(yes).is_float() {
            return None;
        }
        (self.select_truth(test, yes, no)).or_else(|| self.factor_select(test, yes, no))
    }

    /// A choice between truth values is logic.
    fn select_truth(&mut self, test: ValueId, yes: ValueId, no: ValueId) -> Option<ValueId> {
        if !self.is_truth(yes) || !self.is_truth(no) {
            return None;
        }
        let (compare, binary, other) = match (self.function.bits(yes), self.function.bits(no)) {
            (Some(1), Some(0)) => return Some(self.compare_with(Compare::Ne, test, 0)),
            (Some(0), Some(1)) => return Some(self.compare_with(Compare::Eq, test, 0)),
            _ if !self.is_truth(test) => return None,
            (_, Some(0)) => (Compare::Ne, Binary::And, yes),
            (Some(1), _) => (Compare::Ne, Binary::Or, no),
            (_, Some(1)) => (Compare::Eq, Binary::Or, yes),
            _ => return None,
        };
        let test = self.compare_with(compare, test, 0);
        Some(self.binary(binary, test, other))
    }

    /// `c ? x + a : x + b` becomes `x + (c ? a : b)`, which takes the choice off a running sum.
    fn factor_select(&mut self, test: ValueId, yes: ValueId, no: ValueId) -> Option<ValueId> {
        let ty = self.function.ty(yes);
        let zero = self.number(0, ty);
        for binary in [Binary::Add, Binary::Sub, Binary::Or, Binary::Xor] {
            // Each way to read a value as `x` and what is applied to it.
            let readings = |value: ValueId| {
                let pair = self.function.operands(value, binary);
                let swapped = pair.filter(|_| binary != Binary::Sub).map(|(x, y)| (y, x));
                [Some((value, zero)), pair, swapped].into_iter().flatten()
            };
            let common = readings(yes).find_map(|(x, a)| {
                let (_, b) = readings(no).find(|&(other, _)| other == x)?;
                Some((x, a, b))
            });
            let Some((x, a, b)) = common.filter(|&(x, ..)| !self.function.op(x).is_constant())
            else {
                continue;
            };
            let is_free = self.is_truth(a) && self.is_truth(b);
            if is_free
                || [yes, no]
                    .iter()
                    .all(|&arm| arm == x || self.has_one_use(arm))
            {
                let operand = self.select(test, a, b);
                return Some(self.binary(binary, x, operand));
            }
        }
        None
    }
}
