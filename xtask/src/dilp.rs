//! Runs the project's own command line.

use crate::process::{Run, cargo, command, root};
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub struct Dilp {
    program: PathBuf,
    scratch: PathBuf,
}

/// What one command gave.
pub struct Outcome {
    pub output: String,
    report: Value,
    pub time: Duration,
}

impl Outcome {
    /// A number of the report.
    pub fn figure(&self, name: &str) -> Result<u64> {
        self.report[name]
            .as_u64()
            .with_context(|| format!("the report has no {name}"))
    }
}

impl Dilp {
    /// `selection` gives cargo's packages and profile.
    pub fn build(selection: &str) -> Result<Dilp> {
        eprintln!("xtask: building dilp");
        let messages = cargo(&format!(
            "build {selection} --bin dilp --message-format json-render-diagnostics"
        ))
        .read()?;
        let mut messages = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let program = messages.find_map(|message| Some(message["executable"].as_str()?.into()));
        let scratch = root().join("target/scratch");
        fs::create_dir_all(&scratch)?;
        Ok(Dilp {
            program: program.context("cargo built no dilp")?,
            scratch,
        })
    }

    /// Gives the path of the assembly, which the next compile replaces.
    pub fn compile(&self, source: &Path, flags: &str, input: &str) -> Result<(PathBuf, Outcome)> {
        let assembly = self.scratch.join("compiled.s");
        let outcome = self.call("compile", source, &format!("{flags} -o compiled.s"), input)?;
        Ok((assembly, outcome))
    }

    pub fn run(&self, assembly: &Path, input: &str) -> Result<Outcome> {
        self.call("run", assembly, "", input)
    }

    fn call(&self, verb: &str, file: &Path, flags: &str, input: &str) -> Result<Outcome> {
        fs::write(self.scratch.join("input"), input)?;
        let mut dilp = command(&self.program);
        dilp.current_dir(&self.scratch)
            .arg(verb)
            .arg(file)
            .args(flags.split_whitespace());
        dilp.args(["--stdin", "input", "--report", "report.json"]);
        let start = Instant::now();
        let output = dilp.read()?;
        let time = start.elapsed();
        let report = serde_json::from_slice(&fs::read(self.scratch.join("report.json"))?)?;
        Ok(Outcome {
            output,
            report,
            time,
        })
    }
}
