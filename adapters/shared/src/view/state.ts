import type { AgentSummary, Changes, Counts, LogLine, Run, Usage } from "../protocol.ts";
import { whole } from "./format.ts";

export { statusOf } from "../status.ts";

export const isActive = ({ status }: Run | AgentSummary): boolean => status === "running" || status === "waiting";

/** What is said of an active run in place of its status, if anything. */
export function passingStatus({ silentSince, pausing }: Run): string | undefined {
  if (silentSince) return "not responding";
  return pausing ? "pausing" : undefined;
}

/** The status whose colour and shape a run gets. One whose process is frozen must not look live. */
export const markOf = (run: Run): string => (run.silentSince ? "unknown" : run.status);

/** Until its script has returned, a run may yet come back to an agent from before its resume. */
export const supersededIn = ({ status }: Run): string =>
  status === "completed" || status === "partial" ? "superseded" : "before resume";

/** How long an agent has taken, unless its end is not known. Its clock stands while its run is silent. */
export function timeOf(agent: AgentSummary, silentSince?: number): number | undefined {
  const end = isActive(agent) ? (silentSince ?? Date.now()) : agent.endedAt;
  return end === undefined ? undefined : Math.max(end - agent.startedAt, 0);
}

export type Filter = (agent: AgentSummary) => boolean;

/** A phase. Its figures are the engine's, so they agree with the run's. */
export interface Column {
  title: string;
  /** Those that have begun, with the superseded ones, which no count includes. */
  agents: AgentSummary[];
  counts: Counts;
  usage: Usage;
}

/** The engine gathers phases past its limit under this title. */
const OTHER_PHASES = "…";

const NO_AGENTS: Counts = { total: 0, done: 0, failed: 0, running: 0, reused: 0 };
const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUSD: 0 };

/** The host's words on a run: what holds it up, what would let it go on, and what it has changed. */
export type RunDetails = Omit<Changes, "run" | "agents" | "log" | "seq">;

/** A run as its changes have built it up. */
export class RunState {
  run: Run;
  details: RunDetails;
  seq = 0;
  readonly agents = new Map<number, AgentSummary>();
  readonly log: LogLine[] = [];
  checkpoints = 0;
  resumes = 0;
  columns: Column[] = [];

  constructor(first: Changes) {
    [this.run, this.details] = [first.run, first];
  }

  /** Says whether anything is new. */
  apply({ run, agents, log, seq, ...details }: Changes): boolean {
    const same = seq === this.seq && run.status === this.run.status && run.updatedAt === this.run.updatedAt;
    [this.run, this.details, this.seq] = [run, details, seq];
    if (same && this.columns.length > 0) return false;
    for (const agent of agents) this.agents.set(agent.number, agent);
    for (const line of log) {
      this.log.push(line);
      if (line.type === "checkpoint") this.checkpoints++;
      if (line.type === "workflow_resumed") this.resumes++;
    }
    this.columns = this.group();
    return true;
  }

  private group(): Column[] {
    const columns = new Map<string, Column>();
    const add = (title: string, counts: Counts, usage: Usage): Column => {
      const column = { title, agents: [], counts, usage };
      columns.set(title, column);
      return column;
    };
    for (const phase of this.run.phases ?? []) add(phase.title, phase.agents, phase.usage);
    for (const agent of this.agents.values()) {
      const title = agent.phase ?? "";
      (columns.get(title) ?? columns.get(OTHER_PHASES) ?? add(title, NO_AGENTS, NO_USAGE)).agents.push(agent);
    }
    return [...columns.values()];
  }
}

/** What is to be said of some agents beside how many are done. */
export function remainder({ total, done, failed, running }: Counts, active: boolean): string[] {
  const counts = { running, failed, [active ? "queued" : "unfinished"]: total - done - failed - running };
  return Object.entries(counts).flatMap(([what, count]) => (count > 0 ? `${whole(count)} ${what}` : []));
}

const PHASE_COLOURS = 5;

/** The CSS variable that holds the colour of the phase at an index. */
export const phaseColour = (index: number): string => `--phase-${index % PHASE_COLOURS}`;
