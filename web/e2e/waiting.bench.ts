// Times each wait in the page for the links that `cargo xtask bench browser` makes.

import { readFileSync, writeFileSync } from "node:fs";
import { expect, type Locator, type Page, test } from "@playwright/test";
import { Explorer } from "./explorer";

/** `InPage` in xtask/src/bench/waiting.rs, in milliseconds. */
interface Figures {
  compile: number;
  simulate: number;
  layOut: number;
  draw: number;
  stepBack: number;
  sweep: number;
}

/** The stretches that the worker has measured under a name since its run began. */
async function workerTimes(page: Page, name: string): Promise<number[]> {
  const entries = (name: string) =>
    performance.getEntriesByName(name, "measure").map((entry) => entry.duration);
  return (await page.workers()[0]?.evaluate(entries, name)) ?? [];
}

/** From a click to the last frame that it changes, which must have a quiet spell after it. */
function clickTime(target: Locator, quiet: number): Promise<number> {
  return target.evaluate(async (element: HTMLElement, quiet) => {
    const start = performance.now();
    let drawn = start;
    const note = () => {
      drawn = performance.now();
    };
    // The timer runs once the frame has been drawn.
    const observer = new MutationObserver(() => requestAnimationFrame(() => setTimeout(note)));
    observer.observe(document, {
      subtree: true,
      childList: true,
      characterData: true,
      attributes: true,
    });
    element.click();
    const isBusy = () => document.querySelector(".app[data-busy=true], .stage progress");
    while (isBusy() || performance.now() < drawn + quiet) {
      await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume, 20)));
    }
    observer.disconnect();
    return drawn - start;
  }, quiet);
}

/** The least of eight: the browser optimises the worker's code over a user's first few keys. */
async function compileAndSimulate(explorer: Explorer, fragment: string): Promise<[number, number]> {
  const { page } = explorer;
  let [compile, simulate] = [Infinity, Infinity];
  for (let round = 0; round < 8; round++) {
    await explorer.paste("c = a + b;");
    await page.evaluate((fragment) => location.assign(fragment), fragment);
    await expect(explorer.source).not.toHaveText("c = a + b;");
    await explorer.settle();
    const total = async (name: string) =>
      (await workerTimes(page, name)).reduce((sum, time) => sum + time);
    compile = Math.min(compile, await total("compile"));
    simulate = Math.min(simulate, await total("simulate"));
  }
  return [compile, simulate];
}

async function measure(explorer: Explorer, link: string): Promise<Figures> {
  const { page, stage } = explorer;
  const [compile, simulate] = await compileAndSimulate(explorer, new URL(link).hash);
  await explorer.show("Compare");
  let draw = 0;
  for (const tab of await page.getByRole("tab").all()) {
    draw = Math.max(draw, await clickTime(tab, 300));
  }
  const layOut = Math.max(...(await workerTimes(page, "answer")));

  await explorer.show("Run");
  const slider = stage.getByRole("slider").first();
  await slider.fill(`${Math.round(0.7 * Number(await slider.getAttribute("max")))}`);
  await clickTime(explorer.button("Step back"), 300);
  const stepBack = await clickTime(explorer.button("Step back"), 300);

  await explorer.show("Compare");
  const start = performance.now();
  await stage.getByRole("combobox", { name: "Vary" }).selectOption("load latency");
  await expect(explorer.button("Save CSV")).toBeVisible();
  await page.waitForFunction(() => !document.querySelector(".stage progress"));
  const sweep = performance.now() - start;
  await explorer.button("← All studies").click();
  return { compile, simulate, layOut, draw, stepBack, sweep };
}

test("waiting", async ({ page }) => {
  const { DILP_LINKS, DILP_FIGURES } = process.env;
  if (!DILP_LINKS || !DILP_FIGURES) throw new Error("run `cargo xtask bench browser`");
  test.setTimeout(900_000);
  page.setDefaultTimeout(120_000);
  const explorer = new Explorer(page);
  await explorer.open();
  const figures = [];
  for (const link of readFileSync(DILP_LINKS, "utf8").trim().split("\n")) {
    figures.push(await measure(explorer, link));
  }
  writeFileSync(DILP_FIGURES, JSON.stringify(figures));
});
