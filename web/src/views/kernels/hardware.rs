//! One loop's data path, and the load graph of them all, with what the run measured.

use super::diagram::{Card, Diagram, Look, Tie};
use super::model::{Scene, count, title};
use crate::components::Fact;
use dilp_compiler::coprocessor::records::{CoprocessorRecord, LoopRecord, PathRecord, Verdict};
use dilp_engine::Session;
use dilp_machine::array::{Operand, Operation, PathNodeId};
use dilp_machine::{FileId, Origin};
use dilp_simulator::{Activity, PathUse};

fn used(session: &Session, record: &PathRecord) -> PathUse {
    session.simulator().path_use(record.id)
}

pub fn data_path(session: &Session, record: &PathRecord) -> Scene {
    let (program, table) = (
        session.program(),
        session.request().options.machine.operators,
    );
    let path = &program.paths[record.id];
    let (mut cards, mut ties, mut next_row) = (Vec::new(), Vec::new(), 0);
    for ((id, node), text) in path.nodes.iter().zip(path.node_texts()) {
        let (first, rows) = (next_row, u32::from(node.cost(&table).rows));
        next_row += rows;
        let place = match rows {
            0 => "wire".into(),
            1 => format!("row {first}"),
            _ => format!("rows {first}–{}", next_row - 1),
        };
        let numbers = node.sources().filter_map(|source| match source {
            Operand::Number(number) if matches!(node.operation, Operation::Compute(_)) => {
                Some(number.to_string())
            }
            _ => None,
        });
        let words = [node.operation.name()].into_iter().chain(numbers);
        let name = node
            .name
            .as_ref()
            .map(|name| format!("{name}: "))
            .unwrap_or_default();
        let inputs = node.sources().filter_map(|source| match source {
            Operand::Register(number) => Some(format!(
                " $c{number} is {}.",
                record.inputs[usize::from(number) - 1]
            )),
            _ => None,
        });
        let mut sites = program.site_chain(node.site);
        let site = sites.find(|site| site.origin == Origin::User && site.file == FileId::default());
        cards.push(Card {
            title: name + &words.collect::<Vec<_>>().join(" "),
            detail: format!("{place} · stage {}", node.at / path.interval),
            tip: format!(
                "{text}, in cycle {}.{}",
                node.at,
                inputs.collect::<String>()
            ),
            colour: Some((node.at / path.interval) as usize),
            look: if record.critical.contains(&id) {
                Look::Critical
            } else {
                Look::Plain
            },
            lines: site.map(|site| site.line).into_iter().collect(),
        });
        let index = |id: PathNodeId| id.as_u32() as usize;
        ties.extend(node.sources().filter_map(Operand::node).map(|from| Tie {
            ends: [index(from), index(id)],
            look: if node.operation == Operation::Carry {
                Look::Carried
            } else {
                Look::Plain
            },
            ..Tie::default()
        }));
    }
    let tally = |test: fn(Operation) -> bool| {
        path.nodes.values().filter(|it| test(it.operation)).count() as f64
    };
    let (used, length) = (used(session, record), path.length(&table));
    let fallback = "The code around it counts the cycles that it saves, and takes the software loop while it is losing.";
    Scene {
        diagram: Diagram::new(cards, ties),
        notes: record
            .has_fallback
            .then(|| fallback.into())
            .into_iter()
            .collect(),
        facts: vec![
            Fact::new(
                "Rows",
                next_row.into(),
                "The data path's area, by the operator table.",
            ),
            Fact::new(
                "Interval",
                path.interval.into(),
                "The cycles between the starts of two iterations.",
            ),
            Fact::new(
                "Stages",
                length.div_ceil(path.interval).into(),
                "How many iterations are in flight at once.",
            ),
            Fact::new(
                "Queues",
                tally(Operation::uses_queue),
                "Accesses of constant stride, which need no address and no port.",
            ),
            Fact::new(
                "Port accesses",
                tally(Operation::uses_port),
                "Accesses that each take a cycle of the one memory port.",
            ),
            Fact::new(
                "Loads reused",
                record.reused as f64,
                "Loads that take their value from an earlier iteration instead.",
            ),
            Fact::new(
                "Runs",
                used.runs as f64,
                "How often the processor started it, as simulated.",
            ),
            Fact::new(
                "Iterations",
                used.iterations as f64,
                "The iterations that it began, as simulated.",
            ),
            Fact::new(
                "Cycles",
                used.cycles as f64,
                "The cycles that it ran, as simulated.",
            ),
        ],
        handles: Vec::new(),
    }
}

pub fn load_graph(session: &Session, record: &CoprocessorRecord) -> Scene {
    let wanted = |&index: &usize| {
        matches!(
            record.loops[index].verdict,
            Verdict::OnArray | Verdict::Thrashes
        )
    };
    let mut shown: Vec<usize> = (0..record.loops.len()).filter(wanted).collect();
    shown.sort_by_key(|&index| record.loops[index].line);
    let card = |chosen: &LoopRecord| {
        let rows = chosen
            .steps
            .last()
            .and_then(|step| step.estimate)
            .map_or(0, |it| it.rows);
        let configuration = chosen
            .path
            .as_ref()
            .map(|path| session.program().paths[path.id].configuration);
        let used = chosen.path.as_ref().map(|path| used(session, path));
        Card {
            title: title(chosen),
            detail: configuration.map_or(format!("{rows} rows · in software"), |it| {
                format!("{rows} rows · configuration {it}")
            }),
            tip: used.map_or(
                format!("It {}.", chosen.verdict),
                |PathUse {
                     runs, misses, hits, ..
                 }| {
                    format!(
                        "{runs} runs; loaded {misses} times from memory and {hits} from the cache."
                    )
                },
            ),
            colour: configuration.map(|number| number as usize),
            look: if used.is_some() {
                Look::Plain
            } else {
                Look::Victim
            },
            lines: vec![chosen.line],
        }
    };
    let place = |index: usize| shown.iter().position(|&it| it == index);
    let ties = record.transitions.iter().filter_map(|edge| {
        Some(Tie {
            ends: [place(edge.from)?, place(edge.to)?],
            label: count(edge.count),
            ..Tie::default()
        })
    });
    let paths = || record.loops.iter().filter_map(|it| it.path.as_ref());
    let total =
        |of: fn(PathUse) -> u64| paths().map(|path| of(used(session, path))).sum::<u64>() as f64;
    let (machine, tally) = (
        session.request().options.machine,
        session.simulator().tally(super::PROCESSOR),
    );
    Scene {
        diagram: Diagram::new(
            shown
                .iter()
                .map(|&index| card(&record.loops[index]))
                .collect(),
            ties.collect(),
        ),
        notes: vec![format!(
            "An arrow tells how often one data path is expected to follow another. Those of one colour are loaded together. The array has {} rows, and its cache {}.",
            machine.array_rows, machine.cache_rows
        )],
        facts: vec![
            Fact::new(
                "Loads from memory",
                total(|used| used.misses),
                "Configurations that the cache did not hold, as simulated.",
            ),
            Fact::new(
                "Loads from the cache",
                total(|used| used.hits),
                "Configurations that the cache held, as simulated.",
            ),
            Fact::new(
                "Reconfiguration",
                tally[Activity::Reconfiguration] as f64,
                Activity::Reconfiguration.definition(),
            ),
        ],
        handles: Vec::new(),
    }
}
