import type { AgentSummary, Run } from "@odw-wasm/shared";
import * as vscode from "vscode";
import { escapeMarkup, pick, showFailure } from "./dialogs.ts";
import type { Action, SidebarApi, SidebarNotice } from "./messages.ts";
import { linesOf, runRow } from "./rows.ts";
import type { Runner } from "./runner.ts";
import { type Notify, servePage } from "./webviews.ts";

/**
 * The Workflows view. It is a webview, since VS Code's own tree loses a click on a row that it redraws, and moves
 * rows under the pointer. Its page asks for the open folders' runs while it is visible.
 */
export class Sidebar implements vscode.Disposable {
  readonly #subscriptions: vscode.Disposable;
  readonly #runner: Runner;
  /** The agents of the runs that are open, by run. There may be thousands, so they are fetched only when a phase changes. */
  readonly #agents = new Map<string, { version: string; agents: AgentSummary[] }>();
  #view: vscode.WebviewView | undefined;
  #notify: Notify<SidebarNotice> | undefined;
  #statuses = "";

  constructor(files: vscode.Uri, runner: Runner) {
    this.#runner = runner;
    const api: SidebarApi = {
      lines: async ({ limit, search, open }) => {
        if (!this.#view?.visible) return undefined;
        const { runs, more } = await runner.list(limit, search);
        const rows = runs.map((view) => runRow(view, () => this.#agentsOf(view.run)));
        for (const id of this.#agents.keys()) if (!open[id]) this.#agents.delete(id);
        return { lines: await linesOf(rows, open), active: runs.some(({ active }) => active), more };
      },
      execute: (...actions) => execute(actions).catch(showFailure),
    };
    const resolveWebviewView = (view: vscode.WebviewView) => {
      this.#view = view;
      this.#notify = servePage(view.webview, files, "sidebar", api);
      view.onDidChangeVisibility(() => this.#notify?.("changed"));
      view.onDidDispose(() => {
        this.#view = this.#notify = undefined;
      });
    };
    const webviewOptions = { retainContextWhenHidden: true };
    this.#subscriptions = vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider("odw.runs", { resolveWebviewView }, { webviewOptions }),
      runner.onDidChange(() => {
        const statuses = [...runner.active.values()].map(({ run, status }) => run.id + status).join();
        if (statuses !== this.#statuses || !statuses) this.#notify?.("changed");
        this.#statuses = statuses;
      }),
    );
  }

  collapse(): void {
    this.#notify?.("collapse");
  }

  async #agentsOf({ id, status, phases }: Run): Promise<AgentSummary[]> {
    const version = JSON.stringify([status, phases]);
    const known = this.#agents.get(id);
    const agents = known?.version === version ? known.agents : await this.#runner.agents(id);
    this.#agents.set(id, { version, agents });
    return agents;
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }
}

async function execute(actions: Action[]): Promise<void> {
  const items = actions.map((action) => ({ ...action, label: escapeMarkup(action.label ?? "") }));
  const meant = items.length > 1 ? await pick(items, "The list has just changed. Which did you mean?") : items[0];
  if (meant) await vscode.commands.executeCommand(`odw.${meant.command}`, meant.target);
}
