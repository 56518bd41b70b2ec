// Each row's values over time, in equal steps. It reads what times.c writes.
import { spellMoment, spellTime } from "./quantity.js";
import { Varints } from "./varints.js";

/** From this length, a moment is told by the clock and not from the start. */
const LONG_HISTORY_NS = 120e9;

/** The history of one value. */
export class RowHistory {
  /** @param {number} steps @param {number} rowCount @param {string} base64 */
  constructor(steps, rowCount, base64) {
    const numbers = new Varints(base64);
    const entryCount = numbers.next();
    this.steps = steps;
    /** Row r has the entries from starts[r] up to starts[r + 1]. */
    this.starts = new Uint32Array(rowCount + 1);
    this.stepOf = new Uint16Array(entryCount);
    this.amounts = new Float64Array(entryCount);
    for (let row = 0, end = 0; row < rowCount; row++) {
      for (let left = numbers.next(), step = 0; left > 0; left--) {
        this.stepOf[end] = step += numbers.next();
        this.amounts[end++] = numbers.next();
      }
      this.starts[row + 1] = end;
    }
  }

  /**
   * By row.
   * @param {[from: number, to: number]} span
   */
  valuesIn([from, to]) {
    const { starts, stepOf, amounts } = this;
    const values = new Float64Array(starts.length - 1);
    for (let row = 0; row < values.length; row++) {
      for (let at = starts[row]; at < starts[row + 1]; at++) {
        if (stepOf[at] >= from && stepOf[at] < to) values[row] += amounts[at];
      }
    }
    return values;
  }

  /**
   * For each group of the rows, its value by step.
   * @param {Uint32Array} rows @param {number} groups @param {(row: number) => number} groupOf
   */
  series(rows, groups, groupOf) {
    const { starts, stepOf, amounts } = this;
    const series = Array.from({ length: groups }, () => new Float64Array(this.steps));
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      const sums = series[groupOf(row)];
      for (let at = starts[row]; at < starts[row + 1]; at++) sums[stepOf[at]] += amounts[at];
    }
    return series;
  }
}

export class Times {
  /** @param {string} text @param {number} rowCount */
  constructor(text, rowCount) {
    const [header, ...entries] = text.split("\n");
    /** @type {{startMs: number, stepNs: number, isRecorded: number[]}} */
    const { startMs, stepNs, isRecorded } = JSON.parse(header);
    this.startMs = startMs;
    this.stepNs = stepNs;
    /** By step. The agent may not have been running. */
    this.isRecorded = isRecorded;
    this.steps = isRecorded.length;
    this.rowCount = rowCount;
    this.entries = entries;
  }

  /** @param {number} value */
  historyOf(value) {
    return new RowHistory(this.steps, this.rowCount, this.entries[value]);
  }

  /** @param {number} step */
  dateOf(step) {
    return spellMoment(this.startMs + (step * this.stepNs) / 1e6);
  }

  /** @param {number} step */
  spellStep(step) {
    return this.steps * this.stepNs < LONG_HISTORY_NS ? spellTime(step * this.stepNs) : this.dateOf(step).slice(11, 19);
  }

  /** @param {[from: number, to: number]} span */
  spellSpan([from, to]) {
    return `${spellTime((to - from) * this.stepNs)} from ${from || this.spellStep(0) !== "0" ? this.spellStep(from) : "the start"}`;
  }
}
