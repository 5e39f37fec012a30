import { h, set } from "@odw-wasm/shared/view";
import type { Line, Target } from "../messages.ts";
import { Aim } from "./aim.ts";
import { Row } from "./row.ts";

/** What the tree tells its page. */
interface Page {
  toggle(id: string, open: boolean): void;
  execute(command: string, target?: Target): void;
  /** The list has left its place, or returned to it. */
  moved(): void;
}

/** Draws lines as a tree, for the mouse and the keyboard. */
export class Tree {
  readonly element = set(h("div.tree"), { role: "tree", "aria-label": "Runs" });
  readonly aim: Aim;
  readonly #page: Page;
  #rows: Row[] = [];
  #current: Row | undefined;
  /** Whether the last press may have been meant for another button than the one that it hit. */
  #inDoubt = false;

  constructor(page: Page) {
    this.#page = page;
    this.aim = new Aim(this.element, page.moved);
    this.element.addEventListener("pointerdown", (event) => {
      const button = (event.target as Element).closest("button");
      this.#inDoubt = button !== null && this.aim.mayBeAnother(button, event);
    });
    this.element.addEventListener("click", (event) => this.#click(event));
    this.element.addEventListener("keydown", (event) => this.#press(event));
    this.element.addEventListener("focusin", (event) => this.#choose(this.#rowOf(event)));
  }

  update(lines: Line[]): void {
    const old = new Map(this.#rows.map((row) => [row.line.id, row]));
    const hadFocus = document.hasFocus() && this.element.contains(document.activeElement);
    const place = this.#current ? this.#rows.indexOf(this.#current) : 0;
    this.aim.hold(() => {
      const ids = new Set(lines.map(({ id }) => id));
      for (const [id, row] of old) if (!ids.has(id)) row.element.remove();
      this.#rows = lines.map((line) => old.get(line.id) ?? new Row(line));
      if (!this.#current?.element.isConnected) this.#current = this.#rows[Math.min(place, lines.length - 1)];
      for (const [index, line] of lines.entries()) this.#rows[index]?.update(line, this.#rows[index] === this.#current);
      this.#arrange(this.#rows.map(({ element }) => element));
    });
    if (hadFocus && !this.element.contains(document.activeElement)) this.focus({ preventScroll: true });
  }

  focus(options?: FocusOptions): void {
    this.#current?.element.focus(options);
  }

  /** Puts the rows in order around the one under the pointer, since an element that is put in again loses its click. */
  #arrange(elements: Element[]): void {
    const [first] = elements;
    if (first && !first.isConnected) this.element.prepend(first);
    const fixed = Math.max(elements.indexOf(this.aim.row as Element), 0);
    for (let at = fixed + 1; at < elements.length; at++) {
      const [before, element] = [elements[at - 1], elements[at] as Element];
      if (before?.nextElementSibling !== element) before?.after(element);
    }
    for (let at = fixed - 1; at >= 0; at--) {
      const [element, after] = [elements[at] as Element, elements[at + 1]];
      if (after?.previousElementSibling !== element) after?.before(element);
    }
  }

  #rowOf({ target }: Event): Row | undefined {
    return this.#rows.find(({ element }) => element.contains(target as Node));
  }

  #choose(row: Row | undefined): void {
    const before = this.#current;
    this.#current = row;
    before?.update(before.line, false);
    row?.update(row.line, true);
  }

  #click(event: MouseEvent): void {
    const line = this.#rowOf(event)?.line;
    const part = (event.target as Element).closest<HTMLElement>("button, .twistie");
    const command = part?.dataset.command;
    // The second click of a double click may land on Resume, which takes the place of Pause.
    if (!line || (command && event.detail > 1)) return;
    // Without its target, a command asks which run is meant. A key's click has no detail.
    if (command) this.#page.execute(command, this.#inDoubt && event.detail > 0 ? undefined : line.target);
    else if (part && line.open !== undefined) this.#page.toggle(line.id, !line.open);
    else this.#activate(line);
  }

  #activate({ id, open, click, target }: Line): void {
    if (click) this.#page.execute(click, target);
    else if (open !== undefined) this.#page.toggle(id, !open);
  }

  #press(event: KeyboardEvent): void {
    const row = this.#rowOf(event);
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const { id, open, level } = row.line;
    const [at, last] = [this.#rows.indexOf(row), this.#rows.length - 1];
    const screenful = Math.floor((this.element.parentElement?.clientHeight ?? 0) / row.element.offsetHeight) - 1;
    const go = (index: number) => this.#rows[Math.max(Math.min(index, last), 0)]?.element.focus();
    const parent = () => this.#rows.slice(0, at).findLast(({ line }) => line.level < level);
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => go(at + 1),
      ArrowUp: () => go(at - 1),
      PageDown: () => go(at + screenful),
      PageUp: () => go(at - screenful),
      Home: () => go(0),
      End: () => go(last),
      ArrowRight: () => (open ? go(at + 1) : open === false && this.#page.toggle(id, true)),
      ArrowLeft: () => (open ? this.#page.toggle(id, false) : parent()?.element.focus()),
    };
    if (event.target === row.element) keys.Enter = keys[" "] = () => this.#activate(row.line);
    // A key that is held presses a button once.
    if (keys[event.key] || (event.repeat && event.key === "Enter")) event.preventDefault();
    keys[event.key]?.();
  }
}
