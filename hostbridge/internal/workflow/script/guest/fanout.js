// parallel() and pipeline(): many things at once, where one failure costs one slot.

import { holdBack, isBacklogged, note } from "./calls.js";
import { describe, fail, isLimit } from "./values.js";

export function reportLoss(slot, thrown) {
  if (isLimit(thrown)) fail(thrown);
  else note("lost", `${slot} failed: ${describe(thrown)}`);
  return null;
}

// A fan-out of this many never holds back, so that the later stages of an item do not wait behind new items.
const NARROW = 64;

/** Starts `work` on each item in order, and gives all the results. */
function fanOut(name, items, work) {
  return new Promise((resolve) => {
    const results = new Array(items.length).fill(null);
    let left = items.length;
    let next = 0;
    const start = (index) => {
      const keep = (value) => {
        results[index] = value;
        if (--left === 0) resolve(results);
      };
      const drop = (thrown) => keep(reportLoss(`${name}[${index}]`, thrown));
      try {
        Promise.resolve(work(items[index], index)).then(keep, drop);
      } catch (thrown) {
        drop(thrown);
      }
    };
    const proceed = () => {
      while (next < items.length && (next < NARROW || !isBacklogged())) start(next++);
      if (next < items.length) holdBack(proceed);
    };
    if (left === 0) resolve(results);
    proceed();
  });
}

export function parallel(thunks) {
  if (!Array.isArray(thunks)) throw new TypeError("parallel() takes an array of functions");
  const wrong = thunks.findIndex((thunk) => typeof thunk !== "function");
  if (wrong >= 0) {
    throw new TypeError(`parallel() takes functions, such as () => agent(...), but item ${wrong} is not one`);
  }
  return fanOut("parallel", [...thunks], (thunk) => thunk());
}

export function pipeline(items, ...stages) {
  if (!Array.isArray(items)) throw new TypeError("pipeline() takes an array of items, then its stages");
  const wrong = stages.findIndex((stage) => typeof stage !== "function");
  if (wrong >= 0) throw new TypeError(`stage ${wrong + 1} of pipeline() is not a function`);
  return fanOut("pipeline", [...items], async (item, index) => {
    let value = item;
    for (let stage = 0; stage < stages.length; stage++) {
      value = await stages[stage](value, item, index);
      if (value === null) {
        if (stage + 1 < stages.length) note("ended", "");
        break;
      }
    }
    return value;
  });
}
