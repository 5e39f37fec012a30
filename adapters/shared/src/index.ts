export type * from "./abi.ts";
export { Bridge } from "./bridge.ts";
export { BridgeError, type During, type Engine } from "./connection.ts";
export { Core, CoreError } from "./core.ts";
export { debug, inHome, messageOf } from "./debug.ts";
export { INSTALLED_COMMAND } from "./installed.ts";
export * from "./protocol.ts";
export { statusOf } from "./status.ts";
export { callTool, TOOLS, type ToolActions, type ToolName } from "./tools.ts";
