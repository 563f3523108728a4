//! `cargo xtask bench`: the kernels through the command line, and the page in Chromium.

use crate::dilp::Dilp;
use crate::process::{Run, root};
use crate::test::playwright;
use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::path::Path;

/// The profile sees other data than the runs that are counted.
const TRAINING_INPUT: &str = "3 64";
const SEED: u32 = 7;
/// Enough rounds for this many of gcc's instructions, so that start-up does not weigh on the
/// simulation's speed.
const TIMED_INSTRUCTIONS: u64 = 10_000_000;

/// The last is the one that is compared with gcc, and timed.
const SETTINGS: [(&str, &str); 3] = [
    ("fast 1x1", "--strategy fast --mesh 1x1"),
    ("reptile 4x4", "--strategy reptile --mesh 4x4"),
    ("fast 4x4", "--strategy fast --mesh 4x4"),
];

pub fn run(parts: &[&str]) -> Result<()> {
    let parts = if parts.is_empty() {
        &["kernels", "page"]
    } else {
        parts
    };
    parts.iter().try_for_each(|&part| match part {
        "kernels" => kernels(),
        "page" => playwright("bench")?.run(),
        _ => bail!("`{part}` is not a part of the benchmarks; see `cargo xtask help`"),
    })
}

/// A row of kernels.tsv.
struct Kernel<'a> {
    name: &'a str,
    class: &'a str,
    /// The instructions that gcc's MIPS code executes in a round.
    gcc: u64,
    /// What it prints after one round and after three.
    digests: [&'a str; 2],
}

impl Kernel<'_> {
    fn parse(row: &str) -> Result<Kernel<'_>> {
        let [name, class, _, gcc, one, three] = row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("kernels.tsv has a bad row: {row}");
        };
        Ok(Kernel {
            name,
            class,
            gcc: gcc.parse()?,
            digests: [one, three],
        })
    }

    /// The difference between two runs, which leaves out set-up and printing.
    fn cycles_a_round(&self, dilp: &Dilp, assembly: &Path) -> Result<u64> {
        let cycles = |rounds: u32, digest: &str| {
            let outcome = dilp.run(assembly, &format!("{SEED} {rounds}"))?;
            ensure!(outcome.output.trim() == digest, "wrong output");
            outcome.figure("cycles")
        };
        Ok((cycles(3, self.digests[1])? - cycles(1, self.digests[0])?) / 2)
    }

    /// Prints its row, and gives its speed-up over gcc.
    fn measure(&self, dilp: &Dilp, folder: &Path) -> Result<f64> {
        let source = folder.join(self.name).with_extension("c");
        print!("{:13}{:10}{:>8}", self.name, self.class, self.gcc);
        let mut last = None;
        for (_, flags) in SETTINGS {
            let (assembly, compiled) = dilp.compile(&source, flags, TRAINING_INPUT)?;
            let cycles = self
                .cycles_a_round(dilp, &assembly)
                .with_context(|| format!("{} with {flags}", self.name))?;
            print!("{cycles:>13}");
            last = Some((assembly, compiled.time, cycles));
        }
        let (assembly, compile_time, cycles) = last.expect("there are settings");
        let long = dilp.run(
            &assembly,
            &format!("{SEED} {}", TIMED_INSTRUCTIONS / self.gcc),
        )?;
        let speed = long.figure("instructions")? as f64 / long.time.as_secs_f64() / 1e6;
        let speed_up = self.gcc as f64 / cycles as f64;
        println!(
            "{speed_up:>9.2}x{:>12}{speed:>11.1}",
            compile_time.as_millis()
        );
        Ok(speed_up)
    }
}

fn kernels() -> Result<()> {
    let dilp = Dilp::build("--release --package dilp")?;
    let folder = root().join("tests/cases/bench");
    let table = fs::read_to_string(folder.join("kernels.tsv"))?;
    let kernels: Vec<Kernel> = table
        .lines()
        .skip(1)
        .map(Kernel::parse)
        .collect::<Result<_>>()?;
    println!("Cycles a round, beside gcc's instructions. The last three columns are for fast 4x4.");
    let settings = SETTINGS.map(|(name, _)| format!("{name:>13}")).concat();
    println!(
        "{:13}{:10}{:>8}{settings}  over gcc  compile ms  M instr/s",
        "kernel", "class", "gcc"
    );
    let mut means = Vec::new();
    for class in kernels.chunk_by(|one, other| one.class == other.class) {
        let logarithms = class
            .iter()
            .map(|kernel| Ok(kernel.measure(&dilp, &folder)?.ln()));
        let mean = (logarithms.sum::<Result<f64>>()? / class.len() as f64).exp();
        means.push(format!("{} {mean:.2}x", class[0].class));
    }
    println!("Geometric means over gcc: {}", means.join(", "));
    Ok(())
}
