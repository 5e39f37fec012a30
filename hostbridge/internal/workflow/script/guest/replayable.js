// The clock, timers and randomness, made to give the same values in a replay.

import { issue, state, withdraw } from "./calls.js";
import { fail } from "./values.js";

const RealDate = Date;
RealDate.now = () => state.now;

export const ReplayDate = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [state.now], newTarget),
  apply: () => String(new RealDate(state.now)),
});

/** Returns a Math.random that depends only on its seed: a Weyl sequence through MurmurHash3's finaliser. */
export function seededRandom(seed) {
  let counter = seed;
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

const timers = new Set();

export function setTimeout(callback, delay, ...args) {
  if (typeof callback !== "function") throw new TypeError("setTimeout() takes a function");
  const milliseconds = Math.min(Math.max(Math.ceil(delay) || 0, 0), 2 ** 31);
  const resolve = () => {
    timers.delete(id);
    try {
      callback(...args);
    } catch (thrown) {
      fail(thrown);
    }
  };
  const id = issue("timer", String(milliseconds), "", "", "", { resolve });
  timers.add(id);
  return id;
}

export function clearTimeout(id) {
  if (timers.delete(id)) withdraw(id);
}
