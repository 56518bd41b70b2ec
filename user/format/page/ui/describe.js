// A frame of the graph in words: for its tooltip, the status line and the clipboard.
import { percent, spellAmount, spellGrowth, spellShort } from "../model/quantity.js";
import { ROOT, pathOf, rowsOf, sumOf } from "../model/tree.js";
import { changeOf } from "./colours.js";
import { NARROW, nodeName } from "./flame.js";

/** @param {Sight} sight @param {TreeNode} node */
function describeShares(sight, { value }) {
  const shares = [spellAmount(value, sight.valueType()), `${percent(value, sight.total("zoom"))} of all`];
  if (sight.isZoomed() && value < sight.total()) shares.push(`${percent(value, sight.total())} of the zoom`);
  return shares.join(", ");
}

/** @param {Sight} sight @param {TreeNode} node */
function describeChange({ profile }, node) {
  const { diff, values } = profile.data;
  if (!diff) return [];
  const [before, after] = profile.values.map((side, index) => spellShort(sumOf(rowsOf(node), side), values[index]));
  const lines = [`${before} before, ${after} after`];
  if (node.frame === ROOT) return lines;
  const [verdict, growth] = changeOf(diff, profile.functionOf(node.frame));
  return [...lines, `${verdict}: ${spellGrowth(growth)} in the whole profile`];
}

/**
 * Its name, and then the facts.
 * @param {Sight} sight @param {TreeNode} node
 */
export function describeNode(sight, node) {
  const { profile } = sight;
  const lines = [nodeName(node), describeShares(sight, node)];
  if (node.frame === NARROW) return [...lines, "Zoom in, or find them in the table"];
  lines.push(...describeChange(sight, node));
  if (node.frame === ROOT) return lines;
  const { kind } = profile.functions[profile.functionOf(node.frame)];
  return [...lines, [...new Set([kind, profile.aside(node.frame)])].filter(Boolean).join(", ")];
}

/**
 * The frames between it and its tree's root, innermost first, as a backtrace has them.
 * @param {TreeNode} node
 */
export function stackText(node) {
  const { inverted, root, shape } = node.tree;
  const frames = [root.frame, ...pathOf(node)].filter((frame) => frame !== ROOT);
  return (inverted ? frames : frames.reverse())
    .map((frame) => {
      const [name, place] = [shape.profile.name(frame), shape.profile.aside(frame)];
      return place ? `${name} (${place})\n` : `${name}\n`;
    })
    .join("");
}
