//! Induction variables, and the one among them that ends a loop. They are read off the instructions,
//! so a pass may ask while it rewrites; [`crate::Affine`] sees further, but is a snapshot.

use crate::{
    Binary, BlockId, Builder, Compare, Condition, Definitions, EdgeId, Emit, End, Flow, Function,
    Loop, LoopId, Type, ValueId,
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
    pub lead: i64,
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
        self.flow.always_runs(self.id, block)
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
        let Condition { compare, sides } = function.condition_on(back)?;
        let exit = EdgeId {
            index: 1 - back.index,
            ..back
        };
        if self.holds(function.edge(exit).to) {
            return None;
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
            (approaches && compare != Compare::Eq && counter.wraps(function) != Some(true))
                .then_some(counter)
        })
    }
}

impl Counter {
    fn known_bound(self, function: &Function) -> Option<i64> {
        let bits = self.bound.map_or(Some(0), |bound| function.bits(bound));
        bits.map(|bits| self.compare.read(bits))
    }

    /// Whether the variable may step over the end of its type, so that the loop runs longer than
    /// [`Counter::span`] says; none if that depends on an unknown bound.
    fn wraps(self, function: &Function) -> Option<bool> {
        let overshoot = self.compare.overshoot(self.step);
        if self.compare == Compare::Ne || overshoot == 0 {
            return Some(false);
        }
        let furthest = self.known_bound(function)? + overshoot;
        Some(self.compare.read(furthest) != furthest)
    }

    pub fn may_wrap(self, function: &Function) -> bool {
        self.wraps(function) != Some(false) && self.known_trips(function).is_none()
    }

    /// How many iterations run unless another exit is taken, if that is known now.
    pub fn known_trips(self, function: &Function) -> Option<u32> {
        match (
            function.bits(self.induction.init),
            self.known_bound(function),
        ) {
            (Some(init), Some(bound)) => self.trips_between(init, bound),
            _ => self
                .apparent_trips(function)
                .filter(|_| self.compare == Compare::Ne),
        }
    }

    /// From the start to the bound, if that is known now.
    pub fn distance(self, function: &Function) -> Option<i64> {
        function.difference(self.bound?, self.induction.init)
    }

    /// As `known_trips`, for a bound that is a known distance from an unknown start, if nothing wraps.
    pub fn apparent_trips(self, function: &Function) -> Option<u32> {
        // From the middle of the range, signed and unsigned orders agree.
        const MIDDLE: i64 = 1 << 30;
        let distance = self.distance(function)?;
        self.trips_between(MIDDLE, MIDDLE + distance)
            .filter(|_| distance.abs() < MIDDLE)
    }

    fn trips_between(self, init: i64, bound: i64) -> Option<u32> {
        let further = match self.step > 0 {
            true => self
                .compare
                .times_held([init + self.lead, bound], [self.step, 0]),
            false => self
                .compare
                .times_held([bound, init + self.lead], [0, self.step]),
        };
        Some(further? + 1)
    }

    /// What, if it holds ahead of the loop, makes [`Counter::apparent_trips`] right: the variable
    /// starts on the near side of its bound, and cannot step over it. An inclusive bound may be the
    /// type's last value, which C lets only a loop that `is_silent`, with no call or other exit, ignore.
    pub fn guard(
        self,
        function: &Function,
        is_silent: bool,
    ) -> Option<(Compare, ValueId, ValueId)> {
        let (init, bound) = (self.induction.init, self.bound?);
        let distance = self.distance(function)? * self.step.signum();
        let lands = match self.compare.is_inclusive() {
            true => self.step.abs() == 1 && is_silent,
            false => distance % self.step == 0,
        };
        let (left, right) = if self.step > 0 {
            (init, bound)
        } else {
            (bound, init)
        };
        (lands && distance > 0 && self.lead == self.step).then_some((self.compare, left, right))
    }

    /// Whether the variable never falls below its first value.
    pub fn rises_to_signed_bound(self) -> bool {
        self.compare == Compare::Lt && self.step == 1 && self.lead == 1
    }

    /// Whether `span` is exact: a test for inequality may be stepped over.
    pub fn always_ends(self, function: &Function) -> bool {
        self.compare != Compare::Ne || self.step.abs() == 1 || self.known_trips(function).is_some()
    }

    /// Computes, ahead of the loop, the number of iterations times the size of the step. A variable
    /// that wraps only makes the loop run longer.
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
        let gap = out.immediate(
            Binary::Add,
            gap,
            stride - i64::from(!self.compare.is_inclusive()),
        );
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

    /// Computes whether the loop goes on after the iteration that steps the variable to `next`.
    pub fn goes_on(self, out: &mut impl Emit, next: ValueId) -> ValueId {
        let tested = out.immediate(Binary::Add, next, self.lead - self.step);
        let bound = self.bound.unwrap_or_else(|| out.int(0));
        match self.step > 0 {
            true => out.compare(self.compare, tested, bound),
            false => out.compare(self.compare, bound, tested),
        }
    }

    /// Makes the latch go round again until `value` reaches `limit`.
    pub fn retest(self, function: &mut Function, value: ValueId, limit: ValueId) {
        let compare = [Compare::Ne, Compare::Eq][self.back.index];
        let test = Builder::new(function, self.back.from).compare(compare, value, limit);
        if let End::Branch { condition, .. } = &mut function.blocks[self.back.from].end {
            *condition = test;
        }
    }
}
