import { fill, h, redraw, set } from "@odw-wasm/shared/view";
import type { Action, Button, Line } from "../messages.ts";
import { icon } from "./icons.ts";

const TITLES: Record<Button, string> = {
  answer: "Answer",
  pause: "Pause",
  resume: "Resume",
  stop: "Stop",
  findings: "Show Findings in Problems",
  diff: "Show Changes",
  undo: "Undo Changes",
  apply: "Apply or Redo Changes",
};

/** What each button does, even once it has left its row. */
export const actions = new WeakMap<Element, Action>();

/** A row of the Workflows view. What takes a click keeps its element for as long as it is there. */
export class Row {
  readonly element = set(h("div.item"), { role: "treeitem" });
  line: Line;
  readonly #twistie = h("span.twistie", icon("twistie"));
  readonly #text = h("span.caption");
  readonly #toolbar = h("span.actions");
  readonly #buttons = new Map<Button, HTMLButtonElement>();
  #drawn = "";

  constructor(line: Line) {
    this.line = line;
    fill(this.element, [this.#twistie, this.#text, this.#toolbar]);
  }

  /** Only one row and its buttons are tab stops. The arrow keys reach the others. */
  update(line: Line, isSelected: boolean, isTabStop: boolean): void {
    const drawn = JSON.stringify([line, isSelected, isTabStop]);
    if (drawn === this.#drawn) return;
    [this.line, this.#drawn] = [line, drawn];
    const { level, label, description, open, buttons = [], menu = [] } = line;
    const words = description ? `${label}, ${description}` : label;
    // VS Code opens the manifest's menu with this as its context, and gives it to the command that is chosen.
    const context = {
      ...line.target,
      odwCommands: [...buttons, ...menu].join(" "),
      preventDefaultContextMenuItems: true,
    };
    set(this.element, { "aria-level": level, "aria-label": words, "aria-selected": isSelected });
    set(this.element, { title: line.tooltip ?? words, "data-vscode-context": JSON.stringify(context) });
    this.element.ariaExpanded = open === undefined ? null : String(open);
    this.element.style.setProperty("--level", String(level));
    redraw(this.#text, [line.icon, label, description], () => [
      icon(line.icon),
      h("span.name", label),
      description && h("span.detail", description),
    ]);
    this.#drawButtons(buttons);
    const subject = [label, description, line.target?.run].filter(Boolean).join(" · ");
    for (const [command, button] of this.#buttons) {
      actions.set(button, { command, target: line.target, label: `${TITLES[command]}: ${subject}` });
    }
    for (const stop of [this.element, ...this.#buttons.values()]) stop.tabIndex = isTabStop ? 0 : -1;
  }

  #drawButtons(commands: Button[]): void {
    for (const [command, button] of this.#buttons) {
      if (commands.includes(command)) continue;
      if (document.activeElement === button && document.hasFocus()) this.element.focus({ preventScroll: true });
      button.remove();
      this.#buttons.delete(command);
    }
    commands.forEach((command, index) => {
      if (this.#buttons.has(command)) return;
      const title = TITLES[command];
      const button = set(h("button", icon(command)), { title, "aria-label": title, "data-command": command });
      this.#buttons.set(command, button);
      this.#toolbar.insertBefore(button, this.#toolbar.children[index] ?? null);
    });
  }
}
