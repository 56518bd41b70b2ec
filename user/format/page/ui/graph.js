// The graph as something to work in: its cursor, the mouse, and the status line below it.
import { NONE } from "../model/profile.js";
import { zoomTo, zoomedNode } from "../model/state.js";
import { ROOT, pathOf } from "../model/tree.js";
import { copyText } from "./clipboard.js";
import { describeNode, stackText } from "./describe.js";
import { element } from "./dom.js";
import { Flame, NARROW, nodeName } from "./flame.js";
import { hideTip, showTip } from "./tip.js";

/** How much of the height is left for the callers of a frame that is scrolled to. */
const ROOM_ABOVE = 0.15;
const ROOM_ABOVE_SANDWICH = 0.4;

export class Graph {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.flame = new Flame(page.profile);
    /** @type {CallTree | null} The one that grows downwards. */
    this.tree = null;
    /** @type {TreeNode | null} */
    this.zoomed = null;
    /** @type {TreeNode | null} What a new tree is scrolled to. */
    this.start = null;
    /** @type {TreeNode | null} Where the keys are. */
    this.cursor = null;
    /** @type {MouseEvent | null} While the mouse is over the graph. */
    this.mouse = null;
    const { canvas, scroller } = this.flame;
    canvas.onclick = (event) => this.open(this.flame.nodeAt(event));
    canvas.onpointermove = (event) => this.hover(event.pointerType === "touch" ? null : event);
    canvas.onpointerleave = () => this.hover(null);
    scroller.onscroll = () => scroller.scrollTop !== this.flame.paintedTop && this.paint();
    element("copy-name").onclick = () => this.copy("name");
    element("copy-stack").onclick = () => this.copy("stack");
    new ResizeObserver(() => requestAnimationFrame(() => this.resize())).observe(scroller);
  }

  /** @returns {[below: CallTree, above?: CallTree]} */
  trees() {
    const { sight, state } = this.page;
    if (state.graph !== "sandwich" || state.selected === NONE) return [sight.tree()];
    const [callers, callees] = sight.sandwich();
    return [callees, callers];
  }

  draw() {
    const { flame, page } = this;
    const [tree, above] = this.trees();
    if (tree !== this.tree) {
      this.tree = tree;
      flame.layOut(tree, above);
      this.zoomed = above ? tree.root : zoomedNode(page.state, tree);
      this.cursor = this.zoomed.frame !== ROOT && flame.isLaidOut(this.zoomed) ? this.zoomed : null;
      this.start = (this.zoomed.frame === ROOT && !tree.inverted && flame.distantFork()) || this.zoomed;
      flame.scrollTo(this.start, above ? ROOM_ABOVE_SANDWICH : ROOM_ABOVE);
    }
    element("empty").hidden = tree.root.value > 0;
    element("empty").textContent = page.profile.data.rowCount ? "Nothing is left. Remove a filter, or go Back." : "Nothing was sampled.";
    this.announce();
    this.paint();
  }

  resize() {
    const { flame, tree } = this;
    const isSameWidth = flame.width === flame.canvas.clientWidth;
    if (tree && !isSameWidth) flame.layOut(tree, flame.above);
    if (!isSameWidth || flame.canvas.clientHeight !== flame.scroller.clientHeight) this.paint();
  }

  paint() {
    const { profile, sight, state } = this.page;
    const matches = sight.matches();
    const zoomedDepth = this.zoomed ? this.zoomed.depth : 0;
    /** @param {TreeNode} node @returns {boolean} */
    const isMatch = ({ frame, merged }) => {
      if (frame === NARROW) return (merged || []).some(isMatch);
      return frame !== ROOT && Boolean(matches && matches.functions[profile.functionOf(frame)]);
    };
    this.flame.paint({
      isFaded: (node) => (matches ? !isMatch(node) : node.depth < zoomedDepth),
      isSelected: ({ frame }) => frame >= 0 && profile.functionOf(frame) === state.selected,
      cursor: this.cursor,
    });
    // What is under the mouse may have changed.
    this.hover(this.mouse);
  }

  /** @param {MouseEvent | null} event */
  hover(event) {
    const node = event && this.flame.nodeAt(event);
    if (event && node) showTip(event, describeNode(this.page.sight, node));
    else if (this.mouse) hideTip();
    this.mouse = event;
    this.flame.canvas.style.cursor = node && node.frame !== NARROW ? "pointer" : "";
  }

  announce() {
    const { cursor, start, page } = this;
    const skipped = start && start !== this.zoomed ? ` The graph is scrolled past the ${start.depth} frames that most stacks share.` : "";
    const hint = `Click a frame to zoom, or a row for its callers and lines.${skipped}`;
    element("status").textContent = cursor ? describeNode(page.sight, cursor).join(" · ") : hint;
    element("copy-name").hidden = element("copy-stack").hidden = !cursor || cursor.frame === ROOT;
  }

  /**
   * Zooms to a frame and selects its function. A sandwich moves to that function.
   * @param {TreeNode | null | undefined} node
   */
  open(node) {
    if (!node || node.frame === NARROW) return;
    const { page } = this;
    const selected = node.frame === ROOT ? NONE : page.profile.functionOf(node.frame);
    page.change(this.flame.above ? { selected } : { ...zoomTo(page.state, node), selected });
  }

  /** @param {TreeNode} node */
  moveTo(node) {
    this.cursor = node;
    this.mouse = null;
    hideTip();
    this.flame.reveal(node);
    this.announce();
    this.paint();
  }

  /** @param {number} across @param {number} down */
  step(across, down) {
    const from = this.cursor || this.start;
    if (from && this.flame.isLaidOut(from)) this.moveTo(this.flame.neighbour(from, across, down) || from);
  }

  /**
   * Puts the cursor on a frame of another tree of the same shape, with room for what it calls.
   * @param {TreeNode} node
   */
  visit(node) {
    const found = this.page.sight.tree().follow(pathOf(node)).pop();
    if (!found) return;
    this.flame.scrollTo(found, ROOM_ABOVE_SANDWICH);
    this.moveTo(found);
  }

  /**
   * Scrolls to the widest frame of some functions, unless one is in sight.
   * @param {(func: number) => boolean} isWanted
   */
  revealAny(isWanted) {
    const { flame, page } = this;
    const wanted = (/** @type {TreeNode} */ { frame }) => frame >= 0 && isWanted(page.profile.functionOf(frame));
    if (flame.levelsInSight().some((level) => level.some(wanted))) return;
    const [widest] = flame.levels.flatMap((level) => level.filter(wanted)).sort((a, b) => b.value - a.value);
    // Scrolling paints.
    if (widest) flame.scrollTo(widest, ROOM_ABOVE_SANDWICH);
  }

  /** The frame under the mouse, or else under the cursor. */
  pointedAt() {
    const node = (this.mouse && this.flame.nodeAt(this.mouse)) || this.cursor;
    return node && node.frame >= 0 ? node : null;
  }

  /** @param {"name" | "stack"} what */
  copy(what) {
    const node = this.pointedAt();
    if (node) copyText(what === "name" ? nodeName(node) : stackText(node), `the ${what} of ${nodeName(node)}`);
  }
}
