// Adds up rows: by frame, by line, and around one function. Recursion counts once for each stack.
//
// The loop over a stack is a function of its own where it can be: a browser then compiles it early, and only once.
import { findSite } from "./shape.js";

/** @param {Iterable<[id: number, value: number]>} sums */
export function heaviestFirst(sums) {
  return [...sums].filter(([, value]) => value > 0).sort((a, b) => b[1] - a[1] || a[0] - b[0]);
}

/** @param {Float64Array} sums */
export function idsAboveZero(sums) {
  const ids = [];
  for (let id = 0; id < sums.length; id++) if (sums[id] > 0) ids.push(id);
  return ids;
}

/** Adds up by frame, and counts a row once for each. */
class FrameSums {
  /** @param {Shape} shape @param {Float64Array} values */
  constructor(shape, values) {
    this.shape = shape;
    this.values = values;
    this.sums = new Float64Array(shape.profile.frameCount);
    this.seenIn = new Int32Array(shape.profile.frameCount).fill(-1);
  }

  /** @param {number} frame @param {number} row */
  add(frame, row) {
    if (this.seenIn[frame] !== row) this.sums[frame] += this.values[row];
    this.seenIn[frame] = row;
  }

  /** @param {number} row */
  addStack(row) {
    const { sums, seenIn } = this;
    const { stacks, starts, frameOf } = this.shape;
    const value = this.values[row];
    for (let at = starts[row], end = starts[row + 1]; at < end; at++) {
      const frame = frameOf[stacks[at]];
      if (seenIn[frame] !== row) sums[frame] += value;
      seenIn[frame] = row;
    }
  }

  list() {
    return heaviestFirst(idsAboveZero(this.sums).map((frame) => [frame, this.sums[frame]]));
  }
}

/**
 * By frame: the stacks that end in it, and those that hold it.
 * @param {Shape} shape @param {Uint32Array} rows @param {Float64Array} values
 */
export function weighFrames(shape, rows, values) {
  const { stacks, starts, frameOf } = shape;
  const [self, total] = [new FrameSums(shape, values), new FrameSums(shape, values)];
  for (let i = 0; i < rows.length; i++) {
    self.add(frameOf[stacks[starts[rows[i] + 1] - 1]], rows[i]);
    total.addStack(rows[i]);
  }
  return { self: self.sums, total: total.sums };
}

/**
 * Charges each stack to its last source line. A language's line wins over a native one below it, which would be
 * the runtime's or a library's. By the line's frame: the value of each function in which its stacks end.
 * @param {Shape} shape @param {Uint32Array} rows @param {Float64Array} values
 */
export function weighLines({ stacks, starts, profile }, rows, values) {
  const [NO_LINE, NATIVE_LINE, LANGUAGE_LINE] = [0, 1, 2];
  const ranks = profile.sites.map(({ func, line }) =>
    !line ? NO_LINE : ["native", "stripped"].includes(profile.functions[func].kind) ? NATIVE_LINE : LANGUAGE_LINE);
  /** @type {Map<number, Map<number, number>>} */
  const lines = new Map();
  for (const row of rows) {
    const leaf = stacks[starts[row + 1] - 1];
    let site = leaf;
    for (let at = starts[row + 1] - 2; at >= starts[row] && ranks[site] < LANGUAGE_LINE; at--) {
      if (ranks[stacks[at]] > ranks[site]) site = stacks[at];
    }
    const [frame, func] = [profile.lineOfSite[site], profile.functionOfSite[leaf]];
    const leaves = lines.get(frame) || new Map();
    lines.set(frame, leaves.set(func, (leaves.get(func) || 0) + values[row]));
  }
  return lines;
}

/**
 * A function's own lines and the lines that call it, by their frames, and the functions that it calls.
 * @param {Shape} shape @param {Uint32Array} rows @param {Float64Array} values @param {number} func
 */
export function weighAround(shape, rows, values, func) {
  const { stacks, starts, profile } = shape;
  const { functionOfSite, lineOfSite } = profile;
  const [lines, callers, callees] = [0, 1, 2].map(() => new FrameSums(shape, values));
  const sites = profile.sitesOf((other) => other === func);
  let self = 0;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    const end = starts[row + 1];
    for (let at = findSite(stacks, starts[row], end, sites); at < end; at = findSite(stacks, at + 1, end, sites)) {
      lines.add(lineOfSite[stacks[at]], row);
      if (at > starts[row]) callers.add(lineOfSite[stacks[at - 1]], row);
      if (at + 1 < end) callees.add(functionOfSite[stacks[at + 1]], row);
      else self += values[row];
    }
  }
  return { self, lines: lines.list().filter(([frame]) => frame !== func), callers: callers.list(), callees: callees.list() };
}

/**
 * For each group of the rows, its value in each thread state.
 * @param {Profile} profile @param {Uint32Array} rows @param {Float64Array} values @param {(row: number) => number} groupOf
 */
export function weighStates({ states, stateOf }, rows, values, groupOf) {
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const row of rows) {
    const group = groupOf(row);
    let sums = groups.get(group);
    if (!sums) groups.set(group, (sums = new Array(states.length || 1).fill(0)));
    sums[stateOf[row]] += values[row];
  }
  return groups;
}
