import { basename, join } from "node:path";
import { type ChangedFile, type Merged, messageOf, type Run, type Sides, type SidesRequest } from "@odw-wasm/shared";
import * as vscode from "vscode";
import { dialog, escapeMarkup } from "./dialogs.ts";
import type { Target } from "./messages.ts";
import { uriOf } from "./project.ts";
import type { Runner } from "./runner.ts";

const SCHEME = "odw-change";
/** A dialog of the operating system does not scroll. */
const NAMED_IN_DIALOG = 12;

const files = (count: number) => (count === 1 ? "1 file" : `${count} files`);

/** Shows a run's changes in the diff editor, and undoes and applies them. */
export class Changes implements vscode.Disposable {
  readonly #runner: Runner;
  readonly #provider: vscode.Disposable;

  constructor(runner: Runner) {
    this.#runner = runner;
    this.#provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      async provideTextDocumentContent({ query }) {
        const { side, of }: { side: keyof Sides; of: SidesRequest } = JSON.parse(query);
        // The editor would drop a file from a list of changes without a word.
        return runner.bridge.call("sides", of).then(
          (sides) => sides[side],
          (error) => `(${messageOf(error)})`,
        );
      },
    });
  }

  /** Opens one changed file, or else all of them, or all of one agent's worktree. */
  async show(id: string, { path, agent }: Target, viewColumn?: vscode.ViewColumn): Promise<void> {
    const { run } = await this.#runner.find(id);
    if (path) {
      const title = `${basename(path)} (${run.name})`;
      await vscode.commands.executeCommand("vscode.diff", ...sidesOf(run, { path, agent }), title, { viewColumn });
      return;
    }
    const changes = (run.changes ?? []).filter((file) => !agent || file.agent === agent);
    if (changes.length === 0) throw new Error("That run has no changes, or they were undone.");
    const entry = async (file: ChangedFile) => {
      const [before, after] = sidesOf(run, file);
      const uri = await uriOf(join(run.cwd, file.path));
      return [uri, file.status === "added" ? undefined : before, file.status === "deleted" ? undefined : after];
    };
    const entries = await Promise.all(changes.map(entry));
    await vscode.commands.executeCommand("vscode.changes", `Changes of ${run.name}`, entries);
  }

  /** Takes back the changes to one file or to all, once the user has agreed. */
  async undo(id: string, path?: string): Promise<void> {
    const { run } = await this.#runner.find(id);
    const changes = (run.changes ?? []).filter((file) => !file.agent && (!path || file.path === path));
    if (changes.length === 0) throw new Error("That run has no changes, or they were undone.");
    const presumed = changes.filter((file) => file.presumed).map((file) => file.path);
    const [own, all] = ["Undo", "Undo the Presumed Too"];
    const detail = [
      "Your own edits stay. To bring the changes back, use Apply or Redo Changes.",
      named(
        "The run changed:",
        changes.flatMap((file) => (file.presumed ? [] : file.path)),
      ),
      named("Presumed, since they changed while a command ran. The changes may be someone else's:", presumed),
    ];
    const choice = await dialog(
      `Undo what ${run.name} changed in ${files(changes.length)}?`,
      detail.filter(Boolean).join("\n\n"),
      ["Keep", ...(presumed.length < changes.length ? [own] : []), ...(presumed.length > 0 ? [all] : [])],
    );
    if (choice !== own && choice !== all) return;
    const paths = path ? [path] : [];
    tell("Undid", await this.#runner.undo(id, paths, choice === all));
  }

  /** Brings in the work of one isolated agent, or else all work and all that was undone. */
  async apply(run: string, agent?: number): Promise<void> {
    const agents = agent ? [String(agent)] : [];
    tell("Applied", await this.#runner.apply(run, agents));
  }

  dispose(): void {
    this.#provider.dispose();
  }
}

/** The editor keeps a document's text, so its address changes whenever the run does. */
function sidesOf({ id, updatedAt }: Run, { path, agent }: Pick<ChangedFile, "path" | "agent">): vscode.Uri[] {
  const query = (side: keyof Sides) => JSON.stringify({ side, of: { id, path, agent }, updatedAt });
  return [query("before"), query("after")].map((query) => vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query }));
}

function named(heading: string, paths: string[]): string {
  const more = paths.length - NAMED_IN_DIALOG;
  const lines = [heading, ...paths.slice(0, NAMED_IN_DIALOG), ...(more > 0 ? [`and ${more} more`] : [])];
  return paths.length > 0 ? lines.join("\n") : "";
}

function tell(did: string, { changed, left }: Merged): void {
  const reasons = left.map(({ path, reason }) => ` Left ${path} as it is: ${reason}.`).join("");
  const show = left.length > 0 ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  void show(escapeMarkup(`${did} the changes to ${files(changed.length)}.${reasons}`));
}
