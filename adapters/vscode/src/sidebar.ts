import * as vscode from "vscode";
import type { SidebarApi, SidebarNotice } from "./messages.ts";
import { linesOf, runRow } from "./rows.ts";
import type { Runner } from "./runner.ts";
import { type Notify, servePage } from "./webviews.ts";

/**
 * The Workflows view. It is a webview, since VS Code's own tree loses a click on a row that it redraws, and moves
 * rows under the pointer. Its page asks for the open folders' runs while it is visible.
 */
export class Sidebar implements vscode.Disposable {
  readonly #subscriptions: vscode.Disposable;
  #view: vscode.WebviewView | undefined;
  #notify: Notify<SidebarNotice> | undefined;
  #statuses = "";

  constructor(files: vscode.Uri, runner: Runner) {
    const api: SidebarApi = {
      lines: async ({ limit, search, open }) => {
        if (!this.#view?.visible) return undefined;
        const { runs, more } = await runner.list(limit, search);
        const rows = runs.map((view) => runRow(view, () => runner.agents(view.run.id)));
        return { lines: await linesOf(rows, open), active: runs.some(({ active }) => active), more };
      },
      // A missing argument has come as null.
      execute: async (command, target) => vscode.commands.executeCommand(`odw.${command}`, target ?? undefined),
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

  dispose(): void {
    this.#subscriptions.dispose();
  }
}
