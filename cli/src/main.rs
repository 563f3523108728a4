//! The `dilp` command. Only a program's own output, or what was asked for, goes to standard output.

mod compile;
mod experiment;
mod run;
mod settings;

use anyhow::Result;
use clap::{Parser, Subcommand};
use dilp_engine::c::Diagnostics;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

/// The status of a compile error, a fault, a deadlock or a limit.
const FAILURE: u8 = 125;

const EXAMPLES: &str = "\
Examples:
  dilp run filter.c --mesh 2x2 --explain
  dilp compile filter.c --strategy reptile -o filter.s
  dilp run filter.s --queue-depth 1 --report run.json
  dilp compile filter.c --emit svg -o graph.svg";

/// Compiles sequential C for a mesh of tiles, and simulates it cycle by cycle.
#[derive(Parser)]
#[command(name = "dilp", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile if need be, simulate, and pass on the program's output and status
    Run(run::Run),
    /// Write the assembly, or the IR or a graph on the way to it
    Compile(compile::Compile),
    /// Print a fragment as a whole C program
    Expand(compile::Expand),
    /// List the papers' experiments, or run one
    Experiment(experiment::Experiment),
}

fn main() -> ExitCode {
    let result: Result<u8> = match Arguments::parse().command {
        Command::Run(command) => command.execute(),
        Command::Compile(command) => command.execute().map(|()| 0),
        Command::Expand(command) => command.execute().map(|()| 0),
        Command::Experiment(command) => command.execute().map(|()| 0),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        if error
            .downcast_ref()
            .is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe)
        {
            return 0;
        }
        match error.downcast_ref::<Diagnostics>() {
            Some(diagnostics) => tell(diagnostics),
            None => tell(format_args!("dilp: {error:#}\n")),
        }
        FAILURE
    }))
}

/// Writes to standard error. If that is closed there is nobody left to tell.
fn tell(message: impl std::fmt::Display) {
    _ = io::stderr().write_all(message.to_string().as_bytes());
}
