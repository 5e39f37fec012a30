import type { Json } from "../abi.ts";
import type { Run } from "../protocol.ts";
import { button, clipped, copyButton, empty, fill, h, paged, set } from "./dom.ts";
import { markdown } from "./markdown.ts";

/** Past these, a value is shown as JSON. */
const DEEPEST = 5;
const MOST_VALUES = 20_000;
const MOST_COLUMNS = 8;
const LONGEST_RAW = 200_000;
/** A longer key, such as a path, stands above its value. */
const LONGEST_BESIDE = 24;

type Row = { [key: string]: Json };

export function resultPane(result: Json, run: Run, caveat = ""): HTMLElement {
  if (result === null) return empty("The script returned nothing");
  const raw = typeof result === "string" ? result : JSON.stringify(result, null, 2);
  const body = h("div.result", render(result));
  let showsRaw = false;
  const flip = () => {
    showsRaw = !showsRaw;
    set(toggle, { "aria-pressed": showsRaw });
    fill(body, [showsRaw ? clipped(raw, LONGEST_RAW) : render(result)]);
  };
  const toggle = set(button("Raw", flip, "quiet"), { "aria-pressed": false });
  const label = run.options.dryRun ? "This is a rehearsal: no model was asked, and the answers are made up." : caveat;
  return set(h("div.scroll", h("div.tools", h("span.dim", label), toggle, copyButton(raw)), body), { tabindex: 0 });
}

const isRow = (value: Json): value is Row => typeof value === "object" && value !== null && !Array.isArray(value);

function render(result: Json): HTMLElement {
  let drawn = 0;
  const draw = (value: Json, depth: number): HTMLElement => {
    drawn++;
    if (typeof value === "string") return markdown(value);
    const plain = typeof value !== "object" || value === null || Object.keys(value).length === 0;
    if (plain) return h("span.literal", JSON.stringify(value));
    if (depth > DEEPEST || drawn > MOST_VALUES) return clipped(JSON.stringify(value, null, 2), 400);
    const inner = (part: Json) => draw(part, depth + 1);
    if (isRow(value)) {
      return paged(h("dl.fields"), Object.entries(value), ([key, part]) =>
        h(key.length > LONGEST_BESIDE ? "div.stacked" : "div", h("dt", key), h("dd", inner(part))),
      );
    }
    const keys = value.every(isRow) ? [...new Set(value.flatMap(Object.keys))] : [];
    if (keys.length === 0 || keys.length > MOST_COLUMNS) return paged(h("ol"), value, (item) => h("li", inner(item)));
    const cell = (row: Row, key: string) => h("td", Object.hasOwn(row, key) && inner(row[key] ?? null));
    const table = h("table", h("tr", ...keys.map((key) => h("th", key))));
    return paged(table, value as Row[], (row) => h("tr", ...keys.map((key) => cell(row, key))));
  };
  return draw(result, 0);
}
