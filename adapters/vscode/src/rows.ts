// The rows of the Workflows view.

import { basename, dirname, sep } from "node:path";
import { type AgentSummary, type ChangedFile, type Fact, type OutlinedRun, type Run, statusOf } from "@odw-wasm/shared";
import type { Button, Line, Shown } from "./messages.ts";
import type { Icon } from "./pages/icons.ts";
import { began, SUITS, SUITS_AGENT } from "./targets.ts";

const MOST_CHILDREN = 200;

/** `open` is how it comes. Its children are made only while it is open. */
interface Row extends Omit<Line, "level"> {
  children?(): Row[] | Promise<Row[]>;
}

/** Lists rows, each followed by its children if it is open. */
export async function linesOf(rows: Row[], opened: Shown["open"], level = 1): Promise<Line[]> {
  const branches = rows.map(async ({ children, ...row }) => {
    const open = children && (opened[row.id] ?? row.open ?? false);
    return [{ ...row, level, open }, ...(open ? await linesOf(await children(), opened, level + 1) : [])];
  });
  return (await Promise.all(branches)).flat();
}

/**
 * A run that gained or lost a row would move those below it. So every run has four: its model, the two rows that
 * matter most, and one in which the rest is folded away.
 */
export function runRow(view: OutlinedRun, fetchAgents: () => Promise<AgentSummary[]>): Row {
  const { run, active, status, model, subfolder } = view;
  const suiting = (...commands: Button[]) => commands.filter((name) => SUITS[name](view));
  const [result, changes] = [resultRow(view), changeRows(view)];
  const facts = view.facts.map((fact, index) => factRow(run, `fact ${index}`, fact));
  const urgent = view.facts.find(
    ({ kind }) => kind === "question" || kind === "holdup" || (!active && kind === "problem"),
  );
  const forecast = view.facts.find(({ kind }) => kind === "forecast" && run.options.dryRun);
  const state = factRow(run, "state", urgent ?? forecast ?? { kind: "usage", text: view.usage });
  const leading = active
    ? [factRow(run, "agents", { kind: "agents", text: view.agents }), state]
    : [result, urgent ? state : (changes.at(-1) ?? state)];
  const folded = () => [
    ...[...facts, result, ...changes].filter(({ label }) => !leading.some((one) => one.label === label)),
    ...phaseRows(view, fetchAgents),
  ];
  return {
    id: run.id,
    icon: run.silentSince ? "holdup" : run.status,
    label: run.name,
    description: [status, subfolder, began(run.createdAt)].filter(Boolean).join(" · "),
    tooltip: [`${run.name} ${run.id}: ${status}`, model, run.cwd, new Date(run.createdAt).toLocaleString()]
      .filter(Boolean)
      .join("\n"),
    open: active,
    target: { run: run.id },
    click: "show",
    buttons: suiting("answer", "pause", "resume", "stop"),
    menu: active ? [] : suiting("findings", "diff", "undo", "apply"),
    children: () => [
      { id: `${run.id}/model`, icon: "model", label: model ?? "No model" },
      ...leading,
      { id: `${run.id}/details`, icon: "details", label: "Details", children: folded },
    ],
  };
}

function factRow({ id, cwd }: Run, key: string, { kind, text }: Fact): Row {
  return {
    id: `${id}/${key}`,
    icon: kind,
    // A row is too short for an error that begins with the project's path.
    label: text.startsWith(cwd + sep) ? text.slice(cwd.length + 1) : text,
    tooltip: text,
    target: { run: id },
    click: kind === "question" || kind === "problem" ? "show" : undefined,
  };
}

function resultRow({ run }: OutlinedRun): Row {
  return {
    id: `${run.id}/result`,
    icon: "result",
    label: run.status === "completed" || run.status === "partial" ? "Result" : "So far",
    target: { run: run.id, tab: "result" },
    click: "show",
    buttons: ["findings"],
  };
}

function changeRows({ run, active, changed, unapplied }: OutlinedRun): Row[] {
  const files = run.changes ?? [];
  const group = (label: string, agent?: number): Row => ({
    id: `${run.id}/changes ${agent}`,
    icon: "diff",
    label,
    target: { run: run.id, agent },
    buttons: active ? ["diff"] : ["diff", agent ? "apply" : "undo"],
    children() {
      const own = files.filter((file) => file.agent === agent);
      return capped(run.id, own, (file) => fileRow(run.id, file, !active && !agent));
    },
  });
  const waiting = (label: string): Row => ({
    id: `${run.id}/worktrees`,
    icon: "branch",
    label,
    target: { run: run.id },
    buttons: active ? [] : ["apply"],
    children() {
      const worktrees = new Map(files.flatMap(({ agent, label }) => (agent ? [[agent, label]] : [])));
      return capped(run.id, [...worktrees], ([agent, name]) => group(name ?? `Agent ${agent}`, agent));
    },
  });
  return [...(changed ? [group(changed)] : []), ...(unapplied ? [waiting(unapplied)] : [])];
}

function fileRow(run: string, { path, status, agent, presumed, overwritten }: ChangedFile, canUndo: boolean): Row {
  const marks = [status, presumed && "presumed", overwritten && "edited since"].filter(Boolean).join(", ");
  return {
    id: `${run}/file ${agent} ${path}`,
    icon: status as Icon,
    label: basename(path),
    description: dirname(path) === "." ? marks : `${dirname(path)} · ${marks}`,
    tooltip: `${path}: ${marks}`,
    target: { run, path, agent },
    click: "diff",
    buttons: canUndo ? ["undo"] : [],
  };
}

function phaseRows({ run, phases }: OutlinedRun, fetchAgents: () => Promise<AgentSummary[]>): Row[] {
  let agents: Promise<AgentSummary[]> | undefined;
  const rows = (run.phases ?? []).map((phase, index): Row => {
    const id = `${run.id}/phase ${index}`;
    const children = async () => {
      agents ??= fetchAgents();
      const own = (await agents).filter((agent) => (agent.phase ?? "") === phase.title);
      return capped(run.id, own, (agent) => agentRow(run.id, id, agent));
    };
    const row: Row = { id, icon: "phase", label: phases[index] ?? "" };
    return phase.agents.total > 0 ? { ...row, children } : row;
  });
  return rows.slice(-MOST_CHILDREN);
}

function agentRow(run: string, phase: string, agent: AgentSummary): Row {
  const { number, label, model, error, refused, reused } = agent;
  return {
    id: `${phase}/${number}`,
    icon: statusOf(agent) as Icon,
    label,
    description: error ?? (refused?.length ? `refused: ${refused.join(", ")}` : reused ? "reused" : model),
    target: { run, agent: number },
    click: "show",
    menu: (["skip", "retry"] as const).filter((name) => SUITS_AGENT[name](agent)),
  };
}

function capped<Item>(run: string, items: Item[], rowOf: (item: Item) => Row): Row[] {
  const rows = items.slice(0, MOST_CHILDREN).map(rowOf);
  const label = `${items.length - rows.length} more in the dashboard`;
  const rest: Row = { id: `${rows[0]?.id}/more`, icon: "more", label, target: { run }, click: "show" };
  return items.length > rows.length ? [...rows, rest] : rows;
}
