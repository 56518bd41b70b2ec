// The search box: the share that matches, and going from one matching frame to the next.
import { counted, percent, spellAmount, spellCount } from "../model/quantity.js";
import { matchFrames } from "../model/search.js";
import { zoomTo } from "../model/state.js";
import { heaviestFirst } from "../model/weights.js";
import { element, field } from "./dom.js";

/** In pixels. A match that is narrower is zoomed to, as far as makes it wide enough to read. */
const NARROWEST_MATCH = 12;
const READABLE_MATCH = 160;

export class Finder {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    /** @type {ReturnType<Finder["find"]>} It outlasts the zooms that it makes itself. */
    this.found = null;
    this.isStepping = false;
    field("search").oninput = () => this.search(field("search").value);
    element("next").onclick = () => this.step(1);
    element("previous").onclick = () => this.step(-1);
  }

  /** @param {string} search */
  search(search) {
    const { page } = this;
    // A query is one entry of the history, however many keys it takes.
    page.change({ search }, { replaces: Boolean(page.state.search && search) });
    const matches = page.sight.matches();
    if (matches) page.graph.revealAny((func) => matches.functions[func] > 0);
  }

  find() {
    const { sight, state } = this.page;
    const matches = sight.matches();
    if (!matches) return null;
    const tree = sight.tree();
    return sight.cached("found", [matches, tree], () => {
      const frames = matchFrames(tree, sight.rows(), matches.places);
      const value = frames.values.reduce((a, b) => a + b, 0);
      const whole = sight.isZoomed() ? "the zoom" : "all";
      const share = `${percent(value, sight.total())} of ${whole}, ${spellAmount(value, sight.valueType())}`;
      const zooms = { rootZoom: state.rootZoom, leafZoom: state.leafZoom };
      return { tree, frames, count: frames.rows.length, share, places: matches.places, zooms, index: -1 };
    });
  }

  draw() {
    const { search } = this.page.state;
    if (!this.isStepping) this.found = this.find();
    if (field("search").value !== search) field("search").value = search;
    const { count, share, index } = this.found || { count: 0, share: "", index: -1 };
    const position = index < 0 ? counted(count, "frame") : `${index + 1} of ${spellCount(count)}`;
    element("matched").textContent = count ? `${position} · ${share}` : search && "No match";
    element("next").hidden = element("previous").hidden = !count;
  }

  /**
   * From the widest to the narrowest.
   * @param {1 | -1} direction
   */
  step(direction) {
    const { found, page } = this;
    if (!found || !found.count) return;
    const { tree, frames, count, places, zooms } = found;
    const order = page.sight.cached("match order", [frames], () => heaviestFirst(frames.values.entries()));
    found.index = found.index < 0 && direction < 0 ? count - 1 : (found.index + direction + count) % count;
    const [frame, value] = order[found.index];
    const row = frames.rows[frame];
    const nodes = tree.follow(tree.pathTo(row, places[row]));
    const widthIn = (/** @type {TreeNode} */ node) => (value / node.value) * page.graph.flame.width;
    const around = widthIn(tree.root) < NARROWEST_MATCH && nodes.find((node) => widthIn(node) >= READABLE_MATCH);
    const zoom = around ? zoomTo(page.state, around) : {};
    this.isStepping = true;
    page.change({ ...zooms, ...zoom, graph: tree.inverted ? "inverted" : "down" }, { replaces: true });
    this.isStepping = false;
    page.graph.visit(nodes[nodes.length - 1]);
  }
}
