// Drives one page of Chromium for browser.go: a line of JSON in, a line of JSON out.
import { createInterface } from "node:readline";
import { launch } from "./chromium.mjs";
import { faintTexts } from "./contrast.mjs";

const [packages, executablePath] = process.argv.slice(2);
const browser = await launch(packages, executablePath);
const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, reducedMotion: "reduce" });
page.setDefaultTimeout(120_000);

/** The Workflows view doubts a click that comes sooner than this after a change. */
const REACTION_MS = 1050;

const last = (selector) => page.locator(selector).filter({ visible: true }).last();

const actions = {
  open: async (url) => void (await page.goto(url)),
  click: (selector) => last(selector).click(),
  doubleClick: (selector) => last(selector).dblclick({ delay: 80 }),
  rightClick: (selector) => last(selector).click({ button: "right" }),
  async pointInRow(row, button) {
    await page.mouse.move(0, 0);
    await last(row).hover();
    await last(row).locator(button).hover();
    await page.waitForTimeout(REACTION_MS);
  },
  async clickAgain() {
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  },
  mouseDown: () => page.mouse.down(),
  mouseUp: () => page.mouse.up(),
  clickOnSight: (area, selector, text) =>
    last(area).evaluate(
      (area, [selector, text]) => {
        const observer = new MutationObserver(() => {
          const element = area.querySelector(selector);
          if (!element || !area.textContent.includes(text)) return;
          observer.disconnect();
          const { x, y, width, height } = element.getBoundingClientRect();
          const at = { clientX: x + width / 2, clientY: y + height / 2, detail: 1, bubbles: true };
          const hit = document.elementFromPoint(at.clientX, at.clientY);
          for (const type of ["pointerdown", "click"]) hit.dispatchEvent(new PointerEvent(type, at));
          area.dataset.clicked = text;
        });
        observer.observe(area, { subtree: true, childList: true });
      },
      [selector, text],
    ),
  fill: (selector, text) => last(selector).fill(text),
  text: (selector) => last(selector).innerText(),
  gone: (selector) => last(selector).waitFor({ state: "detached" }),
  count: async (selector) => String(await page.locator(selector).filter({ visible: true }).count()),
  type: (text) => page.keyboard.insertText(text),
  press: (keys) => page.keyboard.press(keys),
  resize: (width, height) => page.setViewportSize({ width: Number(width), height: Number(height) }),
  prefer: (colorScheme) => page.emulateMedia({ colorScheme }),
  faint: async (selector) => (await page.locator(selector).evaluateAll(faintTexts)).join("\n"),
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
