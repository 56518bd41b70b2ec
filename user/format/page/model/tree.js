// A call tree over some rows, towards the leaves or towards the roots. It grows only where it is looked at.

/** The frame of a root that stands for all its rows. */
export const ROOT = -1;

/** @param {Uint32Array} rows @param {Float64Array} values */
export function sumOf(rows, values) {
  let sum = 0;
  for (let i = 0; i < rows.length; i++) sum += values[rows[i]];
  return sum;
}

/** @param {TreeNode} node */
export function rowsOf(node) {
  return node.tree.order.subarray(node.first, node.end);
}

/**
 * The frames below the root, down to the node.
 * @param {TreeNode} node
 */
export function pathOf(node) {
  const path = [];
  for (let at = node; at.parent; at = at.parent) path.push(at.frame);
  return path.reverse();
}

export class CallTree {
  /**
   * @param {Shape} shape @param {Uint32Array} rows @param {Float64Array} values
   * @param {{inverted: boolean, around?: {func: number, places: Int32Array}}} options
   *     With `around` the root is that function, at its place in each row.
   */
  constructor(shape, rows, values, { inverted, around }) {
    const { starts, profile } = shape;
    this.shape = shape;
    this.values = values;
    this.inverted = inverted;
    /** By row: where the root is in the shape's stacks, or would be. */
    this.anchors = around ? around.places : new Int32Array(starts.subarray(Number(inverted)));
    if (!around && !inverted) for (let row = 0; row < this.anchors.length; row++) this.anchors[row]--;
    this.order = rows.slice();
    // Scratch space for growing a node. The last slot is for the rows that end in it.
    this.counts = new Uint32Array(profile.frameCount + 1);
    this.sums = new Float64Array(profile.frameCount + 1);
    this.keys = new Uint32Array(rows.length);
    this.copy = new Uint32Array(rows.length);
    const frame = around ? around.func : ROOT;
    /** @type {TreeNode} */
    this.root = { frame, depth: 0, parent: null, tree: this, first: 0, end: rows.length, left: 0, value: 0, children: null };
    this.root.value = sumOf(rows, values);
  }

  /**
   * Finds the frame that follows the node in each of its rows.
   * @param {TreeNode} node
   */
  tally(node) {
    const { stacks, starts, frameOf, profile } = this.shape;
    const { order, counts, sums, keys, copy, anchors, values } = this;
    const offset = this.inverted ? -node.depth - 1 : node.depth + 1;
    const frames = [];
    for (let i = node.first; i < node.end; i++) {
      const row = order[i];
      const at = anchors[row] + offset;
      const key = at >= starts[row] && at < starts[row + 1] ? frameOf[stacks[at]] : profile.frameCount;
      if (counts[key]++ === 0) frames.push(key);
      sums[key] += values[row];
      keys[i] = key;
      copy[i] = row;
    }
    return frames;
  }

  /**
   * Heaviest first.
   * @param {TreeNode} node
   * @returns {TreeNode[]}
   */
  children(node) {
    if (node.children) return node.children;
    const { order, counts, sums, keys, copy } = this;
    const frames = this.tally(node).sort((a, b) => sums[b] - sums[a] || a - b);
    let { first, left } = node;
    node.children = [];
    for (const frame of frames) {
      const end = first + counts[frame];
      const value = sums[frame];
      if (frame < this.shape.profile.frameCount && value > 0) {
        node.children.push({ frame, depth: node.depth + 1, parent: node, tree: this, first, end, left, value, children: null });
        left += value;
      }
      counts[frame] = first;
      first = end;
    }
    if (frames.length > 1) {
      for (let i = node.first; i < node.end; i++) order[counts[keys[i]]++] = copy[i];
    }
    for (const frame of frames) counts[frame] = sums[frame] = 0;
    return node.children;
  }

  /**
   * For some nodes of one depth: the value of their rows at that depth, and at each below it.
   * @param {TreeNode[]} nodes
   */
  silhouette(nodes) {
    const { order, anchors, values, shape } = this;
    /** @type {number[]} */
    const sums = [];
    for (const { first, end, depth } of nodes) {
      for (let i = first; i < end; i++) {
        const row = order[i];
        const below = (this.inverted ? anchors[row] - shape.starts[row] : shape.starts[row + 1] - 1 - anchors[row]) - depth;
        while (sums.length <= below) sums.push(0);
        sums[below] += values[row];
      }
    }
    for (let below = sums.length - 1; below > 0; below--) sums[below - 1] += sums[below];
    return sums;
  }

  /**
   * The nodes from the root along the path, as far as the tree has them.
   * @param {number[]} path
   */
  follow(path) {
    const nodes = [this.root];
    for (const frame of path) {
      const child = this.children(nodes[nodes.length - 1]).find((node) => node.frame === frame);
      if (!child) break;
      nodes.push(child);
    }
    return nodes;
  }

  /**
   * The frames of a row below the root, down to an index in the shape's stacks.
   * @param {number} row @param {number} place
   */
  pathTo(row, place) {
    const { stacks, frameOf } = this.shape;
    const step = this.inverted ? -1 : 1;
    const anchor = this.anchors[row];
    return Array.from({ length: Math.abs(place - anchor) }, (_, depth) => frameOf[stacks[anchor + step * (depth + 1)]]);
  }
}
