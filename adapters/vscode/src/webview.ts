// The webview's script: the dashboard's view, over a source that the extension serves.

import { mount } from "@odw-wasm/shared/view";
import type { FromWebview, Served, ToWebview } from "./messages.ts";
import "./webview.css";

declare function acquireVsCodeApi(): { postMessage(message: FromWebview): void };

/** A question may bring up its run just as the user aims at another's Stop. For so long, the page takes no click. */
const REACTION_MS = 600;

const extension = acquireVsCodeApi();
const open = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
let lastId = 0;

function remote<Name extends keyof Served>(method: Name) {
  return (...args: Parameters<NonNullable<Served[Name]>>) =>
    new Promise<never>((resolve, reject) => {
      open.set(++lastId, { resolve, reject });
      extension.postMessage({ id: lastId, method, args });
    });
}

const source = {
  runs: remote("runs"),
  changes: remote("changes"),
  agent: remote("agent"),
  script: remote("script"),
  result: remote("result"),
  review: remote("review"),
  undo: remote("undo"),
  apply: remote("apply"),
  skip: remote("skip"),
  retry: remote("retry"),
  openFile: remote("openFile"),
  openDiff: remote("openDiff"),
  pause: remote("pause"),
  stop: remote("stop"),
  resume: remote("resume"),
  answer: remote("answer"),
  answerAsk: remote("answerAsk"),
};

const view = remote("place")().then((place) =>
  mount(document.body, source, { place, bare: true, moved: remote("moved") }),
);

window.addEventListener("message", async ({ data }: MessageEvent<ToWebview>) => {
  if ("show" in data) {
    document.body.animate({ pointerEvents: ["none", "none"] }, REACTION_MS);
    return (await view).show(data.show);
  }
  const call = open.get(data.id);
  open.delete(data.id);
  if (data.error === undefined) call?.resolve(data.result as never);
  else call?.reject(new Error(data.error));
});
