// StreamIt in the page.

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { test } from "./explorer";

const PROGRAM = new URL("../../tests/cases/streams/moving-average.str", import.meta.url);

test("pasted StreamIt opens its stage, and gains from load balancing", async ({ explorer }) => {
  const { stage } = explorer;
  await explorer.paste(readFileSync(PROGRAM, "utf8"));
  await expect(stage.locator(".stream-box .title")).toHaveText([
    "Samples",
    "WindowMean",
    "WindowMean",
    "Show",
  ]);
  await expect(stage.locator(".stream-badge.items").first()).toHaveText(/^\d+$/);
  await explorer.settle();
  const balanced = await explorer.cycles();
  await stage.getByLabel("Load balancing").uncheck();
  await expect.poll(() => explorer.cycles()).toBeGreaterThan(balanced);
  await explorer.show("Run");
  await expect(stage.locator(".channels .stream-box")).toHaveCount(4);
});

test("the stream graph is fused and split, and its items move", async ({ explorer }) => {
  await explorer.pick("Examples", "Moving average");
  const picture = explorer.stage.locator("svg.picture");
  for (const button of ["Fused and split", "Go to the end", "As written"]) {
    const before = await picture.innerHTML();
    await explorer.button(button).click();
    await expect.poll(() => picture.innerHTML()).not.toBe(before);
  }
});
