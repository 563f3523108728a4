// The page as its user sees it, for the tests and the benchmarks.

import { readFile } from "node:fs/promises";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

export const TABS = ["Graph", "Anneal", "Mesh", "Run", "Code", "Compare"] as const;

export class Explorer {
  readonly source: Locator;
  readonly output: Locator;
  readonly result: Locator;
  readonly stage: Locator;

  constructor(readonly page: Page) {
    this.source = page.getByRole("textbox", { name: "Source" });
    this.output = page.getByRole("textbox", { name: "Output", exact: true });
    this.result = page.getByRole("region", { name: "Result" });
    this.stage = page.getByRole("tabpanel");
  }

  async open(address = "./"): Promise<void> {
    await this.page.goto(address);
    await this.settle();
  }

  /** Waits until the request has compiled and run, or failed to. */
  async settle(): Promise<void> {
    await expect(this.page.locator(".app")).toHaveAttribute("data-busy", "false");
  }

  /** Replaces the source, and does not wait. */
  async type(text: string): Promise<void> {
    await this.source.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async paste(text: string): Promise<void> {
    await this.type(text);
    await this.settle();
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: typeof name === "string" });
  }

  async show(tab: (typeof TABS)[number] | "SVM"): Promise<void> {
    await this.page.getByRole("tab", { name: tab }).click();
  }

  async menu(name: string): Promise<Locator> {
    await this.page.getByRole("banner").getByRole("button", { name }).click();
    return this.page.getByRole("dialog", { name });
  }

  async pick(menu: "Examples" | "Lessons" | "Drafts", name: string): Promise<void> {
    await (await this.menu(menu)).getByRole("button", { name }).first().click();
    await this.settle();
  }

  async choose(label: string, option: string): Promise<void> {
    await this.page.getByRole("combobox", { name: label, exact: true }).selectOption(option);
    await this.settle();
  }

  async set(setting: string, value: string): Promise<void> {
    const field = (await this.menu("Settings")).getByLabel(setting, { exact: true });
    await field.fill(value);
    await field.press("Enter");
    await field.press("Escape");
    await this.settle();
  }

  async link(): Promise<string> {
    const link = await (await this.menu("Share")).getByLabel("Link").inputValue();
    await this.page.keyboard.press("Escape");
    return link;
  }

  /** The focus's cycles. */
  async cycles(): Promise<number> {
    const headline = this.result.locator("strong");
    await expect(headline).toHaveText(/^[\d,]+ cycles?$/);
    return Number((await headline.innerText()).replace(/\D/g, ""));
  }

  /** Clicks a button that saves a file, and gives the file. */
  async save(button: string): Promise<Buffer> {
    const download = this.page.waitForEvent("download");
    await this.button(button).click();
    return readFile(await (await download).path());
  }
}

export async function expectNoSeriousFinding(page: Page, part: string): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).include(part).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect.soft(found).toEqual([]);
}

/** Opens the page, and fails the test if the page's own code throws or panics. */
export const test = base.extend<{ explorer: Explorer }>({
  explorer: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    const explorer = new Explorer(page);
    await explorer.open();
    await use(explorer);
    expect(errors).toEqual([]);
  },
});
