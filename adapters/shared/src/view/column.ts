import type { AgentSummary, Run } from "../protocol.ts";
import { h, mark, meter, redraw, set } from "./dom.ts";
import { duration, spend, tokenCount, tokens, whole } from "./format.ts";
import { type LabelParts, splitLabels } from "./labels.ts";
import { type Column, type Filter, isActive, phaseColour, remainder, statusOf, supersededIn, timeOf } from "./state.ts";

/** The height of `.agent` in the stylesheet. */
const ROW = 26;
const SPARE_ROWS = 6;

/** What needs watching comes first. */
const rank = (agent: AgentSummary) =>
  agent.superseded ? 3 : isActive(agent) ? 0 : statusOf(agent) === "completed" ? 2 : 1;

let lastID = 0;

/** One phase's agents. Only the visible rows exist. */
export class PhaseColumn {
  readonly element: HTMLElement;
  readonly list = set(h("div.agents"), { role: "listbox", tabindex: 0 });
  /** When one of its agents was last selected. */
  usedAt = 0;
  private readonly head = h("header");
  private readonly sheet = set(h("div.sheet"), { role: "presentation" });
  private readonly rows: HTMLElement[] = [];
  private readonly resizes = new ResizeObserver(() => this.draw());
  private readonly open: (agent: number) => void;
  private agents: AgentSummary[] = [];
  /** Each label in parts, and for which agents that was worked out. */
  private labels = new Map<string, LabelParts>();
  private labelled = "";
  private leftBehind = "";
  private silentSince: number | undefined;
  private selected: number | undefined;
  /** Where the arrow keys go on from. */
  private cursor: number | undefined;

  constructor(index: number, open: (agent: number) => void) {
    this.open = open;
    this.element = h("section.column", this.head, this.list);
    this.element.style.setProperty("--phase", `var(${phaseColour(index)})`);
    this.list.append(this.sheet);
    this.list.addEventListener("scroll", () => this.draw(), { passive: true });
    this.list.addEventListener("keydown", (event) => this.press(event));
    // A live list may move between the press and the release.
    let pressed: string | undefined;
    const agentAt = (event: Event) => (event.target as Element).closest<HTMLElement>(".agent")?.dataset.agent;
    this.list.addEventListener("pointerdown", (event) => {
      pressed = agentAt(event);
    });
    this.list.addEventListener("click", (event) => {
      const agent = pressed ?? agentAt(event);
      pressed = undefined;
      if (agent) open(Number(agent));
    });
    this.resizes.observe(this.list);
  }

  /** Without `passes`, all are shown. Returns how many are. */
  update(column: Column, passes: Filter | undefined, run: Run): number {
    const { total, done, failed } = column.counts;
    const title = column.title || "Agents";
    const kept = passes ? column.agents.filter(passes) : column.agents;
    this.agents = kept.toSorted((a, b) => rank(a) - rank(b) || a.number - b.number);
    if (this.labelled !== `${title} ${column.agents.length}`) {
      this.labelled = `${title} ${column.agents.length}`;
      this.labels = splitLabels(column.agents.map((agent) => agent.label));
    }
    this.leftBehind = supersededIn(run);
    this.silentSince = run.silentSince;
    const superseded = column.agents.filter((agent) => agent.superseded).length;
    const facts = [
      passes && `${whole(kept.length)} shown`,
      ...remainder(column.counts, isActive(run)),
      superseded > 0 && `${whole(superseded)} ${this.leftBehind}`,
      // The agents that planned a run are not counted again after a resume.
      total === 0 && superseded === 0 && (column.agents.length > 0 ? "done before resume" : "not started"),
      total > 0 && done === total && "done",
      tokenCount(column.usage) > 0 && spend(column.usage),
    ].filter(Boolean);
    this.element.classList.toggle("slim", Math.max(total, column.agents.length) <= 1);
    this.element.hidden = passes !== undefined && kept.length === 0;
    set(this.list, { "aria-label": title });
    redraw(this.head, [title, column.counts, facts], () => [
      h("div.line", set(h("h2", title), { title }), total > 0 && h("span.dim", `${whole(done)}/${whole(total)}`)),
      meter([
        ["phase", done / total],
        ["failed", failed / total],
      ]),
      set(h("div.detail", facts.join(" · ")), { title: facts.join(" · ") }),
    ]);
    this.sheet.style.height = `${this.agents.length * ROW}px`;
    this.draw();
    return kept.length;
  }

  select(agent: number | undefined): void {
    this.selected = agent;
    const index = this.agents.findIndex((other) => other.number === agent);
    if (index >= 0) {
      [this.cursor, this.usedAt] = [agent, performance.now()];
      const { scrollTop, clientHeight } = this.list;
      this.list.scrollTop = Math.min(index * ROW, Math.max(scrollTop, (index + 1) * ROW - clientHeight));
    }
    this.draw();
  }

  dispose(): void {
    this.resizes.disconnect();
    this.element.remove();
  }

  private press(event: KeyboardEvent): void {
    const at = this.agents.findIndex((agent) => agent.number === this.cursor);
    const [page, last] = [Math.floor(this.list.clientHeight / ROW), this.agents.length - 1];
    const moves = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + page,
      PageUp: at - page,
      Home: 0,
      End: last,
      Enter: at,
    };
    const to = moves[event.key as keyof typeof moves];
    const agent = to === undefined ? undefined : this.agents[Math.max(0, Math.min(to, last))];
    if (!agent) return;
    event.preventDefault();
    this.open(agent.number);
  }

  private draw(): void {
    const first = Math.max(Math.floor(this.list.scrollTop / ROW) - SPARE_ROWS, 0);
    const count = Math.min(Math.ceil(this.list.clientHeight / ROW) + 2 * SPARE_ROWS, this.agents.length);
    for (const spare of this.rows.splice(count)) spare.remove();
    while (this.rows.length < count) {
      this.rows.push(this.sheet.appendChild(set(h("div.agent"), { role: "option", id: `odw-agent-${++lastID}` })));
    }
    this.list.removeAttribute("aria-activedescendant");
    // A row keeps its agent while that stays in sight, so a scroll redraws only the rows that come in.
    for (let index = first; index < first + count; index++) {
      const [row, agent] = [this.rows[index % count], this.agents[index]];
      if (!row) continue;
      row.hidden = !agent;
      if (agent) this.drawRow(row, agent, index);
    }
  }

  private drawRow(row: HTMLElement, agent: AgentSummary, index: number): void {
    const [status, time, selected] = [statusOf(agent), timeOf(agent, this.silentSince), agent.number === this.selected];
    const took = time === undefined ? "" : isActive(agent) ? `${Math.floor(time / 1000)}s` : duration(time);
    const used = tokenCount(agent.usage) > 0 ? tokens(agent.usage) : "";
    const [common, shared, telling] = this.labels.get(agent.label) ?? ["", "", agent.label];
    const note = agent.superseded ? this.leftBehind : agent.skipped ? status : agent.reused && "reused";
    if (selected) set(this.list, { "aria-activedescendant": row.id });
    redraw(
      row,
      [agent.number, common, shared, telling, status, took, used, note, selected, index, this.agents.length],
      () => {
        set(row, {
          "data-agent": agent.number,
          "data-status": status,
          "aria-selected": selected,
          "aria-posinset": index + 1,
          "aria-setsize": this.agents.length,
          title: agent.error ? `${agent.label}\n${agent.error}` : agent.label,
        });
        row.style.top = `${index * ROW}px`;
        return [
          mark(status),
          h("span.name", common && h("span.common", common), shared && h("span.shared", shared), h("span", telling)),
          !note && h("span.amount.used", used),
          h("span.amount", note || took),
        ];
      },
    );
  }
}
