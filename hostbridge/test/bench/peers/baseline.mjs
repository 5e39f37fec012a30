// The baseline: the same requests through a pool of 16, with no sandbox, validation or journal.

import { ask, job } from "./ask.mjs";

const verdicts = [];
let next = 0;

async function work() {
  while (next < job.agents) {
    const item = next++;
    verdicts[item] = await ask(item);
  }
}

await Promise.all(Array.from({ length: 16 }, work));
console.log(verdicts.reduce((sum, verdict) => sum + verdict.score, 0));
