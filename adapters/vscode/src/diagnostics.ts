import { debug, messageOf, type Problem } from "@odw-wasm/shared";
import * as vscode from "vscode";
import { uriOf } from "./project.ts";
import type { Runner } from "./runner.ts";

/** The manifest's menus match the same paths. */
const SCRIPT = /(\.workflow|\/\.(odw|odw-wasm|claude)\/workflows\/.+)\.[cm]?js$/;
const TYPING_MS = 400;

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  advice: vscode.DiagnosticSeverity.Information,
};

/** Marks the problems of open scripts as they are typed, and the line at which a run failed. */
export class Diagnostics implements vscode.Disposable {
  readonly #runner: Runner;
  readonly #checked = vscode.languages.createDiagnosticCollection("odw-wasm");
  readonly #thrown = vscode.languages.createDiagnosticCollection("odw-wasm runs");
  /** The open scripts, each with the timer of its next check. */
  readonly #scripts = new Map<vscode.TextDocument, NodeJS.Timeout | undefined>();
  readonly #subscriptions: vscode.Disposable;

  constructor(runner: Runner) {
    this.#runner = runner;
    const opened = (document: vscode.TextDocument) => {
      if (document.uri.scheme === "file" && SCRIPT.test(document.uri.path)) this.watch(document);
    };
    this.#subscriptions = vscode.Disposable.from(
      this.#checked,
      this.#thrown,
      vscode.workspace.onDidOpenTextDocument(opened),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length === 0) return;
        this.#thrown.delete(document.uri);
        if (this.#scripts.has(document)) this.watch(document);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        clearTimeout(this.#scripts.get(document));
        this.#scripts.delete(document);
        this.#checked.delete(document.uri);
      }),
      runner.onDidEnd(async ({ run, problem }) => {
        if (run.file) this.#thrown.set(await uriOf(run.file), problem && [diagnosticOf(problem)]);
      }),
    );
    vscode.workspace.textDocuments.forEach(opened);
  }

  /** Checks a document, now and after each edit, whatever its name. */
  watch(document: vscode.TextDocument): void {
    clearTimeout(this.#scripts.get(document));
    // A missing binary is reported when the user asks for something, not as they type.
    const check = () => this.#check(document).catch((error) => debug(`check: ${messageOf(error)}`));
    this.#scripts.set(document, setTimeout(check, TYPING_MS));
  }

  async #check(document: vscode.TextDocument): Promise<void> {
    const { version, uri } = document;
    const { problems } = await this.#runner.bridge.call("check", { file: uri.fsPath, text: document.getText() });
    const marks = problems.map((problem) => diagnosticOf(problem));
    if (document.version === version && !document.isClosed) this.#checked.set(uri, marks);
  }

  dispose(): void {
    for (const timer of this.#scripts.values()) clearTimeout(timer);
    this.#subscriptions.dispose();
  }
}

export function diagnosticOf({ line, message, severity }: Problem, source = "odw-wasm"): vscode.Diagnostic {
  const row = Math.max(line - 1, 0);
  // The editor ends a range where its line ends.
  const diagnostic = new vscode.Diagnostic(new vscode.Range(row, 0, row, 1 << 20), message, SEVERITIES[severity]);
  diagnostic.source = source;
  return diagnostic;
}
