//! The high-level compiler of the Streaming Virtual Machine: Augmented C to C over `svm.h`.

mod records;

pub use records::*;

use dilp_c::{Define, Diagnostics, Includes, Scrap, Source, Translation};
use dilp_machine::{KERNEL_COUNTER, LOCAL_BASE, LOCAL_STRIDE, Machine};
use serde::{Deserialize, Serialize};

/// What a user can turn off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The next step's blocks arrive, and the last one's leave, while the processor works.
    pub double_buffering: bool,
    /// Each processor gets its whole share at the start. Otherwise the master calls each round.
    pub distributed_control: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            double_buffering: true,
            distributed_control: true,
        }
    }
}

/// What the compiler plans for.
#[derive(Clone, Copy)]
pub struct Platform<'a> {
    pub machine: &'a Machine,
    pub processors: u32,
    pub options: Options,
}

impl Platform<'_> {
    /// The macros by which `svm.h` knows the machine.
    fn defines(self) -> impl Iterator<Item = Define> {
        let numbers = [
            ("SVM_PROCESSORS", self.processors),
            ("SVM_LOCAL_BYTES", self.machine.local_bytes),
            ("__SVM_LOCAL_BASE", LOCAL_BASE),
            ("__SVM_LOCAL_STRIDE", LOCAL_STRIDE),
            ("__SVM_KERNEL_COUNTER", KERNEL_COUNTER as u32),
        ];
        numbers.into_iter().map(|(name, value)| Define {
            name: name.into(),
            value: value.to_string(),
        })
    }
}

/// Translates a program for the Streaming Virtual Machine.
pub fn translate(
    source: &Source,
    _input: &[u8],
    options: &dilp_c::Options,
    includes: &dyn Includes,
    platform: Platform,
) -> Result<(Translation, Report), Diagnostics> {
    let mut options = options.clone();
    options.defines.extend(platform.defines());
    let mut parsed = dilp_c::parse(source, &options, includes)?;
    let report = Report {
        source: parsed.spell(&[Scrap::Kept(0..parsed.end())]),
        loops: Vec::new(),
    };
    Ok((parsed.translate()?, report))
}
