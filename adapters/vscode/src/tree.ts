import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@odw-wasm/shared";
import * as vscode from "vscode";
import { Moves } from "./moves.ts";
import { OLDER, type Row, runRow } from "./rows.ts";
import type { Runner } from "./runner.ts";

/** Runs of other processes tell nobody when they change. */
const POLL_MS = { active: 1000, idle: 4000 };
/** VS Code holds back a change that comes within 200 ms of the last. By then it may have been undone, and redraw a row for nothing. */
const SPACING_MS = 250;
const PAGE = 50;

/** The Workflows view. It asks for the open folders' runs only while it is visible. */
export class RunsTree implements vscode.Disposable {
  readonly moves = new Moves();
  readonly #runner: Runner;
  readonly #changed = new vscode.EventEmitter<Row[] | undefined>();
  /** The rows and lists that VS Code has fetched, and has not been told to fetch again. No other needs a redraw. */
  readonly #fetched = new WeakSet<Row | Row[]>();
  readonly #view: vscode.TreeView<Row>;
  readonly #subscriptions: vscode.Disposable;
  #rows: Promise<Row[]> | undefined;
  #limit = PAGE;
  #timer: NodeJS.Timeout | undefined;
  #polling = false;
  /** Something has changed since the poll under way began. */
  #isStale = false;
  #statuses = "";

  constructor(runner: Runner) {
    this.#runner = runner;
    this.#view = vscode.window.createTreeView<Row>("odw.runs", {
      showCollapseAll: true,
      treeDataProvider: {
        onDidChangeTreeData: this.#changed.event,
        getTreeItem: (row) => {
          this.#fetched.add(row);
          this.moves.drawn(row);
          return row.item;
        },
        getChildren: async (row) => {
          this.#rows ??= this.#list().then(({ rows }) => rows);
          const rows = (await (row ? (row.children ?? row.load?.()) : this.#rows)) ?? [];
          this.#fetched.add(rows);
          this.moves.fetched(row, rows);
          return rows;
        },
      },
    });
    this.#subscriptions = vscode.Disposable.from(
      this.#view,
      this.#view.onDidChangeVisibility(() => this.#poll()),
      this.#view.onDidExpandElement(({ element }) => this.moves.toggled(element, true)),
      this.#view.onDidCollapseElement(({ element }) => this.moves.toggled(element, false)),
      runner.onDidChange(() => {
        const statuses = [...runner.active.values()].map(({ run, status }) => run.id + status).join();
        if (statuses !== this.#statuses || !statuses) void this.#poll();
        this.#statuses = statuses;
      }),
    );
    void this.#poll();
  }

  showOlder(): Promise<void> {
    this.#limit += PAGE;
    return this.#poll();
  }

  async #poll(): Promise<void> {
    clearTimeout(this.#timer);
    this.#isStale = this.#polling;
    if (!this.#view.visible || this.#polling) return;
    this.#polling = true;
    const [shown, { rows, isActive }] = await Promise.all([this.#rows, this.#list()]);
    const outdated = shown ? this.#update(undefined, shown, rows) : [];
    if (outdated.length > 0) {
      this.#changed.fire(outdated.every((row) => row !== undefined) ? outdated : undefined);
      await sleep(SPACING_MS);
    }
    this.#polling = false;
    const active = this.#runner.active.size > 0 || isActive;
    this.#timer = setTimeout(() => this.#poll(), this.#isStale ? 0 : active ? POLL_MS.active : POLL_MS.idle);
  }

  /**
   * Brings a row's children up to date in place, and returns the rows to redraw. Those must be few, since VS Code loses a click
   * on a row that it redraws: it replaces the row's buttons, and forgets the rows below it until it has fetched them again.
   */
  #update(parent: Row | undefined, shown: Row[], rows: Row[]): (Row | undefined)[] {
    const ids = (list: Row[]) => list.map(({ item }) => item.id).join();
    const look = ({ item, version }: Row) => JSON.stringify([item, version]);
    if (ids(shown) !== ids(rows)) {
      shown.splice(0, shown.length, ...rows);
      return this.#fetched.delete(shown) ? [parent] : [];
    }
    return shown.flatMap((old, index) => {
      const now = rows[index] ?? old;
      if (look(old) === look(now)) return this.#update(old, old.children ?? [], now.children ?? []);
      return this.#fetched.delete(Object.assign(old, now)) ? [old] : [];
    });
  }

  /** It never rejects, since that would end the polling and leave old rows that look current. */
  async #list(): Promise<{ rows: Row[]; isActive: boolean }> {
    try {
      const { runs, more } = await this.#runner.list(this.#limit);
      const rows = runs.map((view) => runRow(view, () => this.#runner.agents(view.run.id)));
      // VS Code takes each assignment for a change, and so would hold back the next.
      if (this.#view.message) this.#view.message = undefined;
      return { rows: more ? [...rows, OLDER] : rows, isActive: runs.some(({ active }) => active) };
    } catch (error) {
      // The view cuts a message off at its edge unless a long path can wrap.
      this.#view.message = messageOf(error).replace(/[\\/]/g, "$&\u200b");
      return { rows: [], isActive: false };
    }
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }
}
