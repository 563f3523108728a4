// The main job: paste C, and follow it through the tabs.

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { type Explorer, test } from "./explorer";

const FRAGMENTS = new URL("../../tests/cases/fragments/", import.meta.url);
const SPLITTABLE = [
  "bare-loop",
  "bare-statements",
  "bom-crlf-tabs",
  "declarations-then-statements",
  "main-without-include",
  "non-breaking-spaces",
  "one-function",
  "two-functions",
];

async function colours({ stage }: Explorer): Promise<number> {
  const fills = await stage
    .locator(".node .badge")
    .evaluateAll((badges) => badges.map((badge) => getComputedStyle(badge).fill));
  return new Set(fills).size;
}

test("the first picture and each pasted fragment have several colours", async ({ explorer }) => {
  await expect.poll(() => colours(explorer)).toBeGreaterThan(1);
  const picture = explorer.stage.locator("svg.picture").first();
  for (const file of SPLITTABLE) {
    await test.step(file, async () => {
      const before = (await picture.textContent()) ?? "";
      await explorer.paste(readFileSync(new URL(`${file}.c`, FRAGMENTS), "utf8"));
      await expect(explorer.result).toContainText(/\d cycles/);
      await expect(picture).not.toHaveText(before);
      await expect.poll(() => colours(explorer)).toBeGreaterThan(1);
    });
  }
});

test("an operand is followed from its line to its route and cycle", async ({ explorer, page }) => {
  const { stage } = explorer;
  await explorer.source.getByText("float xr").click();
  await stage.locator(".node:has(.halo)", { hasText: "load re[n]" }).first().click();

  await explorer.show("Mesh");
  await stage.locator(".operands button", { hasText: "re[n]" }).first().click();
  await expect(page.locator(".line-selected")).toContainText("re[n]");
  await expect(stage.locator(".token")).toBeVisible();
  const sent = await stage.locator(".hop").innerText();
  expect(sent).toMatch(/cycle \d+/i);
  await explorer.button("Step forward").click();
  await expect(stage.locator(".hop")).not.toHaveText(sent);

  await explorer.show("Graph");
  await expect(stage.locator(".inspector")).toContainText(/re\[n\].*issues it in cycle \d+/s);
});

test("stepping back shows the machine as it was", async ({ explorer }) => {
  await explorer.pick("Examples", "Relay");
  const machine = explorer.stage.locator("svg.picture").first();
  const step = async (name: string) => {
    const before = await machine.innerHTML();
    await explorer.button(name).click();
    await expect.poll(() => machine.innerHTML()).not.toBe(before);
    return machine.textContent();
  };
  const seen = [await step("Step forward"), await step("Step forward")];
  await step("Step forward");
  expect([await step("Step back"), await step("Step back")]).toEqual(seen.reverse());
});

test("a dragged node is pinned, and the program recompiled", async ({ explorer }) => {
  await explorer.paste("r = (((a*b + c)*d + e)*f + g)*h;");
  const before = await explorer.cycles();
  const { stage } = explorer;
  await expect(stage.locator(".node", { hasText: "re[n]" })).toHaveCount(0);
  // A third partition in the middle of a chain adds cuts, wherever the first one is.
  const used = await stage.locator(".node .number").allTextContents();
  const unused = `${[1, 2, 3].find((partition) => !used.includes(`${partition}`))}`;
  const node = stage.locator(".node[data-drag]").nth(3);
  await node.dragTo(stage.locator(".partitions button", { hasText: unused }), { steps: 5 });
  await expect(stage.locator(".node:has(.pin) .number")).toHaveText(unused);
  await explorer.settle();
  expect(await explorer.cycles()).not.toBe(before);

  await explorer.button("Undo all").click();
  await expect.poll(() => explorer.cycles()).toBe(before);
});

test("a deadlock is caused from C, and cured in two ways", async ({ explorer, page }) => {
  await explorer.pick("Examples", "Deadlock from C");
  await expect(explorer.result).toContainText("Deadlock");
  const sendsFirst = async (on: boolean) => {
    await (await explorer.menu("Settings")).getByLabel("Sends first").setChecked(on);
    await page.keyboard.press("Escape");
    await explorer.settle();
  };
  await sendsFirst(false);
  await explorer.cycles();
  const output = await explorer.output.inputValue();

  await sendsFirst(true);
  await expect(explorer.result).toContainText("Deadlock");
  await explorer.set("queue depth", "16");
  await expect(explorer.output).toHaveValue(output);
});
