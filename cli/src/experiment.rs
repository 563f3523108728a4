//! `dilp experiment`: reruns one of the papers' studies.

use crate::settings::{print, write};
use crate::tell;
use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use dilp_engine::study::{EXPERIMENTS, Results, Study, measure};
use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Mutex, mpsc};
use std::thread;

#[derive(Args)]
pub struct Experiment {
    /// Which to run; without it, they are listed
    #[arg(value_parser = PossibleValuesParser::new(EXPERIMENTS.iter().map(|known| known.name)))]
    name: Option<String>,
    /// Compile each point with this many seeds, and give the median and the spread
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    seeds: u32,
    /// Also write the figures, with the stall breakdown, as CSV
    #[arg(long, value_name = "OUT.csv", requires = "name")]
    csv: Option<PathBuf>,
    /// Also write a plot
    #[arg(long, value_name = "OUT.svg", requires = "name")]
    svg: Option<PathBuf>,
}

impl Experiment {
    pub fn execute(self) -> Result<()> {
        let chosen = EXPERIMENTS
            .iter()
            .find(|known| Some(known.name) == self.name.as_deref());
        let Some(experiment) = chosen else {
            let lines = EXPERIMENTS
                .iter()
                .map(|known| format!("{:16}{}\n", known.name, known.title));
            return print(lines.collect::<String>().as_bytes());
        };
        let results = measure_all(Study {
            seeds: self.seeds,
            ..experiment.study()
        });
        for (path, text) in [
            (self.csv, results.csv()),
            (self.svg, results.plot(900.0, 420.0)),
        ] {
            if let Some(path) = path {
                write(&path, &text)?;
            }
        }
        let Study { title, note, .. } = &*results.study;
        print(format!("{title}\n\n{}\n{note}\n", results.table()).as_bytes())
    }
}

/// Uses every core, and shows progress on a terminal.
fn measure_all(study: Study) -> Results {
    let mut results = Results::new(Rc::new(study.clone()));
    let (total, runs) = (study.runs().count(), Mutex::new(study.runs()));
    let next = || runs.lock().expect("no thread panics with the lock").next();
    let (sender, measured) = mpsc::channel();
    thread::scope(|scope| {
        for sender in vec![sender; thread::available_parallelism().map_or(1, NonZero::get)] {
            let study = &study;
            scope.spawn(move || {
                std::iter::from_fn(next)
                    .try_for_each(|run| sender.send((run, measure(study.request(run)))).ok())
            });
        }
        for (done, (run, measurement)) in measured.into_iter().enumerate() {
            results.record(run, measurement);
            if io::stderr().is_terminal() {
                let progress = if done + 1 < total {
                    format!("{} of {total} runs", done + 1)
                } else {
                    String::new()
                };
                tell(format_args!("{progress:24}\r"));
            }
        }
    });
    results
}
