import { once } from "node:events";
import { existsSync } from "node:fs";
import {
  type AgentSummary,
  Bridge,
  type During,
  inHome,
  type Located,
  type Merged,
  type Outlined,
  type Report,
  type Run,
  type RunRequest,
  type View,
} from "@odw-wasm/shared";
import * as vscode from "vscode";
import { complete } from "./complete.ts";
import { confirm } from "./confirm.ts";
import { announce, showFailure } from "./dialogs.ts";
import { findModel, lend, type Models } from "./models.ts";
import { chooseProject, projects, requireOpen, save, uriOf } from "./project.ts";
import * as settings from "./settings.ts";

export interface Start extends Pick<During, "signal" | "progress"> {
  method?: "run" | "plan";
  /** The chat's model. Without it, {@link Models} chooses. */
  model?: vscode.LanguageModelChat;
}

export function signalOf(token: vscode.CancellationToken): AbortSignal {
  const controller = new AbortController();
  const abort = () => controller.abort(new vscode.CancellationError());
  if (token.isCancellationRequested) abort();
  token.onCancellationRequested(abort);
  return controller.signal;
}

/** Starts this window's runs, and gives them the editor's model. */
export class Runner implements vscode.Disposable {
  /** The latest state of each run that this window is executing. */
  readonly active = new Map<string, View>();
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #ended = new vscode.EventEmitter<Report>();
  readonly onDidEnd = this.#ended.event;
  /** By command, so that a change of the setting leaves runs alone. */
  readonly #bridges = new Map<string, Bridge>();
  readonly #models: Models;
  /** Puts a question that belongs to no run. */
  readonly confirm: NonNullable<During["approve"]>;

  constructor(files: vscode.Uri, models: Models) {
    this.confirm = (approval, engine) => confirm(files, approval, engine.signal);
    this.#models = models;
  }

  get bridge(): Bridge {
    const command = settings.command();
    const bridge = this.#bridges.get(command) ?? new Bridge(command);
    this.#bridges.set(command, bridge);
    return bridge;
  }

  /** Starts or resumes a run, and resolves when it has ended. */
  async run(asked: RunRequest, { method = "run", model, signal, progress }: Start = {}): Promise<Report> {
    const earlier = asked.resume ? (await this.find(asked.resume, asked.cwd)).run : undefined;
    const chatModel = await this.#modelFor(asked, earlier, model);
    const request = { ...asked, lend: chatModel && (await lend(chatModel)) };
    let id = "";
    try {
      const report = await this.bridge.call(method, request, {
        signal,
        // A run's questions are answered in the dashboard. Only one that comes before there is a run is put here.
        approve: (approval, engine) => (id ? unanswered(engine.signal) : this.confirm(approval, engine)),
        inquire: (_, engine) => unanswered(engine.signal),
        complete: chatModel && ((turn, engine) => complete(chatModel, turn, engine)),
        progress: (view) => {
          id = view.run.id;
          this.active.set(id, view);
          this.#changed.fire();
          progress?.(view);
        },
      });
      if (id) this.#ended.fire(report);
      return report;
    } finally {
      this.active.delete(id);
      this.#changed.fire();
    }
  }

  async #modelFor({ options, switchModel }: RunRequest, earlier?: Run, inChat?: vscode.LanguageModelChat) {
    if (earlier ? earlier.options.dryRun : options?.dryRun) return undefined;
    // A name that is given for a resume may be a provider's.
    if (earlier && options?.model) return findModel(options.model);
    return this.#models.choose(switchModel ? undefined : earlier?.model, inChat);
  }

  /** Starts a run that no chat waits for, and gives its id once it is under way. A notification tells of its end. */
  launch(request: RunRequest): Promise<string> {
    return new Promise((resolve, reject) => {
      let hasBegun = false;
      const progress = ({ run }: View) => {
        hasBegun = true;
        resolve(run.id);
      };
      this.run(request, { progress }).then(
        (report) => {
          // A run that is active already takes a retry without beginning again.
          if (!hasBegun) resolve(report.run.id);
          else if (report.run.status !== "cancelled") void announce(report);
        },
        (error) => (hasBegun ? showFailure(error) : reject(error)),
      );
    });
  }

  /** Finds the script whose name begins some text. If the user has edited it, it is saved, so that what they see is what runs. */
  async locate(cwd: string, typed: string): Promise<Omit<Located, "file">> {
    const { file, ...located } = await this.bridge.call("locate", { cwd, typed });
    if (file) await save(await uriOf(file));
    return located;
  }

  /** Returns the latest runs of the open folders. */
  async list(limit: number, search?: string): Promise<Outlined> {
    // Where nothing has ever run, there is no reason to start the binary.
    if (!existsSync(inHome("runs.db"))) return { runs: [], more: false };
    // A workspace may name a folder that is gone.
    return this.bridge.call("outline", { folders: projects().filter(existsSync), limit, search });
  }

  /** Returns a run, if it is of an open folder. The id "last" is a project's newest. */
  async find(id: string, project?: string): Promise<Report> {
    const cwd = id === "last" ? (project ?? (await chooseProject())) : undefined;
    const report = await this.bridge.call("follow", { id, cwd });
    await requireOpen(report.run.cwd);
    return report;
  }

  /** Returns the agents that a run's counts include. */
  async agents(id: string): Promise<AgentSummary[]> {
    return (await this.bridge.call("agents", { id })).filter(({ superseded }) => !superseded);
  }

  /** Does something to a run of an open folder, and has the lists show what came of it. */
  async #change<Result>(id: string, act: (bridge: Bridge, id: string) => Promise<Result>): Promise<Result> {
    const { run } = this.active.get(id) ?? (await this.find(id));
    try {
      return await act(this.bridge, run.id);
    } finally {
      this.#changed.fire();
    }
  }

  steer(method: "pause" | "stop", run: string): Promise<View> {
    return this.#change(run, (bridge, id) => bridge.call(method, { id }));
  }

  skip(run: string, agent: number): Promise<View> {
    return this.#change(run, (bridge, id) => bridge.call("skip", { id, agent: String(agent) }));
  }

  /** `presumed` is the user's answer about the changes that may be someone else's. */
  undo(run: string, paths: string[], presumed: boolean): Promise<Merged> {
    const approve = async () => (presumed ? "once" : "no");
    return this.#change(run, (bridge, id) => bridge.call("undo", { id, paths }, { approve }));
  }

  apply(run: string, agents: string[]): Promise<Merged> {
    return this.#change(run, (bridge, id) => bridge.call("apply", { id, agents }));
  }

  retry(run: string, agent: number, model?: string): Promise<string> {
    return this.launch({ resume: run, retry: { agent: String(agent), model } });
  }

  dispose(): void {
    this.#changed.dispose();
    this.#ended.dispose();
    for (const bridge of this.#bridges.values()) void bridge.close();
  }
}

async function unanswered(signal: AbortSignal): Promise<never> {
  if (!signal.aborted) await once(signal, "abort");
  throw new vscode.CancellationError();
}
