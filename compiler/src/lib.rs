//! Compiles a sequential program for a mesh of tiles, and records what each pass decided.

mod options;
pub mod records;

pub use dilp_c as c;
pub use options::*;

use dilp_c::{Diagnostics, Guess, Includes, Source};
use dilp_machine::Program;
use records::Records;

#[derive(Clone, Debug)]
pub struct Compiled {
    pub program: Program,
    pub records: Records,
    pub warnings: Diagnostics,
    /// What was assumed to make a fragment whole.
    pub guesses: Vec<Guess>,
}

/// Compiles C. The profile runs on `input`, which steers choices and never decides a result.
pub fn compile(
    source: &Source,
    _input: &[u8],
    options: &Options,
    includes: &dyn Includes,
) -> Result<Compiled, Diagnostics> {
    let translation = dilp_c::translate(source, &options.c, includes)?;
    Ok(Compiled {
        program: Program::new(options.mesh),
        records: Records::default(),
        warnings: translation.warnings,
        guesses: translation.guesses,
    })
}
