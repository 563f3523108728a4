//! Runs other programs from the project's folders.

use anyhow::{Context, Result, ensure};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// Asked of `cargo run` at run time, since checkouts may share one built xtask.
pub fn root() -> PathBuf {
    let own = std::env::var_os("CARGO_MANIFEST_DIR").expect("xtask is run as `cargo xtask`");
    let mut root = PathBuf::from(own);
    root.pop();
    root
}

pub fn web() -> PathBuf {
    root().join("web")
}

/// A command that runs in the workspace's root.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    // `which` also finds the `.cmd` files that stand for npm and npx on Windows.
    let found = which::which(&program).unwrap_or_else(|_| program.as_ref().into());
    let mut command = Command::new(found);
    command.current_dir(root());
    // `cargo run` describes xtask's own package in these. Build scripts watch them, so passing
    // them on would make cargo rebuild what a plain `cargo build` has built.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// A command that runs beside package.json.
pub fn web_command(program: &str) -> Command {
    let mut command = command(program);
    command.current_dir(web());
    command
}

/// Cargo with arguments that hold no spaces.
pub fn cargo(arguments: &str) -> Command {
    let mut cargo = command("cargo");
    cargo.args(arguments.split(' '));
    cargo
}

/// Ways to run a command for which a bad exit status is an error.
pub trait Run {
    fn run(&mut self) -> Result<()>;
    /// Gives what the command printed.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        ensure!(status.success(), "`{}` failed", describe(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| cannot_start(self))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let succeeded = output.status.success();
        ensure!(succeeded, "`{}` failed\n{complaint}", describe(self));
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn cannot_start(command: &Command) -> String {
    let program = command.get_program().display();
    format!("cannot start {program}; is it installed?")
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words: Vec<_> = words.map(OsStr::to_string_lossy).collect();
    words.join(" ")
}
