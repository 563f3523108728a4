//! Cases as data, and tests that cross crates.

#[cfg(test)]
mod back_end;
#[cfg(test)]
mod coprocessor;
#[cfg(test)]
mod machine;
#[cfg(test)]
mod programs;
#[cfg(test)]
mod streams;
