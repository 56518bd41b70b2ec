// The line above the graph: each filter in force, which a click removes, and the legend, which hides kinds of frame.
import { NONE } from "../model/profile.js";
import { counted, percent } from "../model/quantity.js";
import { toggleFlag } from "../model/shape.js";
import { changeColour, kindColour } from "./colours.js";
import { button, element, make, pressed, refill, swatch } from "./dom.js";

const STRIPPED_TITLE = "An interpreter's functions that have no names. Hidden, they count as their caller";
/** @type {[Verdict, number][]} */
const VERDICT_SAMPLES = [["grew", 0.5], ["shrank", -0.4], ["noise", 0]];

/** @param {Sight} sight @returns {{key: string, text: string, undo: Partial<State>}[]} */
function filtersInForce(sight) {
  const { profile, state } = sight;
  const { process, threads, wait, span, rootZoom, leafZoom } = state;
  const zoomText = (/** @type {Zoom} */ { path }) => profile.name(path[path.length - 1]);
  const filters = [];
  if (process) filters.push({ key: "Process", text: process, undo: { process: "", threads: [] } });
  if (threads.length) {
    const text = threads.length > 1 ? counted(threads.length, "thread") : profile.threads[threads[0]].name;
    filters.push({ key: "Only", text, undo: { threads: [] } });
  }
  if (wait !== NONE) filters.push({ key: "State", text: profile.states[wait], undo: { wait: NONE } });
  if (span && profile.times) filters.push({ key: "Span", text: profile.times.spellSpan(span), undo: { span: null } });
  if (rootZoom) filters.push({ key: "Zoom", text: zoomText(rootZoom), undo: { rootZoom: null } });
  if (leafZoom) filters.push({ key: "Inverted zoom", text: zoomText(leafZoom), undo: { leafZoom: null } });
  return filters;
}

export class Filters {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  chips() {
    const { page } = this;
    const { sight } = page;
    const filters = filtersInForce(sight);
    const chips = filters.map(({ key, text, undo }) =>
      button(key, `Remove this filter: ${text}`, () => page.change(undo), make("small", `${key} `), make("span", text), " ×"));
    if (sight.isZoomed()) chips.push(make("small", `${percent(sight.total(), sight.total("zoom"))} of all`));
    if (filters.length < 2) return chips;
    const reset = button("reset", "Remove every filter", () => page.change(Object.assign({}, ...filters.map(({ undo }) => undo))), "Reset");
    reset.className = "quiet";
    return [...chips, reset];
  }

  legend() {
    const { page } = this;
    const { profile, sight, state } = page;
    if (profile.data.diff) return VERDICT_SAMPLES.map((change) => make("span", swatch(changeColour(change)), change[0]));
    return profile.kinds.map((kind) => {
      const title = kind === "stripped" ? STRIPPED_TITLE : "Show or hide these frames";
      const toggle = () => page.change({ shape: toggleFlag(state.shape, `-${kind}`) });
      return pressed(button(kind, title, toggle, swatch(kindColour(profile, kind)), kind), !sight.shape().flags.has(`-${kind}`));
    });
  }

  draw() {
    refill(element("filters"), this.chips());
    refill(element("legend"), this.legend());
  }
}
