// The state that a page opens in, and the changes of it that take some thought.
import { NONE } from "./profile.js";
import { pathOf } from "./tree.js";

/**
 * Whether most stacks end in a mark, such as the class of a new object, so that the functions' own values say nothing.
 * @param {Profile} profile
 */
function endsInMarks({ stacks, starts, sites, functions, values, data }) {
  const signs = sites.map(({ func }) => (functions[func].kind === "mark" ? 1 : -1));
  return values[data.firstValue].reduce((lead, value, row) => lead + value * signs[stacks[starts[row + 1] - 1]], 0) > 0;
}

/** @param {Profile} profile */
function firstTable(profile) {
  if (profile.data.endpoints?.length) return "requests";
  return profile.hasLines && (profile.states.length || endsInMarks(profile)) ? "lines" : "functions";
}

/** @param {Profile} profile @returns {State} */
export function firstState(profile) {
  const { data } = profile;
  // A diff's verdicts are about the frames as they are.
  const flags = [profile.kinds.includes("stripped") && !data.diff && "-stripped", data.hasLines && "lines"];
  return {
    value: data.firstValue,
    process: "",
    threads: [],
    wait: NONE,
    span: null,
    shape: flags.filter(Boolean).join(),
    graph: "down",
    rootZoom: null,
    leafZoom: null,
    search: "",
    selected: NONE,
    table: firstTable(profile),
    sort: "",
    theme: "",
  };
}

/**
 * Zooms to a node. The root undoes the zoom of its own direction, or else the other.
 * @param {State} state @param {TreeNode} node
 * @returns {Partial<State>}
 */
export function zoomTo(state, node) {
  const name = node.tree.inverted ? "leafZoom" : "rootZoom";
  if (node.parent) return { [name]: { shape: node.tree.shape.key, path: pathOf(node) } };
  return state[name] ? { [name]: null } : { rootZoom: null, leafZoom: null };
}

/**
 * Takes one frame off the zoom.
 * @param {State} state
 * @returns {Partial<State>}
 */
export function zoomOut(state) {
  const name = state.leafZoom && (state.graph === "inverted" || !state.rootZoom) ? "leafZoom" : "rootZoom";
  const zoom = state[name];
  return { [name]: zoom && zoom.path.length > 1 ? { ...zoom, path: zoom.path.slice(0, -1) } : null };
}

/**
 * The graph's root, or the frame that it is zoomed to, or if that is hidden the nearest one that is not.
 * @param {State} state @param {CallTree} tree
 */
export function zoomedNode(state, tree) {
  const zoom = tree.inverted ? state.leafZoom : state.rootZoom;
  const { profile } = tree.shape;
  if (!zoom) return tree.root;
  if (zoom.shape === tree.shape.key) return /** @type {TreeNode} */ (tree.follow(zoom.path).pop());
  const path = zoom.path.map((frame) => profile.functionOf(frame));
  let zoomed = tree.root;
  let passed = 0;
  for (let node = tree.children(zoomed)[0]; node && node.value === tree.root.value; node = tree.children(node)[0]) {
    const index = path.indexOf(profile.functionOf(node.frame), passed);
    if (index >= 0) [zoomed, passed] = [node, index + 1];
  }
  return zoomed;
}
