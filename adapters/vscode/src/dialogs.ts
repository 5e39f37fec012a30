import { setTimeout } from "node:timers/promises";
import { BridgeError, messageOf, type Report } from "@odw-wasm/shared";
import * as vscode from "vscode";

/** Systems take two clicks this close for a double click. */
export const DOUBLE_CLICK_MS = 500;

/** Keeps a notification or a label from making links or icons of someone's text. */
export function escapeMarkup(text: string): string {
  return text.replaceAll("](", "]\u200b(").replaceAll("$(", "$\u200b(");
}

/** Makes a label for a picker. An item's description and detail would be drawn too faintly to read well. */
export const labelOf = (...parts: (string | undefined)[]) => escapeMarkup(parts.filter(Boolean).join(" · "));

/**
 * Opens a dialog that a click has asked for, too late for the second click of a double click. The first choice
 * declines, since Enter presses it.
 */
export async function dialog(message: string, detail: string, choices: string[]): Promise<string | undefined> {
  await setTimeout(DOUBLE_CLICK_MS);
  return vscode.window.showWarningMessage(escapeMarkup(message), { modal: true, detail }, ...choices);
}

/** Asks for a line of text. Esc cancels what it was for. */
export async function input(options: vscode.InputBoxOptions, token?: vscode.CancellationToken): Promise<string> {
  const typed = await vscode.window.showInputBox({ ...options, ignoreFocusOut: true }, token);
  if (typed === undefined) throw new vscode.CancellationError();
  return typed;
}

/** Asks for one of some items. Esc cancels what it was for. */
export async function pick<Item extends vscode.QuickPickItem>(
  items: Item[],
  title: string,
  token?: vscode.CancellationToken,
) {
  const picked = await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true }, token);
  if (!picked) throw new vscode.CancellationError();
  return picked;
}

/** Tells the user of a failure, unless it is their own cancellation. */
export async function showFailure(error: unknown): Promise<void> {
  if (error instanceof vscode.CancellationError) return;
  const fixes = error instanceof BridgeError && error.code === "unavailable" ? ["Set the Path"] : [];
  if (await vscode.window.showErrorMessage(escapeMarkup(messageOf(error)), ...fixes)) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "odw.path");
  }
}

/** Tells the user how a run has ended. */
export async function announce({ run, headline, failed }: Report): Promise<void> {
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const show =
    run.status === "completed" || run.status === "cancelled"
      ? showInformationMessage
      : run.status === "failed"
        ? showErrorMessage
        : showWarningMessage;
  const why = run.error ?? run.problems?.[0];
  if (await show(escapeMarkup(why ? `${headline}. ${why}` : headline), "Show Run")) {
    await vscode.commands.executeCommand("odw.show", { run: run.id, tab: failed ? undefined : "result" });
  }
}
