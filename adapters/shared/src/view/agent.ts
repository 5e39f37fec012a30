import type { AgentStory, AgentSummary, TranscriptEntry } from "../protocol.ts";
import { button, type Child, clipped, empty, fill, h, pill, redraw, set } from "./dom.ts";
import { cost, duration, reasonOf, tokens } from "./format.ts";
import { isActive, statusOf, timeOf } from "./state.ts";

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
  private readonly read: (number: number) => Promise<AgentStory>;
  private agent: AgentSummary | undefined;
  /** The summary for which the transcript was last read. */
  private version = "";
  private busy = false;
  private entries = 0;

  constructor(read: (number: number) => Promise<AgentStory>, close: () => void) {
    this.read = read;
    const head = h("header", this.title, button("Close", close, "quiet"));
    this.element = set(h("aside.panel", head, this.facts, this.transcript), { "aria-label": "Agent" });
  }

  show(agent: AgentSummary | undefined): void {
    if (agent?.number !== this.agent?.number) {
      [this.version, this.entries] = ["", 0];
      this.transcript.replaceChildren();
    }
    this.agent = agent;
    this.element.hidden = !agent;
    if (!agent) return;
    const [status, time] = [statusOf(agent), timeOf(agent)];
    redraw(this.title, [agent.number, agent.label, status, agent.reused, agent.wrote], () => [
      h("h2", agent.label),
      h(
        "div.line",
        pill(status),
        agent.reused && pill("reused"),
        agent.wrote && pill("wrote", "changed the project"),
        h("span.detail", [`Agent ${agent.number}`, agent.phase].filter(Boolean).join(" · ")),
      ),
    ]);
    const facts = Object.entries({
      Model: agent.model,
      Time: time === undefined ? undefined : duration(time),
      Tokens: tokens(agent.usage),
      Cost: cost(agent.usage),
      Refused: agent.refused?.join(", "),
    });
    redraw(this.facts, facts, () => facts.map(([name, value]) => value && h("div", h("dt", name), h("dd", value))));
    this.load();
  }

  /** Reads one transcript at a time, so that a held arrow key does not queue up requests. */
  private async load(): Promise<void> {
    const { agent } = this;
    if (!agent || this.busy) return;
    const version = JSON.stringify([agent, isActive(agent) && Math.floor(Date.now() / REREAD)]);
    if (version === this.version) return;
    [this.version, this.busy] = [version, true];
    try {
      const { transcript } = await this.read(agent.number);
      if (this.agent?.number === agent.number) this.extend(transcript);
    } catch (error) {
      if (this.entries === 0) fill(this.transcript, [empty("This could not be loaded", reasonOf(error))]);
    }
    this.busy = false;
    if (this.version === "" || this.agent?.status !== agent.status) this.load();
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
