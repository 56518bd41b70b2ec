// What a query finds. Names are full of brackets and dots, so it is plain text unless it is between slashes.

/**
 * Case counts only if the query has a capital.
 * @param {string} query
 */
function compileQuery(query) {
  const flags = query === query.toLowerCase() ? "i" : "";
  const choices = query.split("|").map((choice) => choice.trim()).filter(Boolean);
  const escape = (/** @type {string} */ text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const plain = new RegExp(choices.map(escape).join("|") || escape(query), flags);
  if (!/^\/.+\/$/.test(query)) return plain;
  try {
    return new RegExp(query.slice(1, -1), flags);
  } catch (error) {
    return plain;
  }
}

/**
 * By function. A full path is searched only by a query that has a slash, or "home" would find every function.
 * @param {Profile} profile @param {string} query
 */
export function matchFunctions({ functions }, query) {
  const pattern = compileQuery(query);
  const inPaths = query.replace(/^\/(.+)\/$/, "$1").includes("/");
  return new Uint8Array(functions.map(({ name, file, path }) =>
    Number(pattern.test(name) || (file !== "" && (pattern.test(file) || (inPaths && pattern.test(path)))))));
}

/**
 * Cuts what weighLines gives to the lines of matching functions, and of others to the stacks that end in a match.
 * So the search for a class finds the lines that make it.
 * @param {Profile} profile @param {Map<number, Map<number, number>>} lines @param {Uint8Array} matches By function.
 */
export function matchingLines(profile, lines, matches) {
  /** @type {typeof lines} */
  const kept = new Map();
  for (const [frame, leaves] of lines) {
    const own = matches[profile.functionOf(frame)] ? leaves : new Map([...leaves].filter(([func]) => matches[func]));
    if (own.size) kept.set(frame, own);
  }
  return kept;
}

/**
 * Sets the two halves of a hash of the frames after one index of the stacks, as far as another.
 * @param {Shape} shape @param {number} from @param {number} to @param {Int32Array} hash
 */
function hashPath({ stacks, frameOf }, from, to, hash) {
  const step = to < from ? -1 : 1;
  let low = 1;
  let high = 1;
  for (let at = from; at !== to; ) {
    const frame = frameOf[stacks[(at += step)]];
    low = Math.imul(low ^ (low >>> 15) ^ frame, 0x9e3779b1);
    high = Math.imul((high ^ (high >>> 13)) + frame, 0x85ebca6b);
  }
  hash[0] = low;
  hash[1] = high;
}

/**
 * The tree's outermost matching frames, each as one of its rows and its value. Most are too narrow to be in the
 * tree yet, so rows are grouped by a 64-bit hash of their path.
 * @param {CallTree} tree @param {Uint32Array} rows @param {Int32Array} places By row: its first match, or -1.
 */
export function matchFrames({ shape, anchors, values }, rows, places) {
  const hash = new Int32Array(2);
  const bits = 33 - Math.clz32(rows.length);
  // An open hash table. A slot holds the place of a frame in the lists, plus one.
  const slots = new Uint32Array(2 ** bits);
  const [lows, highs, firstRows] = [0, 1, 2].map(() => new Int32Array(rows.length));
  const sums = new Float64Array(rows.length);
  let count = 0;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (places[row] < 0 || !values[row]) continue;
    hashPath(shape, anchors[row], places[row], hash);
    const low = hash[0];
    const high = hash[1];
    let slot = low >>> (32 - bits);
    while (slots[slot] && (lows[slots[slot] - 1] !== low || highs[slots[slot] - 1] !== high)) slot = (slot + 1) & (slots.length - 1);
    if (!slots[slot]) {
      lows[count] = low;
      highs[count] = high;
      firstRows[count] = row;
      slots[slot] = ++count;
    }
    sums[slots[slot] - 1] += values[row];
  }
  return { rows: firstRows.subarray(0, count), values: sums.subarray(0, count) };
}
