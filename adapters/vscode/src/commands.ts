import type { Core, RunRequest } from "@odw-wasm/shared";
import type { Place } from "@odw-wasm/shared/view";
import * as vscode from "vscode";
import type { Changes } from "./changes.ts";
import type { Dashboard } from "./dashboard.ts";
import type { Diagnostics } from "./diagnostics.ts";
import { DOUBLE_CLICK_MS, input, labelOf, pick, showFailure } from "./dialogs.ts";
import type { Findings } from "./findings.ts";
import type { Target } from "./messages.ts";
import type { Models } from "./models.ts";
import { chooseProject, save, uriOf } from "./project.ts";
import { resumeRequest } from "./resume.ts";
import type { Runner } from "./runner.ts";
import type { Sidebar } from "./sidebar.ts";
import { agentFor, runFor, type SUITS } from "./targets.ts";

interface Parts {
  core: Core;
  runner: Runner;
  models: Models;
  dashboard: Dashboard;
  diagnostics: Diagnostics;
  changes: Changes;
  findings: Findings;
  sidebar: Sidebar;
}

type Command = (argument: never) => unknown;

/** Registers the manifest's commands. Only one of them needs the chat. */
export function registerCommands(parts: Parts): vscode.Disposable[] {
  const { runner, models, dashboard, diagnostics, changes, findings, sidebar } = parts;
  const launch = async (request: RunRequest) => dashboard.show({ run: await runner.launch(request) });
  const onRun = (name: keyof typeof SUITS, act: (run: string, target: Target) => unknown) => async (target?: Target) =>
    act(await runFor(runner, name, target), target ?? {});

  async function runScript(dryRun: boolean, file = vscode.window.activeTextEditor?.document.uri): Promise<void> {
    if (file?.scheme !== "file") throw new Error("Open a workflow script that is saved as a file.");
    const document = await vscode.workspace.openTextDocument(file);
    diagnostics.watch(document);
    await save(file);
    const cwd = await chooseProject(file);
    const typedArgs = /\bargs\b/.test(document.getText()) ? await askArgs() : undefined;
    await launch({ workflow: file.fsPath, cwd, typedArgs, options: { dryRun } });
  }

  /** These do no harm if they are repeated, so no click on one is passed over. */
  const repeatable: Record<string, Command> = {
    show: (place?: Place) => dashboard.show({ run: place?.run, agent: place?.agent, tab: place?.tab }),
    answer: onRun("answer", (run) => dashboard.show({ run }, { focus: true })),
    findings: onRun("findings", (run) => findings.show(run)),
    clearFindings: () => findings.clear(),
    diff: onRun("diff", (run, target) => changes.show(run, target)),
    collapse: () => sidebar.collapse(),
    chooseModel: () => models.pick(),
    pause: onRun("pause", (run) => runner.steer("pause", run)),
    stop: onRun("stop", (run) => runner.steer("stop", run)),
  };

  const actions: Record<string, Command> = {
    run: (file?: vscode.Uri) => runScript(false, file),
    rehearse: (file?: vscode.Uri) => runScript(true, file),
    async runTask() {
      const cwd = await chooseProject();
      const prompt = await input({ prompt: "What should the workflow do? For example: audit src for missing auth" });
      const trigger = await parts.core.call("trigger_detect", { prompt });
      if (prompt.trim())
        await launch(trigger.triggered ? { cwd, prompt: trigger.task, mode: trigger.mode } : { cwd, prompt });
    },
    async runSaved() {
      const cwd = await chooseProject();
      const items = (await runner.bridge.call("workflows", { cwd })).map((saved) => ({
        saved,
        label: labelOf(saved.name, saved.scope, saved.error ?? saved.description),
      }));
      const { name, file } = (await pick(items, "The workflow to run")).saved;
      const typedArgs = await askArgs();
      await save(await uriOf(file));
      await launch({ workflow: name, cwd, typedArgs });
    },
    resume: onRun("resume", async (run) => launch(await resumeRequest(runner, await runner.find(run)))),
    // A turn of its own is told which model is picked, and has a place for the result.
    resumeInChat: onRun("resume", (run) =>
      vscode.commands.executeCommand("workbench.action.chat.open", { query: `@odw /resume ${run}` }),
    ),
    undo: onRun("undo", (run, { path }) => changes.undo(run, path)),
    apply: onRun("apply", (run, { agent }) => changes.apply(run, agent)),
    async skip(target?: Target) {
      const { run, agent } = await agentFor(runner, "skip", target);
      await runner.skip(run, agent);
    },
    async retry(target?: Target) {
      const { run, agent } = await agentFor(runner, "retry", target);
      await runner.retry(run, agent);
    },
  };

  return Object.entries({ ...repeatable, ...singleClicks(actions) }).map(([name, command]) =>
    vscode.commands.registerCommand(`odw.${name}`, async (argument: never) => {
      try {
        await command(argument);
      } catch (error) {
        void showFailure(error);
      }
    }),
  );
}

/** Has actions pass over a click that repeats one still under way, and the second click of a double click. */
function singleClicks(actions: Record<string, Command>): Record<string, Command> {
  const underWay = new Set<string>();
  let last: { key: string; at: number } | undefined;
  const guard = (name: string, command: Command) => async (argument: vscode.Uri | Target | undefined) => {
    const target: Target | undefined = argument instanceof vscode.Uri ? { run: argument.toString() } : argument;
    const key = [name, target?.run, target?.agent, target?.path].join();
    // Only a button has a target. A command from the palette is meant, however soon it follows another.
    if (underWay.has(key) || (target && key === last?.key && Date.now() - last.at < DOUBLE_CLICK_MS)) return;
    last = { key, at: Date.now() };
    underWay.add(key);
    try {
      await command(argument as never);
    } finally {
      underWay.delete(key);
    }
  };
  return Object.fromEntries(Object.entries(actions).map(([name, command]) => [name, guard(name, command)]));
}

const askArgs = () => input({ prompt: "The workflow's args, as JSON or text. Leave it empty for none." });
