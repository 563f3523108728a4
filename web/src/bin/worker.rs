//! The worker.

fn main() {
    dilp_web::worker::serve();
}
