//! The flags that say what to build and how, and the files that they name.

use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, ValueEnum, builder::TypedValueParser};
use dilp_engine::c::{self, Define, Guess};
use dilp_engine::compiler::coprocessor::Kernels;
use dilp_engine::compiler::records::{NodeId, PartitionId};
use dilp_engine::compiler::{Options, PartitionCost, Pin, Placement, Strategy, Target, Traffic};
use dilp_engine::machine::{Machine, Mesh, TileId};
use dilp_engine::{Build, Request};
use serde::de::{DeserializeOwned, IntoDeserializer};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A C file, and how to read it.
#[derive(Args)]
pub struct SourceFlags {
    /// A C program or fragment; StreamIt if it ends in .str, or assembly if in .s
    file: PathBuf,
    /// Look here for included files
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    define: Vec<Define>,
    /// The function whose cycles count
    #[arg(long, value_name = "FUNCTION")]
    focus: Option<String>,
    /// Treat literal initialisers as inputs where folding would leave no work
    #[arg(long)]
    keep_arithmetic: bool,
    /// Correct a guess about a fragment; KIND is type, value, length or entry
    #[arg(long, value_name = "NAME:KIND=VALUE", value_parser = guess)]
    guess: Vec<Guess>,
}

#[derive(Args)]
pub struct BuildFlags {
    #[command(flatten)]
    source: SourceFlags,
    /// The program's input, for the profile and the run [default: the run reads standard input]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// Write the figures here, as JSON
    #[arg(long, value_name = "OUT.json")]
    report: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineFlags,
    #[command(flatten)]
    compiler: CompilerFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
struct MachineFlags {
    /// Rows and columns of tiles; assembly brings its own
    #[arg(long, value_name = "RxC", default_value_t)]
    mesh: Mesh,
    /// A JSON object of the machine's numbers that differ from the defaults
    #[arg(long, value_name = "FILE")]
    machine: Option<PathBuf>,
    /// A table of the rows and cycles of the coprocessor's operators
    #[arg(long, value_name = "FILE")]
    operators: Option<PathBuf>,
    /// Change one of the machine's numbers, such as hop_latency=3
    #[arg(long, value_name = "NAME=N", value_parser = pair::<String, u32>('='))]
    set: Vec<(String, u32)>,
    /// Words that a link between two switches holds [default: 4]
    #[arg(long, value_name = "N")]
    queue_depth: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Compiler")]
struct CompilerFlags {
    /// [default: fast]
    #[arg(long, value_parser = one_of::<Strategy>(&["fast", "reptile"]))]
    strategy: Option<Strategy>,
    /// What runs the program's regions [default: mesh]
    #[arg(long, value_parser = one_of::<Target>(&["mesh", "coprocessor"]))]
    target: Option<Target>,
    /// How the coprocessor's kernels are chosen [default: pruning]
    #[arg(long, value_parser = one_of::<Kernels>(&["pruning", "hyperblocks"]))]
    kernels: Option<Kernels>,
    /// Put every loop on the coprocessor that it can hold, even where that loses
    #[arg(long)]
    force_kernels: bool,
    /// The annealer's seed
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Iterations of a hot loop in one block [default: the strategy chooses]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    unroll: Option<u32>,
    /// What reptile partitions for [default: schedule-length]
    #[arg(long, value_parser = one_of::<PartitionCost>(&["schedule-length", "cut-edges", "load-balance", "register-pressure"]))]
    cost: Option<PartitionCost>,
    /// The annealer's first temperature
    #[arg(long, value_name = "T", default_value_t = Options::default().cooling.start)]
    temperature: f64,
    /// What each step of annealing multiplies the temperature by
    #[arg(long, value_name = "RATE", default_value_t = Options::default().cooling.rate)]
    cooling: f64,
    /// [default: best]
    #[arg(long, value_parser = one_of::<Placement>(&["best", "worst", "exact"]))]
    placement: Option<Placement>,
    /// The words that placement counts [default: all]
    #[arg(long, value_parser = one_of::<Traffic>(&["all", "critical-path"]))]
    traffic: Option<Traffic>,
    /// Turn off peepholes, or techniques of the fast strategy or the coprocessor
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    without: Vec<Feature>,
    /// Unsafe: each switch sends before it receives, and may deadlock
    #[arg(long)]
    sends_first: bool,
    /// Spread the hottest block over two tiles or more, even where one is quicker
    #[arg(long)]
    force_split: bool,
    /// Move a node of the graph to a partition, after annealing
    #[arg(long, value_name = "NODE=PARTITION", value_parser = pair::<u32, u32>('='))]
    pin: Vec<(u32, u32)>,
    /// Exchange the partitions of two tiles, after placement
    #[arg(long, value_name = "TILE,TILE", value_parser = pair::<u8, u8>(','))]
    swap: Vec<(u8, u8)>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Feature {
    Bang,
    Use,
    QueueAllocation,
    SpreadMemory,
    LocalBranches,
    Pipelining,
    OuterLoops,
    Multicast,
    GoodStart,
    ChooseByEstimate,
    LoadBalancing,
    Reuse,
    LoadGraph,
    Fallback,
}

impl Feature {
    fn switch(self, options: &mut Options) -> &mut bool {
        let Options {
            peepholes,
            techniques,
            streams,
            coprocessor,
            ..
        } = options;
        match self {
            Feature::Bang => &mut peepholes.bang,
            Feature::Use => &mut peepholes.direct_use,
            Feature::QueueAllocation => &mut peepholes.queue_allocation,
            Feature::SpreadMemory => &mut techniques.spread_memory,
            Feature::LocalBranches => &mut techniques.local_branches,
            Feature::Pipelining => &mut techniques.pipelining,
            Feature::OuterLoops => &mut techniques.outer_loops,
            Feature::Multicast => &mut techniques.multicast,
            Feature::GoodStart => &mut techniques.good_start,
            Feature::ChooseByEstimate => &mut techniques.choose_by_estimate,
            Feature::LoadBalancing => &mut streams.balance,
            Feature::Reuse => &mut coprocessor.reuse,
            Feature::LoadGraph => &mut coprocessor.load_graph,
            Feature::Fallback => &mut coprocessor.fallback,
        }
    }
}

/// A variant by the name that reports and links give it.
fn variant<T: DeserializeOwned>(name: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(name.into_deserializer())
}

fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    clap::builder::PossibleValuesParser::new(names).try_map(|name| variant(&name))
}

fn pair<A: std::str::FromStr, B: std::str::FromStr>(
    separator: char,
) -> impl Fn(&str) -> Result<(A, B)> + Clone {
    move |text| {
        let parts = text.split_once(separator);
        let parsed =
            parts.and_then(|(first, second)| Some((first.parse().ok()?, second.parse().ok()?)));
        parsed.context("not of the form shown")
    }
}

fn guess(text: &str) -> Result<Guess> {
    let (subject, value) = pair::<String, String>('=')(text)?;
    let (name, kind) = pair::<String, String>(':')(&subject)?;
    Ok(Guess {
        name,
        kind: variant(&kind)?,
        value,
        remark: String::new(),
    })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    io::Write::write_all(&mut stdout, bytes)?;
    Ok(io::Write::flush(&mut stdout)?)
}

/// An included file.
pub fn include(path: &str) -> Option<String> {
    fs::read(path)
        .ok()
        .map(|bytes| String::from_utf8_lossy(&bytes).into())
}

impl SourceFlags {
    pub fn source(&self) -> Result<c::Source> {
        Ok(c::Source::new(
            self.file.to_string_lossy(),
            String::from_utf8_lossy(&read(&self.file)?),
        ))
    }

    pub fn options(&self) -> c::Options {
        c::Options {
            defines: self.define.clone(),
            include_dirs: self.include.clone(),
            focus: self.focus.clone(),
            keep_arithmetic: self.keep_arithmetic,
            guesses: self.guess.clone(),
        }
    }
}

impl MachineFlags {
    fn machine(&self) -> Result<Machine> {
        let mut machine: Machine = match &self.machine {
            Some(path) => serde_json::from_slice(&read(path)?)
                .with_context(|| format!("{} describes no machine", path.display()))?,
            None => Machine::default(),
        };
        if let Some(path) = &self.operators {
            let table = String::from_utf8_lossy(&read(path)?).parse();
            machine.operators =
                table.map_err(|message| anyhow!("{}: {message}", path.display()))?;
        }
        machine.queue_depth = self.queue_depth.unwrap_or(machine.queue_depth);
        let changed = self
            .set
            .iter()
            .try_for_each(|(name, value)| machine.set(name, *value));
        changed
            .and(machine.validate())
            .map_err(|message| anyhow!(message))?;
        Ok(machine)
    }
}

impl CompilerFlags {
    fn options(&self) -> Result<Options> {
        if !(self.temperature.is_finite()
            && self.temperature >= 0.0
            && (0.0..1.0).contains(&self.cooling))
        {
            bail!("--temperature must be 0 or more, and --cooling from 0 to below 1");
        }
        let pin = |&(node, partition): &(u32, u32)| Pin {
            node: NodeId(node),
            partition: PartitionId(partition),
        };
        let mut options = Options {
            target: self.target.unwrap_or_default(),
            strategy: self.strategy.unwrap_or_default(),
            seed: self.seed,
            unroll: self.unroll,
            cost: self.cost.unwrap_or_default(),
            placement: self.placement.unwrap_or_default(),
            traffic: self.traffic.unwrap_or_default(),
            sends_first: self.sends_first,
            force_split: self.force_split,
            pins: self.pin.iter().map(pin).collect(),
            swaps: self
                .swap
                .iter()
                .map(|&(first, second)| [first, second].map(TileId))
                .collect(),
            ..Options::default()
        };
        (options.cooling.start, options.cooling.rate) = (self.temperature, self.cooling);
        options.coprocessor.kernels = self.kernels.unwrap_or_default();
        options.coprocessor.force = self.force_kernels;
        self.without
            .iter()
            .for_each(|feature| *feature.switch(&mut options) = false);
        Ok(options)
    }
}

impl BuildFlags {
    /// The contents of `--stdin`.
    pub fn input(&self) -> Result<Option<Vec<u8>>> {
        self.stdin.as_deref().map(read).transpose()
    }

    pub fn request(&self, input: Option<&[u8]>) -> Result<Request> {
        let c::Source { name, text } = self.source.source()?;
        let options = Options {
            mesh: self.machine.mesh,
            machine: self.machine.machine()?,
            c: self.source.options(),
            ..self.compiler.options()?
        };
        let input = String::from_utf8_lossy(input.unwrap_or_default()).into();
        Ok(Request {
            name,
            source: text,
            input,
            options,
            ..Request::default()
        })
    }

    pub fn write_report(&self, report: &impl serde::Serialize) -> Result<()> {
        let Some(path) = &self.report else {
            return Ok(());
        };
        write(path, &(serde_json::to_string_pretty(report)? + "\n"))
    }
}

/// Builds, and tells the warnings.
pub fn build(request: &Request) -> Result<Build> {
    let build = dilp_engine::build(request, &include)?;
    crate::tell(&build.warnings);
    Ok(build)
}
