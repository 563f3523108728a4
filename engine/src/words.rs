//! Follows each word from its send to its receives, by replaying a stretch of a run beside a copy
//! of its queues.

use dilp_machine::{CodePoint, Cycle, Port, Program, Unit};
use dilp_simulator::{Activity, QueueId, Simulator};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The instructions that a word has passed, the sender first.
pub type Trail = Vec<CodePoint>;

/// Runs on for `budget` cycles, summed over the units that have code, and gives the trail of each
/// word that is both sent and received meanwhile.
pub fn follow_words(simulator: &mut Simulator, budget: Cycle, arrived: &mut dyn FnMut(Trail)) {
    let mesh = simulator.program().mesh;
    let unseen = |id| (id, vec![None; simulator.queue(id).words.len()].into());
    let mut network = Network {
        queues: QueueId::all(mesh).map(unseen).collect(),
        arrived,
    };
    let units: Vec<Unit> = mesh
        .units()
        .filter(|&unit| simulator.program().code_len(unit) > 0)
        .collect();
    for _ in 0..budget / units.len().max(1) as Cycle {
        if simulator.outcome().is_some() {
            break;
        }
        let views = units.iter().map(|&unit| simulator.unit(unit));
        for view in views.filter(|view| view.activity == Activity::Busy) {
            network.issue(simulator.program(), view.point);
        }
        simulator.run_until(simulator.now() + 1);
    }
}

/// The simulator's queues again, with a trail in place of each word: none for one sent unseen.
struct Network<'a> {
    queues: BTreeMap<QueueId, VecDeque<Option<Trail>>>,
    arrived: &'a mut dyn FnMut(Trail),
}

impl Network<'_> {
    fn take(&mut self, queue: Option<QueueId>, by: CodePoint) -> Option<Trail> {
        let mut trail = self.queues.get_mut(&queue?)?.pop_front()??;
        trail.push(by);
        Some(trail)
    }

    fn issue(&mut self, program: &Program, point: CodePoint) {
        let (tile, index) = (point.unit.tile(), point.index as usize);
        let code = &program.tiles[tile.index()];
        if let Unit::Processor(_) = point.unit {
            let instr = code.processor[index].instr;
            let word = self.take(instr.receives().then_some(QueueId::Receive(tile)), point);
            word.into_iter().for_each(&mut self.arrived);
            if instr.sends() {
                self.queues
                    .entry(QueueId::Send(tile))
                    .or_default()
                    .push_back(Some(vec![point]));
            }
            return;
        }
        let instr = &code.switch[index].instr;
        for source in instr.sources().collect::<BTreeSet<Port>>() {
            let word = self.take(QueueId::source(program.mesh, tile, source), point);
            let routes = instr.routes.iter().filter(|route| route.from == source);
            let onward: Vec<QueueId> = routes
                .filter_map(|route| QueueId::destination(tile, route.to))
                .collect();
            for &queue in &onward {
                self.queues
                    .entry(queue)
                    .or_default()
                    .push_back(word.clone());
            }
            word.filter(|_| onward.is_empty())
                .into_iter()
                .for_each(&mut self.arrived);
        }
    }
}
