//! Compiles, simulates and reports: the core behind the dilp command and the page.
