// What the page's Rust code calls, as the global `glue`. src/shell/glue.rs declares the same.

import { showTooltips } from "./tooltip";

export { Editor } from "./editor/editor";
export { savePicture, saveText } from "./save";

export async function copyText(text: string): Promise<void> {
  await navigator.clipboard.writeText(text);
}

showTooltips();

// Browsers offer service workers to secure origins only; elsewhere the page needs its server.
// Installing one copies the whole site, which must not compete with the first picture.
window.addEventListener("load", () => {
  const register = () =>
    navigator.serviceWorker?.register("./service-worker.js").catch(console.warn);
  setTimeout(register, 1000);
});
