//! The C front end of the DILP compiler.
