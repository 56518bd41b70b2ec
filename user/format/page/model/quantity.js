// Values as people say them: 1.2 s, 340 ms, 34 MB.

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} count */
export function spellCount(count) {
  return NUMBERS.format(Math.round(count));
}

/** @param {number} value @param {string[]} units Each 1000 times the last. */
function spellScaled(value, units) {
  let [scaled, unit] = [value, 0];
  for (; scaled >= 999.5 && unit < units.length - 1; unit++) scaled /= 1000;
  return `${unit && scaled < 9.95 ? scaled.toFixed(1) : spellCount(scaled)} ${units[unit]}`;
}

/** @param {number} ns */
export function spellTime(ns) {
  return ns ? spellScaled(ns, ["ns", "µs", "ms", "s"]) : "0 s";
}

/**
 * For a column, whose title or page says what is counted.
 * @param {number} value @param {ValueType} type
 */
export function spellShort(value, { unit, ns }) {
  if (unit === "bytes") return spellScaled(value, ["B", "kB", "MB", "GB", "TB"]);
  return ns && unit !== "count" ? spellTime(value * ns) : spellCount(value);
}

/**
 * For a sentence: "35 samples (350 ms)", "1.2 s".
 * @param {number} value @param {ValueType} type
 */
export function spellAmount(value, type) {
  const short = spellShort(value, type);
  if (short !== spellCount(value)) return short;
  const words = value === 1 ? type.words.replace(/^(\w+)s$/, "$1") : type.words;
  return `${short} ${words}${type.ns && value ? ` (${spellTime(value * type.ns)})` : ""}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {number} growth 0.2 for a fifth more. */
export function spellGrowth(growth) {
  return growth === Infinity ? "new" : `${growth > 0 ? "+" : ""}${percent(growth, 1)}`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${spellCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
