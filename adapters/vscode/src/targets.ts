// What a command acts on: the row or button that it came from, or else the user's pick.

import type { AgentSummary, OutlinedRun } from "@odw-wasm/shared";
import { labelOf, pick } from "./dialogs.ts";
import type { Target } from "./messages.ts";
import type { Runner } from "./runner.ts";

const LISTED = 200;

/** The runs that each command suits. */
export const SUITS = {
  answer: ({ approval, inquiry }) => Boolean(approval ?? inquiry),
  pause: ({ active, run }) => active && !run.pausing,
  resume: ({ resumable }) => resumable,
  stop: ({ active, run }) => active || run.status === "paused" || run.status === "interrupted",
  findings: () => true,
  diff: ({ changed, unapplied }) => Boolean(changed ?? unapplied),
  undo: ({ active, changed }) => !active && Boolean(changed),
  apply: ({ active, run }) => !active && !run.options.dryRun,
  skip: ({ active, resumable }) => active || resumable,
  retry: ({ run }) => run.agents.total > 0,
} satisfies Record<string, (run: OutlinedRun) => boolean>;

/** The agents that each command suits. */
export const SUITS_AGENT = {
  skip: ({ status, skipped }) => status !== "completed" && !skipped,
  retry: () => true,
} satisfies Record<string, (agent: AgentSummary) => boolean>;

/** When a run began: the time if that was today, and otherwise the day. */
export function began(at: number): string {
  const date = new Date(at);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString(undefined, { timeStyle: "short" })
    : date.toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

/** Returns the run that a command is for. The palette gives no target. */
export async function runFor(runner: Runner, command: keyof typeof SUITS, target?: Target): Promise<string> {
  if (target?.run) return target.run;
  const items = (await runner.list(LISTED)).runs.filter(SUITS[command]).map(({ run, status, agents }) => ({
    id: run.id,
    label: labelOf(run.name, status, agents, began(run.createdAt), run.id),
  }));
  if (items.length === 0) throw new Error("This project has no run that the command applies to.");
  return (await pick(items, `${command.charAt(0).toUpperCase()}${command.slice(1)}: which run?`)).id;
}

export async function agentFor(runner: Runner, command: keyof typeof SUITS_AGENT, target?: Target) {
  const run = await runFor(runner, command, target);
  if (target?.agent) return { run, agent: target.agent };
  const agents = (await runner.agents(run)).filter(SUITS_AGENT[command]);
  const items = agents.map(({ number, label, status }) => ({
    number,
    label: labelOf(`${number}. ${label}`, status),
  }));
  if (items.length === 0) throw new Error(`That run has no agent to ${command}.`);
  return { run, agent: (await pick(items, `The agent to ${command}`)).number };
}
