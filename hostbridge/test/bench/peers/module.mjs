// Times [function, input] pairs through the adapters' loader. Each line is wall time, CPU time and the answer's start.

import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { Core } from "../../../adapters/shared/src/core.ts";

const core = new Core(() => readFile(process.argv[2]));
for (const [name, input] of await json(process.stdin)) {
  const cpu = process.cpuUsage();
  const began = performance.now();
  const output = await core.callRaw(name, input);
  const elapsed = performance.now() - began;
  const { user, system } = process.cpuUsage(cpu);
  console.log(elapsed, (user + system) / 1000, output.slice(0, 200));
}
