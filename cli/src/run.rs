//! `dilp run`: simulates in slices, passing on output as it comes and input as it is wanted.

use crate::settings::{BuildFlags, build, print};
use crate::{FAILURE, tell};
use anyhow::{Context, Result};
use clap::Args;
use dilp_engine::machine::{Cycle, host::Input};
use dilp_engine::simulator::{Pause, Simulator};
use dilp_engine::{CompileReport, Report, RunSettings, stall_table};
use serde::Serialize;
use std::io::{self, BufRead, Write};

/// Short enough that output appears promptly, even from a busy 8x8 mesh.
const SLICE: Cycle = 200_000;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    flags: BuildFlags,
    /// Say on standard error what limits the run, with a table of stalls
    #[arg(long, help_heading = "Run")]
    explain: bool,
    /// Stall random units for random spans, as cache misses would
    #[arg(long, value_name = "SEED", help_heading = "Run")]
    jitter: Option<u64>,
    /// Give up after this many cycles
    #[arg(long, value_name = "N", help_heading = "Run", default_value_t = RunSettings::default().max_cycles)]
    max_cycles: Cycle,
    /// Give up after this many bytes of output
    #[arg(long, value_name = "N", help_heading = "Run", default_value_t = RunSettings::default().max_output)]
    max_output: u64,
    /// Stop, with success, after this many lines of output
    #[arg(long, value_name = "N", help_heading = "Run", value_parser = clap::value_parser!(u64).range(1..))]
    outputs: Option<u64>,
}

#[derive(Serialize)]
struct Reports<'a> {
    #[serde(flatten)]
    run: &'a Report,
    #[serde(flatten)]
    compile: CompileReport,
}

impl Run {
    /// Gives the exit status.
    pub fn execute(self) -> Result<u8> {
        let input = self.flags.input()?;
        let mut request = self.flags.request(input.as_deref())?;
        let Run {
            jitter,
            max_cycles,
            max_output,
            outputs,
            ..
        } = self;
        request.run = RunSettings {
            queue_depth: None,
            jitter,
            max_cycles,
            max_output,
            outputs,
        };
        let build = build(&request)?;
        let mut simulator =
            build.simulator(&request, input.map_or_else(Input::open, Input::closed))?;
        simulate(&mut simulator)?;
        let report = Report::new(&request, &build, &simulator);
        if let Some(message) = &report.message {
            tell(format_args!("{message}\n"));
        } else if self.explain {
            tell(format_args!("{}\n", report.explanation));
        }
        if self.explain {
            tell(format_args!("\n{}", stall_table(&report)));
        }
        self.flags.write_report(&Reports {
            run: &report,
            compile: CompileReport::new(&request, &build),
        })?;
        Ok(report.status.map_or(FAILURE, |status| status as u8))
    }
}

fn simulate(simulator: &mut Simulator) -> Result<()> {
    loop {
        let pause = simulator.run_until(simulator.now() + SLICE);
        let host = simulator.host();
        print(&std::mem::take(&mut host.output))?;
        io::stderr().write_all(&std::mem::take(&mut host.errors))?;
        match pause {
            Pause::Reached => {}
            Pause::NeedsInput => {
                let mut stdin = io::stdin().lock();
                let more = stdin.fill_buf().context("cannot read standard input")?;
                let length = more.len();
                host.input.feed(more);
                stdin.consume(length);
            }
            Pause::Ended => return Ok(()),
        }
    }
}
