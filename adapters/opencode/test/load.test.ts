// OpenCode's desktop app loads plugins in Node. What the plugin does is tested in the real host, in hostbridge/test/e2e.

import assert from "node:assert/strict";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inSandbox } from "../../shared/test/sandbox.ts";

test("the bundle has one export, steers a trigger, and stays out of a workflow's own OpenCode", () =>
  inSandbox(async (directory) => {
    await copyFile("hostbridge/bundles/built/opencode.js", join(directory, "plugin.mjs"));
    await copyFile("wasm/built/odw-core.wasm", join(directory, "odw-core.wasm"));
    const plugin = await import(pathToFileURL(join(directory, "plugin.mjs")).href);
    assert.deepEqual(Object.keys(plugin), ["default"]);

    const input = { directory, worktree: directory, client: { _client: { get: async () => ({ data: {} }) } } };
    const parts = [{ type: "text", text: "workflow: audit src" }];
    await (await plugin.default.server(input))["chat.message"]({ sessionID: "s" }, { parts });
    assert.match(parts[1]?.text ?? "", /odw_run/);

    process.env.ODW_DEPTH = "1";
    assert.deepEqual(await plugin.default.server(input), {});
  }));
