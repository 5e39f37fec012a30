// Reading the options of a helper, so that none is passed over in silence.

import { note } from "./calls.js";

const warned = new Set();

function warn(message) {
  if (!warned.has(message)) note("warning", message);
  warned.add(message);
}

export function refuse(message) {
  throw new TypeError(message);
}

/** Returns the options over their defaults, whose keys are all that there are. Any other key is reported. */
export function readOptions(helper, given, defaults, report = (message) => warn(`${message}, so it has no effect`)) {
  if (typeof (given ?? {}) !== "object" || Array.isArray(given)) refuse(`the options of ${helper} are an object`);
  const options = { ...defaults };
  for (const [name, value] of Object.entries(given ?? {})) {
    if (Object.hasOwn(defaults, name)) options[name] = value ?? defaults[name];
    else report(`${helper} has no option "${name}"`);
  }
  return options;
}

export function atLeast(least, name, value) {
  if (!(value >= least) || !(Number.isInteger(value) || value === Infinity)) {
    throw new RangeError(`${name} must be a whole number, ${least} or more, and not ${value}`);
  }
  return value;
}
