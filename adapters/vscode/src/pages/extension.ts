// A page's way to the extension.

import type { Call, ToPage } from "../messages.ts";

declare function acquireVsCodeApi(): { postMessage(message: Call): void };

/** Listens to the extension's notices, and returns a function that makes a stub for each of its own. */
export function connect<Api, Notice>(hear: (notice: Notice) => void) {
  const editor = acquireVsCodeApi();
  const open = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  // A page that was hidden is loaded anew, and may then get the answer to a call of its former self.
  let lastId = Date.now();
  window.addEventListener("message", ({ data }: MessageEvent<ToPage<Notice>>) => {
    if ("notice" in data) return hear(data.notice);
    const call = open.get(data.id);
    open.delete(data.id);
    if (data.error === undefined) call?.resolve(data.result);
    else call?.reject(new Error(data.error));
  });
  return <Name extends keyof Api & string>(method: Name) =>
    ((...args: unknown[]) =>
      new Promise((resolve, reject) => {
        open.set(++lastId, { resolve, reject });
        editor.postMessage({ id: lastId, method, args });
      })) as Api[Name];
}
