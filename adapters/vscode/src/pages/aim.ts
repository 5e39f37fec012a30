import { REACTION_MS } from "./extension.ts";

/** Keeps a list that changes by itself from spoiling the aim of a click. */
export class Aim {
  readonly #list: HTMLElement;
  readonly #moved: () => void;
  /** How far the list is drawn from its place, so that the row under the pointer stays there. */
  #offset = 0;
  #isTyping = false;
  /** Where the buttons were before each recent change. */
  #earlier: { until: number; places: Map<Element, DOMRect> }[] = [];

  /** `moved` is told when the list leaves its place or returns to it. */
  constructor(list: HTMLElement, moved: () => void) {
    this.#list = list;
    this.#moved = moved;
    document.documentElement.addEventListener("pointerleave", () => this.letGo());
    document.addEventListener("wheel", () => this.letGo(), { passive: true });
    document.addEventListener("pointermove", () => {
      this.#isTyping = false;
    });
    document.addEventListener("keydown", () => {
      this.#isTyping = true;
      this.letGo();
    });
  }

  /** The row under the pointer, unless the keyboard has been used since that moved. */
  get row(): Element | null {
    return this.#isTyping ? null : this.#list.querySelector(":scope > :hover");
  }

  /** Whether the list is drawn higher than its place, so that its first rows cannot be scrolled to. */
  get hidesRows(): boolean {
    return this.#offset < 0;
  }

  /** Makes a change to the list, and leaves the row under the pointer where it is. */
  hold(change: () => void): void {
    const { row } = this;
    const top = row?.getBoundingClientRect().top ?? 0;
    this.#remember();
    change();
    const shift = row?.isConnected ? row.getBoundingClientRect().top - top : 0;
    if (shift !== 0) this.#move(this.#offset - shift);
  }

  /** Puts the list back in its place. */
  letGo(): void {
    if (this.#offset === 0) return;
    this.#remember();
    this.#move(0);
  }

  /** Says whether a press has hit a button that has only just taken the place of another. */
  mayBeAnother(button: Element, { x, y }: MouseEvent): boolean {
    const holds = ({ left, right, top, bottom }: DOMRect) => left <= x && x < right && top <= y && y < bottom;
    return this.#recent().some(({ places }) => [...places].some(([other, place]) => other !== button && holds(place)));
  }

  #move(offset: number): void {
    this.#offset = offset;
    this.#list.style.translate = `0 ${offset}px`;
    this.#moved();
  }

  #remember(): void {
    const buttons = [...this.#list.querySelectorAll("button")];
    const places = new Map(buttons.map((button) => [button, button.getBoundingClientRect()]));
    this.#earlier = [...this.#recent(), { until: performance.now(), places }];
  }

  #recent() {
    return this.#earlier.filter(({ until }) => performance.now() - until < REACTION_MS);
  }
}
