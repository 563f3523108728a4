//! The machine-independent passes of the DILP compiler.

use dilp_ir::{BlockId, FuncId, Function, Module};

/// The choices that a user may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// How many copies of a hot inner loop's body to make; none to choose for each loop.
    pub unroll: Option<u32>,
    /// Whether short branches become selects.
    pub selects: bool,
    /// Whether iterations of an outer loop are jammed into the inner one.
    pub outer_loops: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            unroll: None,
            selects: true,
            outer_loops: true,
        }
    }
}

/// Is shown the module after each pass, with the pass's name.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Module);

/// Says of a loop, by its function and header, that it must stay as it is.
pub type Keep<'a> = &'a dyn Fn(&Function, BlockId) -> bool;

/// The passes that need no profile. Loops are left bottom-tested, with affine addresses.
pub fn simplify(module: &mut Module, _options: &Options, observer: Observer) {
    module.functions.values_mut().for_each(Function::compact);
    observer("clean", module);
}

/// The passes that the profile steers. They keep its counts in step.
pub fn tune(module: &mut Module, _options: &Options, observer: Observer) {
    observer("tune", module);
}

/// What [`tune`] does inside one function.
pub fn tune_function(module: &mut Module, id: FuncId, _options: &Options) {
    module.functions[id].compact();
}

/// Unrolls the hot inner loops that `keep` does not claim. It is the last pass.
pub fn unroll(module: &mut Module, _options: &Options, _keep: Keep, observer: Observer) {
    observer("unroll", module);
}
