//! The worker.

/// The compiler makes many small vectors, on which the standard allocator is slower.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

fn main() {
    dilp_web::worker::serve();
}
