// Starts the compiler's worker. A failure to load must reach the page as an error event.

declare function wasm_bindgen(options: { module_or_path: string }): Promise<unknown>;

importScripts("./worker.js");
wasm_bindgen({ module_or_path: "./worker_bg.wasm" }).catch(reportError);
