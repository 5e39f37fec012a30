// Takes the gateway through a tool loop with the official client, and prints what that saw.
import { createRequire } from "node:module";

const [installed, baseURL, apiKey] = process.argv.slice(2);
const { OpenAI } = createRequire(`${installed}/`)("openai");
const client = new OpenAI({ baseURL, apiKey, maxRetries: 0 });

const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const request = { model: "mock/m", tools: [{ type: "function", name: "weather", parameters, strict: false }] };
const input = [{ role: "user", content: "Is it cold?" }];

let streamed = "";
const stream = client.responses.stream({ ...request, input });
stream.on("response.output_text.delta", (event) => {
  streamed = event.snapshot;
});
const first = await stream.finalResponse();
const call = first.output.find((item) => item.type === "function_call");
input.push(...first.output, { type: "function_call_output", call_id: call.call_id, output: "-3" });
const second = await client.responses.create({ ...request, input });
const missing = await client.responses.create({ model: "nowhere/x", input }).catch((error) => error);
const models = await client.models.list();

console.log(
  JSON.stringify([streamed, call.arguments, second.output_text, missing.status, missing.code, models.data[0].id]),
);
