// Reads the stacks that rows.c writes, and keeps the same table of each site's recent callees.

const RECENT_CALLEES = 4;

export class RecentCallees {
  /** @param {number} siteCount */
  constructor(siteCount) {
    this.recent = new Uint32Array(siteCount * RECENT_CALLEES);
    this.nextSlot = new Uint8Array(siteCount);
  }

  /**
   * Gives the end of the stack.
   * @param {import("./varints.js").Varints} numbers @param {Profile["stacks"]} stacks
   * @param {number} last The start of the stack before. @param {number} start
   */
  readStack(numbers, stacks, last, start) {
    const { recent, nextSlot } = this;
    const shared = numbers.next();
    const end = start + shared + numbers.next();
    for (let depth = 0; depth < shared; depth++) stacks[start + depth] = stacks[last + depth];
    for (let at = start + shared; at < end; at++) {
      const caller = at > start ? stacks[at - 1] : 0;
      const code = numbers.next();
      if (code < RECENT_CALLEES) stacks[at] = recent[caller * RECENT_CALLEES + code];
      else stacks[at] = recent[caller * RECENT_CALLEES + (nextSlot[caller]++ % RECENT_CALLEES)] = code - RECENT_CALLEES;
    }
    return end;
  }
}
