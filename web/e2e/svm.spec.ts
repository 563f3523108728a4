// The Streaming Virtual Machine in the page.

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { expectNoSeriousFinding, test } from "./explorer";

const BY_HAND = readFileSync(new URL("../examples/vector-add-by-hand.c", import.meta.url), "utf8");
const PICTURES = ["Blocks", "Kernels", "Local memory", "Generated C"];

test("a doloop's block can be followed from its array to its transfer", async ({ explorer }) => {
  const { stage } = explorer;
  await explorer.pick("Examples", "Vector add by doloop");
  await expect(stage.locator(".array .title")).toHaveText(["a read", "b read", "c written"]);
  await expect(stage.locator(".doloop")).toContainText("4 processors");
  await stage.locator(".block.part-2").first().click();
  await expect(stage.locator(".block.part-1").first()).toHaveClass(/faded/);

  await explorer.button("Kernels").click();
  await expect(stage.locator(".node .title", { hasText: "doloop1_work" })).toHaveCount(3);
  await expect(stage.locator(".node .title").first()).toHaveText("a → local 2");
  await explorer.button("Generated C").click();
  await expect(stage.locator(".row.lit").first()).toContainText("doloop1");

  await explorer.show("Run");
  await explorer.button("Step forward").click();
  await expect(stage.locator(".tile.selected .of-engine")).toContainText("a → local 2");
  await expect(stage.locator(".timeline-key")).toContainText("main memory");
});

test("double buffering takes twice the buffers and fewer cycles", async ({ explorer }) => {
  await explorer.pick("Examples", "Vector add by doloop");
  await explorer.button("Local memory").click();
  const buffers = explorer.stage.locator(".local").first().locator(".buffer");
  await expect(buffers).toHaveCount(6);
  const overlapped = await explorer.cycles();
  await explorer.stage.getByLabel("Double buffering").uncheck();
  await expect(buffers).toHaveCount(3);
  await expect.poll(() => explorer.cycles()).toBeGreaterThan(overlapped);
});

test("pasted C over svm.h runs on the SVM, and faults without its wait", async ({ explorer }) => {
  await explorer.paste(BY_HAND);
  await expect(explorer.output).toHaveValue("1.5 8191.5\n");
  await explorer.show("Run");
  await expect(explorer.stage.getByRole("row", { name: "DMA utilisation" })).toContainText("%");
  await explorer.paste(BY_HAND.replace("svm_kernelWait(&move);", ""));
  await expect(explorer.stage.locator(".fault")).toContainText(/still writing it \(queued at main/);
});

test("a cycle of dependences is a deadlock until one is deleted", async ({ explorer }) => {
  await explorer.pick("Examples", "Deadlock of dependences");
  await expect(explorer.stage.locator(".story li")).toHaveCount(2);
  await expect(explorer.stage.locator(".waits.circle .wait-node")).toHaveCount(4);
  const source = readFileSync(new URL("../examples/dependence-cycle.c", import.meta.url), "utf8");
  await explorer.paste(source.replace("svm_kernelAddDependence(&first, &second);", ""));
  await expect(explorer.output).toHaveValue("processor 1\nprocessor 2\n");
});

test("the experiment stands beside the paper's tables", async ({ explorer }) => {
  await explorer.show("Compare");
  await explorer.button(/^The SVM on 4 processors/).click();
  const table = explorer.stage.locator(".breakdowns");
  await expect(table.locator("tbody tr")).toHaveCount(8);
  await expect(table.getByRole("row", { name: "corner turn in the paper" })).toContainText("57.03");
  await expectNoSeriousFinding(explorer.page, ".stage");
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe-core passes the SVM on a phone in the ${colorScheme} theme`, async ({ explorer }) => {
    const { page, stage } = explorer;
    await page.emulateMedia({ colorScheme });
    await explorer.pick("Examples", "Tiled matrix product");
    await page.setViewportSize({ width: 390, height: 844 });
    const check = async (part: string) => {
      await expect(stage.locator(part)).toBeVisible();
      await expectNoSeriousFinding(page, ".stage");
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    };
    for (const picture of PICTURES) {
      await explorer.button(picture).click();
      await check(picture === "Generated C" ? ".sheet" : "svg.picture");
    }
    await explorer.show("Run");
    await check(".usage");
  });
}
