// The strip of activity over time, on which dragging picks a span.
import { spellAmount } from "../model/quantity.js";
import { stateColour } from "./colours.js";
import { element, make, startDrawing, themeColour } from "./dom.js";
import { hideTip, showTip } from "./tip.js";

/** A press of an arrow key moves by this share of the strip. */
const KEY_STRIDE = 1 / 20;
const AXIS_TICKS = 4;
/** In pixels. */
const SHORTEST_DRAG = 3;

export class Strip {
  /** @param {Page} page @param {Times} times */
  constructor(page, times) {
    this.page = page;
    this.times = times;
    this.canvas = /** @type {HTMLCanvasElement} */ (element("activity"));
    /** @type {{from: MouseEvent, to: MouseEvent} | null} Where the drag began, and where it is. */
    this.drag = null;
    this.canvas.onpointerdown = (event) => this.startDrag(event);
    this.canvas.onpointermove = (event) => this.move(event);
    this.canvas.onpointerup = () => this.endDrag();
    this.canvas.onpointerleave = hideTip;
    this.canvas.onpointercancel = () => {
      this.drag = null;
      this.draw();
    };
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    const ticks = Array.from({ length: AXIS_TICKS + 1 }, (_, index) => times.spellStep((index * times.steps) / AXIS_TICKS));
    element("axis").replaceChildren(...ticks.map((text) => make("span", text)));
  }

  /** @param {MouseEvent} event */
  stepAt({ clientX }) {
    const { x, width } = this.canvas.getBoundingClientRect();
    return Math.max(0, Math.min(this.times.steps - 1, Math.floor(((clientX - x) / width) * this.times.steps)));
  }

  /** @param {PointerEvent} event */
  startDrag(event) {
    if (event.button) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { from: event, to: event };
  }

  /** @returns {State["span"]} A click is no span, and so undoes one. */
  span() {
    if (!this.drag) return this.page.state.span;
    const { from, to } = this.drag;
    const steps = [this.stepAt(from), this.stepAt(to)];
    return Math.abs(to.clientX - from.clientX) < SHORTEST_DRAG ? null : [Math.min(...steps), Math.max(...steps) + 1];
  }

  /** @param {PointerEvent} event */
  move(event) {
    const step = this.stepAt(event);
    if (this.drag) {
      this.drag.to = event;
      this.draw();
    }
    const [from, to] = (this.drag && this.span()) || [step, step + 1];
    const value = this.layers().reduce((sum, { sums }) => sums.subarray(from, to).reduce((a, b) => a + b, sum), 0);
    showTip(event, [
      this.times.spellSpan([from, to]),
      this.times.isRecorded.slice(from, to).some(Boolean) ? spellAmount(value, this.page.sight.valueType()) : "Not recorded",
      this.times.dateOf(from),
      ...(this.drag ? [] : ["Drag to pick a span"]),
    ]);
  }

  endDrag() {
    const span = this.span();
    this.drag = null;
    this.page.change({ span });
  }

  /** @param {number} direction @param {boolean} resizes Moves the span's end alone. */
  step(direction, resizes) {
    const { steps } = this.times;
    const stride = Math.ceil(steps * KEY_STRIDE);
    const { span } = this.page.state;
    const [from, to] = span || [0, stride];
    const shift = span ? direction * stride : 0;
    const start = resizes ? from : Math.max(0, Math.min(steps - (to - from), from + shift));
    const end = resizes ? Math.max(from + 1, Math.min(steps, to + shift)) : start + to - from;
    this.page.change({ span: [start, end] }, { replaces: Boolean(span) });
  }

  /**
   * From the bottom: what matches the search and what does not, or else each thread state.
   * @returns {{sums: Float64Array, colour: string}[]}
   */
  layers() {
    const { profile, sight } = this.page;
    const [history, rows, matches] = [sight.history(this.times), sight.rows("span"), sight.matches()];
    const series = sight.cached("series", [history, rows, matches], () =>
      matches
        ? history.series(rows, 2, (row) => Number(matches.places[row] < 0))
        : history.series(rows, profile.states.length || 1, (row) => profile.stateOf[row]));
    if (matches) return ["accent", "line"].map((name, index) => ({ sums: series[index], colour: themeColour(name) }));
    if (!profile.states.length) return [{ sums: series[0], colour: themeColour("activity") }];
    // Sleep goes on top, where it leaves the busy states their common base.
    const [running, runnable, ...waits] = series.map((sums, state) => ({ sums, colour: stateColour(profile, state) }));
    return [running, runnable, ...waits.reverse()];
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { steps } = this.times;
    const context = startDrawing(this.canvas, width, height);
    const layers = this.layers();
    const edge = (/** @type {number} */ step) => Math.round((step * width) / steps);
    const highest = Math.max(...Array.from({ length: steps }, (_, step) => layers.reduce((sum, { sums }) => sum + sums[step], 0)));
    const tops = new Float64Array(steps).fill(height);
    for (const { sums, colour } of layers) {
      context.fillStyle = colour;
      sums.forEach((sum, step) => {
        const size = sum && (sum / highest) * (height - 3);
        context.fillRect(edge(step), (tops[step] -= size), edge(step + 1) - edge(step), size);
      });
    }
    const [left, right] = (this.span() || []).map(edge);
    if (right === undefined) return;
    context.globalAlpha = 0.7;
    context.fillStyle = themeColour("page");
    context.fillRect(0, 0, left, height);
    context.fillRect(right, 0, width - right, height);
    context.globalAlpha = 1;
    context.lineWidth = 2;
    context.strokeStyle = themeColour("text");
    context.strokeRect(left + 1, 1, right - left - 2, height - 2);
  }
}
