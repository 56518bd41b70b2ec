// The mouse and the keyboard, and the start of the page.
"use strict";

/** @param {Page} page @param {MouseEvent} event */
function hover(page, event) {
  const node = page.graph.nodeAt(event);
  const tip = element("tip");
  tip.hidden = !node;
  if (!node) return;
  const [name, ...facts] = page.describe(node);
  tip.replaceChildren(make("b", name), `\n${facts.join("\n")}`);
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${event.clientY + 18}px`;
}

/** @param {Page} page @param {KeyboardEvent} event @returns {(() => void) | undefined} */
function actionFor(page, event) {
  const { key, target } = event;
  const inGraph = target === element("graph") || target === document.body;
  const search = () => field("search").select();
  const leaveSearch = () => element("graph").focus();
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "f" && !event.altKey ? search : undefined;
  if (key === "Escape") return () => [page.reset(), leaveSearch()];
  if (target instanceof HTMLInputElement) return key === "Enter" ? leaveSearch : undefined;
  if (target instanceof HTMLSelectElement) return undefined;
  if (inGraph && key.startsWith("Arrow")) return () => page.announce(page.graph.step(key));
  if (inGraph && key === "Enter") return () => page.zoom(page.graph.selected);
  return {
    "/": search,
    Backspace: () => page.zoom(page.graph.zoomed.parent),
    f: () => page.toggleTable(),
    i: () => page.invert(),
    t: () => page.setTheme(!isDark()),
  }[key];
}

/** @param {Page} page */
function listen(page) {
  element("canvas").onclick = (event) => page.zoom(page.graph.nodeAt(event));
  element("canvas").onmousemove = (event) => hover(page, event);
  element("canvas").onmouseleave = () => (element("tip").hidden = true);
  element("graph").onscroll = () => page.graph.draw();
  element("search").oninput = () => page.searchFor(field("search").value);
  element("process").onchange = () => [page.listThreads(), page.rebuild()];
  element("thread").onchange = element("side").onchange = () => page.rebuild();
  element("invert").onclick = () => page.invert();
  element("tabulate").onclick = () => page.toggleTable();
  element("reset").onclick = () => page.reset();
  element("theme").onclick = () => page.setTheme(!isDark());
  window.onresize = () => page.graph.layOut();
  document.onkeydown = (event) => {
    const action = actionFor(page, event);
    if (!action) return;
    event.preventDefault();
    action();
  };
}

function start() {
  /** @type {Data} */
  const data = JSON.parse(String(element("data").textContent));
  addLanguageTints(data);
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  document.documentElement.classList.toggle("dark", prefersDark.matches);
  document.title = `wholestack: ${data.event}${data.changes ? " diff" : ""}`;
  element("side").hidden = !data.changes;
  const page = new Page(data);
  page.drawLegend();
  page.show();
  listen(page);
  prefersDark.onchange = () => page.setTheme(prefersDark.matches);
}

start();
