// The sortable table below the graph, and the tabs that choose what it lists.
import { spellAmount, spellCount } from "../model/quantity.js";
import { button, element, field, make, pressed, refill } from "./dom.js";
import { listChanges, listFunctions, listLines, listRequests, listThreads } from "./listings.js";

const TABS = ["functions", "lines", "requests", "threads"];
const FIRST_ROWS = 30;
const MORE_ROWS = 500;

/**
 * The first in the column's order. Few of many are shown, so the rest are never sorted.
 * @param {Listing} listing @param {Column} column @param {boolean} isReversed @param {number} limit
 */
function firstItems({ items, tiebreak = () => 0 }, { rank }, isReversed, limit) {
  const sign = (items.length > 0 && typeof rank(items[0]) === "string") === isReversed ? -1 : 1;
  /** @type {{item: number, key: number | string}[]} */
  let first = [];
  /** @param {typeof first[0]} a @param {typeof first[0]} b */
  const compare = (a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : tiebreak(b.item) - tiebreak(a.item));
  let last;
  for (const item of items) {
    const entry = { item, key: rank(item) };
    if (last && compare(entry, last) >= 0) continue;
    if (first.push(entry) < 2 * limit) continue;
    first = first.sort(compare).slice(0, limit);
    last = first[limit - 1];
  }
  return first.sort(compare).slice(0, limit).map(({ item }) => item);
}

export class Table {
  /** @param {Page} page */
  constructor(page) {
    const { hasLines, threads, data } = page.profile;
    this.page = page;
    this.limit = FIRST_ROWS;
    /** What the rows were last drawn for. When that changes, the table starts again from its top. */
    this.subject = "";
    element("tab-lines").hidden = !hasLines;
    element("tab-requests").hidden = !data.endpoints?.length;
    element("tab-threads").hidden = threads.length < 2 || Boolean(data.diff);
    for (const tab of TABS) element(`tab-${tab}`).onclick = () => page.change({ table: page.state.table === tab ? "none" : tab, sort: "" });
    element("more").onclick = () => this.showMore();
    element("thread-search").oninput = () => this.pickThreads(field("thread-search").value.toLowerCase());
  }

  toggle() {
    this.page.change({ table: this.page.state.table === "none" ? "functions" : "none", sort: "" });
  }

  showMore() {
    const shown = this.limit;
    this.limit += MORE_ROWS;
    this.draw();
    /** @type {HTMLElement} */ (element("rows").children[shown]).focus();
  }

  /** @param {string} text */
  pickThreads(text) {
    const { profile, state } = this.page;
    const threads = [...profile.threads.keys()].filter((id) => text && profile.threads[id].name.toLowerCase().includes(text));
    this.page.change({ threads }, { replaces: state.threads.length > 0 });
  }

  /**
   * Moves the focus from a row to another. Only one row at a time is a stop for the Tab key.
   * @param {HTMLElement} row @param {number} direction
   */
  step(row, direction) {
    const next = direction > 0 ? row.nextElementSibling : row.previousElementSibling;
    if (!(next instanceof HTMLElement)) return;
    [row.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  }

  /** @param {Column} column @param {string} sort @param {boolean} isText */
  heading({ key, title, classes }, sort, isText) {
    const choose = () => this.page.change({ sort: sort === key ? `-${key}` : key });
    const cell = make(`th.${classes}`, button(key, `Sort by ${title}`, choose, title));
    if ([key, `-${key}`].includes(sort)) cell.setAttribute("aria-sort", (sort === key) === isText ? "ascending" : "descending");
    return cell;
  }

  /** @param {Listing} listing @param {number} item */
  row({ columns, pick, isPicked }, item) {
    const row = make("tr", ...columns.map(({ classes, content }) => make(`td.${classes}`, ...content(item))));
    row.dataset.key = String(item);
    row.tabIndex = -1;
    row.setAttribute("aria-selected", String(isPicked(item)));
    row.onclick = () => pick(item);
    return row;
  }

  listing() {
    const { page } = this;
    if (page.state.table === "threads") return listThreads(page);
    if (page.state.table === "requests") return listRequests(page, page.profile.data.endpoints || []);
    if (page.profile.data.diff) return listChanges(page, page.profile.data.diff);
    return page.state.table === "lines" ? listLines(page) : listFunctions(page);
  }

  drawTabs() {
    const { sight, state } = this.page;
    const isOfThreads = state.table === "threads";
    for (const tab of TABS) pressed(element(`tab-${tab}`), state.table === tab);
    element("panels").classList.toggle("folded", state.table === "none");
    element("thread-search").hidden = !isOfThreads;
    if (!state.threads.length && document.activeElement !== element("thread-search")) field("thread-search").value = "";
    element("scope").textContent = [
      sight.isZoomed() && `In the zoom: ${spellAmount(sight.total(isOfThreads ? "threads" : undefined), sight.valueType())}`,
      state.search && !isOfThreads && "Matches only",
    ].filter(Boolean).join(" · ");
  }

  draw() {
    const { state } = this.page;
    this.drawTabs();
    if (state.table === "none") return;
    const subject = JSON.stringify([state.table, state.sort, state.search, state.rootZoom, state.leafZoom]);
    if (subject !== this.subject) [this.subject, this.limit, element("table").scrollTop] = [subject, FIRST_ROWS, 0];
    const listing = this.listing();
    const { columns, items } = listing;
    const find = (/** @type {string} */ order) => columns.find(({ key }) => key === order.replace(/^-/, ""));
    const sort = find(state.sort) ? state.sort : listing.order;
    const rows = firstItems(listing, find(sort) || columns[0], sort.startsWith("-"), this.limit).map((item) => this.row(listing, item));
    refill(element("columns"), columns.map((column) => this.heading(column, sort, column.classes.includes("name"))));
    refill(element("rows"), rows);
    if (rows.length) (rows.find((row) => row === document.activeElement) || rows[0]).tabIndex = 0;
    element("more").hidden = items.length <= this.limit;
    element("more").textContent = `Show more of the other ${spellCount(items.length - this.limit)}`;
  }
}
