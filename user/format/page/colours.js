// A hue for each language and kind of frame; in a diff, red for growth and blue for shrinking.
"use strict";

/** @type {Map<string, [hue: number, saturation: number]>} */
const TINTS = new Map([
  ["jit", [138, 48]],
  ["code", [24, 84]],
  ["native", [48, 74]],
  ["kernel", [182, 52]],
  ["mark", [300, 14]],
  ["process", [215, 10]],
]);

/** @param {Data} data */
function addLanguageTints(data) {
  for (const [language, hue] of data.hues) TINTS.set(language, [hue, 66]);
}

function isDark() {
  return document.documentElement.classList.contains("dark");
}

/** @param {string} category @param {number} variation From -1 to 1: keeps neighbours apart. */
function categoryColour(category, variation = 0) {
  const [hue, saturation] = TINTS.get(category) || [320, 55];
  const lightness = (isDark() ? 33 : 77) + 4 * variation;
  return `hsl(${hue + 5 * variation}, ${saturation * (isDark() ? 0.7 : 1)}%, ${lightness}%)`;
}

/** @param {{real: boolean, growth: number}} change */
function changeColour({ real, growth }) {
  if (!real) return isDark() ? "#3a404a" : "#dfe2e7";
  // Doubling or halving gives the full colour.
  const strength = Math.min(1, Math.abs(Math.log2(1 + growth)));
  const lightness = isDark() ? 32 + 12 * strength : 83 - 17 * strength;
  return `hsl(${growth > 0 ? 2 : 215}, ${isDark() ? 60 : 88}%, ${lightness}%)`;
}

/** @param {Data} data @param {number} label */
function labelColour(data, label) {
  if (label === ROOT) return categoryColour("process");
  if (data.changes) return changeColour(data.changes[label]);
  return categoryColour(data.labels[label][1], Math.sin(label * 2.4));
}
