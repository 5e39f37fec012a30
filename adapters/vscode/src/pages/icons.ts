// The Workflows view's icons, each the stroke of a path in a square of 16. A webview has none of the editor's.

import { set } from "@odw-wasm/shared/view";

const RING = "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8";
const BOX = "M2.5 2.5h11v11h-11z";
const QUESTION = `${RING}M6.2 6.5a1.8 1.8 0 1 1 2.8 1.5c-.7.4-1 .7-1 1.3M8 11.3v.1`;
const BARRED = `${RING}M3.8 12.2l8.4-8.4`;

const PATHS = {
  // The status of a run or an agent.
  running: "M8 2a6 6 0 1 1-6 6",
  waiting: QUESTION,
  paused: `${RING}M6.5 5.5v5M9.5 5.5v5`,
  interrupted: "M1.5 8h4M10.5 8h4M6.5 5l-2 6M11.5 5l-2 6",
  completed: `${RING}M5.3 8.2l1.9 1.9 3.5-4`,
  partial: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  failed: `${RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  cancelled: BARRED,
  halted: BARRED,
  skipped: "M2.5 9a5.6 5.6 0 0 1 10.5-1.5M13.5 4v4h-4M8 12v.1",
  // The kind of a fact.
  question: QUESTION,
  holdup: `${RING}M8 4.8V8l2.2 1.5`,
  problem: `${RING}M8 7.5V11M8 5v.1`,
  agents: "M1.5 8h3l2-5 3 10 2-5h3",
  usage: "M1.5 3.5h13v9h-13zM1.5 6.5h13M4 10h2",
  saving: "M2.8 6a5.6 5.6 0 1 1 0 4M2.5 2.5V6H6",
  forecast: "M1.5 12l4-4.5 3 2.5 6-6M11 4h3.5v3.5",
  // The status of a file.
  added: `${BOX}M5.5 8h5M8 5.5v5`,
  deleted: `${BOX}M5.5 8h5`,
  modified: `${BOX}M7 8a1 1 0 1 0 2 0 1 1 0 1 0-2 0`,
  // Other rows.
  model: "M8 2c.6 3.6 2.4 5.4 6 6-3.6.6-5.4 2.4-6 6-.6-3.6-2.4-5.4-6-6 3.6-.6 5.4-2.4 6-6z",
  details: "M2.5 3.5h11M6.5 8h7M6.5 12.5h7M3.5 3.5v9",
  result: "M3.5 1.5h6l3 3v10h-9zM6 8h4M6 11h4",
  branch: "M4.5 2v12M11.5 2v2.5c0 3.5-7 2.5-7 6",
  phase: "M8 2.5l6 3.25L8 9 2 5.75zM2 9.75L8 13l6-3.25",
  more: "M2.5 8h1M7.5 8h1M12.5 8h1",
  twistie: "M6 3.5L10.5 8 6 12.5",
  // Buttons.
  answer: "M2.5 2.5h11v8h-6l-3 3v-3h-2z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  resume: "M4.5 3l8 5-8 5z",
  stop: "M3.5 3.5h9v9h-9z",
  findings: "M2 4.5L3.5 6l2.5-3M2 11.5L3.5 13l2.5-3M8.5 4.5H14M8.5 11.5H14",
  diff: "M3.5 1.5h9v13h-9zM6 6h4M8 4v4M6 11h4",
  undo: "M5.5 2.5l-3 3 3 3M2.5 5.5h7a4 4 0 0 1 0 8H6",
  apply: "M2.5 8.5L6 12l7.5-8.5",
};

export type Icon = keyof typeof PATHS;

export function icon(name: Icon): SVGElement {
  const make = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = set(make("svg"), { viewBox: "0 0 16 16", "data-icon": name, "aria-hidden": true });
  svg.append(set(make("path"), { d: PATHS[name] }));
  return svg;
}
