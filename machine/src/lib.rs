//! The DILP machine: instruction table, timings, assembly text and host services.

/// What a `syscall` asks of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    Exit,
}
