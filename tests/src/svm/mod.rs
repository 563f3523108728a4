//! The Streaming Virtual Machine: programs written over `svm.h`, and `doloop`s compiled to it.

mod doloops;
mod library;

use crate::finished;
use dilp_engine::compiler::Target;
use dilp_engine::{Request, Session};

fn request(source: &str, mesh: &str) -> Request {
    let mut request = Request {
        source: source.into(),
        ..Request::default()
    };
    request.options.target = Target::Svm;
    request.options.mesh = mesh.parse().unwrap();
    request
}

fn printed(session: &Session) -> String {
    assert_eq!(session.report().message, None);
    String::from_utf8_lossy(session.output()).into()
}

/// The first line of what a run that goes wrong says.
#[track_caller]
fn complaint(source: &str) -> String {
    let message = finished(&request(source, "2x2")).report().message;
    message.unwrap().lines().next().unwrap().into()
}
