import type { AgentSummary } from "../protocol.ts";
import { type Column, isActive, timeOf } from "./state.ts";

/** An agent's place on the timeline, in milliseconds of working time. */
export interface Bar {
  agent: AgentSummary;
  phase: number;
  lane: number;
  start: number;
  end: number;
}

export interface Lanes {
  /** In the order of their starts. */
  bars: Bar[];
  lanes: number;
  length: number;
  /** Where an interval was left out because no agent was at work. */
  breaks: number[];
}

const LONGEST_IDLE = 5000;

/** Puts each agent in the first lane that is free, so that the lanes show the run's concurrency. */
export function packLanes(columns: Column[], silentSince?: number): Lanes {
  const bars = columns
    .flatMap((column, phase) =>
      column.agents.map((agent) => {
        const start = agent.startedAt;
        return { agent, phase, lane: 0, start, end: start + (timeOf(agent, silentSince) ?? 0) };
      }),
    )
    .sort((a, b) => a.start - b.start || a.end - b.end);
  const packed: Lanes = { bars, lanes: 0, length: 0, breaks: [] };
  const freeAt: number[] = [];
  let skipped = bars[0]?.start ?? 0;
  for (const bar of bars) {
    const idle = bar.start - skipped - packed.length;
    if (idle > LONGEST_IDLE) {
      packed.breaks.push(packed.length);
      skipped += idle;
    }
    bar.start -= skipped;
    bar.end -= skipped;
    while ((freeAt[bar.lane] ?? 0) > bar.start) bar.lane++;
    freeAt[bar.lane] = isActive(bar.agent) ? Infinity : bar.end;
    packed.length = Math.max(packed.length, bar.end);
  }
  packed.lanes = freeAt.length;
  return packed;
}

/** A round time between an axis's ticks that is at least the given one. */
export function tickStep(least: number): number {
  const seconds = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
  return (seconds.find((step) => step * 1000 >= least) ?? Math.ceil(least / 3_600_000) * 3600) * 1000;
}
