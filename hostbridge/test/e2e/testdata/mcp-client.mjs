// Runs one script through the official TypeScript client, as a model would, and prints what happened.
import { createRequire } from "node:module";

const { packages, binary, mode, script } = JSON.parse(process.argv[2]);
const require = createRequire(`${packages}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const client = new Client(
  { name: "official", version: "1" },
  { capabilities: { sampling: {}, elicitation: { form: {} } }, versionNegotiation: { mode } },
);
const seen = { sampled: 0, forms: [] };

client.setRequestHandler("sampling/createMessage", ({ params }) => {
  seen.sampled++;
  const said = params.messages.at(-1).content.text;
  let text = said;
  if (said === "read") text = '<tool_call>{"name": "read_file", "arguments": {"path": "word.txt"}}</tool_call>';
  if (said.includes("marmalade")) text = '{"word": "marmalade"}';
  return { role: "assistant", model: "m", content: { type: "text", text } };
});
client.setRequestHandler("elicitation/create", ({ params }) => {
  seen.forms.push(params.message);
  return { action: "accept", content: { allow: params.requestedSchema.properties.allow.enum[1] } };
});

await client.connect(new StdioClientTransport({ command: binary, args: ["mcp"], env: process.env }));
const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
const { tools } = await client.listTools();
let text = await call("odw_run", { script });
while (/^status: (running|waiting)/m.test(text)) {
  text = await call("odw_result", { workflowId: /^workflowId: (\S+)/.exec(text)[1] });
}
console.log(JSON.stringify({ ...seen, text, tools: tools.length, revision: client.getNegotiatedProtocolVersion() }));
await client.close();
