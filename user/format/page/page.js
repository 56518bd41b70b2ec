// Joins the controls, the graph and the table.
"use strict";

const HINT = "Click a frame to zoom. Arrow keys move, Enter zooms, Esc resets, / searches, i inverts.";

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (element(id));
}

/** @param {string} text */
function literal(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Case counts only if the query has a capital.
 * @param {string} query
 */
function compile(query) {
  const flags = query === query.toLowerCase() ? "i" : "";
  try {
    return new RegExp(query, flags);
  } catch (error) {
    return new RegExp(literal(query), flags);
  }
}

/** @param {number} ms */
function spellTime(ms) {
  return ms < 1000 ? `${Number(ms.toPrecision(3))} ms` : `${(ms / 1000).toFixed(1)} s`;
}

class Page {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.allStacks = this.stacks = decodeStacks(data);
    /**
     * The categories whose frames are left out.
     * @type {Set<string>}
     */
    this.hidden = new Set();
    this.inverted = false;
    this.threadValues = new Float64Array(data.threads.length);
    this.stacks.threads.forEach((thread, row) => (this.threadValues[thread] += this.stacks.values[0][row]));
    this.table = new FunctionTable(data, (label) => this.searchFor(`^${literal(data.labels[label][0])}$`));
    this.listProcesses();
    this.listThreads();
    this.graph = new FlameGraph(data, this.makeTree());
  }

  /**
   * Fills a menu, heaviest first.
   * @param {string} id
   * @param {string} all
   * @param {(thread: number) => string} nameOf
   */
  list(id, all, nameOf) {
    /** @type {Map<string, number>} */
    const values = new Map();
    this.threadValues.forEach((value, thread) => {
      const name = nameOf(thread);
      if (name && value) values.set(name, (values.get(name) || 0) + value);
    });
    element(id).replaceChildren(new Option(all, ""));
    for (const [name] of [...values].sort((a, b) => b[1] - a[1])) element(id).append(new Option(name, name));
    element(id).hidden = !values.size || Boolean(this.data.changes);
  }

  /** @param {number} thread */
  processName(thread) {
    const { process, pid } = this.data.threads[thread];
    return process && `${process} (${pid})`;
  }

  /**
   * Empty for a thread outside the chosen process.
   * @param {number} thread
   */
  threadName(thread) {
    const { name, tid } = this.data.threads[thread];
    return (name || tid) && this.inProcess(thread) ? `${name} (${tid})` : "";
  }

  /** @param {number} thread */
  inProcess(thread) {
    return ["", this.processName(thread)].includes(field("process").value);
  }

  listProcesses() {
    this.list("process", "All processes", (thread) => this.processName(thread));
  }

  listThreads() {
    this.list("thread", "All threads", (thread) => this.threadName(thread));
  }

  makeTree() {
    const { data, stacks, inverted } = this;
    const chosen = field("thread").value;
    const kept = data.threads.map((_, thread) => (chosen ? this.threadName(thread) === chosen : this.inProcess(thread)));
    const rows = new Uint32Array(data.rowCount);
    let count = 0;
    for (let row = 0; row < data.rowCount; row++) if (kept[stacks.threads[row]]) rows[count++] = row;
    const side = data.changes ? Number(field("side").value) : 0;
    return new CallTree(stacks, rows.subarray(0, count), { labelCount: data.labels.length, side, inverted });
  }

  rebuild() {
    this.graph = new FlameGraph(this.data, this.makeTree());
    this.show();
  }

  show() {
    const { data } = this;
    const { tree } = this.graph;
    const totals = this.stacks.values.map((_, side) => NUMBERS.format(tree.sum(tree.root, side)));
    const parts = [data.event, data.changes ? `${totals[0]} ${data.unit} before, ${totals[1]} after` : `${totals[0]} ${data.unit}`];
    if (data.durationMs) parts.push(spellTime(data.durationMs));
    if (data.startMs) parts.push(new Date(data.startMs).toLocaleString("sv"));
    element("summary").textContent = parts.join(" · ");
    element("status").textContent = tree.root.value ? HINT : "Nothing was sampled.";
    this.table.weigh(tree);
    this.match();
    this.graph.layOut();
    this.table.draw();
  }

  match() {
    const query = field("search").value;
    const pattern = compile(query);
    const { tree } = this.graph;
    // Names are full of brackets and dots, so the query as plain text matches too.
    const matches = query ? this.data.labels.map(([text]) => pattern.test(text) || text.includes(query)) : null;
    const value = matches && tree.matchedValue(matches);
    this.graph.matches = this.table.matches = matches;
    element("matched").textContent = value === null ? "" : `${percent(value, tree.root.value)} matched, ${this.amount(value)}`;
  }

  /** @param {string} query */
  searchFor(query) {
    field("search").value = query;
    this.match();
    this.graph.revealMatch();
    this.graph.draw();
    this.table.draw();
  }

  /** @param {number} value */
  amount(value) {
    const { unit, valueNs } = this.data;
    return `${NUMBERS.format(value)} ${unit}${valueNs ? ` (${spellTime((value * valueNs) / 1e6)})` : ""}`;
  }

  /** @param {TreeNode} node */
  describe(node) {
    const { tree, zoomed } = this.graph;
    const { labels, changes } = this.data;
    const shares = [this.amount(node.value), `${percent(node.value, tree.root.value)} of all`];
    if (zoomed.parent && node.depth > zoomed.depth) shares.push(`${percent(node.value, zoomed.value)} of the zoom`);
    const lines = [this.graph.name(node), shares.join(", ")];
    if (changes) lines.push(`${NUMBERS.format(tree.sum(node, 0))} before, ${NUMBERS.format(tree.sum(node, 1))} after`);
    if (node.label === ROOT) return lines;
    if (changes) lines.push(`in the whole profile: ${spellChange(changes[node.label]).join(", ")}`);
    return [...lines, [...new Set(labels[node.label].slice(1))].filter(Boolean).join(", ")];
  }

  /** @param {TreeNode} node */
  announce(node) {
    element("status").textContent = this.describe(node).join(" · ");
  }

  /** @param {TreeNode | null | undefined} node */
  zoom(node) {
    if (!node) return;
    this.graph.selected = node;
    this.graph.zoom(node);
    this.announce(node);
  }

  reset() {
    this.graph.selected = null;
    this.graph.zoom(this.graph.tree.root);
    this.searchFor("");
    element("status").textContent = HINT;
  }

  invert() {
    this.inverted = !this.inverted;
    element("invert").setAttribute("aria-pressed", String(this.inverted));
    element("graph").scrollTop = 0;
    this.rebuild();
  }

  toggleTable() {
    element("functions").hidden = !element("functions").hidden;
    element("tabulate").setAttribute("aria-pressed", String(!element("functions").hidden));
    this.graph.layOut();
  }

  /** @param {string} category */
  legendButton(category) {
    const button = make("button", swatch(categoryColour(category)), category);
    button.title = "Show or hide these frames";
    button.setAttribute("aria-pressed", String(!this.hidden.has(category)));
    button.onclick = () => {
      if (!this.hidden.delete(category)) this.hidden.add(category);
      button.setAttribute("aria-pressed", String(!this.hidden.has(category)));
      this.stacks = withoutLabels(this.allStacks, this.data.labels.map((label) => this.hidden.has(label[1])));
      this.rebuild();
    };
    return button;
  }

  drawLegend() {
    const categories = [...new Set(this.data.labels.map((label) => label[1]))].sort();
    const verdicts = [0.5, -0.4, 0].map((growth) => ({ real: growth !== 0, growth }));
    const entries = this.data.changes
      ? verdicts.map((change) => make("span", swatch(changeColour(change)), spellChange(change)[1]))
      : categories.map((category) => this.legendButton(category));
    element("legend").replaceChildren(...entries);
  }

  /** @param {boolean} dark */
  setTheme(dark) {
    document.documentElement.classList.toggle("dark", dark);
    this.drawLegend();
    this.graph.draw();
    this.table.draw();
  }
}
