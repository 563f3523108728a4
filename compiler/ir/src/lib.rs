//! The compiler's one intermediate form: typed SSA with block parameters.

mod affine;
mod cfg;
mod dominators;
mod edit;
mod evaluate;
mod function;
mod interpret;
mod liveness;
mod loop_form;
mod loops;
mod module;
mod op;
mod parse;
mod points_to;
mod print;
mod profile;
mod ssa;
mod team;
mod verify;

pub use affine::*;
pub use cfg::*;
pub use dilp_machine::{FileId, Name, Origin, Site, SiteId};
pub use dominators::*;
pub use edit::*;
pub use function::*;
pub use interpret::{Ending, Fault, Run, interpret};
pub use liveness::*;
pub use loops::*;
pub use module::*;
pub use op::*;
pub use parse::ParseError;
pub use points_to::*;
pub use profile::profile;
pub use ssa::*;
pub use team::*;
pub use verify::*;
