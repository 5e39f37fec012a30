import { type AgentSummary, messageOf, type Status, type View } from "@odw-wasm/shared";
import type { Place } from "@odw-wasm/shared/view";
import * as vscode from "vscode";
import type { Runner } from "./runner.ts";

/** Runs of other processes tell nobody when they change. */
const POLL_MS = { active: 1000, idle: 4000 };
const AGENTS_SHOWN = 200;

const ICONS: Record<Status | "halted" | "figures", [icon: string, colour?: string]> = {
  running: ["sync~spin"],
  waiting: ["question", "list.warningForeground"],
  paused: ["debug-pause"],
  interrupted: ["debug-disconnect", "list.warningForeground"],
  completed: ["pass", "testing.iconPassed"],
  partial: ["warning", "list.warningForeground"],
  failed: ["error", "list.errorForeground"],
  cancelled: ["circle-slash"],
  halted: ["circle-slash"],
  figures: ["pulse"],
};

/** A row is also a {@link Place}, which is what the commands on it take. */
type Row = Place & {
  item: vscode.TreeItem;
  children?: Row[];
  /** Fetches the children instead, when the row is open. They are fetched again when `version` changes. */
  load?(): Promise<Row[]>;
  version?: unknown;
};

/** The open folders' runs, their phases and their agents. It asks for them only while it is visible. */
export class RunsTree implements vscode.Disposable {
  readonly #runner: Runner;
  readonly #changed = new vscode.EventEmitter<Row | undefined>();
  readonly #view: vscode.TreeView<Row>;
  readonly #subscriptions: vscode.Disposable;
  #rows: Promise<Row[]> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #polling = false;
  #statuses = "";

  constructor(runner: Runner) {
    this.#runner = runner;
    this.#view = vscode.window.createTreeView<Row>("odw.runs", {
      treeDataProvider: {
        onDidChangeTreeData: this.#changed.event,
        getTreeItem: (row) => row.item,
        getChildren: (row) => {
          if (row) return row.children ?? row.load?.();
          this.#rows ??= this.#list().then((views) => views.map((view) => this.#runRow(view)));
          return this.#rows;
        },
      },
    });
    this.#subscriptions = vscode.Disposable.from(
      this.#view,
      this.#view.onDidChangeVisibility(() => this.#poll()),
      runner.onDidChange(() => {
        const statuses = [...runner.active.values()].map(({ run }) => run.id + run.status).join();
        if (statuses !== this.#statuses || !statuses) void this.#poll();
        this.#statuses = statuses;
      }),
    );
    void this.#poll();
  }

  async #poll(): Promise<void> {
    clearTimeout(this.#timer);
    if (!this.#view.visible || this.#polling) return;
    this.#polling = true;
    const [shown, views] = await Promise.all([this.#rows, this.#list()]);
    this.#polling = false;
    const rows = views.map((view) => this.#runRow(view));
    if (shown) this.#update(undefined, shown, rows);
    const active = this.#runner.active.size > 0 || views.some((view) => view.active);
    this.#timer = setTimeout(() => this.#poll(), active ? POLL_MS.active : POLL_MS.idle);
  }

  /**
   * Brings a row's children up to date in place, and redraws only those that differ. VS Code loses a click on a row
   * that it redraws: it replaces the row's buttons, and forgets the rows below it until it has fetched them again.
   */
  #update(parent: Row | undefined, shown: Row[], rows: Row[]): void {
    const ids = (list: Row[]) => list.map(({ item }) => item.id).join();
    const look = ({ item, version }: Row) => JSON.stringify([item, version]);
    if (ids(shown) !== ids(rows)) {
      shown.splice(0, shown.length, ...rows);
      this.#changed.fire(parent);
      return;
    }
    for (const [index, old] of shown.entries()) {
      const now = rows[index] ?? old;
      if (look(old) !== look(now)) this.#changed.fire(Object.assign(old, now));
      else this.#update(old, old.children ?? [], now.children ?? []);
    }
  }

  async #list(): Promise<View[]> {
    try {
      const runs = await this.#runner.list();
      this.#view.message = undefined;
      return runs;
    } catch (error) {
      this.#view.message = messageOf(error);
      return [];
    }
  }

  #runRow({ run, active, status, headline, agents, usage, phases }: View): Row {
    const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;
    // The figures of an active run have a row of their own, so that the row with its buttons holds still.
    const figures = `${agents}, ${usage}`;
    const figuresRows = active ? [row(figures, { run: run.id }, "figures", { id: `${run.id}/figures` })] : [];
    const root = row(run.name, { run: run.id }, run.status, {
      id: run.id,
      description: active ? status : `${status}, ${figures}`,
      tooltip: [active ? `${run.name} ${run.id}: ${status}` : headline, run.error, ...(run.problems ?? [])]
        .filter(Boolean)
        .join("\n"),
      contextValue: run.status,
      collapsibleState: active ? Expanded : phases.length > 0 ? Collapsed : None,
    });
    const phaseRows = (run.phases ?? []).map((phase, index) => ({
      item: {
        id: `${run.id}/phase ${index}`,
        label: phases[index],
        iconPath: new vscode.ThemeIcon("layers"),
        collapsibleState: phase.agents.total > 0 ? Collapsed : None,
      },
      load: () => this.#agentRows(run.id, phase.title),
      version: phase,
    }));
    return { ...root, children: [...figuresRows, ...phaseRows] };
  }

  async #agentRows(id: string, phase: string): Promise<Row[]> {
    const agents = (await this.#runner.bridge.call("agents", { id })).filter((agent) => (agent.phase ?? "") === phase);
    const rows = agents.slice(0, AGENTS_SHOWN).map((agent) => agentRow(id, agent));
    const more = agents.length - rows.length;
    return more > 0 ? [...rows, row(`${more} more in the dashboard`, { run: id })] : rows;
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }
}

function agentRow(run: string, { number, label, status, model, error }: AgentSummary): Row {
  return row(label, { run, agent: number }, status, { id: `${run}/${number}`, description: error ?? model });
}

function row(label: string, place: Place, status = "", more: vscode.TreeItem = {}): Row {
  const [icon, colour] = ICONS[status as Status] ?? ["ellipsis"];
  const iconPath = new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined);
  const command = { title: "Show Run", command: "odw.show", arguments: [place] };
  return { ...place, item: { label, iconPath, command, ...more } };
}
