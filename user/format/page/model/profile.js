// The profile as the page holds it, which never changes.
//
// A row is a stack of sites, with a thread and values. A frame is what is drawn for a site: its function,
// whose id it shares, or one line of that, with an id after those of the functions.
import { Times } from "./history.js";
import { RecentCallees } from "./callees.js";
import { Varints } from "./varints.js";

export const NONE = -1;
/** The first of the thread states. The others are the waits. */
export const RUNNING = 0;

export class Profile {
  /** @param {Data} data @param {string} rows @param {string} history */
  constructor(data, rows, history) {
    this.data = data;
    /** @type {Func[]} */
    this.functions = data.functions.map(([name, kind, file]) => ({ name, kind, file: data.files[file][0], path: data.files[file][1] }));
    this.kinds = [...new Set(this.functions.map(({ kind }) => kind))].sort();
    /** @type {{func: number, line: number, isOwn: boolean}[]} */
    this.sites = [];
    for (let at = 0; at < data.sites.length; at += 3) {
      this.sites.push({ func: data.sites[at], line: data.sites[at + 1], isOwn: data.sites[at + 2] > 0 });
    }
    this.hasLines = this.sites.some(({ line }) => line > 0);
    this.hasOwnCode = this.sites.some((site) => site.isOwn && this.isCode(site.func));
    /** @type {Thread[]} */
    this.threads = [];
    /** Row r has the sites from stacks[starts[r]] up to stacks[starts[r + 1]], root first. */
    this.stacks = this.newStacks(data.frameCount);
    this.starts = new Int32Array(data.rowCount + 1);
    this.threadOf = new Uint32Array(data.rowCount);
    /** @type {Float64Array[]} By row. In a diff, those of each side's average run. */
    this.values = data.values.map(() => new Float64Array(data.rowCount));
    this.readRows(new Varints(rows), this.mergeThreads());
    if (data.diff) this.values = data.diff.runs.map((runs, side) => this.values[side].map((sum) => sum / runs));
    this.states = data.waitMarks.length ? ["running", ...data.waitMarks.map((mark) => mark.slice(1, -1))] : [];
    this.stateOf = this.findStates();
    this.times = history ? new Times(history, data.rowCount) : undefined;
    // The sites that only a shape puts into a stack.
    this.noOwnCode = this.addSite("[no own code]", "mark");
    this.allHidden = this.addSite("[hidden frames]", "mark");
    this.threadSites = this.threads.map(({ name }) => this.addSite(name, "process"));
    this.frameCount = this.functions.length + this.sites.length;
    /** Each site's frame: that of its function, and that of its line if it has one. */
    this.functionOfSite = new Uint32Array(this.sites.map(({ func }) => func));
    this.lineOfSite = this.functionOfSite.map((func, site) => (this.sites[site].line ? this.functions.length + site : func));
  }

  /**
   * Room for this many sites. Every answer waits for a pass over them, so they are as small as can be.
   * @param {number} length
   */
  newStacks(length) {
    const mostSites = this.data.sites.length / 3 + this.data.threads.length + 2;
    return mostSites < 2 ** 16 ? new Uint16Array(length) : new Uint32Array(length);
  }

  /** Labels may have made several of one thread. Gives the id of each among those that are left. */
  mergeThreads() {
    /** @type {Map<string, number>} */
    const ids = new Map();
    return this.data.threads.map(([process, pid, name, tid]) => {
      const thread = { name: tid ? `${name} (${tid})` : name || "[no thread]", process: pid ? `${process} (${pid})` : process };
      const key = `${thread.process}\n${thread.name}`;
      if (!ids.has(key)) ids.set(key, this.threads.push(thread) - 1);
      return Number(ids.get(key));
    });
  }

  /** @param {Varints} numbers @param {number[]} threadIds */
  readRows(numbers, threadIds) {
    const { stacks, starts, threadOf, values } = this;
    const callees = new RecentCallees(this.sites.length);
    for (let row = 0; row < threadOf.length; row++) {
      starts[row + 1] = callees.readStack(numbers, stacks, row && starts[row - 1], starts[row]);
      threadOf[row] = threadIds[numbers.next()];
      for (let value = 0; value < values.length; value++) values[value][row] = numbers.next();
    }
  }

  findStates() {
    const states = new Uint8Array(this.threadOf.length);
    if (!this.states.length) return states;
    const bySite = this.sites.map(({ func }) => this.stateOfFunction(func));
    return states.map((_, row) => bySite[this.stacks[this.starts[row + 1] - 1]]);
  }

  /** @param {number} func */
  stateOfFunction(func) {
    return this.data.waitMarks.indexOf(this.functions[func].name) + 1;
  }

  /** @param {string} name @param {string} kind */
  addSite(name, kind) {
    return this.sites.push({ func: this.functions.push({ name, kind, file: "", path: "" }) - 1, line: 0, isOwn: false }) - 1;
  }

  /** @param {number} func */
  isCode(func) {
    return !["process", "request", "mark"].includes(this.functions[func].kind);
  }

  /**
   * By site.
   * @param {(func: number) => boolean} isWanted
   */
  sitesOf(isWanted) {
    return new Uint8Array(this.sites.length).map((_, site) => Number(isWanted(this.functionOfSite[site])));
  }

  /** @param {number} frame */
  functionOf(frame) {
    return frame < this.functions.length ? frame : this.sites[frame - this.functions.length].func;
  }

  /**
   * Its file, and its line if it stands for one.
   * @param {number} frame @param {"file" | "path"} form
   */
  place(frame, form = "file") {
    const file = this.functions[this.functionOf(frame)][form];
    return frame < this.functions.length ? file : `${file}:${this.sites[frame - this.functions.length].line}`;
  }

  /** @param {number} frame */
  name(frame) {
    const { name, file } = this.functions[this.functionOf(frame)];
    if (frame < this.functions.length) return name;
    const [, bare, suffix] = /** @type {string[]} */ (name.replace(` (${file})`, () => "").match(/^(.*?)(_\[[ijk]\])?$/s));
    return `${bare} (${this.place(frame)})${suffix || ""}`;
  }

  /**
   * Its place, unless its name says that already.
   * @param {number} frame
   */
  aside(frame) {
    const [name, place] = [this.name(frame), this.place(frame)];
    return name.includes(`(${place}`) || name.startsWith(`${place}+`) ? "" : place;
  }
}
