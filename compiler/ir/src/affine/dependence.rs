//! Whether two accesses can touch the same byte, and how many iterations apart.

use super::{Affine, Factor, Polynomial};
use crate::{LoopId, ValueId};

/// When a second access may touch a byte that a first one did, within one run of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overlap {
    pub same_iteration: bool,
    /// The fewest iterations, one or more, by which the second may come later.
    pub carried: Option<u32>,
}

impl Overlap {
    pub const NEVER: Overlap = Overlap {
        same_iteration: false,
        carried: None,
    };
    pub const ALWAYS: Overlap = Overlap {
        same_iteration: true,
        carried: Some(1),
    };
}

impl Affine<'_> {
    /// Compares two loads or stores in the loop `within`, or with `None` in one run of
    /// straight code. It judges by their addresses alone; [`crate::PointsTo`] may know more.
    pub fn overlap(&self, within: Option<LoopId>, first: ValueId, second: ValueId) -> Overlap {
        let accesses = [first, second].map(|inst| self.function.values[inst].op.access());
        let [Some(a), Some(b)] = accesses else {
            return Overlap::ALWAYS;
        };
        if a.volatile && b.volatile {
            return Overlap::ALWAYS;
        }
        let (from, to) = (self.address(first), self.address(second));
        let other_object = from.base().zip(to.base()).is_some_and(|(x, y)| x != y);
        if other_object || (a.group != b.group && a.group.min(b.group) != 0) {
            return Overlap::NEVER;
        }
        let changes_inside = |factor| {
            let loops = &self.flow.loops;
            within.is_some_and(|id| {
                loops[id]
                    .children
                    .iter()
                    .any(|&it| !self.is_fixed(factor, it))
            })
        };
        // They overlap when the second starts between these bounds from the first.
        let (low, high) = (1 - i64::from(b.bytes), i64::from(a.bytes) - 1);
        let gap = to.clone() - &from;
        let recedes = |id| {
            let (start, step) = self.progression(&gap, id)?;
            let (start, step) = (i64::from(start.constant()?), step.constant()?);
            let one_stays = self.is_invariant(&from, id) || self.is_invariant(&to, id);
            Some(one_stays && ((start > high && step > 0) || (start < low && step < 0)))
        };
        if within.and_then(recedes) == Some(true) {
            return Overlap::NEVER;
        }
        let gap = gap.constant();
        let Some(gap) = gap else {
            return Overlap::ALWAYS;
        };
        if let Some(id) = within.filter(|_| from.factors().any(changes_inside)) {
            let reach = (high - i64::from(gap)).max(i64::from(gap) - low);
            let is_clear = self
                .clearance(&from, id)
                .is_some_and(|bytes| i64::from(bytes) > reach);
            return Overlap {
                same_iteration: true,
                carried: (!is_clear).then_some(1),
            };
        }
        let stride = within.and_then(|id| self.progression(&from, id)?.1.constant());
        Overlap {
            same_iteration: (low..=high).contains(&gap.into()),
            carried: match stride {
                Some(stride) => first_within(gap.into(), stride.into(), low, high),
                None => Some(1),
            },
        }
    }

    /// The bytes from the highest that an address gets in one iteration of a loop, as the loops
    /// inside move it, to the lowest in the next.
    fn clearance(&self, address: &Polynomial, id: LoopId) -> Option<i32> {
        let (rest, mut clearance) = address.split(Factor::Counter(id))?;
        let moving = rest
            .terms()
            .iter()
            .filter(|term| term.factors.iter().any(|&it| !self.is_fixed(it, id)));
        for term in moving {
            let [Factor::Counter(inner)] = term.factors[..] else {
                return None;
            };
            let trips = self
                .trips(inner)
                .filter(|it| it.exact && it.provisos.is_empty())?;
            let last = trips
                .back_edges()
                .filter(|last| self.is_invariant(last, id))?;
            clearance = clearance - &(last * term.coefficient.checked_abs()?);
        }
        clearance.constant()
    }
}

/// The least `count` from 1 up that brings `start + count * stride` into `low..=high`.
fn first_within(start: i64, stride: i64, low: i64, high: i64) -> Option<u32> {
    if stride < 0 {
        return first_within(-start, -stride, -high, -low);
    }
    let count = (low - start + stride - 1)
        .checked_div(stride)
        .unwrap_or(1)
        .max(1);
    let hits = (low..=high).contains(&(start + count * stride));
    u32::try_from(count).ok().filter(|_| hits)
}
