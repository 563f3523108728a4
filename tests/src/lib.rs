//! Cases as data, and tests that cross crates.
