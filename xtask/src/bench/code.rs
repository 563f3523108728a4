//! The speed of generated code, in simulated cycles, which are the same on every host.

use super::table::{Row, Table, cases, geometric_mean, kernels, times};
use crate::dilp::Dilp;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;

/// The profile sees other data than the runs that are counted.
pub const TRAINING_INPUT: &str = "3 64";
pub const SEED: u32 = 7;
const STREAM_LINES: u64 = 20_000;

/// Programs that are each measured under some settings.
struct Suite {
    title: &'static str,
    folder: &'static str,
    /// Headings and flags.
    settings: &'static [(&'static str, &'static str)],
    /// Pairs of headings, the first of which is divided by the second.
    speed_ups: &'static [[&'static str; 2]],
    measure: fn(&Dilp, &Suite, &Row, &str) -> Result<f64>,
}

pub fn mesh(dilp: &Dilp) -> Result<()> {
    let suite = Suite {
        title: "C on the mesh: cycles a round, beside gcc's instructions",
        folder: "bench",
        settings: &[
            ("reptile 4x4", "--strategy reptile --mesh 4x4"),
            ("1x1", "--mesh 1x1"),
            ("2x2", "--mesh 2x2"),
            ("4x4", "--mesh 4x4"),
            ("8x8", "--mesh 8x8"),
        ],
        speed_ups: &[["gcc", "1x1"], ["gcc", "4x4"], ["reptile 4x4", "4x4"]],
        measure: cycles_a_round,
    };
    suite.print(dilp, |_| true)
}

pub fn coprocessor(dilp: &Dilp) -> Result<()> {
    let suite = Suite {
        title: "C on the coprocessor: cycles a round, beside gcc's instructions",
        folder: "bench",
        settings: &[("1x1", "--mesh 1x1"), ("array", "--target coprocessor")],
        speed_ups: &[["gcc", "array"]],
        measure: cycles_a_round,
    };
    suite.print(dilp, |row| {
        row["numbers"] == "int" && row["class"] != "serial"
    })
}

pub fn svm(dilp: &Dilp) -> Result<()> {
    let suite = Suite {
        title: "Augmented C on the SVM: cycles a round, beside one tile whose every access hits",
        folder: "svm",
        settings: &[
            ("1x1", "--mesh 1x1"),
            ("2x2", "--target svm --mesh 2x2"),
            ("4x4", "--target svm --mesh 4x4"),
        ],
        speed_ups: &[["1x1", "2x2"], ["1x1", "4x4"]],
        measure: cycles_a_round,
    };
    suite.print(dilp, |_| true)
}

pub fn streams(dilp: &Dilp) -> Result<()> {
    let suite = Suite {
        title: "StreamIt: cycles a line",
        folder: "streams",
        settings: &[("1x1", "--mesh 1x1"), ("4x4", "--mesh 4x4")],
        speed_ups: &[["1x1", "4x4"]],
        measure: cycles_a_line,
    };
    suite.print(dilp, |_| true)
}

/// The difference between two runs, which leaves out set-up and printing.
fn cycles_a_round(dilp: &Dilp, suite: &Suite, row: &Row, flags: &str) -> Result<f64> {
    let source = cases(suite.folder).join(&row["kernel"]).with_extension("c");
    let assembly = dilp.compile(&source, flags, TRAINING_INPUT)?;
    let cycles = |rounds: u32| {
        let outcome = dilp.run(&assembly, &format!("{SEED} {rounds}"))?;
        ensure!(
            outcome.output.trim() == row[&format!("digest{rounds}")],
            "wrong output"
        );
        outcome.figure("cycles")
    };
    Ok((cycles(3)? - cycles(1)?) as f64 / 2.0)
}

fn cycles_a_line(dilp: &Dilp, suite: &Suite, row: &Row, flags: &str) -> Result<f64> {
    let source = cases(suite.folder)
        .join(&row["program"])
        .with_extension("str");
    let outcome = dilp.call("run", &source, &format!("{flags} --outputs {STREAM_LINES}"))?;
    Ok(outcome.figure("cycles")? as f64 / STREAM_LINES as f64)
}

impl Suite {
    /// A row for each chosen program, and then the geometric means of each class and of all.
    fn print(&self, dilp: &Dilp, is_chosen: impl Fn(&Row) -> bool) -> Result<()> {
        let mut rows = kernels(self.folder)?;
        rows.retain(is_chosen);
        let yardstick = rows[0].contains_key("gcc").then_some("gcc");
        let columns = yardstick
            .into_iter()
            .chain(self.settings.iter().map(|(heading, _)| *heading));
        let columns: Vec<&str> = columns.collect();
        let ratios = self
            .speed_ups
            .iter()
            .map(|[slow, quick]| format!(" | {quick} over {slow}"));
        let headings = format!(
            "Program | {}{}",
            columns.join(" | "),
            String::from_iter(ratios)
        );
        let table = Table::new(self.title, &headings);

        let mut classes: BTreeMap<&str, Vec<Vec<f64>>> = BTreeMap::new();
        for row in &rows {
            let name = row.get("kernel").unwrap_or_else(|| &row["program"]);
            let mut cycles = BTreeMap::new();
            if let Some(heading) = yardstick {
                cycles.insert(heading, row[heading].parse()?);
            }
            for &(heading, flags) in self.settings {
                let measured = (self.measure)(dilp, self, row, flags);
                cycles.insert(
                    heading,
                    measured.with_context(|| format!("{name} with {flags}"))?,
                );
            }
            let speed_ups = self
                .speed_ups
                .iter()
                .map(|[slow, quick]| cycles[slow] / cycles[quick]);
            let figures = columns
                .iter()
                .map(|heading| format!("{:.0}", cycles[heading]));
            let cells: Vec<String> = figures.chain(speed_ups.clone().map(times)).collect();
            table.row(&format!("{name} ({})", row["class"]), &cells);
            for class in [&row["class"], "all"] {
                classes
                    .entry(class)
                    .or_default()
                    .push(speed_ups.clone().collect());
            }
        }
        for (class, members) in classes {
            let mean = |column| geometric_mean(members.iter().map(|member| member[column]));
            let mut cells = vec![String::new(); columns.len()];
            cells.extend((0..self.speed_ups.len()).map(mean).map(times));
            table.row(&format!("Geometric mean, {class}"), &cells);
        }
        Ok(())
    }
}
