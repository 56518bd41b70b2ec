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

export class TreeNode {
  /**
   * @param {CallTree} tree @param {TreeNode | null} parent @param {number} frame @param {number} value
   * @param {number} first Its rows are those from first up to end in the tree's order. @param {number} end
   */
  constructor(tree, parent, frame, value, first, end) {
    this.tree = tree;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.frame = frame;
    this.value = value;
    this.first = first;
    this.end = end;
    /** The sum of the values to its left. */
    this.left = 0;
    /** @type {TreeNode[] | null} */
    this.children = null;
    /** @type {TreeNode[] | null} The nodes that it stands for, if it is no frame of its own. */
    this.merged = null;
  }
}

export class CallTree {
  /**
   * @param {Shape} shape @param {Uint32Array} rows @param {Float64Array} values
   * @param {{inverted: boolean, around?: {func: number, places: Int32Array}}} options
   *     With `around` the root is that function, at its place in each row.
   */
  constructor(shape, rows, values, { inverted, around }) {
    const { profile } = shape;
    this.shape = shape;
    this.values = values;
    this.inverted = inverted;
    /** By row: where the root is in the shape's stacks, or would be. */
    this.anchors = around ? around.places : inverted ? shape.starts.subarray(1) : shape.beforeStarts;
    this.order = rows.slice();
    // Scratch space for growing a node. The last slot is for the rows that end in it.
    this.counts = new Uint32Array(profile.frameCount + 1);
    this.sums = new Float64Array(profile.frameCount + 1);
    this.keys = new Uint32Array(rows.length);
    this.copy = new Uint32Array(rows.length);
    this.root = new TreeNode(this, null, around ? around.func : ROOT, sumOf(rows, values), 0, rows.length);
  }

  /**
   * Finds the frame that follows the node in each of its rows. Rows come sorted, so mostly in runs of one frame.
   * @param {TreeNode} node
   */
  tally({ first, end, depth }) {
    const { stacks, starts, frameOf, profile } = this.shape;
    const { order, counts, sums, keys, anchors, values } = this;
    const offset = this.inverted ? -depth - 1 : depth + 1;
    const none = profile.frameCount;
    const frames = [];
    let runs = 0;
    for (let i = first; i < end; i++) {
      const row = order[i];
      const at = anchors[row] + offset;
      keys[i] = at >= starts[row] && at < starts[row + 1] ? frameOf[stacks[at]] : none;
    }
    for (let i = first; i < end; runs++) {
      const key = keys[i];
      const start = i;
      let sum = 0;
      while (i < end && keys[i] === key) sum += values[order[i++]];
      if (!counts[key]) frames.push(key);
      counts[key] += i - start;
      sums[key] += sum;
    }
    return { frames, isGrouped: runs === frames.length };
  }

  /**
   * Brings each frame's rows together, from the place that `counts` has for it.
   * @param {TreeNode} node
   */
  group({ first, end }) {
    const { order, counts, keys, copy } = this;
    for (let i = first; i < end; i++) copy[i] = order[i];
    for (let i = first; i < end; i++) order[counts[keys[i]]++] = copy[i];
  }

  /**
   * Heaviest first.
   * @param {TreeNode} node
   * @returns {TreeNode[]}
   */
  children(node) {
    if (node.children) return node.children;
    const { counts, sums } = this;
    const { frames, isGrouped } = this.tally(node);
    const children = [];
    let { first, left } = node;
    for (const frame of frames) {
      const end = first + counts[frame];
      if (frame < this.shape.profile.frameCount && sums[frame] > 0) children.push(new TreeNode(this, node, frame, sums[frame], first, end));
      counts[frame] = first;
      first = end;
    }
    if (!isGrouped) this.group(node);
    for (const frame of frames) counts[frame] = sums[frame] = 0;
    for (const child of children.length > 1 ? children.sort((a, b) => b.value - a.value || a.frame - b.frame) : children) {
      child.left = left;
      left += child.value;
    }
    return (node.children = children);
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
