// compact(): a value cut to size, still of the same structure, with each cut marked.

import { note } from "./calls.js";
import { atLeast, readOptions } from "./options.js";
import { asText, boundary } from "./pieces.js";
import { toJSON } from "./values.js";

// Any value fits in this much room, if only as a mark.
const LEAST = 32;

const sizeOf = (value) => JSON.stringify(value).length;

/** Returns a value whose JSON takes at most `room` characters. */
function fit(value, room) {
  if (sizeOf(value) <= room) return value;
  if (typeof value === "string") return fitText(value, room);
  return Array.isArray(value) ? fitList(value, room) : fitObject(value, room);
}

function fitText(text, room) {
  let length = room;
  for (;;) {
    length = boundary(text, length);
    const cut = `${text.slice(0, length)}…[+${text.length - length} characters]`;
    const excess = sizeOf(cut) - room;
    if (excess <= 0) return cut;
    length -= Math.ceil(excess / 6); // no character takes more in JSON
  }
}

/** Keeps the first items whole, and the opening of the next. */
function fitList(list, room) {
  const mark = (count) => `…[+${count} items]`;
  const kept = [];
  let left = room - 2;
  for (const item of list) {
    const after = list.length - kept.length - 1;
    const space = left - (after > 0 ? sizeOf(mark(after)) + 1 : 0);
    const size = sizeOf(item);
    if (size <= space || space >= LEAST) kept.push(fit(item, space));
    if (size > space) break;
    left -= size + 1;
  }
  return kept.length < list.length ? [...kept, mark(list.length - kept.length)] : kept;
}

/** Keeps small properties whole and shares the rest of the room among the large ones. Only then are any dropped. */
function fitObject(object, room) {
  const mark = (count) => ({ "…": `[+${count} properties]` });
  const all = Object.keys(object).map((key) => ({ key, size: sizeOf(object[key]), frame: sizeOf(key) + 2 }));
  const least = ({ size, frame }) => frame + Math.min(size, LEAST);
  const dropsSome = all.reduce((sum, property) => sum + least(property), 1) > room;
  let spare = room - (dropsSome ? sizeOf(mark(all.length)) : 1);
  const kept = all.filter((property) => {
    const fits = least(property) <= spare;
    if (fits) spare -= least(property);
    return fits;
  });
  kept
    .toSorted((a, b) => a.size - b.size)
    .forEach((property, i) => {
      const base = Math.min(property.size, LEAST);
      property.room = Math.min(property.size, base + Math.floor(spare / (kept.length - i)));
      spare -= property.room - base;
    });
  const fitted = Object.fromEntries(kept.map(({ key, room }) => [key, fit(object[key], room)]));
  return dropsSome ? { ...fitted, ...mark(all.length - kept.length) } : fitted;
}

export function compact(_scope, value, given) {
  const { maxChars } = readOptions("compact()", given, { maxChars: 20000 });
  atLeast(LEAST, "maxChars", maxChars);
  const size = asText(value).length;
  let result = typeof value === "string" ? value : JSON.parse(toJSON(value));
  if (size > maxChars) {
    result = fit(result, maxChars);
    note("lost", `compact() cut a value of ${size} characters to ${asText(result).length}`);
  }
  // Joined to a prompt, the result reads as its JSON.
  if (typeof result === "object" && result !== null) {
    Object.defineProperty(result, Symbol.toPrimitive, { value: () => JSON.stringify(result) });
  }
  return result;
}
