// The tools that a host offers to its own model. tools.json is generated from hostbridge/internal/service/hosttools.

import type { Json } from "./abi.ts";
import type { Core } from "./core.ts";
import type { FileToolRequest, FollowRequest, RunRequest } from "./protocol.ts";
import definitions from "./tools.json" with { type: "json" };

export const TOOLS = definitions;

export type ToolName = keyof typeof TOOLS;

/** What a host does for one call of a tool. Each method gives the text that the model reads. */
export interface ToolActions {
  start(method: "run" | "plan", request: RunRequest): Promise<string>;
  follow(request: FollowRequest): Promise<string>;
  stop(method: "stop" | "pause", id: string): Promise<string>;
  files(request: FileToolRequest): Promise<string>;
  overview(): Promise<string>;
  guide(): Promise<string>;
}

interface Input extends Pick<RunRequest, "prompt" | "mode" | "plan" | "workflow" | "script">, Partial<FollowRequest> {
  args?: string;
  model?: string;
  maxAgents?: number;
  maxTokens?: number;
  maxCostUSD?: number;
  dryRun?: boolean;
  fresh?: boolean;
  flex?: boolean;
  pause?: boolean;
}

/** Answers a call of a tool. No host checks a tool's input, so the module does. */
export async function callTool(core: Core, name: ToolName, given: object, actions: ToolActions): Promise<string> {
  // Some models fill in every field.
  const value: Json = Object.fromEntries(Object.entries(given).filter(([, field]) => field !== null && field !== ""));
  const { errors } = await core.call("schema_validate", { schema: TOOLS[name].schema, value });
  if (errors.length > 0) throw new Error(errors.map(({ path, message }) => `${path} ${message}`.trim()).join("\n"));
  const input = value as Input;
  const { id = "", wait, offset, pause } = input;
  switch (name) {
    case "odw_run":
      return actions.start("run", request(input));
    case "odw_plan":
      return actions.start("plan", request(input));
    case "odw_resume":
      return actions.start("run", { ...request(input), resume: id });
    case "odw_status":
      return id ? actions.follow({ id, wait, offset }) : actions.overview();
    case "odw_stop":
      return actions.stop(pause ? "pause" : "stop", id);
    case "odw_diff":
    case "odw_undo":
    case "odw_apply":
      return actions.files({ ...input, id, tool: name });
    case "odw_guide":
      return actions.guide();
  }
}

function request(input: Input): RunRequest {
  const { prompt, mode, plan, workflow, script, args, model, maxAgents, maxTokens, maxCostUSD, dryRun, fresh, flex } =
    input;
  // A mode is for a prompt alone, and a model may keep it beside another source.
  const source = { prompt, mode: prompt && mode, plan, workflow, script, typedArgs: args };
  return { ...source, byModel: true, options: { model, maxAgents, maxTokens, maxCostUSD, dryRun, fresh, flex } };
}
