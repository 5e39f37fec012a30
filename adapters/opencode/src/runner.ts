import {
  type Approval,
  type Bridge,
  type During,
  messageOf,
  type Report,
  type RunRequest,
  type ToolActions,
} from "@odw-wasm/shared";
import { modelNamed, runChild } from "./child.ts";
import { type Host, logged, type ToolCall } from "./host.ts";
import { withProgress } from "./progress.ts";
import { inquire } from "./questions.ts";

const HOST = "OpenCode";

/** How many lines of a diff OpenCode's dialog has room for. It cuts the rest off without a sign, and does not scroll. */
const DIALOG_LINES = 8;
const DIALOG_CHARACTERS = 60 * DIALOG_LINES;

function question({ action, asker, diff = "" }: Approval, run: string): string {
  // Git's header names the file three times, and would fill the dialog.
  const lines = diff.replace(/^index .*\n(--- .*\n\+\+\+ .*\n)?/gm, "").match(/[^\n]+/g) ?? [];
  const more = `The diff has ${lines.length} lines. Fullscreen shows more, and \`odw-wasm status ${run}\` all.`;
  const cut = `This has ${action.length} characters. Fullscreen shows more, and \`odw-wasm status ${run}\` all.`;
  return [
    ...(action.length > DIALOG_CHARACTERS ? [cut] : []),
    asker ? `${action} — ${asker}` : action,
    ...(lines.length > DIALOG_LINES ? [more] : []),
    ...lines,
  ].join("\n");
}

/** Runs workflows for the sessions of one OpenCode instance. */
export class Runner {
  readonly #host: Host;
  readonly #bridge: Bridge;

  constructor(host: Host, bridge: Bridge) {
    this.#host = host;
    this.#bridge = bridge;
  }

  actions(call: ToolCall, background: boolean): ToolActions {
    const bridge = this.#bridge;
    const cwd = this.#host.directory;
    return {
      start: (method, request) => this.#start(method, request, call, background),
      follow: async (request) =>
        (await withProgress(call, (during) => bridge.call("follow", { ...request, cwd }, during))).text,
      stop: async (method, id) => (await bridge.call(method, { id, cwd })).headline,
      files: async (request) =>
        bridge.call(
          "fileTool",
          { ...request, cwd, openCode: await call.rights() },
          // These have a name of their own, since a rule that confirms large runs must not answer them.
          { signal: call.signal, approve: ({ action }, { signal }) => call.ask("changes", action, signal) },
        ),
      overview: async () => bridge.call("overview", { cwd, openCode: await call.rights() }),
      guide: () => bridge.call("guide", {}),
    };
  }

  async #start(method: "run" | "plan", asked: RunRequest, call: ToolCall, background: boolean): Promise<string> {
    const host = this.#host;
    const [isChild, current, openCode] = await Promise.all([host.isChild(call.sessionID), call.model(), call.rights()]);
    if (isChild) throw new Error("Only the user's own session can start a workflow. Do the task yourself.");
    // A run goes on with its own model, whichever the session has by now.
    const earlier = asked.resume && (await this.#bridge.call("follow", { id: asked.resume, cwd: host.directory }));
    const own = earlier && earlier.run.model?.host === HOST ? earlier.run.model.id : undefined;
    const named = own ?? process.env.ODW_HOST_MODEL;
    const model = named === `${current.providerID}/${current.modelID}` ? current : modelNamed(named, current);
    const lend = {
      host: HOST,
      name: `${HOST} (${model.providerID}/${model.modelID})`,
      id: `${model.providerID}/${model.modelID}`,
      kind: "agents",
      always: true,
      openCode,
    } as const;
    let id = "";
    const run = (during: During) =>
      this.#bridge.call(
        method,
        { ...asked, cwd: host.directory, lend },
        {
          ...during,
          progress(view) {
            id = view.run.id;
            during.progress?.(view);
          },
          approve: (approval, { signal }) => call.ask(approval.permission ?? "confirm", question(approval, id), signal),
          inquire: (inquiry, { signal }) => inquire(call, inquiry, signal),
          delegate: (job, engine) => runChild(host, call.sessionID, model, job, engine),
        },
      );
    if (background) return this.#inBackground(run, call);
    const report = await withProgress(call, run);
    // The terminal shows no tool's output, and after Esc no model is asked to tell of it.
    if (report.run.status !== "completed") {
      host.notify(call.sessionID, `${report.headline}.${report.resumable ? " It can be resumed." : ""}`, "warning");
    }
    if (report.failed) throw new Error(report.text);
    return report.text;
  }

  /** Resolves once the run has begun. Its report then starts a turn of its own. */
  #inBackground(run: (during: During) => Promise<Report>, call: ToolCall): Promise<string> {
    return new Promise((resolve, reject) => {
      let begun = false;
      const tell = (text: string) =>
        this.#host.wake(call.sessionID, `A background workflow has ended. Tell the user.\n\n${text}`, call.agent);
      run({
        progress({ run: { id } }) {
          begun = true;
          resolve(`Run ${id} has started in the background. You are told when it ends, so do not poll it.`);
        },
      })
        .then(
          ({ text, run: { status } }) => (status === "cancelled" || status === "interrupted" ? undefined : tell(text)),
          (error: unknown) => (begun ? this.#host.notify(call.sessionID, messageOf(error), "error") : reject(error)),
        )
        .catch(logged);
    });
  }
}
