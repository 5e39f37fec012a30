// Drives one page of Chromium for browser.go: a line of JSON in, a line of JSON out.
import { createInterface } from "node:readline";
import { launch } from "./chromium.mjs";

const [packages, executablePath] = process.argv.slice(2);
const browser = await launch(packages, executablePath);
const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, reducedMotion: "reduce" });
page.setDefaultTimeout(120_000);

const last = (selector) => page.locator(selector).filter({ visible: true }).last();

// A picker closes when anything takes the focus, and lists only what there was as it opened, so it is opened until it has the row.
async function search(key, field, text, row) {
  for (let tries = 1; ; tries++) {
    try {
      await page.keyboard.press(key);
      await last(field).fill(text, { timeout: 10_000 });
      return await last(row).waitFor({ timeout: 10_000 });
    } catch (error) {
      if (tries === 10) throw error;
      await page.keyboard.press("Escape");
    }
  }
}

const actions = {
  open: async (url) => void (await page.goto(url)),
  click: (selector) => last(selector).click(),
  // A live row is redrawn at any moment, which takes away its hover or comes between a press and its release.
  reveal: (row, button) => last(row).locator(button).dispatchEvent("click"),
  search,
  fill: (selector, text) => last(selector).fill(text),
  text: (selector) => last(selector).innerText(),
  gone: (selector) => last(selector).waitFor({ state: "detached" }),
  count: async (selector) => String(await page.locator(selector).filter({ visible: true }).count()),
  type: (text) => page.keyboard.insertText(text),
  press: (keys) => page.keyboard.press(keys),
  screenshot: async (path) => void (await page.screenshot({ path })),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...args] = JSON.parse(line);
  const answer = await actions[action](...args).then(
    (value) => ({ value }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(answer));
}
await browser.close();
