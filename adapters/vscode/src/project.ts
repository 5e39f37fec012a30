import { realpath } from "node:fs/promises";
import { isAbsolute, join, relative, sep } from "node:path";
import * as vscode from "vscode";
import { labelOf, pick } from "./dialogs.ts";

/** The folders that are open, and so trusted: the extension is off in Restricted Mode. */
export function projects(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
}

/** Returns the open folder that holds a file, or else the only one, or else the one that the user picks. */
export async function chooseProject(file?: vscode.Uri): Promise<string> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("Open a folder first. A workflow's agents work in a project.");
  const known = (file && vscode.workspace.getWorkspaceFolder(file)) ?? (folders.length === 1 ? folders[0] : undefined);
  const items = folders.map(({ name, uri }) => ({ label: labelOf(name, uri.fsPath), uri }));
  return (known ?? (await pick(items, "The workflow's project"))).uri.fsPath;
}

/** Returns a path from a folder, unless it lies outside. */
export function within(folder: string, path: string): string | undefined {
  const name = relative(folder, path);
  return name.split(sep)[0] === ".." || isAbsolute(name) ? undefined : name;
}

/** The binary gives real paths, and a folder may have been opened through a link. This gives the editor's own. */
async function inOpenFolder(path: string): Promise<string | undefined> {
  for (const project of projects()) {
    const name = within(await realpath(project).catch(() => project), path);
    if (name !== undefined) return join(project, name);
  }
  return undefined;
}

export const uriOf = async (path: string) => vscode.Uri.file((await inOpenFolder(path)) ?? path);

/** Refuses a run's folder unless it is open, or lies in one that is. */
export async function requireOpen(cwd: string): Promise<void> {
  if (!(await inOpenFolder(cwd))) throw new Error(`That run belongs to ${cwd}. Open that folder to use it here.`);
}

/** Returns a file's document, if that has edits which are not saved. */
export function unsaved(file: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ uri, isDirty }) => isDirty && uri.toString() === file.toString());
}

/** Saves a file's edits. If they cannot be saved, it cancels what they were needed for. */
export async function save(file: vscode.Uri): Promise<void> {
  if ((await unsaved(file)?.save()) === false) throw new vscode.CancellationError();
}
