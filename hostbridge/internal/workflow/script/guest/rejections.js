// Promises that failed with nothing waiting for them. rejections.go says how the engine reports them.

import { reportLoss } from "./fanout.js";

const unhandled = new Set();

export function rejected() {
  unhandled.add(this);
}

export function handled() {
  unhandled.delete(this);
}

/** Counts each as lost work. */
export function reportUnhandled() {
  for (const promise of unhandled) promise.catch((thrown) => reportLoss("a promise that nothing awaited", thrown));
}
