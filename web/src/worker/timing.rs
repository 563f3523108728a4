//! Names the worker's stretches of work, for the browser's profiler and for the benchmarks.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = performance)]
extern "C" {
    fn mark(name: &str);

    fn measure(name: &str, start_mark: &str);

    #[wasm_bindgen(js_name = clearMarks)]
    fn clear_marks();

    /// The browser would otherwise keep every timing for as long as the worker lives.
    #[wasm_bindgen(js_name = clearMeasures)]
    pub fn forget_timings();
}

pub fn timed<T>(name: &str, work: impl FnOnce() -> T) -> T {
    mark(name);
    let result = work();
    measure(name, name);
    clear_marks();
    result
}
