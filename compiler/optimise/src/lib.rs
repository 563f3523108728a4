//! The machine-independent passes of the DILP compiler.
