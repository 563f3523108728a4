//! Joins each send to its receives by replaying a stretch of the run and watching the queues.

use super::sheet::{Sheet, Spot};
use dilp_engine::{Breakpoint, Search, Session};
use dilp_machine::{CodePoint, Cycle, Port, Program, Unit};
use dilp_simulator::{Activity, QueueId, Simulator};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// How long the replay is, in cycles times units.
const BUDGET: Cycle = 160_000;
/// It starts this many cycles before the busiest instruction that is shown first issues.
const RUN_UP: Cycle = 600;

/// The instructions that a word has passed, the sender first.
type Trail = Vec<CodePoint>;

/// Fills in the sheet's trails, and each row's peers.
pub fn join(sheet: &mut Sheet, session: &mut Session) {
    let spots = sheet.spots();
    let hottest = spots
        .keys()
        .copied()
        .max_by_key(|&point| session.issued(point));
    let focus = session.focus_start();
    let start = match hottest.map(|point| session.find(Breakpoint::Instruction(point), focus)) {
        Some(Search::Found(cycle)) => cycle,
        _ => focus,
    };
    for trail in watch(session.seek(start.saturating_sub(RUN_UP))) {
        let (sender, receiver) = (trail[0], trail[trail.len() - 1]);
        let travels = sender.unit.tile() != receiver.unit.tile();
        if let Some(spot) = spots.get(&sender).filter(|_| travels) {
            let to = &mut sheet.row_mut(*spot).to;
            if let Err(place) = to.binary_search(&receiver.unit.tile()) {
                to.insert(place, receiver.unit.tile());
            }
        }
        if let Some(spot) = spots.get(&receiver).filter(|_| travels) {
            sheet.row_mut(*spot).from = Some(sender.unit.tile());
        }
        let shown: Vec<Spot> = trail
            .iter()
            .filter_map(|point| spots.get(point).copied())
            .collect();
        if shown.len() > 1 {
            sheet.trails.push(shown);
        }
    }
}

/// The distinct trails of the words that are both sent and received in the next stretch of the run.
fn watch(simulator: &mut Simulator) -> BTreeSet<Trail> {
    let mesh = simulator.program().mesh;
    let unseen = |id| {
        (
            id,
            VecDeque::from(vec![None; simulator.queue(id).words.len()]),
        )
    };
    let mut network = Network {
        queues: QueueId::all(mesh).map(unseen).collect(),
        ended: BTreeSet::new(),
    };
    let units: Vec<Unit> = mesh
        .units()
        .filter(|&unit| simulator.program().code_len(unit) > 0)
        .collect();
    for _ in 0..BUDGET / units.len().max(1) as Cycle {
        if simulator.outcome().is_some() {
            break;
        }
        let views = units.iter().map(|&unit| simulator.unit(unit));
        for view in views.filter(|view| view.activity == Activity::Busy) {
            network.issue(simulator.program(), view.point);
        }
        simulator.run_until(simulator.now() + 1);
    }
    network.ended
}

/// The simulator's queues again, with a trail in place of each word: none for one sent unseen.
struct Network {
    queues: BTreeMap<QueueId, VecDeque<Option<Trail>>>,
    ended: BTreeSet<Trail>,
}

impl Network {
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
            self.ended.extend(word);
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
            self.ended.extend(word.filter(|_| onward.is_empty()));
        }
    }
}
