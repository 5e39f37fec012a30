// The dashboard's page: its view, over a source that the extension serves.

import { mount, type Place } from "@odw-wasm/shared/view";
import type { DashboardApi } from "../messages.ts";
import { connect } from "./extension.ts";
import "./page.css";

const REACTION_MS = 600;

const remote = connect<DashboardApi, Place>(async (place) => (await view).show(place));
const fetchChanges = remote("changes");
let drawnRun: string | undefined;

/** A question may bring up its run just as the user aims at something else, so a run that is new to the page takes no click at first. */
async function changes(run: string, after: number) {
  const changed = await fetchChanges(run, after);
  if (run !== drawnRun) document.body.animate({ pointerEvents: ["none", "none"] }, REACTION_MS);
  drawnRun = run;
  return changed;
}

const source = {
  runs: remote("runs"),
  changes,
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
