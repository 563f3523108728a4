//! `dilp compile` and `dilp expand`.

use crate::settings::{BuildFlags, SourceFlags, build, include, print, write};
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use dilp_engine::compiler::{Detail, records::Records};
use dilp_engine::{Build, CompileReport, c, picture};
use std::path::PathBuf;

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    flags: BuildFlags,
    /// Write here [default: standard output]
    #[arg(short, value_name = "OUT", help_heading = "Output")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    emit: Emit,
    /// With `--emit ir`, the pass after which to take it [default: the last]
    #[arg(long, value_name = "PASS", help_heading = "Output")]
    after: Option<String>,
    /// With `--emit dot` or `svg`, which block to draw, the hottest being 0
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Output")]
    block: usize,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Emit {
    /// The code of each processor and switch
    #[default]
    Assembly,
    /// The intermediate form
    Ir,
    /// The names of the passes, in order
    Passes,
    /// A block's partitioned graph, for Graphviz
    Dot,
    /// A block's partitioned graph, as a picture
    Svg,
    /// A stream program's schedule, fused kernels and tile loads
    Streams,
}

impl Compile {
    pub fn execute(self) -> Result<()> {
        let mut request = self.flags.request(self.flags.input()?.as_deref())?;
        request.options.detail = match self.emit {
            Emit::Assembly | Emit::Streams => Detail::Summary,
            Emit::Dot | Emit::Svg => Detail::Graphs,
            Emit::Ir | Emit::Passes => Detail::Passes,
        };
        let build = build(&request)?;
        let text = self.text(&build)?;
        match &self.output {
            Some(path) => write(path, &text)?,
            None => print(text.as_bytes())?,
        }
        self.flags
            .write_report(&CompileReport::new(&request, &build))
    }

    fn text(&self, build: &Build) -> Result<String> {
        let records = || {
            build
                .records
                .as_ref()
                .context("assembly has no passes and no graphs")
        };
        let block = || {
            let blocks = &records()?.blocks;
            let missing = || {
                format!(
                    "there is no block {}; the program has {}",
                    self.block,
                    blocks.len()
                )
            };
            blocks.get(self.block).with_context(missing)
        };
        Ok(match self.emit {
            Emit::Assembly => build.program.to_string(),
            Emit::Passes => records()?
                .passes
                .iter()
                .map(|pass| format!("{}\n", pass.name))
                .collect(),
            Emit::Ir => self.ir(records()?)?,
            Emit::Streams => dilp_engine::streams::table(
                records()?
                    .streams
                    .as_ref()
                    .context("only a .str program has streams")?,
            ),
            Emit::Dot => picture::dot(block()?),
            Emit::Svg => picture::svg(block()?),
        })
    }

    /// A pass that runs more than once is taken the last time.
    fn ir(&self, records: &Records) -> Result<String> {
        let wanted = |name: &String| self.after.as_ref().is_none_or(|after| after == name);
        let pass = records.passes.iter().rfind(|pass| wanted(&pass.name));
        Ok(pass
            .context("no such pass ran; `--emit passes` lists those that did")?
            .ir
            .clone())
    }
}

#[derive(Args)]
pub struct Expand {
    #[command(flatten)]
    flags: SourceFlags,
}

impl Expand {
    pub fn execute(self) -> Result<()> {
        print(c::expand(&self.flags.source()?, &self.flags.options(), &include)?.as_bytes())
    }
}
