// The top of the page: what was recorded, and what was found in it.
import { percent, spellAmount, spellMoment, spellShort, spellTime } from "../model/quantity.js";
import { sumOf } from "../model/tree.js";
import { element, make } from "./dom.js";

/** @param {NonNullable<Data["diff"]>} diff */
function describeDiff({ scale, warning }) {
  const factor = scale.toFixed(2);
  const effect = factor === "1.00" ? "values are compared as they are" : `a function with ${factor} times its value before is unchanged`;
  return [`The scale is ${factor}: ${effect}.`, warning].filter(Boolean);
}

export class Heading {
  /** @param {Page} page */
  constructor(page) {
    const { data } = page.profile;
    const title = `${data.event}${data.diff ? " diff" : ""}`;
    const findings = data.diff ? describeDiff(data.diff) : data.findings;
    this.page = page;
    document.title = `wholestack: ${title}`;
    element("title").replaceChildren(make("span", "wholestack "), title);
    element("findings").hidden = !findings.length;
    element("findings-title").textContent = data.diff ? "Comparison" : "Findings";
    element("findings-list").replaceChildren(...findings.map((finding) => make("li", finding)));
  }

  describeTotal() {
    const { profile, sight } = this.page;
    const type = sight.valueType();
    if (!profile.data.diff) return spellAmount(sight.total("zoom"), type);
    const [before, after] = profile.values.map((values) => sumOf(sight.rows("zoom"), values));
    return `${spellAmount(before, type)} before, ${spellShort(after, type)} after`;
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
