// ODW-JS's form of script: `execute(context)`, with its own arguments and failure rules.

import { note, settings, state } from "./calls.js";
import { reportLoss } from "./fanout.js";
import { atLeast, readOptions, refuse } from "./options.js";
import { rolePrompt } from "./roles.js";
import { toText } from "./values.js";

const MAX_TOOL_ITERATIONS = 16;

/** Unlike ours, this agent has no tools unless it is given some, and every failure rejects. */
async function agent(ask, request) {
  if (typeof request?.prompt !== "string")
    refuse("in a script that exports execute, agent() takes { prompt, role, … }");
  const { prompt, role, systemPrompt, maxToolIterations, timeout, ...rest } = request;
  return ask(prompt, {
    label: role,
    ...rest,
    system: systemPrompt ?? rolePrompt(role),
    tools: rest.tools ?? [],
    startTokens: rest.maxTokens === 0 ? undefined : 4096,
    maxTurns: Math.min(maxToolIterations ?? 8, MAX_TOOL_ITERATIONS),
    timeout: timeout ? timeout * 1000 : undefined,
  });
}

/** The first rejection rejects all. The rest still run. */
async function parallel(thunks, given) {
  if (!Array.isArray(thunks)) refuse("parallel() takes an array of functions");
  const { maxConcurrency } = readOptions("parallel()", given, { maxConcurrency: Infinity });
  const width = Math.min(atLeast(1, "maxConcurrency", maxConcurrency || Infinity), thunks.length);
  const results = new Array(thunks.length);
  let next = 0;
  return new Promise((resolve, reject) => {
    const work = async () => {
      for (let index = next++; index < thunks.length; index = next++) {
        try {
          results[index] = await (typeof thunks[index] === "function" ? thunks[index]() : thunks[index]);
        } catch (thrown) {
          reject(thrown);
        }
      }
    };
    Promise.all(Array.from({ length: width }, work)).then(() => resolve(results));
  });
}

/** Only an error ends an item; a null goes on to the next stage. */
async function pipeline(items, stages) {
  if (!Array.isArray(items) || !Array.isArray(stages)) refuse("pipeline() takes an array of items and one of stages");
  return Promise.all(
    items.map(async (item, index) => {
      let value = item;
      try {
        for (const stage of stages) value = await stage(value, item, index);
        return value;
      } catch (thrown) {
        return reportLoss(`pipeline[${index}]`, thrown);
      }
    }),
  );
}

/** ODW-JS knows one ceiling on tokens. */
const tokenCeiling = () => settings.limits.maxTokens ?? settings.limits.maxUnpricedTokens;

function budget() {
  const maxTokens = tokenCeiling() ?? 0;
  const { maxCostUSD = 0 } = settings.limits;
  // Once there is a cost, the default ceiling on tokens is not what stops the run.
  const tokens = settings.limits.maxTokens || !state.costUSD ? state.tokens : 0;
  const share = Math.max(maxTokens && tokens / maxTokens, maxCostUSD && state.costUSD / maxCostUSD);
  return { tokensUsed: state.tokens, costUSD: state.costUSD, maxTokens, maxCostUSD, percentUsed: share * 100 };
}

function createContext(tools, args) {
  const { maxCostUSD, maxReplans, maxReplanDepth } = settings.limits;
  const git = async (...words) => {
    const result = await tools.git(...words);
    if (result.failed) throw Object.assign(new Error(`git failed: ${result.stderr}`), { code: "tool_failed" });
    return result;
  };
  const strategy = {
    budget: { maxTokens: tokenCeiling(), maxCostUSD },
    concurrency: { max: settings.concurrency },
    replan: { maxReplans, maxDepth: maxReplanDepth },
  };
  return { tools: { ...tools, git }, args, strategy };
}

/** `load` runs the script's top level on some globals, and gives its `execute`. */
export async function runExecute(scope, load) {
  const args = () => scope.args ?? {};
  const context = createContext(scope.tools, args);
  const module = { exports: {} };
  const declared = await load({
    ...scope.globals,
    ...{ args, budget, context, module, exports: module.exports, parallel, pipeline },
    agent: (request) => agent(scope.ask, request),
    checkpoint: async (data) => scope.globals.checkpoint(data),
    log: (message, level) => note(/^(warn|error)/.test(level) ? "warning" : "log", toText(message)),
  });
  const execute = module.exports?.execute ?? declared ?? module.exports;
  if (typeof execute !== "function") refuse("the script exports no function named execute");
  return execute(context);
}
