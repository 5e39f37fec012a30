import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { gone, page, press, screenshot, see, server, spawnRun, start, status } from "./rig.mjs";

test("a hung server does not look like a live run", async () => {
  writeFileSync("hang", "");
  await start("alive", `checkpoint({ note: "so far" }); await agent("hang")`);
  await status("running");
  server.process.kill("SIGSTOP");
  await see(".alert", /not answering.*What is shown is from/);
  await status("was running");
  server.process.kill("SIGCONT");
  await status("running");
  await gone(".alert p");
});

test("once the server is back, nothing says that it is away, and what failed loads by itself", async () => {
  await server.stop();
  await press("Result", "tab");
  await see(".empty", "could not be loaded");
  await press("Pause");
  await see(".dialogue", "The server does not answer");
  await see(".alert", "The server does not answer");
  await server.start();
  await see(".alert", "needs a new link");
  const other = await page.context().newPage();
  await other.goto(server.link());
  await other.locator("h1").waitFor();
  await other.close();
  await see(".result", "so far");
  await gone(".alert p");
  assert.doesNotMatch(await page.locator("body").textContent(), /does not answer/);
});

test("a run whose process is frozen does not look live", async (t) => {
  const began = Date.now();
  const worker = spawnRun("frozen", `await agent("hang")`);
  t.after(() => worker.kill("SIGKILL"));
  await page.locator(".run", { hasText: "frozen" }).click();
  await see("h1", "frozen");
  await see(".agent", "hang");
  worker.kill("SIGSTOP");
  const stoppedAt = Date.now();
  await status("not responding");
  await see(".notice", "may be suspended");
  await see(".run", "not responding");
  // It has been silent for ten seconds, which no clock may count.
  const elapsed = page.locator(".figure", { hasText: "Elapsed" }).locator("strong");
  for (const clock of [elapsed, page.locator(".agent", { hasText: "hang" })]) {
    const [, seconds = 0] = /(\d+)s\b/.exec(await clock.innerText()) ?? [];
    assert.ok(seconds < (stoppedAt - began) / 1000 + 1, await clock.innerText());
  }
  await screenshot("frozen");
  worker.kill("SIGCONT");
  await status("running");
});

test("a transcript and the catalog that failed load by themselves", async () => {
  await start("done", `await agent("hello")`);
  await status("completed");
  for (const [path, show, loaded] of [
    ["**/agents/1", () => page.locator(".agent").click(), "echo hello"],
    ["**/models", () => press("Models"), "mock/m"],
  ]) {
    await page.route(path, (route) => route.abort());
    await show();
    await see(".empty", "could not be loaded");
    await page.unroute(path);
    await see(":is(.transcript, .catalog)", loaded);
  }
});
