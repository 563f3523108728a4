//! Whole programs, from C to the simulator's output.

mod generator;
mod random;
mod replication;

use dilp_engine::{Request, Session};

fn run(request: Request) -> Session {
    let mut session = Session::new(request).unwrap_or_else(|errors| panic!("{errors}"));
    while !session.advance(1 << 24) {}
    session
}
