// What the Node contenders share: the job, and one request as odw-wasm sends it.

import { readFileSync } from "node:fs";

export const job = JSON.parse(readFileSync(process.argv[2], "utf8"));

const filler = "Some text to be rated. ".repeat(job.promptSize / 23);

export async function ask(item) {
  const messages = [...job.request.messages.slice(0, -1), { role: "user", content: `Rate item ${item}. ${filler}` }];
  const response = await fetch(job.url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...job.request, messages }),
  });
  let text = "";
  for (const line of (await response.text()).split("\n")) {
    if (line.startsWith("data: {")) text += JSON.parse(line.slice(6)).choices[0]?.delta.content ?? "";
  }
  return JSON.parse(text);
}
