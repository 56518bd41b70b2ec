// The profile's stacks, and the call tree over them. The tree grows only where it is looked at.
"use strict";

/**
 * What html.c writes.
 * @typedef {object} Data
 * @property {string} event
 * @property {string} unit
 * @property {number} startMs
 * @property {number} durationMs
 * @property {number} valueNs The time that one of the value stands for, or 0.
 * @property {[text: string, category: string, place: string, nameless?: boolean][]} labels
 * @property {{process: string, name: string, pid: number, tid: number}[]} threads
 * @property {[language: string, hue: number][]} hues
 * @property {string} rows
 * @property {number} rowCount
 * @property {number} frameCount
 * @property {{real: boolean, growth: number}[]} [changes] By label, in a diff.
 * @property {number} [scale]
 */

/**
 * Row r has the labels frames[starts[r]] up to frames[starts[r + 1]], root first.
 * @typedef {object} Stacks
 * @property {Uint32Array} frames
 * @property {Uint32Array} starts
 * @property {Uint32Array} threads
 * @property {Float64Array[]} values One array, or in a diff before and after.
 */

/**
 * @typedef {object} TreeNode
 * @property {number} label ROOT for the root.
 * @property {number} depth
 * @property {TreeNode | null} parent
 * @property {number} first Its rows are those from first up to end in the tree's order.
 * @property {number} end
 * @property {number} left The sum of the values to its left.
 * @property {number} value
 * @property {TreeNode[] | null} children
 */

const ROOT = -1;

/** @param {Data} data @returns {Stacks} */
function decodeStacks(data) {
  const bytes = atob(data.rows);
  const frames = new Uint32Array(data.frameCount);
  const starts = new Uint32Array(data.rowCount + 1);
  const threads = new Uint32Array(data.rowCount);
  const values = (data.changes ? [0, 1] : [0]).map(() => new Float64Array(data.rowCount));
  let at = 0;

  function next() {
    let byte = bytes.charCodeAt(at++);
    let value = byte & 0x7f;
    for (let weight = 0x80; byte >= 0x80; weight *= 0x80) {
      byte = bytes.charCodeAt(at++);
      value += (byte & 0x7f) * weight;
    }
    return value;
  }

  for (let row = 0, end = 0; row < data.rowCount; row++) {
    for (let shared = next(), from = row && starts[row - 1]; shared > 0; shared--) {
      frames[end++] = frames[from++];
    }
    for (let added = next(); added > 0; added--) frames[end++] = next();
    starts[row + 1] = end;
    threads[row] = next();
    values[0][row] = next();
    if (values.length > 1) values[1][row] = next();
  }
  return { frames, starts, threads, values };
}

/** @param {Stacks} stacks @param {boolean[]} hidden By label. @returns {Stacks} */
function withoutLabels(stacks, hidden) {
  const frames = new Uint32Array(stacks.frames.length);
  const starts = new Uint32Array(stacks.starts.length);
  for (let row = 0, end = 0; row < stacks.threads.length; row++) {
    for (let at = stacks.starts[row]; at < stacks.starts[row + 1]; at++) {
      if (!hidden[stacks.frames[at]]) frames[end++] = stacks.frames[at];
    }
    starts[row + 1] = end;
  }
  return { ...stacks, frames, starts };
}

class CallTree {
  /**
   * @param {Stacks} stacks
   * @param {Uint32Array} rows The rows to show. The tree reorders them.
   * @param {{labelCount: number, side: number, inverted: boolean}} options
   */
  constructor(stacks, rows, { labelCount, side, inverted }) {
    this.stacks = stacks;
    this.order = rows;
    this.side = side;
    this.inverted = inverted;
    this.labelCount = labelCount;
    // Scratch space for growing a node. The last slot is for the rows that end in it.
    this.counts = new Uint32Array(labelCount + 1);
    this.sums = new Float64Array(labelCount + 1);
    this.keys = new Uint32Array(rows.length);
    this.copy = new Uint32Array(rows.length);
    /** @type {TreeNode} */
    this.root = { label: ROOT, depth: 0, parent: null, first: 0, end: rows.length, left: 0, value: 0, children: null };
    this.root.value = this.sum(this.root, side);
  }

  /** @param {TreeNode} node @param {number} side */
  sum(node, side) {
    const values = this.stacks.values[side];
    let sum = 0;
    for (let i = node.first; i < node.end; i++) sum += values[this.order[i]];
    return sum;
  }

  /**
   * Finds the label that follows the node in each of its rows.
   * @param {TreeNode} node
   */
  tally(node) {
    const { frames, starts } = this.stacks;
    const { order, counts, sums, keys, copy, inverted, labelCount } = this;
    const values = this.stacks.values[this.side];
    const labels = [];
    for (let i = node.first; i < node.end; i++) {
      const row = order[i];
      const at = inverted ? starts[row + 1] - 1 - node.depth : starts[row] + node.depth;
      const key = node.depth < starts[row + 1] - starts[row] ? frames[at] : labelCount;
      if (counts[key]++ === 0) labels.push(key);
      sums[key] += values[row];
      keys[i] = key;
      copy[i] = row;
    }
    return labels;
  }

  /**
   * Heaviest first.
   * @param {TreeNode} node
   * @returns {TreeNode[]}
   */
  children(node) {
    if (node.children) return node.children;
    const { order, counts, sums, keys, copy } = this;
    const labels = this.tally(node).sort((a, b) => sums[b] - sums[a] || a - b);
    let { first, left } = node;
    node.children = [];
    for (const label of labels) {
      const end = first + counts[label];
      const value = sums[label];
      if (label < this.labelCount && value > 0) {
        node.children.push({ label, depth: node.depth + 1, parent: node, first, end, left, value, children: null });
        left += value;
      }
      counts[label] = first;
      first = end;
    }
    if (labels.length > 1) {
      for (let i = node.first; i < node.end; i++) order[counts[keys[i]]++] = copy[i];
    }
    for (const label of labels) counts[label] = sums[label] = 0;
    return node.children;
  }

  /**
   * Each label's own and total value. Recursion counts once.
   * @param {number} side
   * @param {boolean[]} skipped By label: those that count as part of their caller.
   */
  weigh(side, skipped) {
    const { frames, starts } = this.stacks;
    const values = this.stacks.values[side];
    const self = new Float64Array(this.labelCount);
    const total = new Float64Array(this.labelCount);
    const seenIn = new Int32Array(this.labelCount).fill(-1);
    for (let i = 0; i < this.order.length; i++) {
      const row = this.order[i];
      const value = values[row];
      let leaf = ROOT;
      for (let at = starts[row]; at < starts[row + 1]; at++) {
        const label = frames[at];
        if (skipped[label]) continue;
        leaf = label;
        if (seenIn[label] !== row) total[label] += value;
        seenIn[label] = row;
      }
      if (leaf !== ROOT) self[leaf] += value;
    }
    return { self, total };
  }

  /**
   * The value of the stacks that hold any of these labels.
   * @param {boolean[]} matches
   */
  matchedValue(matches) {
    const { frames, starts } = this.stacks;
    let sum = 0;
    for (const row of this.order) {
      let at = starts[row];
      while (at < starts[row + 1] && !matches[frames[at]]) at++;
      if (at < starts[row + 1]) sum += this.stacks.values[this.side][row];
    }
    return sum;
  }
}
