// The stacks as they are shown: some frames left out, and some put in.
//
// A shape's key is a sorted list of flags, with commas: "own", "lines", "threads", and "-KIND" for each hidden kind.

/** @param {string} key */
export function shapeFlags(key) {
  return key.split(",").filter(Boolean);
}

/** @param {string} key @param {string} flag */
export function toggleFlag(key, flag) {
  const flags = new Set(shapeFlags(key));
  if (!flags.delete(flag)) flags.add(flag);
  return [...flags].sort().join();
}

/**
 * The index of the first wanted site from `at`, towards `end` in either direction; or `end`.
 * @param {Profile["stacks"]} stacks @param {number} at @param {number} end @param {Uint8Array} wanted By site.
 */
export function findSite(stacks, at, end, wanted) {
  const step = end < at ? -1 : 1;
  let place = at;
  while (place !== end && !wanted[stacks[place]]) place += step;
  return place;
}

export class Shape {
  /** @param {Profile} profile @param {string} key */
  constructor(profile, key) {
    this.profile = profile;
    this.key = key;
    this.flags = new Set(shapeFlags(key));
    const hasLines = this.flags.has("lines");
    /** By site. */
    this.frameOf = hasLines ? profile.lineOfSite : profile.functionOfSite;
    /** As in the profile. No stack is empty. */
    this.stacks = profile.stacks;
    this.starts = profile.starts;
    if (this.flags.size > Number(hasLines)) this.rewrite();
    this.beforeStarts = this.starts.map((start) => start - 1);
  }

  rewrite() {
    const { profile, flags } = this;
    const { stacks: from, starts: fromStarts, threadOf } = profile;
    const ownOnly = flags.has("own");
    const addsThreads = flags.has("threads");
    const kinds = profile.sites.map(({ func }) => profile.functions[func].kind);
    const isTask = new Uint8Array(kinds.map((kind) => Number(kind === "process")));
    const isCode = new Uint8Array(profile.sites.map(({ func }) => Number(profile.isCode(func))));
    const isOwn = isCode.map((code, site) => code & Number(profile.sites[site].isOwn));
    const isShown = isCode.map((code, site) => Number(!flags.has(`-${kinds[site]}`) && !(ownOnly && code > isOwn[site])));
    const stacks = (this.stacks = profile.newStacks(from.length + 2 * threadOf.length));
    const starts = (this.starts = new Int32Array(fromStarts.length));
    for (let row = 0, end = 0; row < threadOf.length; row++) {
      const last = fromStarts[row + 1];
      let at = fromStarts[row];
      for (; at < last && isTask[from[at]]; at++) if (isShown[from[at]]) stacks[end++] = from[at];
      if (addsThreads) stacks[end++] = profile.threadSites[threadOf[row]];
      // Marks that come before the code, such as [truncated], stay there.
      for (; at < last && !isCode[from[at]]; at++) if (isShown[from[at]]) stacks[end++] = from[at];
      if (ownOnly && findSite(from, at, last, isOwn) === last) stacks[end++] = profile.noOwnCode;
      for (; at < last; at++) if (isShown[from[at]]) stacks[end++] = from[at];
      if (end === starts[row]) stacks[end++] = profile.allHidden;
      starts[row + 1] = end;
    }
  }

  /**
   * By row: whether its stack begins with these frames, at the root or else at the leaf.
   * @param {number[]} path @param {boolean} fromLeaf
   */
  rowsAlong(path, fromLeaf) {
    const { stacks, starts, frameOf } = this;
    const found = new Uint8Array(starts.length - 1);
    const step = fromLeaf ? -1 : 1;
    for (let row = 0; row < found.length; row++) {
      if (starts[row + 1] - starts[row] < path.length) continue;
      const first = fromLeaf ? starts[row + 1] - 1 : starts[row];
      // From the far end, where most rows differ.
      let depth = path.length - 1;
      while (depth >= 0 && frameOf[stacks[first + step * depth]] === path[depth]) depth--;
      found[row] = Number(depth < 0);
    }
    return found;
  }

  /**
   * By row: the index in `stacks` of the first of these functions, from the root or else from the leaf. Or -1.
   * @param {(func: number) => boolean} wanted @param {boolean} fromLeaf
   */
  locate(wanted, fromLeaf) {
    const { stacks, starts } = this;
    const bySite = this.profile.sitesOf(wanted);
    const found = new Int32Array(starts.length - 1);
    for (let row = 0; row < found.length; row++) {
      const end = fromLeaf ? starts[row] - 1 : starts[row + 1];
      const at = findSite(stacks, fromLeaf ? starts[row + 1] - 1 : starts[row], end, bySite);
      found[row] = at === end ? -1 : at;
    }
    return found;
  }
}
