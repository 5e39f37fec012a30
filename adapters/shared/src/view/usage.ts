import type { Run, Usage } from "../protocol.ts";
import { type Child, h, redraw } from "./dom.ts";
import { exactCost, exactDollars, plural, tokenCount, whole } from "./format.ts";
import type { RunDetails } from "./state.ts";

const COLUMNS: Record<string, (usage: Usage) => string> = {
  Cost: exactCost,
  Tokens: (usage) => whole(tokenCount(usage)),
  Input: (usage) => whole(usage.inputTokens),
  "From cache": (usage) => whole(usage.cacheReadTokens ?? 0),
  "To cache": (usage) => whole(usage.cacheWriteTokens ?? 0),
  Output: (usage) => whole(usage.outputTokens),
  Reasoning: (usage) => whole(usage.reasoningTokens ?? 0),
};

/** What a run has used, unrounded, with its forecast and what reuse has saved. */
export class UsagePane {
  readonly element = h("div.flow.usage");

  update(run: Run, { forecast }: RunDetails): void {
    const { usage, phases = [], agents, limits } = run;
    redraw(this.element, [usage, phases, agents, limits, forecast], () => {
      const row = (title: string, used: Usage, count: number) =>
        h("tr", h("th", title), h("td", whole(count)), ...Object.values(COLUMNS).map((cell) => h("td", cell(used))));
      const table = h(
        "table",
        h("thead", h("tr", ...["Phase", "Agents", ...Object.keys(COLUMNS)].map((title) => h("th", title)))),
        h("tbody", ...phases.map((phase) => row(phase.title || "Agents", phase.usage, phase.agents.total))),
        h("tfoot", row("Whole run", usage, agents.total)),
      );
      const note = "Input includes the cache's tokens, and output the reasoning. Attempts before a resume count too.";
      return [h("div.wide", table), h("p.notes", note), h("dl.fields", ...facts(run, forecast))];
    });
  }
}

function facts({ usage, agents, limits, options }: Run, forecast: string | undefined): Child[] {
  const amount = (tokens: number, cost?: number | null) =>
    `${plural(tokens, "token")}${cost ? `, ${exactDollars(cost)}` : ""}`;
  const { uncertain, savedTokens, savedUSD } = usage;
  const ceilings = [
    limits.maxAgents && plural(limits.maxAgents, "agent"),
    limits.maxTokens && plural(limits.maxTokens, "token"),
    limits.maxCostUSD && exactDollars(limits.maxCostUSD),
    limits.maxUnpricedTokens && `${plural(limits.maxUnpricedTokens, "token")} on models with no known price`,
  ];
  return Object.entries({
    Forecast: forecast && (options.dryRun ? `for a real run, ${forecast}` : forecast),
    Reused: agents.reused && `${whole(agents.reused)} of ${plural(agents.total, "agent")} were not asked again`,
    Saved: savedTokens && `${amount(savedTokens, savedUSD)}, which earlier runs paid`,
    Uncertain: uncertain && `${amount(tokenCount(uncertain), uncertain.costUSD)}, cut off in flight and perhaps billed`,
    Estimated: usage.estimated && "a model did not report some of these tokens",
    Limits: ceilings.filter(Boolean).join(" · "),
  }).map(([name, value]) => (value ? h("div", h("dt", name), h("dd", value)) : false));
}
