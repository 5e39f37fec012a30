import { readFile } from "node:fs/promises";
import { Core } from "@odw-wasm/shared";
import type * as vscode from "vscode";
import { Changes } from "./changes.ts";
import { registerChat } from "./chat.ts";
import { registerCommands } from "./commands.ts";
import { Dashboard } from "./dashboard.ts";
import { Diagnostics } from "./diagnostics.ts";
import { Findings } from "./findings.ts";
import { reportInterruptions } from "./interrupted.ts";
import { registerMcpServer } from "./mcp.ts";
import { Models } from "./models.ts";
import { showQuestions } from "./questions.ts";
import { Runner } from "./runner.ts";
import { Sidebar } from "./sidebar.ts";
import { registerStatusBar } from "./status.ts";
import { registerTools } from "./tools.ts";

/** Only registers things. The module is loaded, and the binary started, by whatever first needs it. */
export function activate(context: vscode.ExtensionContext): void {
  const core = new Core(() => readFile(context.asAbsolutePath("odw-core.wasm")));
  const models = new Models(context.globalState);
  const runner = new Runner(context.extensionUri, models);
  const changes = new Changes(runner);
  const dashboard = new Dashboard(context.extensionUri, runner, changes);
  const diagnostics = new Diagnostics(runner);
  const findings = new Findings(runner);
  const sidebar = new Sidebar(context.extensionUri, runner);
  context.subscriptions.push(
    ...[runner, changes, dashboard, diagnostics, findings, sidebar],
    registerStatusBar(runner),
    showQuestions(runner, dashboard),
    reportInterruptions(context.workspaceState, runner),
    registerChat({ core, runner, models }),
    registerMcpServer(),
    ...registerTools(core, runner),
    ...registerCommands({ core, runner, models, dashboard, diagnostics, changes, findings, sidebar }),
  );
}
