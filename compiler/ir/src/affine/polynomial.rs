//! Sums of products of unknowns, in 32-bit arithmetic that wraps as the machine's does.

use crate::{LoopId, SlotId, Symbol, ValueId};
use smallvec::{SmallVec, smallvec};
use std::ops::{Add, Mul, Sub};

/// An unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Factor {
    Symbol(Symbol),
    Slot(SlotId),
    /// A value that the analysis does not look into.
    Value(ValueId),
    /// How many times the loop has gone back to its header since it was entered.
    Counter(LoopId),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term<F = Factor> {
    /// In order; none for a constant.
    pub factors: SmallVec<[F; 2]>,
    pub coefficient: i32,
}

/// Its terms are in order, distinct and not zero, so equal polynomials compare equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sum<F>(Vec<Term<F>>);

/// A sum over the unknowns of a function in the IR.
pub type Polynomial = Sum<Factor>;

impl<F> Default for Sum<F> {
    fn default() -> Self {
        Sum(Vec::new())
    }
}

impl From<Factor> for Polynomial {
    fn from(factor: Factor) -> Self {
        Sum::unknown(factor)
    }
}

impl Polynomial {
    /// The static object or slot that this is an address in, if it shows.
    pub fn base(&self) -> Option<Factor> {
        let is_base = |factor: &Factor| matches!(factor, Factor::Symbol(_) | Factor::Slot(_));
        let mut bases = self
            .0
            .iter()
            .filter(|term| term.factors.iter().any(is_base));
        let (term, None) = (bases.next()?, bases.next()) else {
            return None;
        };
        (term.coefficient == 1 && term.factors.len() == 1).then(|| term.factors[0])
    }
}

impl<F: Copy + Ord> FromIterator<Term<F>> for Sum<F> {
    fn from_iter<I: IntoIterator<Item = Term<F>>>(terms: I) -> Self {
        let mut terms: Vec<Term<F>> = terms.into_iter().collect();
        terms.sort_unstable();
        terms.dedup_by(|later, kept| {
            let alike = later.factors == kept.factors;
            if alike {
                kept.coefficient = kept.coefficient.wrapping_add(later.coefficient);
            }
            alike
        });
        terms.retain(|term| term.coefficient != 0);
        Sum(terms)
    }
}

impl<F: Copy + Ord> From<i32> for Sum<F> {
    fn from(coefficient: i32) -> Self {
        let factors = SmallVec::new();
        Sum::from_iter([Term {
            factors,
            coefficient,
        }])
    }
}

impl<F: Copy + Ord> Sum<F> {
    pub fn unknown(factor: F) -> Self {
        Sum(vec![Term {
            factors: smallvec![factor],
            coefficient: 1,
        }])
    }

    pub fn terms(&self) -> &[Term<F>] {
        &self.0
    }

    /// Every unknown, as often as it occurs.
    pub fn factors(&self) -> impl Iterator<Item = F> + '_ {
        self.0.iter().flat_map(|term| &term.factors).copied()
    }

    /// The term with no unknown.
    pub fn offset(&self) -> i32 {
        let constant = self.0.first().filter(|term| term.factors.is_empty());
        constant.map_or(0, |term| term.coefficient)
    }

    pub fn constant(&self) -> Option<i32> {
        self.factors().next().is_none().then(|| self.offset())
    }

    /// Gives `(rest, slope)` such that this is `rest + slope * factor`, if it is linear in `factor`.
    pub fn split(&self, factor: F) -> Option<(Sum<F>, Sum<F>)> {
        let terms = self.0.iter().cloned();
        let (mut slope, rest): (Vec<_>, _) = terms.partition(|it| it.factors.contains(&factor));
        for term in &mut slope {
            let degree = term.factors.len();
            term.factors.retain(|other| *other != factor);
            if term.factors.len() + 1 != degree {
                return None;
            }
        }
        Some((Sum(rest), slope.into_iter().collect()))
    }

    /// The quotient, if every term divides evenly.
    pub fn divided(&self, divisor: i32) -> Option<Sum<F>> {
        let divide = |term: &Term<F>| {
            (term.coefficient.checked_rem(divisor)? == 0).then(|| Term {
                factors: term.factors.clone(),
                coefficient: term.coefficient / divisor,
            })
        };
        self.0.iter().map(divide).collect()
    }

    /// Puts a polynomial for each unknown that `replace` has one for.
    pub fn substitute(&self, mut replace: impl FnMut(F) -> Option<Sum<F>>) -> Sum<F> {
        let expand = |term: &Term<F>| {
            let factors = term.factors.iter();
            let factors = factors.map(|&it| replace(it).unwrap_or_else(|| Sum::unknown(it)));
            let start = Sum::from(term.coefficient);
            factors.fold(start, |product, factor| product * &factor).0
        };
        self.0.iter().flat_map(expand).collect()
    }

    /// Whether it is small enough to be worth following.
    pub fn is_small(&self) -> bool {
        self.0.len() <= 12 && self.0.iter().all(|term| term.factors.len() <= 4)
    }
}

impl<F: Copy + Ord> Add<&Sum<F>> for Sum<F> {
    type Output = Sum<F>;

    fn add(self, other: &Sum<F>) -> Sum<F> {
        self.0.into_iter().chain(other.0.iter().cloned()).collect()
    }
}

impl<F: Copy + Ord> Add<i32> for Sum<F> {
    type Output = Sum<F>;

    fn add(self, number: i32) -> Sum<F> {
        self + &Sum::from(number)
    }
}

impl<F: Copy + Ord> Sub<&Sum<F>> for Sum<F> {
    type Output = Sum<F>;

    fn sub(self, other: &Sum<F>) -> Sum<F> {
        self + &(other.clone() * -1)
    }
}

impl<F: Copy + Ord> Mul<i32> for Sum<F> {
    type Output = Sum<F>;

    fn mul(mut self, number: i32) -> Sum<F> {
        self.0.retain_mut(|term| {
            term.coefficient = term.coefficient.wrapping_mul(number);
            term.coefficient != 0
        });
        self
    }
}

impl<F: Copy + Ord> Mul<&Sum<F>> for Sum<F> {
    type Output = Sum<F>;

    fn mul(self, other: &Sum<F>) -> Sum<F> {
        let pairs = self
            .0
            .iter()
            .flat_map(|x| other.0.iter().map(move |y| (x, y)));
        pairs.map(|(x, y)| x.times(y)).collect()
    }
}

impl<F: Copy + Ord> Term<F> {
    fn times(&self, other: &Term<F>) -> Term<F> {
        let mut factors = self.factors.clone();
        factors.extend_from_slice(&other.factors);
        factors.sort_unstable();
        let coefficient = self.coefficient.wrapping_mul(other.coefficient);
        Term {
            factors,
            coefficient,
        }
    }
}
