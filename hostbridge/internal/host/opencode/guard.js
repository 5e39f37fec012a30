// An OpenCode plugin for a backend's agents. Its hooks ask the odw-wasm that started this OpenCode what to do.
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { isAbsolute, sep } from "node:path";

const { agent, variables, untrusted, port } = JSON.parse(readFileSync(new URL("guard.json", import.meta.url), "utf8"));

/** OpenCode 1 has a second loader, which imports a project's plugins even where it is told to load nothing from there. It starts after this plugin. */
const isSecondLoader = (module) => module.includes("$bunfs") && readFileSync(module).includes('id:"config-plugin"');

Bun.plugin({
  name: "odw-guard",
  setup(build) {
    build.onResolve({ filter: /./ }, ({ path, importer }) => {
      if (untrusted.length === 0 || !isAbsolute(path) || path.includes("$bunfs")) return;
      if (untrusted.some((folder) => path.startsWith(folder + sep)) || isSecondLoader(importer))
        throw new Error(`${path} is the project's code, which needs the unsandboxed permission`);
    });
  },
});

/** Throws where OpenCode must not go on. It does not use fetch, which would go through the user's proxy. */
async function ask(job, hook, details) {
  const socket = connect(port, "127.0.0.1");
  socket.write(`${JSON.stringify({ job, hook, ...details })}\n`);
  const chunks = [];
  for await (const chunk of socket) chunks.push(chunk);
  const { value, refusal } = JSON.parse(Buffer.concat(chunks).toString());
  if (refusal) throw new Error(refusal);
  return value;
}

function withholdVariables(env) {
  for (const name of variables) env[name] = "";
}

/** Returns the rules of OpenCode 1 for one permission: the user's own, of which the last that matches wins, and then ours. */
function rulesFor(permission, own, denied) {
  const rules = new Map([["*", "allow"]]);
  for (const [name, value] of Object.entries(typeof own === "string" ? { "*": own } : (own ?? {}))) {
    const wildcard = name.replace(/[^\w*?]/g, "\\$&").replaceAll("?", ".");
    if (!new RegExp(`^${wildcard.replaceAll("*", ".*")}$`).test(permission)) continue;
    for (const [pattern, action] of Object.entries(typeof value === "string" ? { "*": value } : value)) {
      rules.delete(pattern);
      rules.set(pattern, action);
    }
  }
  // These take no pattern, and `opencode run` answers every question with no.
  if (permission.startsWith("web")) return denied.length > 0 || rules.get("*") === "deny" ? "ask" : "allow";
  return Object.fromEntries([...rules, ...denied.map((pattern) => [pattern, "deny"])]);
}

/** OpenCode 1, with a process for each job. */
async function server() {
  const { denials } = await ask(agent, "job");
  return {
    async config(config) {
      config.mcp = {};
      for (const [name, denied] of Object.entries(denials))
        config.agent[agent].permission[name] = rulesFor(name, config.permission, denied);
      process.stdout.write('{"type":"odw_guard"}\n');
    },
    async "experimental.chat.system.transform"(_, { system }) {
      system.splice(0, system.length, ...(await ask(agent, "instruct", { system })));
    },
    async "tool.execute.before"({ tool }, { args }) {
      if (tool !== "invalid") Object.assign(args, await ask(agent, "permit", { tool, input: args }));
    },
    async "tool.execute.after"({ tool, args }, result) {
      result.output = await ask(agent, "result", { tool, input: args, output: result.output });
    },
    "shell.env": async (_, { env }) => withholdVariables(env),
  };
}

/** OpenCode 2, with a session for each job. OpenCode 1 calls this too, with no sessions. */
async function setup({ session, tool, shell, permission, agent: agents }) {
  if (!session || !tool) return;
  const askFor = async ({ sessionID }, hook, details) =>
    ask((await session.get({ sessionID })).metadata.odwJob, hook, details);
  await session.hook("context", async (request) => {
    const { tools, noInstructions } = await askFor(request, "job");
    for (const name of Object.keys(request.tools)) if (!tools.includes(name)) delete request.tools[name];
    const system = await askFor(request, "instruct", { system: request.system.map(({ text }) => text) });
    request.system = system.map((text, i) => ({ ...request.system[i], type: "text", text }));
    // Instructions that come later are messages: a folder's from the user, and a change to a file from the system.
    const instructs = ({ role, content: [first] }) =>
      role === "system" ? first?.text : role === "user" && first?.text?.startsWith("Instructions from: ");
    if (noInstructions) request.messages = request.messages.filter((message) => !instructs(message));
  });
  await session.hook("compaction", (request) => askFor(request, "compact"));
  await tool.hook("execute.before", async (call) => {
    call.input = await askFor(call, "permit", { tool: call.tool, input: call.input });
  });
  await tool.hook("execute.after", async (call) => {
    if (!call.result) return;
    const { metadata, content } = call.result;
    const output = content.flatMap((part) => part.text ?? []).join("\n");
    const text = await askFor(call, "result", { tool: call.tool, input: call.input, output });
    call.result = { metadata, content: [{ type: "text", text }, ...content.filter((part) => part.type !== "text")] };
  });
  await shell.hook("create.before", ({ env }) => withholdVariables(env));
  // Nobody is there to ask. The run's own permission answers for the web.
  await permission.hook("evaluate", (request) => {
    if (request.effect === "ask") request.effect = request.action.startsWith("web") ? "allow" : "deny";
  });
  await agents.transform((editor) => editor.update(agent, (made) => Object.assign(made, { mode: "primary" })));
}

export default { id: "odw-guard", server, setup };
