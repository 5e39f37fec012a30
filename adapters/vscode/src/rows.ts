// The rows of the Workflows view.

import { basename, dirname, sep } from "node:path";
import {
  type AgentSummary,
  type ChangedFile,
  type Fact,
  type FactKind,
  type OutlinedRun,
  type Run,
  type Status,
  statusOf,
} from "@odw-wasm/shared";
import type { Place } from "@odw-wasm/shared/view";
import * as vscode from "vscode";
import { escapeMarkup } from "./dialogs.ts";
import { began, SUITS, SUITS_AGENT, type Target } from "./targets.ts";

const MOST_CHILDREN = 200;

const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;

const ICONS: Record<Status | FactKind | "halted" | "skipped", [icon: string, colour?: string]> = {
  running: ["sync~spin"],
  waiting: ["question", "list.warningForeground"],
  paused: ["debug-pause"],
  interrupted: ["debug-disconnect", "list.warningForeground"],
  completed: ["pass", "charts.green"],
  partial: ["warning", "list.warningForeground"],
  failed: ["error", "list.errorForeground"],
  cancelled: ["circle-slash"],
  halted: ["circle-slash"],
  skipped: ["debug-step-over"],
  question: ["question", "list.warningForeground"],
  holdup: ["watch", "list.warningForeground"],
  problem: ["info"],
  agents: ["pulse"],
  usage: ["credit-card"],
  saving: ["history"],
  forecast: ["telescope"],
};

/** A row is also the target of the commands on it, which its `contextValue` names. */
export interface Row extends Target {
  item: vscode.TreeItem;
  children?: Row[];
  /** Fetches the children instead, when the row is open. They are fetched again when `version` changes. */
  load?(): Promise<Row[]>;
  version?: unknown;
}

export const OLDER: Row = {
  item: {
    id: "older",
    label: "Show older runs",
    iconPath: new vscode.ThemeIcon("ellipsis"),
    command: { title: "Show Older Runs", command: "odw.older" },
  },
};

/**
 * VS Code loses a click on a row that it redraws or moves. It redraws a row whenever that gains or loses a child, which also moves
 * the runs below. So every run has four: its model, the two rows that matter most, and one in which the rest is folded away.
 */
export function runRow(view: OutlinedRun, agents: () => Promise<AgentSummary[]>): Row {
  const { run, active, status, model, subfolder } = view;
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
  const folded = {
    ...row(`${run.id}/details`, "Details", "list-tree", { collapsibleState: Collapsed }),
    children: [
      ...[...facts, result, ...changes].filter(({ item }) => !leading.some((one) => one.item.label === item.label)),
      ...phaseRows(view, agents),
    ],
  };
  const steering = (["answer", "pause", "resume", "stop"] as const).filter((name) => SUITS[name](view));
  const afterwards = (["findings", "diff", "undo", "apply"] as const).filter((name) => !active && SUITS[name](view));
  return {
    run: run.id,
    item: {
      id: run.id,
      label: escapeMarkup(run.name),
      iconPath: icon(run.silentSince ? "holdup" : run.status),
      description: [status, subfolder, began(run.createdAt)].filter(Boolean).join(" · "),
      tooltip: [`${run.name} ${run.id}: ${status}`, model, run.cwd, new Date(run.createdAt).toLocaleString()]
        .filter(Boolean)
        .join("\n"),
      contextValue: ["run", ...steering, ...afterwards].join(" "),
      collapsibleState: active ? Expanded : Collapsed,
      command: show({ run: run.id }),
    },
    children: [row(`${run.id}/model`, model ?? "No model", "sparkle"), ...leading, folded],
  };
}

function factRow({ id, cwd }: Run, key: string, { kind, text }: Fact): Row {
  const command = kind === "question" || kind === "problem" ? show({ run: id }) : undefined;
  // A row is too short for an error that begins with the project's path.
  const label = text.startsWith(cwd + sep) ? text.slice(cwd.length + 1) : text;
  return row(`${id}/${key}`, label, icon(kind), { tooltip: text, command });
}

function resultRow({ run }: OutlinedRun): Row {
  const hasResult = run.status === "completed" || run.status === "partial";
  const more = { command: show({ run: run.id, tab: "result" }), contextValue: "findings" };
  return { ...row(`${run.id}/result`, hasResult ? "Result" : "So far", "output", more), run: run.id };
}

function changeRows({ run, active, changed, unapplied }: OutlinedRun): Row[] {
  const files = run.changes ?? [];
  const group = (label: string, agent: number | undefined, action: string): Row => {
    const own = files.filter((file) => file.agent === agent);
    const contextValue = active ? "diff" : `changes diff ${action}`;
    const more = { collapsibleState: Collapsed, contextValue, tooltip: label };
    const children = capped(run.id, own, (file) => fileRow(run.id, file, !active && !agent));
    return { ...row(`${run.id}/changes ${agent}`, label, "diff-multiple", more), run: run.id, agent, children };
  };
  const worktrees = [...new Map(files.flatMap(({ agent, label }) => (agent ? [[agent, label]] : [])))];
  const waiting = (label: string): Row => {
    const more = { collapsibleState: Collapsed, contextValue: active ? "" : "changes apply", tooltip: label };
    const children = capped(run.id, worktrees, ([agent, name]) => group(name ?? `Agent ${agent}`, agent, "apply"));
    return { ...row(`${run.id}/worktrees`, label, "git-branch", more), run: run.id, children };
  };
  return [...(changed ? [group(changed, undefined, "undo")] : []), ...(unapplied ? [waiting(unapplied)] : [])];
}

function fileRow(run: string, { path, status, agent, presumed, overwritten }: ChangedFile, canUndo: boolean): Row {
  const target = { run, path, agent };
  const marks = [status, presumed && "presumed", overwritten && "edited since"].filter(Boolean).join(", ");
  const shape = { added: "diff-added", deleted: "diff-removed" }[status] ?? "diff-modified";
  const more = {
    description: dirname(path) === "." ? marks : `${dirname(path)} · ${marks}`,
    tooltip: `${path}: ${marks}`,
    contextValue: canUndo ? "changes undo" : "",
    command: { title: "Show Changes", command: "odw.diff", arguments: [target] },
  };
  return { ...row(`${run}/file ${agent} ${path}`, basename(path), shape, more), ...target };
}

function phaseRows({ run, phases }: OutlinedRun, agents: () => Promise<AgentSummary[]>): Row[] {
  const rows = (run.phases ?? []).map((phase, index) => ({
    ...row(`${run.id}/phase ${index}`, phases[index] ?? "", "layers", {
      collapsibleState: phase.agents.total > 0 ? Collapsed : undefined,
    }),
    load: async () => {
      const own = (await agents()).filter((agent) => (agent.phase ?? "") === phase.title);
      return capped(run.id, own, (agent) => agentRow(run.id, agent));
    },
    version: phase,
  }));
  return rows.slice(-MOST_CHILDREN);
}

function agentRow(run: string, agent: AgentSummary): Row {
  const { number, label, model, error, refused, reused } = agent;
  const status = statusOf(agent);
  const more = {
    description: error ?? (refused?.length ? `refused: ${refused.join(", ")}` : reused ? "reused" : model),
    contextValue: (["skip", "retry"] as const).filter((name) => SUITS_AGENT[name](agent)).join(" "),
    command: show({ run, agent: number }),
  };
  return { ...row(`${run}/${number}`, label, icon(status as keyof typeof ICONS), more), run, agent: number };
}

function capped<Item>(run: string, items: Item[], rowOf: (item: Item) => Row): Row[] {
  const rows = items.slice(0, MOST_CHILDREN).map(rowOf);
  const more = items.length - rows.length;
  const rest = row(`${rows[0]?.item.id}/more`, `${more} more in the dashboard`, "ellipsis", { command: show({ run }) });
  return more > 0 ? [...rows, rest] : rows;
}

function row(id: string, label: string, shape: string | vscode.ThemeIcon, more: vscode.TreeItem = {}): Row {
  const iconPath = typeof shape === "string" ? new vscode.ThemeIcon(shape) : shape;
  return { item: { id, label: escapeMarkup(label), iconPath, ...more } };
}

function icon(of: keyof typeof ICONS): vscode.ThemeIcon {
  const [shape, colour] = ICONS[of];
  return new vscode.ThemeIcon(shape, colour ? new vscode.ThemeColor(colour) : undefined);
}

const show = (place: Place): vscode.Command => ({ title: "Show Run", command: "odw.show", arguments: [place] });
