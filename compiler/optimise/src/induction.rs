//! Induction variables, and the one among them that ends a loop.

use crate::code::{Appender, Emit, Inspect, opposite};
use dilp_ir::{
    Binary, BlockId, Compare, Definitions, EdgeId, End, Flow, Function, Loop, LoopId, Op, Type,
    ValueId,
};

/// A loop, with the means to tell what is computed inside it.
#[derive(Clone, Copy)]
pub struct Nest<'a> {
    pub flow: &'a Flow,
    pub definitions: &'a Definitions,
    pub id: LoopId,
}

/// A header's parameter that grows by the same amount in each iteration.
#[derive(Clone, Copy)]
pub struct Induction {
    pub param: ValueId,
    /// Its place among the parameters.
    pub index: usize,
    pub init: ValueId,
    pub next: ValueId,
    pub step: ValueId,
}

/// The latch goes round again while `compare` holds between `bound` and the induction variable
/// plus `lead`. The variable stands on the left if it rises, and on the right if it falls.
#[derive(Clone, Copy)]
pub struct Counter {
    pub induction: Induction,
    pub step: i64,
    lead: i64,
    compare: Compare,
    /// None for zero.
    bound: Option<ValueId>,
    pub back: EdgeId,
    pub exit: EdgeId,
}

impl<'a> Nest<'a> {
    /// The loops of `flow`, inner before outer.
    pub fn all(
        flow: &'a Flow,
        definitions: &'a Definitions,
    ) -> impl DoubleEndedIterator<Item = Nest<'a>> {
        flow.loops.iter().map(move |(id, _)| Nest {
            flow,
            definitions,
            id,
        })
    }

    pub fn body(self) -> &'a Loop {
        &self.flow.loops[self.id]
    }

    pub fn holds(self, block: BlockId) -> bool {
        self.flow.loops.contains(self.id, block)
    }

    pub fn is_invariant(self, value: ValueId) -> bool {
        self.definitions[value].is_none_or(|home| !self.holds(home))
    }

    /// The preheader of a normalised loop.
    pub fn preheader(self) -> BlockId {
        self.body().entries[0].from
    }

    /// Whether every iteration of a normalised loop runs `block`, the last one too.
    pub fn always_runs(self, block: BlockId) -> bool {
        let mut ends = self.body().exits.iter().chain(&self.body().back_edges);
        ends.all(|edge| self.flow.dominators.dominates(block, edge.from))
    }

    /// How many iterations one entry runs, by the profile.
    pub fn mean_trips(self, function: &Function) -> f64 {
        let entries = self.body().entries.iter();
        let entered: f64 = entries.map(|&edge| function.edge_count(edge)).sum();
        function.blocks[self.body().header].count / entered.max(f64::MIN_POSITIVE)
    }

    pub fn inductions(self, function: &Function) -> Vec<Induction> {
        let body = self.body();
        let (&[entry], &[back]) = (&body.entries[..], &body.back_edges[..]) else {
            return Vec::new();
        };
        let induction = |(index, &param): (usize, &ValueId)| {
            let next = function.edge(back).args[index];
            let (x, y) = function.operands(next, Binary::Add)?;
            let step = if x == param { y } else { x };
            let steady = (x == param || y == param) && self.is_invariant(step);
            (steady && function.ty(param) == Type::I32).then(|| Induction {
                param,
                index,
                init: function.edge(entry).args[index],
                next,
                step,
            })
        };
        let params = function.blocks[body.header].params.iter();
        params.enumerate().filter_map(induction).collect()
    }

    pub fn counter(self, function: &Function) -> Option<Counter> {
        let back = *self.body().back_edges.first()?;
        let End::Branch { condition, .. } = function.blocks[back.from].end else {
            return None;
        };
        let exit = EdgeId {
            index: 1 - back.index,
            ..back
        };
        if self.holds(function.edge(exit).to) {
            return None;
        }
        let test = &function.values[condition];
        let (mut compare, mut sides) = match test.op {
            Op::Compare(compare) => (compare, [Some(test.args[0]), Some(test.args[1])]),
            _ => (Compare::Ne, [Some(condition), None]),
        };
        if back.index == 1 {
            compare = opposite(compare, Type::I32)?;
            sides.reverse();
        }
        let side = (sides.iter()).position(|side| side.is_some_and(|it| !self.is_invariant(it)))?;
        let (tested, bound) = (sides[side]?, sides[1 - side]);
        if bound.is_some_and(|bound| !self.is_invariant(bound)) {
            return None;
        }
        self.inductions(function).into_iter().find_map(|induction| {
            let counter = Counter {
                induction,
                step: function.bits(induction.step).filter(|&step| step != 0)?,
                lead: function.difference(tested, induction.param)?,
                compare,
                bound,
                back,
                exit,
            };
            let approaches = compare == Compare::Ne || (side == 0) == (counter.step > 0);
            (approaches && counter.ends_without_wrapping(function)).then_some(counter)
        })
    }
}

impl Counter {
    fn is_unsigned(self) -> bool {
        matches!(self.compare, Compare::LtUnsigned | Compare::LeUnsigned)
    }

    fn is_inclusive(self) -> bool {
        matches!(self.compare, Compare::Le | Compare::LeUnsigned)
    }

    /// The number that the bits of `value` are to the comparison.
    fn read(self, bits: i64) -> i64 {
        match self.is_unsigned() {
            true => (bits as u32).into(),
            false => (bits as i32).into(),
        }
    }

    fn known_bound(self, function: &Function) -> Option<i64> {
        let bits = self.bound.map_or(Some(0), |bound| function.bits(bound));
        bits.map(|bits| self.read(bits))
    }

    /// An unknown bound is taken to be far from the ends of the signed range and from the top of
    /// the unsigned one. Stepping over zero, however, is a common mistake.
    fn ends_without_wrapping(self, function: &Function) -> bool {
        let overshoot = self.step - self.step.signum() * i64::from(!self.is_inclusive());
        match (self.compare, self.known_bound(function)) {
            (Compare::Eq, _) => false,
            (Compare::Ne, _) => true,
            (_, Some(bound)) => self.read(bound + overshoot) == bound + overshoot,
            (_, None) => !self.is_unsigned() || overshoot >= 0,
        }
    }

    /// How many iterations run unless another exit is taken, if that is known now.
    pub fn known_trips(self, function: &Function) -> Option<u32> {
        let init = self.induction.init;
        let stride = self.step.abs();
        let further = if self.compare == Compare::Ne {
            let ahead = match self.bound {
                Some(bound) => function.difference(bound, init)?,
                None => -function.bits(init)?,
            };
            let gap = (ahead - self.lead) * self.step.signum();
            (gap >= 0 && gap % stride == 0).then_some(gap / stride)?
        } else {
            let ahead = match (function.bits(init), self.known_bound(function)) {
                (Some(init), Some(bound)) => bound - self.read(init + self.lead),
                _ if self.is_unsigned() => return None,
                _ => function.difference(self.bound?, init)? - self.lead,
            };
            let gap = ahead * self.step.signum();
            ((gap + i64::from(self.is_inclusive())).max(0) + stride - 1) / stride
        };
        u32::try_from(further + 1).ok()
    }

    /// Whether the variable never falls below its first value.
    pub fn rises_to_signed_bound(self) -> bool {
        self.compare == Compare::Lt && self.step == 1 && self.lead == 1
    }

    /// Whether `span` is exact: a test for inequality may be stepped over.
    pub fn always_ends(self, function: &Function) -> bool {
        self.compare != Compare::Ne || self.step.abs() == 1 || self.known_trips(function).is_some()
    }

    /// Computes, ahead of the loop, the number of iterations times the size of the step.
    pub fn span(self, out: &mut impl Emit) -> ValueId {
        let stride = self.step.abs();
        if let Some(trips) = self.known_trips(out.function()) {
            return out.number(i64::from(trips) * stride, Type::I32);
        }
        let bound = self.bound.unwrap_or_else(|| out.number(0, Type::I32));
        let towards = |value| match self.step > 0 {
            true => (value, bound),
            false => (bound, value),
        };
        let first = out.immediate(Binary::Add, self.induction.init, self.lead);
        let before = out.immediate(Binary::Add, first, -self.step);
        let (low, high) = towards(before);
        let gap = out.binary(Binary::Sub, high, low);
        if self.compare == Compare::Ne {
            return gap;
        }
        let gap = out.immediate(Binary::Add, gap, stride - i64::from(!self.is_inclusive()));
        let excess = out.immediate(Binary::RemUnsigned, gap, stride);
        let span = out.binary(Binary::Sub, gap, excess);
        // The outer test repeats the guard of a rotated loop, so both selects usually fold away.
        let mut result = out.number(stride, Type::I32);
        for (low, high) in [towards(first), towards(before)] {
            let within = out.compare(self.compare, low, high);
            result = out.select(within, span, result);
        }
        result
    }

    /// Makes the latch go round again until `value` reaches `limit`.
    pub fn retest(self, function: &mut Function, value: ValueId, limit: ValueId) {
        let compare = [Compare::Ne, Compare::Eq][self.back.index];
        let test = Appender::new(function, self.back.from).compare(compare, value, limit);
        if let End::Branch { condition, .. } = &mut function.blocks[self.back.from].end {
            *condition = test;
        }
    }
}
