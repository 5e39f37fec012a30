import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Place } from "@odw-wasm/shared/view";
import * as vscode from "vscode";
import type { Changes } from "./changes.ts";
import type { DashboardApi } from "./messages.ts";
import { uriOf, within } from "./project.ts";
import { resumeRequest } from "./resume.ts";
import type { Runner } from "./runner.ts";
import { type Notify, openPanel, servePage } from "./webviews.ts";

/** The one panel that shows the dashboard's view. */
export class Dashboard implements vscode.Disposable {
  readonly #files: vscode.Uri;
  readonly #api: DashboardApi;
  #panel: vscode.WebviewPanel | undefined;
  #notify: Notify<Place> | undefined;
  #place: Place = {};

  constructor(files: vscode.Uri, runner: Runner, changes: Changes) {
    this.#files = files;
    this.#api = {
      place: async () => this.#place,
      moved: async (place) => {
        this.#place = place;
      },
      runs: async (limit) => (await runner.list(limit)).runs.map(({ run }) => run),
      changes: (id, after) => runner.bridge.call("changes", { id, after }),
      agent: (id, number) => runner.bridge.call("agent", { id, agent: String(number) }),
      script: (id) => runner.bridge.call("script", { id }),
      result: (id) => runner.bridge.call("layout", { id }),
      review: (id) => runner.bridge.call("review", { id }),
      undo: (id, paths, presumed) => runner.undo(id, paths, presumed),
      apply: (id, agents) => runner.apply(id, agents),
      skip: (id, agent) => runner.skip(id, agent),
      retry: (id, agent, model) => runner.retry(id, agent, model),
      pause: (id) => runner.steer("pause", id),
      stop: (id) => runner.steer("stop", id),
      resume: async (id, limits, model) =>
        runner.launch(await resumeRequest(runner, await runner.find(id), { ...limits, model: model || undefined })),
      answer: (id, question, answer) => runner.bridge.call("answer", { id, question, answer }),
      answerAsk: (id, question, text) => runner.bridge.call("answerAsk", { id, question, text }),
      openFile: async (id, file, line) => openFile((await runner.find(id)).run.cwd, file, line, this.#otherColumn),
      openDiff: (id, path, agent) => changes.show(id, { path, agent: agent || undefined }, this.#otherColumn),
    };
  }

  /** The run that the user can see, if any. */
  get visibleRun(): string | undefined {
    return this.#panel?.visible ? this.#place.run : undefined;
  }

  /** Where a file opens without covering the panel. */
  get #otherColumn(): vscode.ViewColumn {
    return this.#panel?.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
  }

  /** Shows a place beside the text that the user may be editing, and never over it. */
  show(place: Place, { focus = false } = {}): void {
    this.#place = place;
    if (!this.#panel) {
      this.#panel = this.#open(focus);
      return;
    }
    const isBehindText = !this.#panel.visible && vscode.window.activeTextEditor?.viewColumn === this.#panel.viewColumn;
    this.#panel.reveal(isBehindText ? vscode.ViewColumn.Beside : undefined, !focus);
    this.#notify?.(place);
  }

  #open(focus: boolean): vscode.WebviewPanel {
    const panel = openPanel("odw.dashboard", "Workflow", focus);
    this.#notify = servePage(panel.webview, this.#files, "dashboard", this.#api);
    panel.onDidDispose(() => {
      this.#panel = undefined;
    });
    return panel;
  }

  dispose(): void {
    this.#panel?.dispose();
  }
}

/** A model has named the file, so it opens only if it is the project's. */
async function openFile(project: string, file: string, line: number, viewColumn: vscode.ViewColumn): Promise<void> {
  const path = resolve(project, file);
  if (within(project, path) === undefined || !existsSync(path)) throw new Error(`The project has no file ${file}.`);
  const row = Math.max(line - 1, 0);
  await vscode.window.showTextDocument(await uriOf(path), { selection: new vscode.Range(row, 0, row, 0), viewColumn });
}
