// Draws a call tree, root on top, and moves through it. The canvas covers only what is on screen.
"use strict";

const ROW_HEIGHT = 20;
const CALLERS_IN_SIGHT = 3;
const NARROWEST_FRAME = 1;
const NARROWEST_TEXT = 28;

class FlameGraph {
  /** @param {Data} data @param {CallTree} tree */
  constructor(data, tree) {
    this.data = data;
    this.tree = tree;
    this.zoomed = tree.root;
    /** @type {TreeNode | null} */
    this.selected = null;
    /**
     * By label, during a search.
     * @type {boolean[] | null}
     */
    this.matches = null;
    /**
     * The nodes that are wide enough to see, by depth.
     * @type {TreeNode[][]}
     */
    this.levels = [];
    this.scroller = element("graph");
    this.canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
    this.width = 0;
  }

  /** @param {TreeNode} node */
  zoom(node) {
    this.zoomed = node;
    this.layOut();
    this.scrollTo(node.depth);
  }

  /** @param {number} depth */
  scrollTo(depth) {
    this.scroller.scrollTop = (depth - CALLERS_IN_SIGHT) * ROW_HEIGHT;
  }

  /** Scrolls to the topmost match, unless one is in sight. */
  revealMatch() {
    const { matches } = this;
    const holdsMatch = (/** @type {TreeNode[]} */ level) => level.some((node) => matches && matches[node.label]);
    const depth = this.levels.findIndex(holdsMatch);
    if (depth >= 0 && !this.levelsInSight().some(holdsMatch)) this.scrollTo(depth);
  }

  levelsInSight() {
    const { scrollTop, clientHeight } = this.scroller;
    return this.levels.slice(Math.floor(scrollTop / ROW_HEIGHT), Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
  }

  layOut() {
    this.width = this.canvas.clientWidth;
    const smallest = (this.zoomed.value * NARROWEST_FRAME) / this.width;
    this.levels = [];
    for (let node = this.zoomed.parent; node; node = node.parent) this.levels[node.depth] = [node];
    for (let level = [this.zoomed]; level.length; ) {
      this.levels.push(level);
      level = level.flatMap((node) => this.tree.children(node).filter((child) => child.value >= smallest));
    }
    element("extent").style.height = `${this.levels.length * ROW_HEIGHT}px`;
    this.draw();
  }

  /** @param {TreeNode} node @returns {[left: number, width: number]} */
  span(node) {
    if (node.depth <= this.zoomed.depth) return [0, this.width];
    const scale = this.width / this.zoomed.value;
    return [(node.left - this.zoomed.left) * scale, node.value * scale];
  }

  /** @param {TreeNode} node */
  name(node) {
    return node.label === ROOT ? "all" : this.data.labels[node.label][0];
  }

  draw() {
    const { canvas, scroller } = this;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(document.body);
    const top = scroller.scrollTop;
    canvas.style.height = `${scroller.clientHeight}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(scroller.clientHeight * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -Math.round(top));
    context.font = `12px ${style.fontFamily}`;
    context.textBaseline = "middle";
    context.strokeStyle = style.color;
    context.lineWidth = 2;
    const ink = style.color;
    for (const level of this.levelsInSight()) for (const node of level) this.drawFrame(context, node, ink);
    if (this.selected) {
      const [left, width] = this.span(this.selected);
      context.globalAlpha = 1;
      context.strokeRect(left + 1, this.selected.depth * ROW_HEIGHT + 1, Math.max(width - 3, 1), ROW_HEIGHT - 3);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {TreeNode} node @param {string} ink */
  drawFrame(context, node, ink) {
    const [left, width] = this.span(node);
    const top = node.depth * ROW_HEIGHT;
    const faded = this.matches ? !this.matches[node.label] : node.depth < this.zoomed.depth;
    context.globalAlpha = faded ? 0.25 : 1;
    context.fillStyle = labelColour(this.data, node.label);
    context.fillRect(left, top, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    if (width < NARROWEST_TEXT) return;
    context.globalAlpha = faded ? 0.6 : 1;
    context.fillStyle = ink;
    context.fillText(shorten(context, this.name(node), width - 9), left + 4, top + ROW_HEIGHT / 2);
  }

  /** @param {MouseEvent} event */
  nodeAt(event) {
    const level = this.levels[Math.floor((event.offsetY + this.scroller.scrollTop) / ROW_HEIGHT)] || [];
    return level.find((node) => {
      const [left, width] = this.span(node);
      return event.offsetX >= left && event.offsetX < left + width;
    });
  }

  /**
   * Moves the selection, and scrolls to it.
   * @param {string} key An arrow key's name.
   */
  step(key) {
    const from = this.selected || this.zoomed;
    const level = this.levels[from.depth];
    const below = this.levels[from.depth + 1] || [];
    /** @type {Record<string, TreeNode | null | undefined>} */
    const neighbours = {
      ArrowUp: from.parent,
      ArrowDown: below.find((node) => node.parent === from),
      ArrowLeft: level[level.indexOf(from) - 1],
      ArrowRight: level[level.indexOf(from) + 1],
    };
    this.selected = neighbours[key] || from;
    const top = this.selected.depth * ROW_HEIGHT;
    const lowest = top + ROW_HEIGHT - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(top, Math.max(this.scroller.scrollTop, lowest));
    this.draw();
    return this.selected;
  }
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} room */
function shorten(context, text, room) {
  const width = context.measureText(text).width;
  if (width <= room) return text;
  const characters = [...text];
  let kept = Math.floor((characters.length * room) / width);
  let cut;
  do cut = `${characters.slice(0, --kept).join("")}…`;
  while (kept > 0 && context.measureText(cut).width > room);
  return cut;
}
