import type { Answer, Approval } from "@odw-wasm/shared";
import type * as vscode from "vscode";
import type { QuestionApi } from "./messages.ts";
import { openPanel, servePage } from "./webviews.ts";

/**
 * Puts a question that belongs to no run, in a tab of its own. Closing that refuses. A dialog would take the keys and
 * clicks that were meant for the editor, and could not be withdrawn.
 */
export async function confirm(files: vscode.Uri, question: Approval, signal: AbortSignal): Promise<Answer> {
  if (signal.aborted) return "no";
  const panel = openPanel("odw.question", "Workflow Question", false);
  const given = await new Promise<Answer>((resolve) => {
    const api: QuestionApi = { question: async () => question, answer: async (given) => resolve(given) };
    servePage(panel.webview, files, "question", api);
    panel.onDidDispose(() => resolve("no"));
    signal.addEventListener("abort", () => resolve("no"));
  });
  panel.dispose();
  return given;
}
