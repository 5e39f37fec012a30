/** How long after a change a click may still be meant for what was there before. */
const REACTION_MS = 1000;
/** These are held for a click. */
const MODIFIERS = ["Alt", "Control", "Meta", "Shift"];

/** Keeps a list that changes by itself from spoiling the aim of a click. */
export class Aim {
  readonly #list: HTMLElement;
  readonly #moved: () => void;
  /** How far the list is drawn from its place, so that the row under the pointer stays there. */
  #offset = 0;
  #isTyping = false;
  /** The places that buttons have recently left. */
  #left: { button: Element; place: DOMRect; at: number }[] = [];

  /** `moved` is told when the list leaves its place or returns to it. */
  constructor(list: HTMLElement, moved: () => void) {
    this.#list = list;
    this.#moved = moved;
    document.documentElement.addEventListener("pointerleave", () => this.letGo());
    document.addEventListener("wheel", () => this.letGo(), { passive: true });
    for (const type of ["pointermove", "pointerdown"]) {
      document.addEventListener(type, () => {
        this.#isTyping = false;
      });
    }
    document.addEventListener("keydown", ({ key }) => {
      if (MODIFIERS.includes(key)) return;
      this.#isTyping = true;
      this.letGo();
    });
  }

  /** The row under the pointer, unless the keyboard was used last. */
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
    this.#follow(() => {
      change();
      const shift = row?.isConnected ? row.getBoundingClientRect().top - top : 0;
      if (shift !== 0) this.#move(this.#offset - shift);
    });
  }

  /** Puts the list back in its place. */
  letGo(): void {
    if (this.#offset !== 0) this.#follow(() => this.#move(0));
  }

  /** Returns the buttons that were at the place of a press until a moment ago, oldest first. */
  recentlyAt({ x, y }: MouseEvent): Element[] {
    const holds = ({ left, right, top, bottom }: DOMRect) => left <= x && x < right && top <= y && y < bottom;
    return this.#recent().flatMap(({ button, place }) => (holds(place) ? button : []));
  }

  #move(offset: number): void {
    this.#offset = offset;
    this.#list.style.translate = `0 ${offset}px`;
    this.#moved();
  }

  /** Makes a change, and notes the buttons that it moves or takes away. */
  #follow(change: () => void): void {
    const at = performance.now();
    const buttons = [...this.#list.querySelectorAll("button")];
    const before = buttons.map((button) => ({ button, place: button.getBoundingClientRect(), at }));
    change();
    const gone = before.filter(({ button, place }) => button.getBoundingClientRect().top !== place.top);
    this.#left = [...this.#recent(), ...gone];
  }

  #recent() {
    return this.#left.filter(({ at }) => performance.now() - at < REACTION_MS);
  }
}
