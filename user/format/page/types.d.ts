// The types that the page's modules share.

/** What data.c writes. */
interface Data {
  event: string;
  startMs: number;
  durationMs: number;
  /** Those of the profile, or in a diff the same one before and after. */
  values: ValueType[];
  firstValue: number;
  /** The recording was asked for --lines, and for --threads. */
  hasLines: boolean;
  hasThreadFrames: boolean;
  /** The share of the profile that --focus and --ignore kept. */
  keptShare: number;
  findings: string[];
  hues: [language: string, hue: number][];
  /** The marks that end the stacks of waiting threads. Empty unless the event has waits. */
  waitMarks: string[];
  threads: [process: string, pid: number, name: string, tid: number][];
  files: [shown: string, path: string][];
  functions: [name: string, kind: string, file: number][];
  /** A site is a line of a function. Stacks are made of them. Three numbers each: function, line, is own code. */
  sites: number[];
  rowCount: number;
  frameCount: number;
  endpoints?: Endpoint[];
  /** The scale is that of the average runs. The ranking is of functions, and the changes are by function. */
  diff?: { runs: number[]; scale: number; ranking: number[]; changes: [verdict: Verdict, growth: number][] };
}

/** Its frame is its name in brackets. */
interface Endpoint {
  name: string;
  count: number;
  errors: number;
  medianNs: number;
  p99Ns: number;
  longestNs: number;
  isEstimate: boolean;
}

interface ValueType {
  name: string;
  /** "samples", "bytes of live_bytes". */
  words: string;
  unit: string;
  /** The time that one of it stands for, or 0. */
  ns: number;
}

type Verdict = "noise" | "grew" | "shrank";

interface Func {
  name: string;
  /** What it is coloured and hidden by. */
  kind: string;
  /** Its source file or library, as shown and in full. */
  file: string;
  path: string;
}

interface Thread {
  name: string;
  /** Empty where the profile names none. */
  process: string;
}

/** The rows whose stacks, in this shape, begin or end with these frames. */
interface Zoom {
  shape: string;
  path: number[];
}

/** All that the reader has chosen. It is never changed in place, so parts of it compare by identity. */
interface State {
  value: number;
  process: string;
  /** Empty for all. */
  threads: number[];
  /** The only thread state that is shown, or NONE. */
  wait: number;
  /** In steps of the history. */
  span: [from: number, to: number] | null;
  /** A key of shape.js. */
  shape: string;
  graph: string;
  rootZoom: Zoom | null;
  leafZoom: Zoom | null;
  search: string;
  /** A function, or NONE. */
  selected: number;
  table: string;
  /** A column's key, with a minus for the reverse order. Empty for the table's own order. */
  sort: string;
  theme: string;
}

interface Column {
  key: string;
  title: string;
  /** For the style sheet. */
  classes: string;
  /** Numbers sort from the highest, and text from A. */
  rank: (item: number) => number | string;
  content: (item: number) => (string | Node)[];
}

/** What a table shows. Items are ids of its own choice. */
interface Listing {
  items: number[];
  columns: Column[];
  /** The key of the column that sorts it at first. */
  order: string;
  /** Among equals, the highest comes first. */
  tiebreak?: (item: number) => number;
  pick: (item: number) => void;
  isPicked: (item: number) => boolean;
}

type Profile = import("./model/profile.js").Profile;
type Shape = import("./model/shape.js").Shape;
type Times = import("./model/history.js").Times;
type Sight = import("./model/sight.js").Sight;
type CallTree = import("./model/tree.js").CallTree;
type TreeNode = import("./model/tree.js").TreeNode;
type Page = import("./ui/page.js").Page;
