// The selected function: its hot lines, its callers and its callees, within the filters and the zoom.
import { NONE } from "../model/profile.js";
import { percent, spellAmount, spellCount } from "../model/quantity.js";
import { sumOf } from "../model/tree.js";
import { copyText } from "./clipboard.js";
import { button, element, make, refill } from "./dom.js";
import { nameCell, valueCell } from "./listings.js";

const LONGEST_LIST = 12;
const MANY_ROWS = 20000;

export class Details {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * A line is copied by a click, and another function is selected.
   * @param {number} frame @param {boolean} isOwnLine
   */
  entry(frame, isOwnLine) {
    const { page } = this;
    const { profile } = page;
    const func = profile.functionOf(frame);
    const path = profile.place(frame, "path");
    if (isOwnLine) return { action: () => copyText(path, path), title: `Copy ${path}`, content: [make("span", profile.place(frame))] };
    const aside = frame === func ? profile.aside(frame) : profile.place(frame);
    const name = frame === func ? profile.name(func) : profile.name(func).replace(` (${profile.place(func)})`, "");
    return { action: () => page.select(func), title: "Select this function", content: nameCell(profile, frame, name, aside) };
  }

  /** @param {string} name @param {[frame: number, value: number][]} weights @param {number} whole */
  list(name, weights, whole) {
    if (!weights.length) return "";
    const entries = weights.slice(0, LONGEST_LIST).map(([frame, value]) => {
      const { action, title, content } = this.entry(frame, name === "Lines");
      const figures = make("span.value", ...valueCell(this.page.sight, value, whole));
      return button(`${name} ${frame}`, title, action, figures, make("span.name", ...content));
    });
    const rest = weights.length - entries.length;
    if (rest) entries.push(make("small", `and ${spellCount(rest)} more`));
    return make(`div.list.${name.toLowerCase()}`, make("h3", name), ...entries);
  }

  /** @param {number} func */
  heading(func) {
    const { page } = this;
    const name = page.profile.name(func);
    const close = button("close", "Close", () => page.select(NONE), "×");
    const copy = button("copy", "Copy its name", () => copyText(name, name), "Copy");
    close.className = copy.className = "quiet";
    return make("div.heading", make("h2", name), copy, close);
  }

  /** With many stacks the graph and the table are shown first, and this follows. */
  draw() {
    const { profile, state } = this.page;
    element("details").hidden = state.selected === NONE || state.table === "none";
    if (profile.data.rowCount < MANY_ROWS) this.fill();
    else requestAnimationFrame(() => setTimeout(() => this.fill()));
  }

  fill() {
    const { profile, sight, state } = this.page;
    if (element("details").hidden) return;
    const { self, lines, callers, callees } = sight.neighbours();
    const total = sumOf(sight.selection().rows, sight.values());
    const spell = (/** @type {number} */ value) => `${spellAmount(value, sight.valueType())}, ${percent(value, sight.total())}`;
    const side = profile.data.diff ? ["before ", "after "][state.value] : "";
    refill(element("details"), [
      this.heading(state.selected),
      make("p", make("small", profile.place(state.selected, "path"))),
      make("p", make("small", `Total ${side}`), spell(total), make("small", " · Self "), spell(self)),
      this.list("Lines", lines, total),
      this.list("Callers", callers, total),
      this.list("Callees", callees, total),
    ]);
  }
}
