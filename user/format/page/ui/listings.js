// What the table can list: functions, the changes of a diff, source lines, requests and threads.
import { NONE } from "../model/profile.js";
import { percent, spellCount, spellGrowth, spellShort } from "../model/quantity.js";
import { matchingLines } from "../model/search.js";
import { heaviestFirst, idsAboveZero, weighStates } from "../model/weights.js";
import { changeOf, frameColour } from "./colours.js";
import { make, swatch } from "./dom.js";

const MOST_ENDINGS = 3;
const SMALLEST_ENDING = 0.05;

/** @param {Profile} profile @param {number} frame @param {string} name @param {string} aside */
export function nameCell(profile, frame, name, aside) {
  const text = make("span", name, " ", make("small.aside", aside));
  text.title = [name, profile.place(frame, "path")].join("\n").trim();
  return [swatch(frameColour(profile, frame)), text];
}

/** @param {Sight} sight @param {number} value @param {number} whole */
export function valueCell(sight, value, whole) {
  return [spellShort(value, sight.valueType()), make("small", percent(value, whole))];
}

/** @param {Sight} sight @param {string} title @param {(item: number) => number} valueOf @returns {Column} */
function valueColumn(sight, title, valueOf, whole = sight.total()) {
  return { key: title.toLowerCase(), title, classes: "value", rank: valueOf, content: (item) => valueCell(sight, valueOf(item), whole) };
}

/** @param {Sight} sight @param {string} title @param {(item: number) => number} valueOf @returns {Column} */
function minorColumn(sight, title, valueOf) {
  const content = (/** @type {number} */ item) => [valueOf(item) ? spellShort(valueOf(item), sight.valueType()) : make("small", "–")];
  return { key: title.toLowerCase(), title, classes: "minor", rank: valueOf, content };
}

/** @param {Profile} profile @returns {Column} */
function functionColumn(profile) {
  return {
    key: "name",
    title: "Function",
    classes: "name",
    rank: (frame) => profile.name(frame).toLowerCase(),
    content: (frame) => nameCell(profile, frame, profile.name(frame), profile.aside(frame)),
  };
}

/**
 * A listing of those frames that match the search. Picking one selects its function.
 * @param {Page} page @param {number[]} frames @param {Column[]} columns @returns {Listing}
 */
function frameListing(page, frames, columns) {
  const { profile, sight, state } = page;
  const matches = sight.matches();
  const isPicked = (/** @type {number} */ frame) => profile.functionOf(frame) === state.selected;
  return {
    items: matches ? frames.filter((frame) => matches.functions[profile.functionOf(frame)]) : frames,
    columns,
    order: columns[0].key,
    isPicked,
    pick: (frame) => page.select(profile.functionOf(frame)),
  };
}

/** @param {Page} page @returns {Listing} */
export function listFunctions(page) {
  const { profile, sight } = page;
  const { self, total } = sight.weights();
  const columns = [valueColumn(sight, "Self", (frame) => self[frame]), valueColumn(sight, "Total", (frame) => total[frame])];
  return { ...frameListing(page, idsAboveZero(total), [...columns, functionColumn(profile)]), tiebreak: (frame) => total[frame] };
}

/** @param {Page} page @param {NonNullable<Data["diff"]>} diff */
export function listChanges(page, diff) {
  const { profile, sight } = page;
  const [before, after] = [sight.weights(0), sight.weights(1)];
  const ranks = new Map(diff.ranking.map((func, index) => [func, diff.ranking.length - index]));
  /** @param {string} title @param {"self" | "total"} part @returns {Column} */
  const difference = (title, part) => {
    const excess = (/** @type {number} */ frame) => after[part][frame] - before[part][frame] * diff.scale;
    const spell = (/** @type {number} */ value) => spellShort(value, sight.valueType());
    const content = (/** @type {number} */ frame) => [make("small", `${spell(before[part][frame])} → `), spell(after[part][frame])];
    return { key: part, title, classes: part === "total" ? "pair" : "pair.minor", rank: excess, content };
  };
  /** @type {Column} */
  const change = {
    key: "change",
    title: "Change",
    classes: "value",
    rank: (frame) => ranks.get(frame) || 0,
    content(frame) {
      const [verdict, growth] = changeOf(diff, frame);
      return [make(`span.${verdict}`, spellGrowth(growth)), make("small", verdict)];
    },
  };
  const frames = [...after.total.keys()].filter((frame) => before.total[frame] + after.total[frame] > 0);
  return frameListing(page, frames, [change, difference("Self", "self"), difference("Total", "total"), functionColumn(profile)]);
}

/** @param {Profile} profile @returns {Column} */
function lineColumn(profile) {
  /** @param {number} frame */
  function content(frame) {
    const func = profile.functionOf(frame);
    const { name } = profile.functions[func];
    if (func === frame) return nameCell(profile, frame, name, "no source line");
    const parts = profile.place(frame).split("/");
    return nameCell(profile, frame, String(parts.pop()), [name, parts.join("/")].filter(Boolean).join(" · "));
  }
  return { key: "name", title: "Line", classes: "name", rank: (frame) => profile.place(frame), content };
}

/**
 * What a line's stacks end in, other than its own function: the class that it makes, its wait, or native code.
 * @param {Profile} profile @param {(frame: number) => Map<number, number>} leavesOf @param {(frame: number) => number} valueOf
 * @returns {Column}
 */
function endingColumn(profile, leavesOf, valueOf) {
  const endings = (/** @type {number} */ frame) =>
    heaviestFirst(leavesOf(frame))
      .filter(([func, value]) => func !== profile.functionOf(frame) && value >= SMALLEST_ENDING * valueOf(frame))
      .slice(0, MOST_ENDINGS);
  return {
    key: "end",
    title: "Ends in",
    classes: "name.endings",
    rank: (frame) => endings(frame).map(([func]) => profile.name(func)).join(),
    content: (frame) => endings(frame).map(([func, value]) =>
      make("span.ending", profile.name(func), make("small", ` ${Math.round((100 * value) / valueOf(frame))}% `))),
  };
}

/** @param {Page} page @returns {Listing} */
export function listLines(page) {
  const { profile, sight } = page;
  const matches = sight.matches();
  const lines = matches ? matchingLines(profile, sight.lines(), matches.functions) : sight.lines();
  const leavesOf = (/** @type {number} */ frame) => lines.get(frame) || new Map();
  const valueOf = (/** @type {number} */ frame) => [...leavesOf(frame).values()].reduce((a, b) => a + b);
  const columns = [valueColumn(sight, "Amount", valueOf), lineColumn(profile), endingColumn(profile, leavesOf, valueOf)];
  return { ...frameListing(page, [], columns), items: [...lines.keys()] };
}

/** @type {ValueType} */
const NANOSECONDS = { name: "time", words: "nanoseconds", unit: "nanoseconds", ns: 1 };

/**
 * Counts and durations are those of the whole recording. Only the total follows the filters.
 * @param {Page} page @param {Endpoint[]} endpoints @returns {Listing}
 */
export function listRequests(page, endpoints) {
  const { profile, sight, state } = page;
  const { total } = sight.weights();
  const funcs = endpoints.map(({ name }) => profile.functions.findIndex((func) => func.kind === "request" && func.name === `[${name}]`));
  /** @param {string} title @param {"count" | "errors" | "medianNs" | "p99Ns" | "longestNs"} key @returns {Column} */
  function column(title, key) {
    const rank = (/** @type {number} */ id) => endpoints[id][key];
    const content = (/** @type {number} */ id) => [key.endsWith("Ns") ? spellShort(rank(id), NANOSECONDS) : spellCount(rank(id))];
    return { key, title, classes: ["count", "p99Ns"].includes(key) ? "figure" : "minor", rank, content };
  }
  /** @type {Column} */
  const name = {
    key: "name",
    title: "Endpoint",
    classes: "name",
    rank: (id) => endpoints[id].name,
    content: (id) => [endpoints[id].name, " ", make("small.aside", endpoints[id].isEstimate ? "estimate" : "")],
  };
  return {
    items: [...endpoints.keys()],
    columns: [
      valueColumn(sight, "Total", (id) => total[funcs[id]] || 0),
      column("Count", "count"), column("Errors", "errors"),
      column("Median", "medianNs"), column("P99", "p99Ns"), column("Longest", "longestNs"),
      name,
    ],
    order: "total",
    isPicked: (id) => funcs[id] !== NONE && funcs[id] === state.selected,
    pick: (id) => page.select(funcs[id]),
  };
}

/** @param {Page} page @returns {Listing} */
export function listThreads(page) {
  const { profile, sight, state } = page;
  const sums = weighStates(profile, sight.rows("threads"), sight.values(), (row) => profile.threadOf[row]);
  const { threads } = profile;
  const isOneProcess = new Set([...sums.keys()].map((id) => threads[id].process)).size < 2;
  const statesOf = (/** @type {number} */ id) => sums.get(id) || [];
  const isPicked = (/** @type {number} */ id) => state.threads.includes(id);
  const shownStates = [...profile.states.keys()].filter((index) => state.wait === NONE && [...sums.values()].some((own) => own[index]));
  /** @type {Column} */
  const name = {
    key: "name",
    title: "Thread",
    classes: "name",
    rank: (id) => threads[id].name,
    content: (id) => [make("span.check"), threads[id].name, " ", make("small.aside", isOneProcess ? "" : threads[id].process)],
  };
  const total = valueColumn(sight, "Total", (id) => statesOf(id).reduce((a, b) => a + b, 0), sight.total("threads"));
  const states = shownStates.map((index) => minorColumn(sight, profile.states[index], (id) => statesOf(id)[index]));
  return {
    items: [...sums.keys()],
    columns: [total, ...states, name],
    // Threads that live through a recording all have the same wall time.
    order: (states[0] || total).key,
    isPicked,
    pick: (id) => page.change({ threads: isPicked(id) ? state.threads.filter((other) => other !== id) : [...state.threads, id] }),
  };
}
