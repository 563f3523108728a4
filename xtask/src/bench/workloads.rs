//! A small and a large program for each language and target, each as a link, so that the command
//! and the page are given the very same request.

use super::table::cases;
use crate::dilp::Dilp;
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Workload {
    pub name: String,
    /// A file that holds the link.
    pub link: PathBuf,
    /// The same, with a run that ends after one cycle.
    pub compile_only: PathBuf,
}

struct Size {
    name: &'static str,
    /// Copies of stage.c, each with other constants.
    stages: u32,
    frames: u32,
    /// Of vocoder.str.
    bands: u32,
    lines: u32,
    /// A link cannot hold the assembly of many stages for many tiles.
    assembly_flags: &'static str,
}

const SIZES: [Size; 2] = [
    Size {
        name: "small",
        stages: 1,
        frames: 12,
        bands: 2,
        lines: 8000,
        assembly_flags: "--mesh 2x2 --strategy reptile",
    },
    Size {
        name: "large",
        stages: 24,
        frames: 2,
        bands: 48,
        lines: 2000,
        assembly_flags: "--mesh 1x1",
    },
];

const WAYS_TO_RUN_C: [(&str, &str); 4] = [
    ("C, reptile", "--strategy reptile"),
    ("C, fast", "--strategy fast"),
    ("coprocessor", "--target coprocessor"),
    ("SVM", "--target svm"),
];

pub fn prepare(dilp: &Dilp) -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for size in SIZES {
        let mut add = |kind: &str, source: &Path, flags: &str| {
            let file = |ending| dilp.scratch(&format!("{}.{ending}", workloads.len()));
            let (link, compile_only) = (file("link"), file("brief.link"));
            fs::write(&link, dilp.link(source, flags)?)?;
            fs::write(&compile_only, dilp.link(&link, "--max-cycles 1")?)?;
            let name = format!("{kind}, {}", size.name);
            workloads.push(Workload {
                name,
                link,
                compile_only,
            });
            anyhow::Ok(())
        };
        let (c, stream) = (dilp.scratch("pictures.c"), dilp.scratch("vocoder.str"));
        fs::write(&c, size.c()?)?;
        fs::write(&stream, size.stream()?)?;
        for (kind, flags) in WAYS_TO_RUN_C {
            add(kind, &c, flags)?;
        }
        add("StreamIt", &stream, &format!("--outputs {}", size.lines))?;
        let assembly = dilp.compile(&c, size.assembly_flags, "")?;
        add("assembly", &assembly, "")?;
    }
    Ok(workloads)
}

fn template(name: &str) -> Result<String> {
    Ok(fs::read_to_string(cases("waiting").join(name))?)
}

impl Size {
    fn c(&self) -> Result<String> {
        let (stage, numbers) = (template("stage.c")?, 1..=self.stages);
        let stages = numbers
            .clone()
            .map(|number| stage.replace("NUMBER", &number.to_string()));
        let calls = numbers.map(|number| format!("stage_{number}(); "));
        let program = template("pictures.c")?.replace("STAGES", &String::from_iter(stages));
        let program = program.replace("FRAMES", &self.frames.to_string());
        Ok(program.replace("CALLS", &String::from_iter(calls)))
    }

    fn stream(&self) -> Result<String> {
        Ok(template("vocoder.str")?.replace("BANDS", &self.bands.to_string()))
    }
}
