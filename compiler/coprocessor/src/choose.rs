//! Forms one loop's kernel, by either method and then by hand, and judges it.

use crate::body::Body;
use crate::kernel::Kernel;
use crate::records::{Obstacle, Phase, Step, Verdict};
use crate::shape::Shape;
use crate::{Kernels, hyperblock, prune};
use dilp_ir::Module;

/// The array must be estimated to take less than this share of the processor's time.
const MARGIN: f64 = 0.9;

/// A kernel, and the steps that led to it.
pub struct Trail {
    pub shape: Shape,
    /// None while the shape holds something that the array cannot do.
    pub kernel: Option<Kernel>,
    pub steps: Vec<Step>,
}

impl Trail {
    pub fn step(&mut self, body: &Body, phase: Phase, shape: Shape, kernel: Option<Kernel>) {
        self.steps.push(Step {
            phase,
            kept: shape.kept.clone(),
            pruned: shape.early_exits(body).collect(),
            points: shape.prune_points(body),
            estimate: kernel.as_ref().map(|kernel| kernel.estimate),
        });
        (self.shape, self.kernel) = (shape, kernel);
    }

    /// A restored edge brings back all that is feasible behind it.
    fn edit(&mut self, body: &Body, feasible: &Shape, edge: usize, pruned: bool) {
        let mut cuts: Vec<usize> = self
            .shape
            .early_exits(body)
            .filter(|&it| it != edge)
            .collect();
        cuts.extend(pruned.then_some(edge));
        let shape = Shape::within(body, |arm| feasible.stays[arm] && !cuts.contains(&arm));
        if let Some(shape) = shape.filter(|it| *it != self.shape) {
            let kernel = Kernel::new(body, &shape);
            self.step(body, Phase::ByHand, shape, kernel);
        }
    }
}

pub struct Choice {
    pub steps: Vec<Step>,
    pub outcome: Result<Kernel, Verdict>,
    /// Whether the user asked for it, gain or not.
    pub forced: bool,
}

pub fn choose(module: &Module, body: &Body) -> Choice {
    let options = body.scope.options;
    let edits = || options.edits.iter().filter(|edit| edit.key == body.key());
    let forced = options.force || edits().next().is_some();
    let Some(whole) = Shape::whole(body) else {
        return Choice {
            steps: Vec::new(),
            outcome: Err(Verdict::TooLong),
            forced,
        };
    };
    let feasible = Shape::feasible(body);
    let kernel = (feasible.as_ref() == Some(&whole))
        .then(|| Kernel::new(body, &whole))
        .flatten();
    let mut trail = Trail {
        shape: whole.clone(),
        kernel: None,
        steps: Vec::new(),
    };
    trail.step(body, Phase::Whole, whole, kernel);
    let Some(feasible) = feasible else {
        return Choice {
            steps: trail.steps,
            outcome: Err(infeasible(module, body)),
            forced,
        };
    };
    prune::remove_infeasible(body, &feasible, &mut trail);
    if forced || is_tenable(body, &feasible) {
        match options.kernels {
            Kernels::Pruning => prune::prune(body, &mut trail),
            Kernels::Hyperblocks => hyperblock::grow(body, &mut trail),
        }
    }
    edits().for_each(|edit| trail.edit(body, &feasible, edit.edge, edit.pruned));
    let outcome = match trail.kernel {
        _ if !forced && !is_tenable(body, &feasible) => Err(Verdict::NoGain),
        None => Err(Verdict::Infeasible(Obstacle::Wide, 0)),
        Some(kernel) if kernel.estimate.rows > body.scope.machine.array_rows => {
            Err(Verdict::TooLarge(kernel.estimate.rows))
        }
        Some(kernel) if !kernel.fits() => Err(Verdict::TooLong),
        Some(kernel) if forced || kernel.cycles() < MARGIN * body.cycles_in_software() => {
            Ok(kernel)
        }
        Some(_) => Err(Verdict::NoGain),
    };
    Choice {
        steps: trail.steps,
        outcome,
        forced,
    }
}

/// A loop is not worth pruning if it mostly leaves the array already, or takes less time than
/// loading a single row.
fn is_tenable(body: &Body, feasible: &Shape) -> bool {
    feasible.early_exit_rate(body) < 0.75
        && body.cycles_in_software() > body.scope.machine.row_load.into()
}

/// Names the obstacle that is met most often.
fn infeasible(module: &Module, body: &Body) -> Verdict {
    let blocked = body
        .parts
        .iter()
        .rev()
        .filter(|part| part.obstacle.is_some());
    let worst = blocked.max_by(|one, other| one.count.total_cmp(&other.count));
    let (obstacle, inst) = worst
        .and_then(|part| part.obstacle)
        .expect("something is in the way");
    Verdict::Infeasible(
        obstacle,
        module.user_line(body.scope.function.values[inst].site),
    )
}
