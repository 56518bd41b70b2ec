// A hue for each language, kind of frame and thread state; in a diff, red for growth and blue for shrinking.
import { RUNNING } from "../model/profile.js";

/** @type {Map<string, number[]>} Hue and saturation. */
const KIND_TINTS = new Map([
  ["jit", [138, 48]],
  ["code", [24, 84]],
  ["native", [48, 74]],
  ["stripped", [48, 30]],
  ["kernel", [182, 52]],
  ["mark", [285, 30]],
  ["request", [95, 45]],
  ["process", [215, 10]],
]);

const STATE_TINTS = new Map([
  ["running", [140, 52]],
  ["runnable", [55, 75]],
  ["sleep", [215, 14]],
  ["io", [208, 78]],
  ["lock wait", [318, 62]],
  ["gvl wait", [26, 95]],
]);

export function isDark() {
  return document.documentElement.classList.contains("dark");
}

/** @param {number[]} tint @param {number} variation From -1 to 1: keeps neighbours apart. */
function pastel([hue, saturation], variation) {
  const lightness = (isDark() ? 33 : 78) + 4 * variation;
  return `hsl(${hue + 5 * variation}, ${Math.round(saturation * (isDark() ? 0.7 : 1))}%, ${lightness}%)`;
}

/** @param {Profile} profile @param {string} kind */
export function kindColour({ data }, kind, variation = 0) {
  const language = data.hues.find(([name]) => name === kind);
  return pastel(language ? [language[1], 66] : KIND_TINTS.get(kind) || [320, 55], variation);
}

/** @param {Profile} profile @param {number} state */
export function stateColour({ states }, state) {
  const [hue, saturation] = STATE_TINTS.get(states[state]) || [0, 0];
  return `hsl(${hue}, ${saturation * (isDark() ? 0.8 : 1)}%, ${isDark() ? 40 : 66}%)`;
}

/** @param {[verdict: Verdict, growth: number]} change */
export function changeColour([verdict, growth]) {
  if (verdict === "noise") return isDark() ? "#3a404a" : "#dfe2e7";
  // Doubling or halving gives the full colour.
  const strength = Math.min(1, Math.abs(Math.log2(1 + growth)));
  const lightness = isDark() ? 32 + 12 * strength : 85 - 15 * strength;
  return `hsl(${verdict === "grew" ? 2 : 215}, ${isDark() ? 60 : 88}%, ${lightness}%)`;
}

/**
 * What a diff found of a function. It has not judged those that only the page adds.
 * @param {NonNullable<Data["diff"]>} diff @param {number} func @returns {[verdict: Verdict, growth: number]}
 */
export function changeOf({ changes }, func) {
  return changes[func] || ["noise", 0];
}

/** @param {Profile} profile @param {number} frame */
export function frameColour(profile, frame) {
  const func = profile.functionOf(frame);
  if (profile.data.diff) return changeColour(changeOf(profile.data.diff, func));
  const state = profile.stateOfFunction(func);
  // Few shades, since a canvas is slow to read a colour that it has not met.
  const shade = Math.round(4 * Math.sin(func * 2.4)) / 4;
  return state === RUNNING ? kindColour(profile, profile.functions[func].kind, shade) : stateColour(profile, state);
}
