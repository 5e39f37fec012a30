// Runs one script in the inspector's web page, as a person would, and prints what happened.
// The inspector's command line neither samples nor elicits.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { launch } from "./chromium.mjs";

const { packages, binary, browser, era, script } = JSON.parse(process.argv[2]);

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await once(probe.close(), "close");

const server = [binary, "mcp", "-e", `OLLAMA_HOST=${process.env.OLLAMA_HOST}`, "--protocol-era", era];
const inspector = spawn(process.execPath, [`${packages}/node_modules/.bin/mcp-inspector`, "--web", ...server], {
  env: { ...process.env, HOST: "127.0.0.1", CLIENT_PORT: port, MCP_SANDBOX_PORT: 0, MCP_APP_ORIGIN_PORT: 0 },
  stdio: ["ignore", "pipe", "ignore"],
});
process.on("exit", () => inspector.kill());
let address;
for await (const line of createInterface({ input: inspector.stdout })) {
  address = /http:\S+TOKEN=\w+/.exec(line)?.[0];
  if (address) break;
}
inspector.stdout.resume();

const window = await launch(packages, browser);
const page = await window.newPage({ viewport: { width: 1400, height: 1600 } });
page.setDefaultTimeout(90_000);
await page.goto(address);
await page.getByRole("switch", { name: /^Connect/ }).click({ force: true });
await page.getByText("Tools", { exact: true }).first().click();
await page.getByRole("button", { name: "odw_run", exact: true }).click();
await page.getByRole("textbox", { name: "script", exact: true }).fill(script);
await page.getByRole("button", { name: "Execute Tool" }).click();

const dialog = page.getByRole("dialog");
const replies = {
  read: '<tool_call>{"name": "read_file", "arguments": {"path": "word.txt"}}</tool_call>',
  marmalade: '{"word": "marmalade"}',
};
for (const [said, reply] of Object.entries(replies)) {
  await dialog.getByText(said).first().waitFor();
  await dialog.getByRole("textbox", { name: "Response" }).fill(reply);
  await dialog.getByRole("button", { name: "Send Response" }).click();
}
const form = await dialog.getByText("needs the write permission").innerText();
await dialog.getByRole("textbox", { name: "Allow?" }).click();
await page.getByRole("option", { name: "once" }).click();
await dialog.getByRole("button", { name: "Submit" }).click();

const text = await page.getByText("status: completed").first().innerText();
console.log(JSON.stringify({ text, forms: [form], sampled: Object.keys(replies).length }));
await window.close();
process.exit();
