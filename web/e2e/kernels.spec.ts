// The coprocessor in the page.

import { expect } from "@playwright/test";
import { test } from "./explorer";

test("restoring a pruned path slows the kernel, until it is undone", async ({ explorer }) => {
  await explorer.pick("Examples", "A slow path");
  const pruned = await explorer.cycles();
  const output = await explorer.output.inputValue();
  await explorer.stage.getByRole("button", { name: /^Restore/ }).click();
  await expect.poll(() => explorer.cycles()).toBeGreaterThan(pruned);
  await expect(explorer.output).toHaveValue(output);
  await explorer.button("Undo my changes").click();
  await expect.poll(() => explorer.cycles()).toBe(pruned);
});

test("each step of the pruning and each picture differs", async ({ explorer }) => {
  await explorer.pick("Examples", "A rare call");
  const picture = explorer.stage.locator("svg.picture");
  for (const button of ["Go to the start", "Data path", "Load graph"]) {
    const before = await picture.innerHTML();
    await explorer.button(button).click();
    await expect.poll(() => picture.innerHTML()).not.toBe(before);
  }
});
