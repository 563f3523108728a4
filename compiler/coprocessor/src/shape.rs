//! Which blocks and edges of a loop a kernel holds, and the prunes that lead from one to the next.

use crate::body::Body;
use crate::records::Leads;

/// Every block of it lies on a path from the header to the back edge.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    /// By part.
    pub kept: Vec<bool>,
    /// By arm: whether an iteration that takes it stays on the array.
    pub stays: Vec<bool>,
}

impl Shape {
    /// The largest shape whose arms are all `allowed`; none if that leaves no path.
    pub fn within(body: &Body, allowed: impl Fn(usize) -> bool) -> Option<Shape> {
        let (mut returns, mut stays) =
            (vec![false; body.parts.len()], vec![false; body.arms.len()]);
        for (index, arm) in body.arms.iter().enumerate().rev() {
            stays[index] = allowed(index)
                && match arm.to {
                    Leads::Forward(to) => returns[to],
                    to => to == Leads::Again,
                };
            returns[arm.from] |= stays[index];
        }
        let mut kept = vec![false; body.parts.len()];
        kept[0] = true;
        for (arm, stays) in body.arms.iter().zip(&mut stays) {
            *stays &= kept[arm.from];
            if let Leads::Forward(to) = arm.to {
                kept[to] |= *stays;
            }
        }
        returns[0].then_some(Shape { kept, stays })
    }

    pub fn whole(body: &Body) -> Option<Shape> {
        Shape::within(body, |_| true)
    }

    /// All that holds nothing infeasible.
    pub fn feasible(body: &Body) -> Option<Shape> {
        Shape::within(body, |arm| {
            body.parts[body.arms[arm].from].obstacle.is_none()
        })
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        (0..self.kept.len()).filter(|&part| self.kept[part])
    }

    /// The arms that have a sibling to stay by.
    pub fn prune_points(&self, body: &Body) -> Vec<usize> {
        let staying = |part: usize| body.parts[part].arms.clone().filter(|&arm| self.stays[arm]);
        let forks = self.parts().filter(|&part| staying(part).count() > 1);
        forks.flat_map(staying).collect()
    }

    pub fn pruned(&self, body: &Body, point: usize) -> Option<Shape> {
        Shape::within(body, |arm| self.stays[arm] && arm != point)
    }

    /// The arms by which an iteration leaves the array but not the loop.
    pub fn early_exits<'s>(&'s self, body: &'s Body) -> impl Iterator<Item = usize> + 's {
        (0..body.arms.len()).filter(|&index| {
            let arm = &body.arms[index];
            self.kept[arm.from] && !self.stays[index] && arm.to != Leads::Out
        })
    }

    /// By part, the chance that an iteration runs it on the array.
    pub fn frequencies(&self, body: &Body) -> Vec<f64> {
        let mut frequencies = vec![0.0; self.kept.len()];
        frequencies[0] = 1.0;
        for (arm, _) in body
            .arms
            .iter()
            .zip(&self.stays)
            .filter(|(_, stays)| **stays)
        {
            if let Leads::Forward(to) = arm.to {
                frequencies[to] += frequencies[arm.from] * arm.chance;
            }
        }
        frequencies
    }

    /// The chance that an iteration finishes in software.
    pub fn early_exit_rate(&self, body: &Body) -> f64 {
        let frequencies = self.frequencies(body);
        let arms = self.early_exits(body).map(|arm| &body.arms[arm]);
        arms.map(|arm| frequencies[arm.from] * arm.chance).sum()
    }
}
