import type { AgentStory, AgentSummary, Run, TranscriptEntry } from "../protocol.ts";
import { button, type Child, clipped, empty, fill, h, pill, redraw, set } from "./dom.ts";
import { duration, exactCost, exactDollars, plural, reasonOf, whole } from "./format.ts";
import { Orders } from "./orders.ts";
import type { Source } from "./source.ts";
import { isActive, statusOf, supersededIn, timeOf } from "./state.ts";

const TITLES: Record<string, string> = {
  prompt: "Prompt",
  reasoning: "Reasoning",
  reply: "Reply",
  tool_call: "Calls",
  tool_result: "Returned by",
  correction: "Correction",
  note: "Note",
  error: "Error",
  result: "Final reply",
};

const REREAD = 1000;

/** One agent's transcript, beside the run. */
export class AgentPanel {
  readonly element: HTMLElement;
  private readonly title = h("div.title");
  private readonly facts = h("dl.pairs");
  private readonly transcript = set(h("div.transcript"), { tabindex: 0 });
  readonly orders: Orders;
  private readonly source: Source;
  private shown: { run: Run; agent: AgentSummary } | undefined;
  /** As it was last read. */
  private story: AgentStory | undefined;
  /** The summary for which it was last read, or tried. */
  private version = "";
  private busy = false;
  private failed = false;
  private entries = 0;

  constructor(source: Source, refresh: () => void, close: () => void) {
    this.source = source;
    this.orders = new Orders(source, refresh);
    const head = h("header", this.title, button("Close", close, "quiet"));
    const parts = [head, this.facts, this.orders.element, this.transcript];
    this.element = set(h("aside.panel", ...parts), { "aria-label": "Agent" });
  }

  show(run: Run, agent: AgentSummary | undefined): void {
    if (agent?.number !== this.shown?.agent.number) {
      [this.version, this.entries, this.story] = ["", 0, undefined];
      this.transcript.replaceChildren();
    }
    this.shown = agent && { run, agent };
    this.element.hidden = !agent;
    this.orders.update(run, this.story);
    if (!agent) return;
    const [status, time] = [statusOf(agent), timeOf(agent, run.silentSince)];
    const word = agent.superseded ? supersededIn(run) : status;
    redraw(this.title, [agent.number, agent.label, word, agent.reused, agent.wrote], () => [
      h("h2", agent.label),
      h(
        "div.line",
        pill(status, word),
        agent.reused && pill("reused"),
        agent.wrote && pill("wrote", "changed the project"),
        h("span.detail", [`Agent ${agent.number}`, agent.phase].filter(Boolean).join(" · ")),
      ),
    ]);
    const { usage } = agent;
    const facts = Object.entries({
      Model: agent.model,
      Time: time === undefined ? undefined : duration(time),
      Tokens: `${usage.estimated ? "~" : ""}${whole(usage.inputTokens)} in · ${whole(usage.outputTokens)} out`,
      Cost: exactCost(usage),
      Refused: agent.refused?.join(", "),
      "Answered by": agent.from && `run ${agent.from}`,
      Saved: usage.savedUSD ? exactDollars(usage.savedUSD) : usage.savedTokens && plural(usage.savedTokens, "token"),
      "Not reused": this.story?.notReused,
      "Not counted":
        agent.superseded && "The run has not come to this agent since it was resumed. Its cost still counts.",
    });
    redraw(this.facts, facts, () => facts.map(([name, value]) => !!value && h("div", h("dt", name), h("dd", value))));
    this.load();
  }

  /** Reads one transcript at a time, so that a held arrow key does not queue up requests. */
  private async load(): Promise<void> {
    if (!this.shown || this.busy) return;
    const { run, agent } = this.shown;
    const version = JSON.stringify([
      agent,
      run.status,
      (isActive(agent) || this.failed) && Math.floor(Date.now() / REREAD),
    ]);
    if (version === this.version) return;
    [this.version, this.busy] = [version, true];
    const read = await this.source.agent(run.id, agent.number).catch(reasonOf);
    [this.busy, this.failed] = [false, typeof read === "string"];
    if (this.shown?.agent.number !== agent.number) return this.load();
    if (typeof read !== "string") {
      this.story = read;
      this.extend(read.transcript);
      this.show(this.shown.run, this.shown.agent);
    } else if (this.entries === 0) fill(this.transcript, [empty("This could not be loaded. Trying again…", read)]);
  }

  /** A transcript only grows, so what the user has opened or selected stays. */
  private extend(transcript: TranscriptEntry[]): void {
    if (this.entries === 0) this.transcript.replaceChildren();
    for (; this.entries < transcript.length; this.entries++) {
      const [entry, before] = [transcript[this.entries], transcript[this.entries - 1]];
      const repeats = entry?.kind === "result" && before?.kind === "reply" && before.text.trim() === entry.text.trim();
      if (entry && !repeats) this.transcript.append(step(entry, entry.at - (transcript[0]?.at ?? 0)));
    }
  }
}

function step({ kind, tool, text }: TranscriptEntry, offset: number): HTMLElement {
  const head: Child[] = [
    h("span", TITLES[kind] ?? kind),
    tool && h("code", tool),
    offset > 0 && h("time", `+${duration(offset)}`),
  ];
  const body = clipped(["tool_call", "reply", "result"].includes(kind) ? indented(text) : text);
  const element = h("details.step", h("summary", ...head), body);
  element.open = !["tool_result", "reasoning"].includes(kind) || text.length < 400;
  return set(element, { "data-kind": kind });
}

/** Indents a long line of JSON, but only if nothing else about it would change. */
function indented(text: string): string {
  try {
    const value: unknown = JSON.parse(text);
    return text.length > 60 && JSON.stringify(value) === text ? JSON.stringify(value, null, 2) : text;
  } catch {
    return text;
  }
}
