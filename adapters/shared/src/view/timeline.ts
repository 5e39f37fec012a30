import { button, fill, h, mark, set } from "./dom.ts";
import { duration } from "./format.ts";
import { type Bar, type Lanes, packLanes, tickStep } from "./lanes.ts";
import { type Column, type Filter, phaseColour, statusOf } from "./state.ts";

const AXIS = 20;
const TALLEST_LANE = 14;
const TALLEST = 144;
const SHORTEST_VIEW = 20;
const TROUBLE = { failed: "--bad", partial: "--warn", waiting: "--warn", halted: "--dim", skipped: "--dim" };

/** Every agent as a bar on one canvas. */
export class Timeline {
  readonly element: HTMLElement;
  private readonly canvas = set(h("canvas"), {
    tabindex: 0,
    role: "img",
    "aria-label": "Timeline of the agents. Plus and minus zoom, the arrow keys move, and 0 shows all.",
  });
  private readonly tip = h("div.tip");
  private readonly reset = button("Show all", () => this.look(0, Infinity), "reset");
  private readonly resizes = new ResizeObserver(() => this.paint());
  // A webview's theme changes with its attributes, and a browser's with the media query.
  private readonly themes = new MutationObserver(() => this.paint());
  private readonly scheme = matchMedia("(prefers-color-scheme: dark)");
  private packed: Lanes = packLanes([]);
  /** The visible time range. Without one, it is the whole run as that grows. */
  private zoom: { from: number; span: number } | undefined;
  private passes: Filter = () => true;
  private selected: number | undefined;
  private frame = 0;

  constructor(open: (agent: number) => void) {
    this.element = h("div.timeline", this.canvas, this.tip, this.reset);
    this.tip.hidden = this.reset.hidden = true;
    this.resizes.observe(this.canvas);
    for (const themed of [document.documentElement, document.body]) this.themes.observe(themed, { attributes: true });
    this.scheme.addEventListener("change", this.paint);
    this.listen(open);
  }

  update(columns: Column[], silentSince?: number): void {
    this.packed = packLanes(columns, silentSince);
    this.canvas.style.height = `${AXIS + Math.min(this.packed.lanes * TALLEST_LANE, TALLEST)}px`;
    this.element.hidden = this.packed.bars.length === 0;
    this.paint();
  }

  filter(passes: Filter): void {
    this.passes = passes;
    this.paint();
  }

  select(agent: number | undefined): void {
    this.selected = agent;
    this.paint();
  }

  dispose(): void {
    cancelAnimationFrame(this.frame);
    this.resizes.disconnect();
    this.themes.disconnect();
    this.scheme.removeEventListener("change", this.paint);
  }

  private listen(open: (agent: number) => void): void {
    const { canvas } = this;
    let drag: { x: number; from: number; moved: boolean } | undefined;
    canvas.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, from: this.view.from, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag || event.buttons === 0) return this.hint(event);
      drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
      const { span } = this.view;
      if (drag.moved) this.look(drag.from - ((event.clientX - drag.x) / canvas.clientWidth) * span, span);
    });
    canvas.addEventListener("pointerup", (event) => {
      const bar = drag && !drag.moved && this.barAt(event);
      drag = undefined;
      if (bar) open(bar.agent.number);
    });
    canvas.addEventListener("pointerleave", () => this.hint());
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.move(Math.exp(event.deltaY / 400), event.deltaX / canvas.clientWidth, event.offsetX / canvas.clientWidth);
    });
    canvas.addEventListener("keydown", (event) => {
      const scale = { "+": 0.5, "=": 0.5, "-": 2, "0": 1e9 }[event.key];
      const shift = { ArrowLeft: -0.2, ArrowRight: 0.2 }[event.key];
      if ((!scale && !shift) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.move(scale ?? 1, shift ?? 0, 0.5);
    });
  }

  private get view(): { from: number; span: number } {
    return this.zoom ?? { from: 0, span: Math.max(this.packed.length, SHORTEST_VIEW) };
  }

  private get laneHeight(): number {
    return Math.min((this.canvas.clientHeight - AXIS) / this.packed.lanes, TALLEST_LANE);
  }

  /** Scales the view about a pivot and shifts it. Both are given as shares of its width. */
  private move(scale: number, shift: number, pivot: number): void {
    const { from, span } = this.view;
    const wanted = Math.max(span * scale, SHORTEST_VIEW);
    this.look(from + (span - wanted) * pivot + span * shift, wanted);
  }

  private look(from: number, span: number): void {
    const { length } = this.packed;
    this.zoom = span >= length ? undefined : { from: Math.max(0, Math.min(from, length - span)), span };
    this.reset.hidden = !this.zoom;
    this.hint();
    this.paint();
  }

  private barAt(event: MouseEvent): Bar | undefined {
    const { from, span } = this.view;
    const pixel = span / this.canvas.clientWidth;
    const [time, lane] = [from + event.offsetX * pixel, Math.floor((event.offsetY - AXIS) / this.laneHeight)];
    return this.packed.bars.findLast(
      (bar) => bar.lane === lane && bar.start <= time && time <= bar.end + 2 * pixel && this.passes(bar.agent),
    );
  }

  private hint(event?: MouseEvent): void {
    const bar = event && this.barAt(event);
    this.tip.hidden = !bar;
    this.canvas.classList.toggle("pointing", Boolean(bar));
    if (!bar) return;
    fill(this.tip, [
      mark(statusOf(bar.agent)),
      h("span.name", bar.agent.label),
      h("span.dim", duration(bar.end - bar.start)),
    ]);
    this.tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, this.canvas.clientWidth - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${event.offsetY + 16}px`;
  }

  private readonly paint = (): void => {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      const { canvas } = this;
      const pen = canvas.getContext("2d");
      if (!pen || canvas.clientWidth === 0) return;
      canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
      canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
      const style = getComputedStyle(canvas);
      this.paintBars(pen, style);
      pen.scale(devicePixelRatio, devicePixelRatio);
      this.paintAxis(pen, style);
    });
  };

  /** Bars lie on whole device pixels, which keeps them sharp and quick to draw. */
  private paintBars(pen: CanvasRenderingContext2D, style: CSSStyleDeclaration): void {
    const { from, span } = this.view;
    const [scale, lane, top] = [this.canvas.width / span, this.laneHeight * devicePixelRatio, AXIS * devicePixelRatio];
    const gap = Math.round(devicePixelRatio);
    const box = (bar: Bar, least: number): [number, number, number, number] => {
      const left = Math.round(Math.max(bar.start - from, 0) * scale);
      const width = Math.round(Math.min(bar.end - from, span) * scale) - left;
      const y = Math.round(top + bar.lane * lane);
      const height = Math.round(top + (bar.lane + 1) * lane) - y;
      return [
        left,
        y,
        Math.max(width > 8 * gap ? width - gap : width, least),
        Math.max(height > 3 * gap ? height - gap : height, 1),
      ];
    };
    const [groups, trouble] = [new Map<number, Bar[]>(), [] as Bar[]];
    let selected: Bar | undefined;
    for (const bar of this.packed.bars) {
      if (bar.start > from + span) break;
      if (bar.end < from) continue;
      if (bar.agent.number === this.selected) selected = bar;
      const [passes, status] = [this.passes(bar.agent), statusOf(bar.agent)];
      if (passes && status in TROUBLE) {
        trouble.push(bar);
        continue;
      }
      const key = bar.phase * 3 + (passes && status !== "superseded" ? (status === "running" ? 1 : 0) : 2);
      (groups.get(key) ?? groups.set(key, []).get(key))?.push(bar);
    }
    for (const [key, bars] of groups) {
      pen.fillStyle = style.getPropertyValue(phaseColour(Math.floor(key / 3)));
      pen.globalAlpha = [0.9, 0.4, 0.12][key % 3] ?? 1;
      for (const bar of bars) pen.fillRect(...box(bar, 1));
    }
    pen.globalAlpha = 1;
    // Trouble is drawn last and wider, so that one failure among thousands still shows.
    for (const [status, colour] of Object.entries(TROUBLE)) {
      pen.fillStyle = style.getPropertyValue(colour);
      for (const bar of trouble) if (statusOf(bar.agent) === status) pen.fillRect(...box(bar, 3 * gap));
    }
    if (!selected) return;
    pen.strokeStyle = style.getPropertyValue("--text");
    pen.lineWidth = 2 * gap;
    pen.strokeRect(...box(selected, 3 * gap));
  }

  private paintAxis(pen: CanvasRenderingContext2D, style: CSSStyleDeclaration): void {
    const { from, span } = this.view;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const xOf = (time: number) => Math.round(((time - from) / span) * width);
    const [dim, line, step] = [
      style.getPropertyValue("--dim"),
      style.getPropertyValue("--line"),
      tickStep((span * 90) / width),
    ];
    pen.font = `11px ${style.fontFamily}`;
    pen.fillStyle = dim;
    for (const at of this.packed.breaks) {
      for (let y = AXIS; y < height; y += 6) pen.fillRect(xOf(at), y, 1, 3);
    }
    pen.globalCompositeOperation = "destination-over";
    for (let time = Math.ceil(from / step) * step; xOf(time) < width - 44; time += step) {
      pen.fillStyle = dim;
      pen.fillText(
        step < 1000 ? `${Number((time / 1000).toFixed(3))}s` : time ? duration(time) : "0s",
        xOf(time) + 5,
        12,
      );
      pen.fillStyle = line;
      pen.fillRect(xOf(time), 2, 1, height);
    }
  }
}
