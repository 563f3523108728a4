//! The compiler's one intermediate form: typed SSA with block parameters.

mod function;
mod module;
mod op;
mod source;
mod team;

pub use function::*;
pub use module::*;
pub use op::*;
pub use source::*;
pub use team::*;
