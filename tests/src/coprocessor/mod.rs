//! The reconfigurable array, and the compiler's choice of what runs on it.

mod array;
mod kernels;
mod random;

use dilp_engine::{Request, Session};

fn finished(request: &Request) -> Session {
    let mut session = Session::new(request.clone()).unwrap_or_else(|errors| panic!("{errors}"));
    assert!(session.advance(u64::MAX));
    session
}
