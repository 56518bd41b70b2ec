// What a state shows of the profile. Each result is worked out when it is asked for, and kept until its inputs change.
import { NONE } from "./profile.js";
import { matchFunctions } from "./search.js";
import { Shape } from "./shape.js";
import { CallTree, sumOf } from "./tree.js";
import { weighAround, weighFrames, weighLines } from "./weights.js";

/** The shown one, one for each zoom, and the last, to which a switch may go back. */
const KEPT_SHAPES = 4;

/** @typedef {"threads" | "wait" | "span" | "zoom"} Filter */

/** @param {Uint32Array} rows @param {(row: number) => boolean} isKept Far quicker than a typed array's own filter. */
function keepRows(rows, isKept) {
  const kept = new Uint32Array(rows.length);
  let count = 0;
  for (let i = 0; i < rows.length; i++) if (isKept(rows[i])) kept[count++] = rows[i];
  return kept.subarray(0, count);
}

export class Sight {
  /** @param {Profile} profile @param {State} state */
  constructor(profile, state) {
    this.profile = profile;
    this.state = state;
    /** @type {Map<string, {inputs: unknown[], result: any}>} */
    this.cache = new Map();
    /** @type {Shape[]} */
    this.shapes = [];
    /** @type {WeakMap<Uint32Array, {values: Float64Array, total: number}>} By the rows. */
    this.totals = new WeakMap();
    this.allRows = profile.threadOf.map((_, row) => row);
  }

  /** @template T @param {string} name @param {unknown[]} inputs @param {() => T} work @returns {T} */
  cached(name, inputs, work) {
    const known = this.cache.get(name);
    if (known && known.inputs.every((input, index) => input === inputs[index])) return known.result;
    const result = work();
    this.cache.set(name, { inputs, result });
    return result;
  }

  shape(key = this.state.shape) {
    const shape = this.shapes.find((known) => known.key === key) || new Shape(this.profile, key);
    this.shapes = [shape, ...this.shapes.filter((known) => known !== shape)].slice(0, KEPT_SHAPES);
    return shape;
  }

  valueType() {
    return this.profile.data.values[this.state.value];
  }

  /** @param {Times} times */
  history(times) {
    return this.cached("history", [this.state.value], () => times.historyOf(this.state.value));
  }

  /** By row. */
  values() {
    const { span, value } = this.state;
    const { times, values } = this.profile;
    return span && times ? this.cached("values", [span, value], () => this.history(times).valuesIn(span)) : values[value];
  }

  /** @param {"rootZoom" | "leafZoom"} name */
  zoomMask(name) {
    const zoom = this.state[name];
    return zoom && this.cached(name, [zoom], () => this.shape(zoom.shape).rowsAlong(zoom.path, name === "leafZoom"));
  }

  isZoomed() {
    return Boolean(this.state.rootZoom || this.state.leafZoom);
  }

  /**
   * The rows that pass the filters. A filter's own control shows what it could pick, and so leaves it out.
   * @param {Filter} [except]
   * @returns {Uint32Array}
   */
  rows(except) {
    const { profile, state } = this;
    const threads = except === "threads" || !state.threads.length ? null : state.threads;
    const wait = except === "wait" ? NONE : state.wait;
    const values = profile.data.diff || except === "span" ? null : this.values();
    const [root, leaf] = except === "zoom" ? [null, null] : [this.zoomMask("rootZoom"), this.zoomMask("leafZoom")];
    // Callers that end up with the same filters share a result.
    const inForce = [threads, wait !== NONE, values, root, leaf].map(Boolean);
    return this.cached(`rows ${inForce}`, [state.process, threads, wait, values, root, leaf], () => {
      const picked = threads && new Set(threads);
      const kept = profile.threads.map(({ process }, id) => (!state.process || process === state.process) && (!picked || picked.has(id)));
      const { threadOf, stateOf } = profile;
      return keepRows(this.allRows, (row) =>
        !(root && !root[row]) && !(leaf && !leaf[row]) && !(values && !values[row]) &&
        kept[threadOf[row]] && (wait === NONE || stateOf[row] === wait));
    });
  }

  /** @param {Filter} [except] */
  total(except) {
    const [rows, values] = [this.rows(except), this.values()];
    const known = this.totals.get(rows);
    const total = known && known.values === values ? known.total : sumOf(rows, values);
    this.totals.set(rows, { values, total });
    return total;
  }

  /** From the roots, unless the graph is inverted. */
  tree() {
    const [shape, rows, values, inverted] = [this.shape(), this.rows(), this.values(), this.state.graph === "inverted"];
    return this.cached("tree", [shape, rows, values, inverted], () => new CallTree(shape, rows, values, { inverted }));
  }

  /** The rows that hold the selected function, and its outermost place in each. */
  selection() {
    const [shape, all, func] = [this.shape(), this.rows(), this.state.selected];
    return this.cached("selection", [shape, all, func], () => {
      const places = shape.locate((other) => other === func, false);
      return { func, places, rows: keepRows(all, (row) => places[row] >= 0) };
    });
  }

  /** The trees of the selected function's callers and of its callees. */
  sandwich() {
    const [around, values] = [this.selection(), this.values()];
    return this.cached("sandwich", [around, values], () =>
      [true, false].map((inverted) => new CallTree(this.shape(), around.rows, values, { inverted, around })));
  }

  neighbours() {
    const [selection, values] = [this.selection(), this.values()];
    return this.cached("neighbours", [selection, values], () => weighAround(this.shape(), selection.rows, values, selection.func));
  }

  /** Of the shown value, or of a side of a diff. */
  weights(value = this.state.value) {
    const [shape, rows] = [this.shape(), this.rows()];
    const values = value === this.state.value ? this.values() : this.profile.values[value];
    return this.cached(`weights ${value}`, [shape, rows, values], () => weighFrames(shape, rows, values));
  }

  lines() {
    const [shape, rows, values] = [this.shape(), this.rows(), this.values()];
    return this.cached("lines", [shape, rows, values], () => weighLines(shape, rows, values));
  }

  /** The functions that the search finds, and the place of the first in each row. Null without a search. */
  matches() {
    const [shape, query, inverted] = [this.shape(), this.state.search, this.state.graph === "inverted"];
    if (!query) return null;
    return this.cached("matches", [shape, query, inverted], () => {
      const functions = matchFunctions(this.profile, query);
      return { functions, places: shape.locate((func) => functions[func] > 0, inverted) };
    });
  }
}
