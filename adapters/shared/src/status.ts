import type { AgentSummary } from "./protocol.ts";

/** An agent whose answer falls short is partial, as its run will be. */
export function statusOf(agent: AgentSummary): string {
  if (agent.superseded) return "superseded";
  if (agent.skipped) return "skipped";
  return agent.status === "completed" && (agent.error || agent.refused?.length) ? "partial" : agent.status;
}
