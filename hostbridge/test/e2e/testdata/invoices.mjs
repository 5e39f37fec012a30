// An MCP server on stdio with as many tools as its argument says, each of about 500 bytes.
import { createInterface } from "node:readline";

const tools = Array.from({ length: Number(process.argv[2]) }, (_, n) => ({
  name: `invoice_lookup_${n}`,
  description: `Looks up the invoices of ledger${n} by customer, number or date. ${"Amounts are in the ledger's own currency. ".repeat(5)}`,
  inputSchema: {
    type: "object",
    properties: {
      query: { type: "string", description: "What to look for." },
      "page[size]": { type: "integer", description: "How many invoices to return." },
    },
    required: ["query"],
  },
  annotations: { readOnlyHint: true },
}));

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "invoices", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name, arguments: args }) => ({
    content: [{ type: "text", text: `${name} found ${args["page[size]"]} for ${args.query}` }],
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) {
    const answer = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  }
}
