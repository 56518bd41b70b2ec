// Values as people say them: 1.2 s, 340 ms, 34 MB.

/** @type {[string, number][]} */
const TIMES = [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9], ["min", 60e9], ["h", 3600e9]];
/** @type {[string, number][]} */
const SIZES = [["B", 1], ["kB", 1e3], ["MB", 1e6], ["GB", 1e9], ["TB", 1e12], ["PB", 1e15]];

/** @param {number} count */
export function spellCount(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * In the first unit that needs at most three digits.
 * @param {number} value @param {[name: string, size: number][]} units
 */
function spellScaled(value, units) {
  const [name, size] = units.find((unit) => value / unit[1] < 999.5) || units[units.length - 1];
  return value ? `${size > 1 && value / size < 9.95 ? (value / size).toFixed(1) : spellCount(value / size)} ${name}` : "0";
}

/** @param {number} ns */
export function spellTime(ns) {
  return spellScaled(ns, TIMES);
}

/**
 * In the reader's zone, which is named since the page may have been sent far.
 * @param {number} ms Since the epoch.
 */
export function spellMoment(ms) {
  const minutes = -new Date(ms).getTimezoneOffset();
  const spell = (/** @type {number} */ moment) => new Date(moment).toISOString().replace("T", " ");
  const offset = minutes ? `${minutes < 0 ? "-" : "+"}${spell(Math.abs(minutes) * 60e3).slice(11, 16)}` : "";
  return `${spell(ms + minutes * 60e3).slice(0, 19)} UTC${offset}`;
}

/**
 * For a column, whose title or page says what is counted.
 * @param {number} value @param {ValueType} type
 */
export function spellShort(value, { unit, ns }) {
  if (unit === "bytes") return spellScaled(value, SIZES);
  return ns && unit !== "count" ? spellTime(value * ns) : spellCount(value);
}

/**
 * For a sentence: "35 samples (350 ms)", "1.2 s".
 * @param {number} value @param {ValueType} type
 */
export function spellAmount(value, type) {
  const short = spellShort(value, type);
  if (type.unit === "bytes" || (type.ns && type.unit !== "count")) return short;
  const words = value === 1 ? type.words.replace(/^(\w+)s$/, "$1") : type.words;
  return `${short} ${words}${type.ns && value ? ` (${spellTime(value * type.ns)})` : ""}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {number} growth 0.2 for a fifth more. */
export function spellGrowth(growth) {
  if (growth === Infinity) return "new";
  return growth >= 9 ? `×${spellCount(growth + 1)}` : `${growth > 0 ? "+" : ""}${percent(growth, 1)}`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${spellCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
