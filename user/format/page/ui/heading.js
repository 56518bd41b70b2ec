// The top of the page: what was recorded, and what was found in it.
import { percent, spellAmount, spellMoment, spellTime } from "../model/quantity.js";
import { sumOf } from "../model/tree.js";
import { element, make } from "./dom.js";

/** @param {NonNullable<Data["diff"]>} diff */
function describeScale({ scale }) {
  const factor = scale.toFixed(2);
  const effect = factor === "1.00" ? "values are compared as they are" : `a function with ${factor} times its value before is unchanged`;
  return `The scale is ${factor}: ${effect}.`;
}

export class Heading {
  /** @param {Page} page */
  constructor(page) {
    const { data } = page.profile;
    const title = `${data.event}${data.diff ? " diff" : ""}`;
    const findings = data.diff ? [describeScale(data.diff), ...data.findings] : data.findings;
    this.page = page;
    document.title = `wholestack: ${title}`;
    element("title").replaceChildren(make("span", "wholestack "), title);
    element("findings").hidden = !findings.length;
    element("findings-title").textContent = data.diff ? "Comparison" : "Findings";
    element("findings-list").replaceChildren(...findings.map((finding) => make("li", finding)));
    // Or they would seem to contradict the states below them.
    if (findings.length && !data.diff && data.waitMarks.length) {
      element("findings-list").children[findings.length - 1].append(make("small", " Shares here leave out idle time."));
    }
  }

  describeTotal() {
    const { profile, sight } = this.page;
    const { diff, values: types } = profile.data;
    const isOfThreads = profile.states.length > 0 && sight.valueType().ns > 0;
    if (!diff) return `${spellAmount(sight.total("zoom"), sight.valueType())}${isOfThreads ? " of threads' time" : ""}`;
    const [before, after] = profile.values.map((values, side) => spellAmount(sumOf(sight.rows("zoom"), values), types[side]));
    const runs = Math.max(...diff.runs) > 1 ? `, on average over ${diff.runs.join(" and ")} runs` : "";
    return `${before} before, ${after} after${runs}`;
  }

  draw() {
    const { keptShare, durationMs, startMs } = this.page.profile.data;
    element("summary").textContent = [
      this.describeTotal(),
      keptShare < 1 && `${percent(keptShare, 1)} of the recording`,
      durationMs && `recorded for ${spellTime(durationMs * 1e6)}`,
      startMs && spellMoment(startMs),
    ].filter(Boolean).join(" · ");
  }
}
