//! `dilp grade`: runs every submission in a folder. Whatever is wrong with one stays in its row.

mod row;

use crate::files::{self, deliver, read_text};
use crate::flags::{Flags, Given, RunFlags, warn_of_idle};
use crate::parallel;
use crate::program::{LINK_EXTENSIONS, Program, has_extension};
use crate::terminal::warn;
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueHint};
use dilp_engine::{Finished, RunSettings, finish};
use row::Row;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const SOURCE_EXTENSIONS: [&str; 3] = ["c", "str", "s"];

#[derive(Args)]
#[command(
    after_help = "A link keeps its settings, except for its limits and for the flags given here.

Examples:
  dilp grade homework --reference solution.c --stdin input.txt -o marks.csv
  dilp grade homework --expect expected.txt --mesh 2x2 --max-cycles 1000000"
)]
pub struct Grade {
    /// Holds .c, .str and .s files, or links in .txt, .link, .url or .webloc files, at any depth
    #[arg(value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// A text file with the right output
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// A program or link whose output is the right one
    #[arg(long, value_name = "PROGRAM", conflicts_with = "expect")]
    reference: Option<PathBuf>,
    /// Write here [default: standard output]
    #[arg(short, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
}

struct Submission {
    /// Its path within the folder.
    name: String,
    program: Result<Program>,
}

impl Grade {
    pub fn execute(self) -> Result<()> {
        let mut submissions = self.submissions()?;
        let expected = self.expected()?;
        if expected.as_ref().is_some_and(|text| text.trim().is_empty()) {
            warn("the right output is empty, so only a program that prints nothing matches");
        }
        let lines = expected.as_ref().map(|text| text.lines().count() as u64);
        let (mut given, mut requests) = (Given::default(), Vec::new());
        for submission in &mut submissions {
            if let Ok(program) = &mut submission.program {
                given = self.prepare(program, lines)?;
                requests.push(&program.request);
            }
        }
        warn_of_idle(&given, &requests);
        let rows = parallel::map(&submissions, |submission| {
            submission.grade(expected.as_deref())
        })?;
        deliver(self.output.as_deref(), row::csv(&rows)?)
    }

    /// The limits are the marker's, whatever a link says.
    fn prepare(&self, program: &mut Program, stream_lines: Option<u64>) -> Result<Given> {
        let request = &mut program.request;
        request.run = RunSettings {
            queue_depth: request.run.queue_depth,
            jitter: request.run.jitter,
            ..RunSettings::brief()
        };
        request.bound_stream(stream_lines.map_or(RunSettings::STREAM_LINES, |lines| lines.max(1)));
        self.flags.apply_to(program)
    }

    fn expected(&self) -> Result<Option<String>> {
        let Some(path) = &self.reference else {
            return self.expect.as_deref().map(read_text).transpose();
        };
        let mut program = Program::open(path)?;
        self.prepare(&mut program, None)?;
        let Finished { report, output, .. } = run(&program)?;
        if let Some(message) = report.message {
            bail!("the reference does not run to its end\n{message}");
        }
        Ok(Some(files::text(&output)))
    }

    /// In order of name. Hidden files, headers and the marker's own files are not submissions.
    fn submissions(&self) -> Result<Vec<Submission>> {
        let folder = self.folder.display();
        ensure!(self.folder.is_dir(), "{folder} is not a folder");
        let input = self.flags.build.stdin.as_ref().map(|file| &file.path);
        let own = [&self.expect, &self.reference, &self.output];
        let own = own.into_iter().flatten().chain(input);
        let own: Vec<PathBuf> = own.filter_map(|path| path.canonicalize().ok()).collect();
        let is_own = |path: &Path| path.canonicalize().is_ok_and(|path| own.contains(&path));
        let entries = WalkDir::new(&self.folder).min_depth(1).sort_by_file_name();
        let entries = entries.into_iter().filter_entry(|entry| {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            !name.starts_with('.') && !has_extension(path, &["h"]) && !is_own(path)
        });
        let mut submissions = Vec::new();
        for entry in entries {
            let (path, program) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => (entry.path().to_owned(), open(entry.path())),
                Err(error) => (
                    error.path().unwrap_or(&self.folder).into(),
                    Err(error.into()),
                ),
            };
            let name = path.strip_prefix(&self.folder).unwrap_or(&path);
            let name = name.display().to_string();
            submissions.push(Submission { name, program });
        }
        ensure!(!submissions.is_empty(), "{folder} holds no submissions");
        Ok(submissions)
    }
}

fn open(path: &Path) -> Result<Program> {
    const UNKNOWN: &str = "not a .c, .str or .s file, nor text with a link";
    let is_source = has_extension(path, &SOURCE_EXTENSIONS);
    let is_known = is_source || has_extension(path, &LINK_EXTENSIONS);
    ensure!(path.is_file() && is_known, UNKNOWN);
    let program = Program::open(path)?;
    ensure!(is_source || program.is_link, UNKNOWN);
    // Flags are applied later, and a mistake found then is the marker's and ends the command.
    let machine = program.request.options.machine;
    machine
        .validate()
        .map_err(anyhow::Error::msg)
        .context("the link's machine")?;
    Ok(program)
}

fn run(program: &Program) -> Result<Finished> {
    let input = program.input.as_deref().unwrap_or_default();
    let work = AssertUnwindSafe(|| finish(&program.request, program, input));
    Ok(catch_unwind(work)
        .map_err(|_| anyhow!("dilp crashed on this program, which is a bug in dilp"))??)
}

impl Submission {
    fn grade(&self, expected: Option<&str>) -> Row {
        let failed = |error: &anyhow::Error| Row::failed(&self.name, error, expected);
        match &self.program {
            Ok(program) => match run(program) {
                Ok(finished) => Row::ran(&self.name, &program.request, &finished, expected),
                Err(error) => failed(&error),
            },
            Err(error) => failed(error),
        }
    }
}
