import { h, set } from "@odw-wasm/shared/view";
import type { Action, Line } from "../messages.ts";
import { Aim } from "./aim.ts";
import { actions, Row } from "./row.ts";

/** What the tree tells its page. */
interface Page {
  toggle(id: string, open: boolean): void;
  execute(...actions: Action[]): void;
  /** The list has left its place, or returned to it. */
  moved(): void;
}

/** Draws lines as a tree, for the mouse and the keyboard. */
export class Tree {
  readonly element = set(h("div.tree"), { role: "tree", "aria-label": "Runs" });
  readonly aim: Aim;
  readonly #page: Page;
  #rows: Row[] = [];
  #selected: Row | undefined;
  /** The buttons that the last press may have been meant for. */
  #aimedAt: Element[] = [];

  constructor(page: Page) {
    this.#page = page;
    this.aim = new Aim(this.element, page.moved);
    this.element.addEventListener("pointerdown", (event) => {
      this.#aimedAt = this.aim.recentlyAt(event);
    });
    this.element.addEventListener("click", (event) => this.#click(event));
    this.element.addEventListener("keydown", (event) => this.#press(event));
    this.element.addEventListener("focusin", (event) => {
      this.#selected = this.#rowOf(event);
      this.#draw(this.#rows.map(({ line }) => line));
    });
  }

  update(lines: Line[]): void {
    const old = new Map(this.#rows.map((row) => [row.line.id, row]));
    const hadFocus = document.hasFocus() && this.element.contains(document.activeElement);
    const place = this.#selected ? this.#rows.indexOf(this.#selected) : 0;
    this.aim.hold(() => {
      const ids = new Set(lines.map(({ id }) => id));
      for (const [id, row] of old) if (!ids.has(id)) row.element.remove();
      this.#rows = lines.map((line) => old.get(line.id) ?? new Row(line));
      if (!this.#selected?.element.isConnected) {
        this.#selected = hadFocus ? this.#rows[Math.min(place, lines.length - 1)] : undefined;
      }
      this.#draw(lines);
      this.#arrange(this.#rows.map(({ element }) => element));
    });
    if (hadFocus && !this.element.contains(document.activeElement)) this.focus({ preventScroll: true });
  }

  focus(options?: FocusOptions): void {
    (this.#selected ?? this.#rows[0])?.element.focus(options);
  }

  #draw(lines: Line[]): void {
    const tabStop = this.#selected ?? this.#rows[0];
    lines.forEach((line, index) => {
      const row = this.#rows[index];
      row?.update(line, row === this.#selected, row === tabStop);
    });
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

  #click(event: MouseEvent): void {
    const line = this.#rowOf(event)?.line;
    const part = (event.target as Element).closest("button, .twistie");
    if (part instanceof HTMLButtonElement) this.#use(part, event.detail);
    else if (part && line?.open !== undefined) this.#page.toggle(line.id, !line.open);
    else if (line) this.#activate(line);
  }

  /** `clicks` counts those of a double click, and is 0 for a key. */
  #use(button: Element, clicks: number): void {
    // The second click may land on Resume, which takes the place of Pause, or on the next row's Apply.
    if (clicks > 1 && actions.get(button)?.command !== "stop") return;
    const meant = new Set([...(clicks > 0 ? this.#aimedAt : []), button]);
    this.#page.execute(...[...meant].flatMap((one) => actions.get(one) ?? []));
  }

  #activate({ id, open, click, target }: Line): void {
    if (click) this.#page.execute({ command: click, target });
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
    if (event.target === row.element) keys.Enter = keys[" "] = () => event.repeat || this.#activate(row.line);
    // A key that is held acts once.
    if (keys[event.key] || (event.repeat && event.key === "Enter")) event.preventDefault();
    keys[event.key]?.();
  }
}
