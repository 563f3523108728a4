//! Compiles a sequential program for a mesh of tiles, and records what each pass decided.
