// Each row's value over time, in equal steps.
import { Varints } from "./varints.js";

export class RowHistory {
  /** @param {NonNullable<Data["history"]>} header @param {number} rowCount @param {string} base64 */
  constructor({ startMs, stepMs, steps, value, entryCount }, rowCount, base64) {
    const numbers = new Varints(base64);
    this.startMs = startMs;
    this.stepMs = stepMs;
    this.steps = steps;
    /** The one value that it is the history of. */
    this.value = value;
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
    for (const row of rows) {
      const sums = series[groupOf(row)];
      for (let at = starts[row]; at < starts[row + 1]; at++) sums[stepOf[at]] += amounts[at];
    }
    return series;
  }
}
