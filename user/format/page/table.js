// The sortable table of functions. Names only ever enter the page as text nodes.
"use strict";

const TABLE_ROWS = 100;
const NUMBERS = new Intl.NumberFormat("en");

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(label: number) => number} rank Sorts, highest first.
 * @property {(label: number) => (string | Node)[]} content
 */

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {(string | Node)[]} content */
function make(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

/** @param {string} colour */
function swatch(colour) {
  const made = make("span");
  made.className = "swatch";
  made.style.background = colour;
  return made;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {{real: boolean, growth: number}} change */
function spellChange({ real, growth }) {
  const size = growth === Infinity ? "new" : `${growth > 0 ? "+" : ""}${percent(growth, 1)}`;
  return [size, !real ? "noise" : growth > 0 ? "grew" : "shrank"];
}

class FunctionTable {
  /** @param {Data} data @param {(label: number) => void} pick */
  constructor(data, pick) {
    this.data = data;
    this.pick = pick;
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} */
    this.labels = [];
    /** @type {boolean[] | null} */
    this.matches = null;
    this.sortedBy = 0;
    this.reversed = false;
  }

  /** @param {CallTree} tree */
  weigh(tree) {
    const { data } = this;
    const { changes } = data;
    // A diff's verdicts are about the frames as they are.
    const skipped = data.labels.map((label) => !changes && Boolean(label[3]));
    const sides = tree.stacks.values.map((_, side) => ({ ...tree.weigh(side, skipped), all: tree.sum(tree.root, side) }));
    /** @param {string} title @param {"self" | "total"} part @returns {Column[]} */
    const valueColumns = (title, part) =>
      sides.map((side, index) => ({
        title: changes ? `${title} ${index ? "after" : "before"}` : title,
        rank: (label) => side[part][label],
        content: (label) => [NUMBERS.format(side[part][label]), make("small", percent(side[part][label], side.all))],
      }));
    this.labels = [...data.labels.keys()].filter((label) => sides.some((side) => side.total[label] > 0));
    this.columns = [...valueColumns("Self", "self"), ...valueColumns("Total", "total")];
    this.columns.push({
      title: "Function",
      rank: (label) => -label,
      content: (label) => [swatch(labelColour(data, label)), data.labels[label][0], make("small", data.labels[label][2])],
    });
    if (!changes) return;
    const [before, after] = sides;
    this.columns.unshift({
      title: "Change",
      // What is beyond noise comes first, and within each part the largest difference.
      rank: (label) => Number(changes[label].real) * (before.all + after.all) * (1 + Number(data.scale)) +
        Math.abs(after.self[label] - before.self[label] * Number(data.scale)),
      content: (label) => spellChange(changes[label]).map((text, index) => (index ? make("small", text) : text)),
    });
  }

  /** @param {Column} column @param {number} index */
  heading(column, index) {
    const button = make("button", column.title);
    const cell = make("th", button);
    const isName = index === this.columns.length - 1;
    cell.classList.toggle("name", isName);
    if (index === this.sortedBy) cell.setAttribute("aria-sort", this.reversed === isName ? "descending" : "ascending");
    button.onclick = () => {
      this.reversed = index === this.sortedBy && !this.reversed;
      this.sortedBy = index;
      this.draw();
      element("columns").querySelectorAll("button")[index].focus();
    };
    return cell;
  }

  /** @param {number} label */
  row(label) {
    const cells = this.columns.map((column) => make("td", ...column.content(label)));
    const row = make("tr", ...cells);
    cells[cells.length - 1].className = "name";
    row.tabIndex = 0;
    row.title = this.data.labels[label][0];
    row.onclick = () => this.pick(label);
    row.addEventListener("keydown", (event) => event.key === "Enter" && this.pick(label));
    return row;
  }

  draw() {
    const { matches } = this;
    const { rank } = this.columns[this.sortedBy];
    const labels = this.labels.filter((label) => !matches || matches[label]);
    labels.sort((a, b) => (this.reversed ? rank(a) - rank(b) : rank(b) - rank(a)));
    const left = labels.length - TABLE_ROWS;
    element("columns").replaceChildren(...this.columns.map((column, index) => this.heading(column, index)));
    element("rows").replaceChildren(...labels.slice(0, TABLE_ROWS).map((label) => this.row(label)));
    element("more").textContent = left > 0 ? `${NUMBERS.format(left)} more: search to find them` : "";
  }
}
