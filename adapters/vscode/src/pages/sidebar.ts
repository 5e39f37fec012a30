// The Workflows view's page: a search field over the tree of runs.

import { button, command, fill, h, poll, redraw, set } from "@odw-wasm/shared/view";
import type { Line, Shown, SidebarApi, SidebarNotice } from "../messages.ts";
import { connect } from "./extension.ts";
import { Tree } from "./tree.ts";
import "./page.css";
import "./sidebar.css";

/** Runs of other processes tell nobody when they change. */
const POLL_MS = { active: 1000, idle: 4000 };
const PAGE = 50;

/** It is replaced, never changed. */
let shown: Shown = { limit: PAGE, search: "", open: {} };
let lines: Line[] = [];

const remote = connect<SidebarApi, SidebarNotice>((notice) => {
  if (notice === "collapse") show({ open: states(() => false) });
  else listing.now();
});
const [fetchLines, execute] = [remote("lines"), remote("execute")];

const tree = new Tree({
  execute,
  toggle: (id, open) => show({ open: { ...shown.open, [id]: open } }),
  moved() {
    above.hidden = !tree.aim.hidesRows;
  },
});
const search = set(h("input"), { type: "search", placeholder: "Search runs", "aria-label": "Search runs" });
const above = button("More above", showTop, "more");
const older = button("Show older runs", () => show({ limit: shown.limit + PAGE }), "more");
const none = h("div.welcome");
const alert = set(h("div.alert"), { role: "alert" });
const scroller = h("div.scroller", tree.element, older, none);

const listing = poll(
  async () => {
    const asked = shown;
    const listed = await fetchLines(asked);
    if (!listed) return Infinity;
    if (asked !== shown) return 0;
    lines = listed.lines;
    // A row stays as it first came, so that none moves when a run ends or is resumed.
    shown = { ...shown, open: { ...shown.open, ...states(({ open }) => open === true) } };
    tree.update(lines);
    older.hidden = !listed.more;
    redraw(none, [lines.length > 0, shown.search], () => (lines.length > 0 ? [] : welcome()));
    return listed.active ? POLL_MS.active : POLL_MS.idle;
  },
  (failure) => {
    const caveat = failure && lines.length > 0 && "What is shown may be out of date.";
    redraw(alert, [failure, caveat], () => [failure && h("p", failure), caveat && h("p", caveat)]);
    document.body.classList.toggle("stale", failure !== "");
  },
);

function states(isOpen: (line: Line) => boolean): Shown["open"] {
  return Object.fromEntries(lines.filter(({ open }) => open !== undefined).map((line) => [line.id, isOpen(line)]));
}

function show(change: Partial<Shown>): void {
  shown = { ...shown, ...change };
  listing.now();
}

function showTop(): void {
  tree.aim.letGo();
  scroller.scrollTo(0, 0);
}

function welcome(): HTMLElement[] {
  if (shown.search) return [h("p", "No run matches.")];
  return [
    h("p", "This project has no runs yet. Ask @odw in the chat, or start one here."),
    command("Run a Task", () => execute({ command: "runTask" }), "primary"),
    command("Run a Saved Workflow", () => execute({ command: "runSaved" }), "primary"),
  ];
}

search.addEventListener("input", () => show({ search: search.value.trim(), limit: PAGE }));
search.addEventListener("keydown", ({ key }) => key === "ArrowDown" && tree.focus());
// The editor focuses the page as a whole, where no key would reach the rows.
window.addEventListener(
  "focus",
  () => document.body.matches(":hover, :has(:focus)") || tree.focus({ preventScroll: true }),
);
above.hidden = older.hidden = true;
document.body.classList.add("odw", "sidebar");
fill(document.body, [h("div.line", search, above), scroller, alert]);
