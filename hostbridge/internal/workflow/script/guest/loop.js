// loop(): a repetition that cannot run away.

import { atLeast, readOptions, refuse } from "./options.js";

export async function loop(_scope, done, body, given) {
  if (typeof done !== "function" || typeof body !== "function") refuse("loop() takes two functions: done and body");
  const { maxIterations } = readOptions("loop()", given, { maxIterations: 100 });
  atLeast(0, "maxIterations", maxIterations);
  let last;
  for (let iteration = 0; !(await done(last, iteration)); iteration++) {
    if (iteration === maxIterations) {
      throw Object.assign(new Error(`loop() was not done after ${maxIterations} iterations`), { code: "loop_limit" });
    }
    last = await body(iteration, last);
  }
  return last;
}
