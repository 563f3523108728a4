//! The C front end of the DILP compiler.

mod diagnostic;
mod options;

pub use diagnostic::{Diagnostic, Diagnostics, Note, Place, Severity};
pub use options::{Define, Guess, GuessKind, Includes, NoIncludes, Options, Source};

use dilp_ir::Module;

/// A program in the IR, and what the user should know about how it was read.
#[derive(Clone, Debug)]
pub struct Translation {
    pub module: Module,
    pub warnings: Diagnostics,
    /// What was assumed to make a fragment whole; empty for a program with a `main`.
    pub guesses: Vec<Guess>,
}

/// Translates a program or a fragment, with the parts of the C library that it uses.
pub fn translate(_: &Source, _: &Options, _: &dyn Includes) -> Result<Translation, Diagnostics> {
    Err(Diagnostics::default())
}

/// Translates C of the compiler's own. It needs no `main`, every function is kept, and one that is
/// only declared has an entry block that ends in `End::Unreachable`.
pub fn translate_library(_: &Source) -> Result<Module, Diagnostics> {
    Err(Diagnostics::default())
}

/// A fragment as a whole program in standard C; a whole program as it is.
pub fn expand(_: &Source, _: &Options, _: &dyn Includes) -> Result<String, Diagnostics> {
    Err(Diagnostics::default())
}
