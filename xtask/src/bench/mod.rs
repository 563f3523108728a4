//! `cargo xtask bench`: the speed of generated code, and everything that users wait for.

mod code;
mod peers;
mod table;
mod waiting;
mod workloads;

use crate::dilp::Dilp;
use crate::process::Run;
use crate::test::playwright;
use anyhow::{Context, Result};
use std::time::Instant;

struct Part {
    name: &'static str,
    measure: fn() -> Result<()>,
}

const PARTS: [Part; 8] = [
    Part {
        name: "kernels",
        measure: || code::mesh(&dilp()?),
    },
    Part {
        name: "coprocessor",
        measure: || code::coprocessor(&dilp()?),
    },
    Part {
        name: "svm",
        measure: || code::svm(&dilp()?),
    },
    Part {
        name: "streams",
        measure: || code::streams(&dilp()?),
    },
    Part {
        name: "peers",
        measure: || peers::compare(&dilp()?),
    },
    Part {
        name: "command",
        measure: || waiting::command(&dilp()?),
    },
    Part {
        name: "browser",
        measure: || waiting::browser(&dilp()?),
    },
    Part {
        name: "page",
        measure: || playwright("bench")?.arg("quick").run(),
    },
];

fn dilp() -> Result<Dilp> {
    Dilp::build("--release --package dilp")
}

pub fn run(names: &[&str]) -> Result<()> {
    let find = |name: &&str| {
        let part = PARTS.iter().find(|part| part.name == *name);
        part.with_context(|| {
            format!("`{name}` is not a part of the benchmarks; see `cargo xtask help`")
        })
    };
    let mut parts = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    if parts.is_empty() {
        parts.extend(&PARTS);
    }
    for Part { name, measure } in parts {
        let start = Instant::now();
        measure()?;
        eprintln!("xtask: {name} took {} s", start.elapsed().as_secs());
    }
    Ok(())
}
