//! Whole programs, from C to the simulator's output.

mod generator;
mod random;
mod styles;

use dilp_engine::{Report, Request, Session};

fn run(request: Request) -> (Report, Vec<u8>) {
    let mut session = Session::new(request).unwrap_or_else(|errors| panic!("{errors}"));
    while !session.advance(1 << 24) {}
    (session.report(), session.output().to_vec())
}
