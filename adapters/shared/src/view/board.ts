import { PhaseColumn } from "./column.ts";
import { button, empty, h, redraw, set } from "./dom.ts";
import { plural, whole } from "./format.ts";
import { type Filter, isActive, type RunState, statusOf } from "./state.ts";
import { Timeline } from "./timeline.ts";

const KINDS: Record<string, Filter> = {
  All: () => true,
  Running: isActive,
  Problems: (agent) => ["failed", "partial", "skipped"].includes(statusOf(agent)),
  Reused: (agent) => agent.reused === true && !agent.superseded,
};

/** A run's agents, over time and by phase. */
export class Board {
  readonly element: HTMLElement;
  readonly filters: HTMLElement;
  readonly search = set(h("input"), { type: "search", placeholder: "Filter agents", "aria-label": "Filter agents" });
  private readonly timeline: Timeline;
  private readonly row = h("div.columns");
  private readonly none = empty("No agent has started");
  private readonly unmatched = empty("No agent matches");
  private readonly count = set(h("span.dim.count"), { role: "status" });
  private readonly columns: PhaseColumn[] = [];
  private readonly open: (agent: number) => void;
  private kind = "All";
  private state: RunState | undefined;
  private selected: number | undefined;

  constructor(open: (agent: number) => void) {
    this.open = open;
    this.timeline = new Timeline(open);
    this.element = h("div.board", this.timeline.element, this.row, this.none, this.unmatched);
    const kinds = Object.keys(KINDS).map((kind) => {
      const choose = () => {
        this.kind = kind;
        for (const other of kinds) set(other, { "aria-pressed": other.textContent === kind });
        this.refilter();
      };
      return set(button(kind, choose, "quiet"), { "aria-pressed": kind === this.kind });
    });
    this.filters = h("div.filters", this.count, ...kinds, this.search);
    this.search.addEventListener("input", () => this.refilter());
    this.row.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const shown = this.columns.filter((column) => !column.element.hidden);
      shown[shown.findIndex((column) => column.list === event.target) + step]?.list.focus();
    });
  }

  update(state: RunState): void {
    this.state = state;
    for (const gone of this.columns.splice(state.columns.length)) gone.dispose();
    while (this.columns.length < state.columns.length) {
      const column = new PhaseColumn(this.columns.length, this.open);
      column.select(this.selected);
      this.columns.push(column);
      this.row.append(column.element);
    }
    this.none.hidden = this.columns.length > 0;
    this.timeline.update(state.columns, state.run.silentSince);
    this.filter();
  }

  select(agent: number | undefined): void {
    this.selected = agent;
    this.timeline.select(agent);
    for (const column of this.columns) column.select(agent);
  }

  /** Returns the focus to the column that was last used. */
  focus(): void {
    const latest = this.columns.reduce<PhaseColumn | undefined>(
      (a, b) => (a && a.usedAt >= b.usedAt ? a : b),
      undefined,
    );
    latest?.list.focus();
  }

  dispose(): void {
    this.timeline.dispose();
    for (const column of this.columns) column.dispose();
  }

  /** Brings the first matches into sight. */
  private refilter(): void {
    for (const column of this.columns) column.list.scrollTop = 0;
    this.row.scrollLeft = 0;
    this.filter();
  }

  private filter(): void {
    const { state } = this;
    if (!state) return;
    const [text, ofKind] = [this.search.value.trim().toLowerCase(), KINDS[this.kind]];
    const passes: Filter = (agent) =>
      ofKind?.(agent) === true && (!text || String(agent.number) === text || agent.label.toLowerCase().includes(text));
    const filtered = text !== "" || this.kind !== "All";
    this.timeline.filter(passes);
    let shown = 0;
    for (const [index, column] of state.columns.entries())
      shown += this.columns[index]?.update(column, filtered ? passes : undefined, state.run) ?? 0;
    const count = filtered && `${whole(shown)} of ${plural(state.agents.size, "agent")}`;
    redraw(this.count, count, () => [count]);
    this.unmatched.hidden = !filtered || shown > 0 || !this.none.hidden;
    this.row.hidden = !this.none.hidden || !this.unmatched.hidden;
  }
}
