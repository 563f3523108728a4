//! What holds along an edge, and for how long a test between two counters holds. Both ways of
//! counting a loop's trips, [`crate::Counter`] and [`crate::Affine::trips`], rest on these.

use crate::{Compare, EdgeId, End, Function, Op, Type, ValueId};

/// A comparison between two `I32`s.
#[derive(Clone, Copy)]
pub struct Condition {
    pub compare: Compare,
    /// None is zero.
    pub sides: [Option<ValueId>; 2],
}

impl Function {
    /// What holds whenever control takes `edge`, if it leaves a branch on 32-bit integers.
    pub fn condition_on(&self, edge: EdgeId) -> Option<Condition> {
        let End::Branch { condition, .. } = self.blocks[edge.from].end else {
            return None;
        };
        let test = &self.values[condition];
        let (mut compare, mut sides) = match test.op {
            Op::Compare(_) if self.ty(test.args[0]) != Type::I32 => return None,
            Op::Compare(compare) => (compare, [Some(test.args[0]), Some(test.args[1])]),
            _ => (Compare::Ne, [Some(condition), None]),
        };
        if edge.index == 1 {
            compare = compare.opposite(Type::I32)?;
            sides.reverse();
        }
        Some(Condition { compare, sides })
    }
}

impl Compare {
    /// The number that the low 32 of `bits` are to this comparison.
    pub(crate) fn read(self, bits: i64) -> i64 {
        match self.is_unsigned() {
            true => (bits as u32).into(),
            false => (bits as i32).into(),
        }
    }

    /// How far past the other side a side that closes in by `step` may land when an ordering fails.
    pub(crate) fn overshoot(self, step: i64) -> i64 {
        step - step.signum() * i64::from(!self.is_inclusive())
    }

    /// How many times in a row it holds between two sides that start at `starts` and gain `steps`
    /// each time. None if it would fail only after a side has wrapped.
    pub(crate) fn times_held(self, starts: [i64; 2], steps: [i64; 2]) -> Option<u32> {
        let [left, right] = starts.map(|bits| self.read(bits));
        let closing = steps[0] - steps[1];
        let times = match self {
            Compare::Ne if closing != 0 => {
                let gap = self.read(right - left);
                (gap % closing == 0).then_some(gap / closing)?
            }
            Compare::Ne | Compare::Eq => return None,
            _ if closing <= 0 => return None,
            _ => {
                let margin = (right - left + i64::from(self.is_inclusive())).max(0);
                let times = (margin + closing - 1) / closing;
                let lasts = [left + times * steps[0], right + times * steps[1]];
                lasts
                    .iter()
                    .all(|&last| self.read(last) == last)
                    .then_some(times)?
            }
        };
        u32::try_from(times).ok().filter(|&times| times < u32::MAX)
    }
}
