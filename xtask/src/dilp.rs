//! Runs the project's own command line.

use crate::process::{Run, cargo, command, root};
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Dilp {
    pub program: PathBuf,
    scratch: PathBuf,
}

/// What one command gave.
pub struct Outcome {
    pub output: String,
    report: Value,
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
        let messages = cargo(&format!(
            "build {selection} --bin dilp --message-format json-render-diagnostics"
        ))
        .stderr(Stdio::inherit())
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

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.join(name)
    }

    /// Gives the path of the assembly, which the next compile replaces.
    pub fn compile(&self, source: &Path, flags: &str, input: &str) -> Result<PathBuf> {
        fs::write(self.scratch("input"), input)?;
        self.command(
            "compile",
            source,
            &format!("{flags} --stdin input -o compiled.s"),
        )
        .read()?;
        Ok(self.scratch("compiled.s"))
    }

    pub fn run(&self, assembly: &Path, input: &str) -> Result<Outcome> {
        fs::write(self.scratch("input"), input)?;
        self.call("run", assembly, "--stdin input")
    }

    pub fn link(&self, file: &Path, flags: &str) -> Result<String> {
        self.command("link", file, flags).read()
    }

    pub fn call(&self, verb: &str, file: &Path, flags: &str) -> Result<Outcome> {
        let output = self
            .command(verb, file, &format!("{flags} --report report.json"))
            .read()?;
        let report = serde_json::from_slice(&fs::read(self.scratch("report.json"))?)?;
        Ok(Outcome { output, report })
    }

    pub fn command(&self, verb: &str, file: &Path, flags: &str) -> Command {
        let mut dilp = command(&self.program);
        dilp.current_dir(&self.scratch)
            .arg(verb)
            .arg(file)
            .args(flags.split_whitespace());
        dilp
    }
}

/// In seconds.
pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The least of three, since other processes only ever add time.
pub fn best_time<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..3).try_fold(f64::INFINITY, |best, _| Ok(best.min(time(&mut work)?)))
}
