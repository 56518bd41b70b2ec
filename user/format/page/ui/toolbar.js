// The switches and menus. Those that would do nothing for this profile are left out.
import { NONE } from "../model/profile.js";
import { toggleFlag } from "../model/shape.js";
import { heaviestFirst } from "../model/weights.js";
import { isDark } from "./colours.js";
import { element, field, pressed } from "./dom.js";

const GRAPHS = ["down", "inverted", "sandwich"];
const SHAPE_SWITCHES = ["own", "lines", "threads"];

/**
 * Heaviest first.
 * @param {Profile} profile
 */
function processNames({ threads, threadOf, values, data }) {
  const sums = new Float64Array(threads.length);
  threadOf.forEach((thread, row) => (sums[thread] += values[data.firstValue][row]));
  /** @type {Map<string, number>} */
  const totals = new Map();
  threads.forEach(({ process }, id) => totals.set(process, (totals.get(process) || 0) + sums[id]));
  return [...totals].filter(([name, sum]) => name && sum).sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

export class Toolbar {
  /** @param {Page} page */
  constructor(page) {
    const { data, hasOwnCode, hasLines, threads } = page.profile;
    const values = data.diff ? ["Widths: before", "Widths: after"] : data.values.map(({ name }) => `Value: ${name}`);
    const processes = data.diff ? [] : processNames(page.profile);
    this.page = page;
    element("value").append(...values.map((text, index) => new Option(text, String(index))));
    element("value").hidden = values.length < 2;
    element("value").onchange = () => page.change({ value: Number(field("value").value) });
    element("process").append(new Option("All processes", ""), ...processes.map((name) => new Option(name, name)));
    element("process").hidden = processes.length < 2;
    element("process").onchange = () => page.change({ process: field("process").value, threads: [] });
    element("own").hidden = !hasOwnCode;
    element("lines").hidden = !hasLines;
    element("threads").hidden = threads.length < 2 || data.hasThreadFrames || Boolean(data.diff);
    for (const graph of GRAPHS) element(graph).onclick = () => this.showGraph(graph);
    for (const flag of SHAPE_SWITCHES) element(flag).onclick = () => this.toggle(flag);
    element("theme").onclick = () => this.toggleTheme();
    element("show-help").onclick = () => this.showHelp();
  }

  draw() {
    const { state, sight } = this.page;
    field("value").value = String(state.value);
    field("process").value = state.process;
    for (const graph of GRAPHS) pressed(element(graph), state.graph === graph);
    for (const flag of SHAPE_SWITCHES) pressed(element(flag), sight.shape().flags.has(flag));
  }

  /** For a sandwich: the selected function, or else the one with the most of its own. */
  filling() {
    const { profile, sight, state } = this.page;
    if (state.selected !== NONE) return state.selected;
    const [heaviest] = heaviestFirst(sight.weights().self.entries());
    return heaviest ? profile.functionOf(heaviest[0]) : NONE;
  }

  /**
   * Choosing the one that is shown goes back to the first.
   * @param {string} graph
   */
  showGraph(graph) {
    const { page } = this;
    if (page.state.graph === graph) page.change({ graph: "down" });
    else page.change(graph === "sandwich" ? { graph, selected: this.filling() } : { graph });
  }

  /** @param {string} flag */
  toggle(flag) {
    if (!element(flag).hidden) this.page.change({ shape: toggleFlag(this.page.state.shape, flag) });
  }

  toggleTheme() {
    this.page.change({ theme: isDark() ? "light" : "dark" }, { replaces: true });
  }

  showHelp() {
    /** @type {HTMLDialogElement} */ (element("help")).showModal();
  }
}
