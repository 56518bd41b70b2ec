// The state as the fragment of the page's address. Anyone can write one, so what is not known here is dropped.
//
// Frames and threads go by a hash of their names. That keeps the address short, and right for a new recording.
import { NONE } from "./profile.js";
import { shapeFlags } from "./shape.js";

/**
 * A part of the state as text, and back. Reading gives undefined for what makes no sense.
 * @typedef {{name: string, write: (value: any) => string, read: (text: string) => unknown}} Field
 */

/** @param {string} text */
function token(text) {
  const PRIME_BELOW_36_TO_THE_7 = 78364164083;
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (hash * 65599 + text.charCodeAt(at)) % PRIME_BELOW_36_TO_THE_7;
  return hash.toString(36);
}

/**
 * Lists of ids as tokens. The index is made when the first is read.
 * @param {number} count @param {(id: number) => string} nameOf
 */
function tokenLists(count, nameOf) {
  /** @type {Map<string, number>} */
  const ids = new Map();
  return {
    write: (/** @type {number[]} */ list) => list.map((id) => token(nameOf(id))).join("."),
    read(/** @type {string} */ text) {
      if (!ids.size) for (let id = count; id-- > 0; ) ids.set(token(nameOf(id)), id);
      return text.split(".").map((part) => (ids.has(part) ? Number(ids.get(part)) : NONE));
    },
  };
}

/** @param {string} name @param {string[]} choices @returns {Field} */
function wordField(name, choices) {
  return { name, write: String, read: (text) => choices.find((choice) => choice === text) };
}

/** @param {string} name @param {string[]} choices @returns {Field} */
function indexField(name, choices) {
  return { name, write: (index) => choices[index], read: (text) => (choices.includes(text) ? choices.indexOf(text) : undefined) };
}

/** @param {Profile} profile @param {string} key */
function knownShape({ kinds, hasLines, hasOwnCode, data }, key) {
  const known = [...kinds.map((kind) => `-${kind}`), hasOwnCode && "own", hasLines && "lines", !data.diff && "threads"];
  return [...new Set(shapeFlags(key))].filter((flag) => known.includes(flag)).sort().join();
}

/** @param {string} name @param {Profile} profile @param {ReturnType<tokenLists>} frames @returns {Field} */
function zoomField(name, profile, frames) {
  return {
    name,
    write: (zoom) => `${zoom.shape}*${frames.write(zoom.path)}`,
    read(text) {
      const [shape, tokens = ""] = text.split("*");
      const path = frames.read(tokens);
      if (path.includes(NONE)) path.length = path.indexOf(NONE);
      return path.length ? { shape: knownShape(profile, shape), path } : undefined;
    },
  };
}

/**
 * In milliseconds from the start.
 * @param {Profile} profile @returns {Field}
 */
function spanField({ times }) {
  const [stepMs, steps] = times ? [times.stepNs / 1e6, times.steps] : [1, 0];
  return {
    name: "span",
    write: (span) => span.map((/** @type {number} */ step) => Number((step * stepMs).toFixed(6))).join("-"),
    read(text) {
      const [from, to] = text.split("-").map((ms) => Math.min(steps, Math.round(Number(ms) / stepMs)));
      return from < to ? [from, to] : undefined;
    },
  };
}

/** @param {Profile} profile @returns {Record<keyof State, Field>} */
function addressFields(profile) {
  const { data, threads } = profile;
  const frames = tokenLists(profile.frameCount, (frame) => {
    const { name, kind } = profile.functions[profile.functionOf(frame)];
    return `${name}\n${kind}\n${profile.place(frame, "path")}`;
  });
  const tasks = tokenLists(threads.length, (id) => `${threads[id].process}\n${threads[id].name}`);
  const readFunction = (/** @type {string} */ text) => frames.read(text).find((frame) => frame < profile.functions.length);
  return {
    value: indexField("value", data.diff ? ["before", "after"] : data.values.map(({ name }) => name)),
    process: wordField("process", threads.map(({ process }) => process)),
    threads: { name: "threads", write: tasks.write, read: (text) => tasks.read(text).filter((id) => id !== NONE) },
    wait: indexField("state", profile.states),
    span: spanField(profile),
    shape: { name: "frames", write: String, read: (text) => knownShape(profile, text) },
    graph: wordField("graph", ["down", "inverted", "sandwich"]),
    search: { name: "search", write: String, read: String },
    selected: { name: "function", write: (func) => frames.write([func]), read: readFunction },
    table: wordField("table", ["functions", "lines", "requests", "threads", "none"]),
    sort: { name: "sort", write: String, read: String },
    theme: wordField("theme", ["light", "dark"]),
    rootZoom: zoomField("zoom", profile, frames),
    leafZoom: zoomField("leaves", profile, frames),
  };
}

export class Address {
  /** @param {Profile} profile @param {State} first */
  constructor(profile, first) {
    this.first = first;
    this.fields = /** @type {[keyof State, Field][]} */ (Object.entries(addressFields(profile)));
  }

  /**
   * Only what differs from the first state.
   * @param {State} state
   */
  write(state) {
    const changed = this.fields.filter(([key]) => JSON.stringify(state[key]) !== JSON.stringify(this.first[key]));
    return String(new URLSearchParams(changed.map(([key, field]) => [field.name, field.write(state[key])]))).replace(/%2C/g, ",");
  }

  /** @param {string} fragment @returns {State} */
  read(fragment) {
    const given = new URLSearchParams(fragment);
    const state = { ...this.first };
    for (const [key, field] of this.fields) {
      const value = given.has(field.name) ? field.read(String(given.get(field.name))) : undefined;
      if (value !== undefined) Object.assign(state, { [key]: value });
    }
    return state;
  }
}
