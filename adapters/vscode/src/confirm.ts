import { randomUUID } from "node:crypto";
import type { Answer, Approval } from "@odw-wasm/shared";
import * as vscode from "vscode";
import type { QuestionApi } from "./messages.ts";
import { openPanel, servePage } from "./webviews.ts";

/**
 * Puts a question that belongs to no run, in a tab of its own. Closing that refuses. A dialog would take the keys and
 * clicks that were meant for the editor, and could not be withdrawn.
 */
export async function confirm(files: vscode.Uri, question: Approval, signal: AbortSignal): Promise<Answer> {
  if (signal.aborted) return "no";
  const panel = openPanel("odw.question", "Workflow Question", false);
  const reminder = remind(panel);
  const given = await new Promise<Answer>((resolve) => {
    const api: QuestionApi = { question: async () => question, answer: async (given) => resolve(given) };
    servePage(panel.webview, files, "question", api);
    panel.onDidDispose(() => resolve("no"));
    signal.addEventListener("abort", () => resolve("no"));
  });
  vscode.Disposable.from(reminder, panel).dispose();
  return given;
}

/** Has the status bar lead back to the tab, which another may cover. */
function remind(panel: vscode.WebviewPanel): vscode.Disposable {
  const command = `odw.question.${randomUUID()}`;
  const item = vscode.window.createStatusBarItem(command, vscode.StatusBarAlignment.Left);
  item.name = panel.title;
  item.text = "$(question) A workflow question is waiting";
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  item.command = command;
  item.show();
  return vscode.Disposable.from(
    item,
    vscode.commands.registerCommand(command, () => panel.reveal()),
  );
}
