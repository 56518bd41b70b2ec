// Lays out call trees and draws them. The canvas covers only what is on screen.
import { spellCount } from "../model/quantity.js";
import { ROOT, TreeNode } from "../model/tree.js";
import { frameColour, kindColour } from "./colours.js";
import { element, startDrawing, themeColour } from "./dom.js";

/** The frame of a node that stands for frames which are too narrow to draw. */
export const NARROW = -2;
const ROW_HEIGHT = 20;
const NARROWEST_FRAME = 1.5;
const NARROWEST_MERGE = 4;
const NARROWEST_TEXT = 30;
/** The share of the stacks that counts as nearly all. */
const TRUNK = 0.85;

/** @param {CanvasRenderingContext2D} context @param {string} name @param {number} room */
function shorten(context, name, room) {
  if (context.measureText(name).width <= room) return name;
  // The end of a qualified name says more than its modules or packages.
  const text = name.includes("+0x") ? name : name.replace(/^(?:.*? in )?(?:[\w$]+(?:::|\.(?=[\w$]+\.\D)))+(?=.)/, "");
  const { width } = context.measureText(text);
  if (width <= room) return text;
  const characters = [...text];
  for (let kept = Math.floor((characters.length * room) / width) - 1; kept > 1; kept--) {
    const cut = `${characters.slice(0, kept).join("")}…`;
    if (context.measureText(cut).width <= room) return cut;
  }
  return "";
}

/** @param {TreeNode} node */
export function nodeName({ frame, tree, merged }) {
  if (frame === NARROW) return merged ? `${spellCount(merged.length)} narrow frames` : "narrow frames";
  return frame === ROOT ? "all" : tree.shape.profile.name(frame);
}

/**
 * One node for several, with one below it for all that follows them, and so on.
 * @param {TreeNode[]} merged
 */
function mergeNodes(merged) {
  const [{ tree, parent, left }] = merged;
  /** @type {TreeNode[]} */
  const chain = [];
  for (const value of tree.silhouette(merged)) {
    const above = chain[chain.length - 1];
    const node = Object.assign(new TreeNode(tree, above || parent, NARROW, value, 0, 0), { left, children: [] });
    if (above) above.children = [node];
    chain.push(node);
  }
  chain[0].merged = merged;
  return chain[0];
}

/**
 * The children of a level that are wide enough to see, and for each parent one node for the rest.
 * @param {TreeNode[]} level @param {number} pixel The value of one.
 */
function nextLevel(level, pixel) {
  const next = [];
  for (const node of level) {
    const children = node.tree.children(node);
    let wide = 0;
    while (wide < children.length && children[wide].value >= NARROWEST_FRAME * pixel) next.push(children[wide++]);
    const last = children[children.length - 1];
    const rest = wide < children.length ? last.left + last.value - children[wide].left : 0;
    if (rest >= NARROWEST_MERGE * pixel) next.push(mergeNodes(children.slice(wide)));
  }
  return next;
}

/** @param {CallTree} tree @param {number} width */
function levelsOf({ root }, width) {
  const levels = [];
  for (let level = root.value ? [root] : []; level.length; level = nextLevel(level, root.value / width)) levels.push(level);
  return levels;
}

export class Flame {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.scroller = element("graph");
    this.canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
    /** @type {TreeNode[][]} From the top. */
    this.levels = [];
    /** @type {CallTree | undefined} The tree that grows upwards from the other's root. */
    this.above = undefined;
    this.rootLevel = 0;
    this.width = 0;
    /** @type {Map<number, string>} By frame, for the theme that has this ink. */
    this.colours = new Map();
    this.ink = "";
    this.paintedTop = 0;
  }

  /** @param {CallTree} below @param {CallTree} [above] */
  layOut(below, above) {
    this.width = this.canvas.clientWidth;
    this.above = above;
    const upper = above ? levelsOf(above, this.width).slice(1).reverse() : [];
    this.rootLevel = upper.length;
    this.levels = [...upper, ...levelsOf(below, this.width)];
    element("extent").style.height = `${this.levels.length * ROW_HEIGHT}px`;
  }

  /** @param {TreeNode} node */
  levelOf({ tree, depth }) {
    return this.rootLevel + (tree === this.above ? -depth : depth);
  }

  /** @param {TreeNode} node */
  isLaidOut(node) {
    return (this.levels[this.levelOf(node)] || []).includes(node);
  }

  /** @param {TreeNode} node */
  box(node) {
    const scale = this.width / node.tree.root.value;
    return { left: node.left * scale, width: node.value * scale, top: this.levelOf(node) * ROW_HEIGHT };
  }

  /** @param {MouseEvent} event */
  nodeAt({ clientX, clientY }) {
    const { x, y } = element("extent").getBoundingClientRect();
    return (this.levels[Math.floor((clientY - y) / ROW_HEIGHT)] || []).find((node) => {
      const { left, width } = this.box(node);
      return clientX - x >= left && clientX - x < left + width;
    });
  }

  /**
   * The node beside it, or the first that touches it above or below.
   * @param {TreeNode} node @param {number} across @param {number} down
   */
  neighbour(node, across, down) {
    const level = (this.levels[this.levelOf(node) + down] || []).filter(({ frame }) => frame !== NARROW);
    if (across) return level[level.indexOf(node) + across];
    return level.find((other) => other.parent === node || other === node.parent || !other.depth || !node.depth);
  }

  /**
   * The last frame that nearly all stacks share, if they fill the screen before it, as a framework's do.
   * @returns {TreeNode | undefined}
   */
  distantFork() {
    const widest = this.levels.map(([node]) => node);
    const trunk = widest.filter(({ frame, value }) => frame !== NARROW && value >= TRUNK * widest[0].value);
    return trunk.length * ROW_HEIGHT > this.scroller.clientHeight ? trunk.pop() : undefined;
  }

  levelsInSight() {
    const { scrollTop, clientHeight } = this.scroller;
    return this.levels.slice(Math.floor(scrollTop / ROW_HEIGHT), Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
  }

  /** @param {TreeNode} node @param {number} share Of the height, that is left above it. */
  scrollTo(node, share) {
    this.scroller.scrollTop = (this.levelOf(node) - Math.floor((share * this.scroller.clientHeight) / ROW_HEIGHT)) * ROW_HEIGHT;
  }

  /**
   * Scrolls as little as will show it.
   * @param {TreeNode} node
   */
  reveal(node) {
    const { top } = this.box(node);
    this.scroller.scrollTop = Math.min(top, Math.max(this.scroller.scrollTop, top + ROW_HEIGHT - this.scroller.clientHeight));
  }

  /** @param {{isFaded: (node: TreeNode) => boolean, isSelected: (node: TreeNode) => boolean, cursor: TreeNode | null}} looks */
  paint({ isFaded, isSelected, cursor }) {
    const { clientHeight, scrollTop } = this.scroller;
    const context = startDrawing(this.canvas, this.width, clientHeight);
    const [ink, accent] = [themeColour("text"), themeColour("accent")];
    if (ink !== this.ink) this.colours.clear();
    this.ink = ink;
    this.paintedTop = scrollTop;
    this.canvas.style.height = `${clientHeight}px`;
    context.translate(0, -Math.round(scrollTop));
    context.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    context.textBaseline = "middle";
    context.lineWidth = 2;
    const nodes = this.levelsInSight().flat();
    for (const node of nodes) this.paintFrame(context, node, isFaded(node));
    context.fillStyle = ink;
    for (const node of nodes) this.paintName(context, node, isFaded);
    context.globalAlpha = 1;
    for (const node of nodes.filter(isSelected)) this.outline(context, node, accent);
    if (cursor) this.outline(context, cursor, ink);
  }

  /** @param {number} frame */
  colourOf(frame) {
    const colour = this.colours.get(frame) || (frame < 0 ? kindColour(this.profile, "process") : frameColour(this.profile, frame));
    this.colours.set(frame, colour);
    return colour;
  }

  /** @param {CanvasRenderingContext2D} context @param {TreeNode} node @param {boolean} isFaded */
  paintFrame(context, node, isFaded) {
    const { left, width, top } = this.box(node);
    context.globalAlpha = isFaded ? 0.25 : node.frame === NARROW ? 0.55 : 1;
    context.fillStyle = this.colourOf(node.frame);
    // Whole pixels are sharper, and quicker to fill.
    context.fillRect(Math.round(left), top, Math.round(left + width) - Math.round(left) - Number(width > 3), ROW_HEIGHT - 1);
  }

  /** @param {CanvasRenderingContext2D} context @param {TreeNode} node @param {(node: TreeNode) => boolean} isFaded */
  paintName(context, node, isFaded) {
    const { left, width, top } = this.box(node);
    if (width < NARROWEST_TEXT || (node.frame === NARROW && !node.merged)) return;
    context.globalAlpha = node.frame === NARROW || isFaded(node) ? 0.6 : 1;
    context.fillText(shorten(context, nodeName(node), width - 9), left + 4, top + ROW_HEIGHT / 2);
  }

  /** @param {CanvasRenderingContext2D} context @param {TreeNode} node @param {string} colour */
  outline(context, node, colour) {
    const { left, width, top } = this.box(node);
    context.strokeStyle = colour;
    context.strokeRect(left + 1, top + 1, Math.max(width - 3, 0.1), ROW_HEIGHT - 3);
  }
}
