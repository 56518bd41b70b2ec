// The keyboard.
import { NONE } from "../model/profile.js";
import { zoomOut } from "../model/state.js";
import { element, field } from "./dom.js";

const ARROWS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, -1]], ["ArrowDown", [0, 1]]]);

/** @typedef {(() => void) | undefined} Action */

/** @param {Page} page */
function undoOne(page) {
  if (document.activeElement === element("activity") && page.state.span) return page.change({ span: null });
  if (document.activeElement instanceof HTMLInputElement) element("graph").focus();
  page.change(page.state.search ? { search: "" } : { rootZoom: null, leafZoom: null, selected: NONE });
}

/** @param {Page} page */
function showSandwich(page) {
  const node = page.graph.pointedAt();
  const isInGraph = page.graph.mouse || document.activeElement === element("graph");
  if (!node || !isInGraph || page.state.graph === "sandwich") page.toolbar.showGraph("sandwich");
  else page.change({ graph: "sandwich", selected: page.profile.functionOf(node.frame) });
}

/**
 * Arrows and Enter, which belong to the part that has the focus.
 * @param {Page} page @param {KeyboardEvent} event @returns {Action}
 */
function localAction({ graph, strip, table }, { key, target, shiftKey }) {
  const [across, down] = ARROWS.get(key) || [0, 0];
  if (target === element("graph") || target === document.body) {
    if (across || down) return () => graph.step(across, down);
    if (key === "Enter") return () => graph.open(graph.cursor);
  }
  if (strip && target === strip.canvas && across) return () => strip.step(across, shiftKey);
  if (target instanceof HTMLTableRowElement) {
    if (down) return () => table.step(target, down);
    if (key === "Enter" || key === " ") return () => target.click();
  }
  return undefined;
}

/** @param {Page} page @param {KeyboardEvent} event @returns {Action} */
function actionFor(page, event) {
  const { key, target } = event;
  const { finder, graph, table, toolbar } = page;
  const search = () => [field("search").focus(), field("search").select()];
  if (element("help").hasAttribute("open") || event.isComposing) return undefined;
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "f" && !event.altKey ? search : undefined;
  if (key === "Escape") return () => undoOne(page);
  if (target === element("search") && key === "Enter") return () => finder.step(event.shiftKey ? -1 : 1);
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return undefined;
  return localAction(page, event) || {
    "/": search,
    "?": () => toolbar.showHelp(),
    Backspace: () => page.change(zoomOut(page.state)),
    c: () => graph.copy("name"),
    C: () => graph.copy("stack"),
    f: () => table.toggle(),
    i: () => toolbar.showGraph("inverted"),
    l: () => toolbar.toggle("lines"),
    n: () => finder.step(1),
    N: () => finder.step(-1),
    o: () => toolbar.toggle("own"),
    s: () => showSandwich(page),
    t: () => toolbar.toggleTheme(),
  }[key];
}

/** @param {Page} page */
export function listenToKeys(page) {
  document.onkeydown = (event) => {
    const action = actionFor(page, event);
    if (!action) return;
    event.preventDefault();
    action();
  };
}
