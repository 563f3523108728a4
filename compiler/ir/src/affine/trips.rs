//! How often a loop runs, read from the test at its end.

use super::{Affine, Polynomial};
use crate::{BlockId, Compare, End, LoopId, Op, Type, Value};

/// How far up the dominator tree to look for the test that guards a loop.
const GUARD_REACH: usize = 12;

/// A loop goes back to its header while `distance - step * counter` is above zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TripCount {
    /// Invariant in the loop.
    pub distance: Polynomial,
    /// Above zero.
    pub step: i32,
    /// Whether `distance` is known to be above `-step`, so that rounding `distance / step` up gives
    /// the count. Where it is not, and the test is no `!=`, the body runs once.
    pub guarded: bool,
    /// Whether the count is guarded, and nothing else ends the loop.
    pub exact: bool,
}

impl TripCount {
    /// How often the loop goes back, given that it is guarded, if that is a polynomial.
    pub fn back_edges(&self) -> Option<Polynomial> {
        let offset = self.distance.offset();
        let symbolic = self.distance.clone() + offset.wrapping_neg();
        let rounded = offset.checked_add(self.step - 1)?.div_euclid(self.step);
        Some(symbolic.divided(self.step)? + rounded)
    }

    /// How often the body runs, if that is a number known now.
    pub fn constant(&self) -> Option<u32> {
        let back_edges = self.back_edges().filter(|_| self.exact)?.constant()?;
        Some(back_edges as u32 + 1)
    }
}

/// What a branch shows of a difference.
enum Fact {
    Positive(Polynomial),
    NotZero(Polynomial),
}

impl Affine<'_> {
    /// What holds when `block` leaves by its edge `index`.
    fn fact(&self, block: BlockId, index: usize) -> Option<Fact> {
        let End::Branch { condition, .. } = self.function.blocks[block].end else {
            return None;
        };
        let test = &self.function.values[condition];
        let holds = index == 0;
        let Op::Compare(compare) = test.op else {
            return holds.then(|| Fact::NotZero(self.at(condition, block)));
        };
        if self.function.ty(test.args[0]) != Type::I32 {
            return None;
        }
        let margin = self.at(test.args[1], block) - &self.at(test.args[0], block);
        let margin = match compare {
            Compare::Eq | Compare::Ne => {
                return (holds == (compare == Compare::Ne)).then_some(Fact::NotZero(margin));
            }
            Compare::Lt | Compare::LtUnsigned => margin,
            Compare::Le | Compare::LeUnsigned => margin + 1,
        };
        Some(Fact::Positive(if holds { margin } else { margin * -1 + 1 }))
    }

    /// Counts are those of unbounded integers: they hold where the two sides of the test start
    /// less than 2^31 apart, and the counter does not wrap on its way.
    pub(super) fn count_trips(&self, id: LoopId, latch: BlockId) -> Option<TripCount> {
        let data = &self.flow.loops[id];
        if !data.exits.iter().any(|exit| exit.from == latch) {
            return None;
        }
        let fact = self.fact(latch, data.back_edges[0].index)?;
        let (Fact::Positive(margin) | Fact::NotZero(margin)) = &fact;
        let (mut distance, slope) = self.progression(margin, id)?;
        let mut step = slope.constant()?.checked_neg()?;
        if let Fact::NotZero(_) = fact {
            distance = distance * step.signum();
            step = step.checked_abs()?;
            distance.divided(step)?;
        }
        let guarded = self.is_positive(&(distance.clone() + step), data.header);
        let trips = TripCount {
            distance,
            step,
            guarded,
            exact: guarded && data.exits.len() == 1,
        };
        (step > 0 && !self.may_wrap(id, latch, &trips)).then_some(trips)
    }

    /// Whether wrapping may make the test disagree with the count: where both sides are numbers
    /// it is tried, and elsewhere an unsigned counter may step over zero.
    fn may_wrap(&self, id: LoopId, latch: BlockId, trips: &TripCount) -> bool {
        let condition = self.function.blocks[latch].end.operand();
        let test = condition.map(|condition| &self.function.values[condition]);
        let Some(&Value {
            op: Op::Compare(compare),
            ref args,
            ..
        }) = test
        else {
            return false;
        };
        let side = |index: usize| self.progression(&self.at(args[index], latch), id);
        let (Some(x), Some(y)) = (side(0), side(1)) else {
            return true;
        };
        let falls = x.1.offset().min(y.1.offset()) < -1;
        let goes_back = |count: i32| {
            let [x, y] = [&x, &y].map(|(start, step)| (step.clone() * count + start).constant());
            let holds = compare.evaluate(Type::I32, x?.into(), y?.into());
            Some(holds == (self.flow.loops[id].back_edges[0].index == 0))
        };
        let last = trips.back_edges().and_then(|count| count.constant());
        match last.and_then(|last| Some((last, goes_back(0)?, goes_back(last)?))) {
            Some((last, at_first, at_last)) => at_last || at_first != (last > 0),
            None => falls && matches!(compare, Compare::LtUnsigned | Compare::LeUnsigned),
        }
    }

    /// Whether `form` is above zero whenever `block` runs.
    fn is_positive(&self, form: &Polynomial, block: BlockId) -> bool {
        if let Some(number) = form.constant() {
            return number > 0;
        }
        let above = std::iter::successors(Some(block), |&it| self.flow.dominators.parent(it));
        above.take(GUARD_REACH).any(|guarded| {
            let entries = match self.flow.loops.headed_by(guarded) {
                Some(id) => &self.flow.loops[id].entries,
                None => self.flow.cfg.incoming(guarded),
            };
            matches!(entries, [edge] if matches!(
                self.fact(edge.from, edge.index),
                Some(Fact::Positive(known)) if (form.clone() - &known).constant() >= Some(0)
            ))
        })
    }
}
