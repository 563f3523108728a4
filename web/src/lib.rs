//! The DILP Explorer page and its worker.
