import { type Core, callTool, TOOLS, type ToolActions, type ToolName } from "@odw-wasm/shared";
import * as vscode from "vscode";
import { chooseProject } from "./project.ts";
import { type Runner, signalOf } from "./runner.ts";

/** Registers the tools that any chat's model can call. The agents of a workflow are never offered them. */
export function registerTools(core: Core, runner: Runner): vscode.Disposable[] {
  return (Object.keys(TOOLS) as ToolName[]).map((name) =>
    vscode.lm.registerTool<object>(name, {
      prepareInvocation: () => ({ invocationMessage: TOOLS[name].title }),
      async invoke({ input }, token) {
        const text = await callTool(core, name, input, actions(runner, signalOf(token)));
        return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
      },
    }),
  );
}

function actions(runner: Runner, signal: AbortSignal): ToolActions {
  return {
    async start(method, request) {
      const earlier = request.resume ?? request.plan;
      const cwd = earlier ? (await runner.find(earlier)).run.cwd : await chooseProject();
      const report = await runner.run({ ...request, cwd }, { method, signal });
      if (report.failed) throw new Error(report.text);
      return report.text;
    },
    async follow(request) {
      const { id } = (await runner.find(request.id)).run;
      return (await runner.bridge.call("follow", { ...request, id }, { signal })).text;
    },
    stop: async (method, id) => (await runner.steer(method, id)).headline,
    async files(request) {
      const { id } = (await runner.find(request.id)).run;
      return runner.bridge.call("fileTool", { ...request, id }, { signal, approve: runner.confirm });
    },
    overview: async () => runner.bridge.call("overview", { cwd: await chooseProject(), subfolders: true }),
    guide: () => runner.bridge.call("guide", {}),
  };
}
