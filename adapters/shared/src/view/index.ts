// The dashboard's view. Bundling it also writes a stylesheet beside the script, which the page must link.
// It needs no inline script or style, and loads nothing. In a VS Code webview it takes the editor's colours.

import "./styles/theme.css";
import "./styles/shell.css";
import "./styles/run.css";
import "./styles/text.css";
import "./styles/tables.css";
import { button, empty, fill, h, redraw, set } from "./dom.ts";
import { clock } from "./format.ts";
import { catalogPage } from "./models.ts";
import { poll } from "./poll.ts";
import { RunPage } from "./run.ts";
import { RunList } from "./runs.ts";
import type { Mounted, Options, Place, Source } from "./source.ts";

export { approvalForm } from "./approval.ts";
export { button, command, fill, h, redraw, set } from "./dom.ts";
export { poll } from "./poll.ts";
export type * from "./source.ts";

const CATALOG = "models";

/** Fills an element, which should have a height of its own, with the view. */
export function mount(element: HTMLElement, source: Source, options: Options = {}): Mounted {
  let place: Place = {};
  let page: RunPage | undefined;

  let heardAt = 0;
  const failures = new Map<string, string>();
  const alert = set(h("div.alert"), { role: "alert" });
  const reporter = (who: string) => (failure: string) => {
    failures.set(who, failure);
    const first = [...failures.values()].find(Boolean);
    if (!first) heardAt = Date.now();
    const showsRuns = Boolean(list.runs?.length || page?.element.hasChildNodes());
    const caveat = heardAt > 0 && showsRuns && `What is shown is from ${clock(heardAt)}.`;
    redraw(alert, [first, first && caveat], () => [first && h("p", first), first && caveat && h("p", caveat)]);
    shell.classList.toggle("stale", first !== undefined);
  };

  const go = (next: Place) => {
    show(next);
    options.moved?.(next);
  };
  const list = new RunList(
    (run) => go({ run }),
    () => listing.now(),
  );
  const catalog = button("Models", () => go({ tab: CATALOG }), "quiet");
  const menu = button("Runs", () => shell.classList.toggle("listing"), "quiet menu");
  const top = h("header.brand", h("span.logo", h("i"), h("i"), h("i")), h("strong", "odw-wasm"), menu);
  if (source.models) top.append(catalog);
  const main = h("main");
  const shell = h("div.shell", !options.bare && h("aside.side", top, list.element), h("div.stage", alert, main));

  function show(next: Place): void {
    place = next;
    shell.classList.remove("listing");
    const id = next.tab === CATALOG ? undefined : (next.run ?? list.runs?.[0]?.id);
    list.select(id);
    set(catalog, { "aria-current": next.tab === CATALOG });
    if (page?.id !== id) {
      page?.dispose();
      failures.delete("run");
      page =
        id === undefined
          ? undefined
          : new RunPage(id, source, { go, report: reporter("run"), heard: (run) => list.learn(run) });
      if (page) fill(main, [page.element]);
    }
    if (page) page.show(next);
    else if (next.tab === CATALOG) fill(main, [catalogPage(source)]);
    else fill(main, [list.runs && empty("No runs yet", "Start one with ", h("code", "odw-wasm run demo"), ".")]);
  }

  const listing = poll(async (live) => {
    if (options.bare && page) return Infinity;
    const { wanted, filter } = list;
    const runs = await source.runs(wanted, filter);
    if (!live() || filter !== list.filter) return 0;
    list.update(runs);
    if (!page && place.tab !== CATALOG && !filter) show(place);
    return 1000;
  }, reporter("list"));

  element.classList.add("odw");
  fill(element, [shell]);
  show(options.place ?? {});
  return {
    get place() {
      return page ? { ...place, run: page.id } : place;
    },
    show,
    dispose() {
      listing.stop();
      page?.dispose();
      element.classList.remove("odw");
      element.replaceChildren();
    },
  };
}
