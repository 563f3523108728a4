//! Cases as data, and tests that cross crates.

#[cfg(test)]
mod machine;
