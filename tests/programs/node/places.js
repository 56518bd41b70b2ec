// Reaches `here` by every kind of call, and prints the trace of each. With 0 seconds it is for a replay.
"use strict";
const { callBack, clock, done, here, native, ready, seconds } = require("./harness.js");

let turns = 0;

function target() {
  return here(turns) + 1;
}

function descend(depth) {
  if (depth) return descend(depth - 1) + 1;
  return target();
}

function outer(left) {
  if (left) return middle() + 1;
  return middle() + 2;
}

function middle() {
  const value = target();
  return value + 1;
}

class Cart {
  constructor() {
    this.value = target();
  }

  total() {
    return target() + 1;
  }
}

function Shelf() {}
Shelf.prototype.count = function () {
  return target() + 1;
};

function* produce() {
  yield target();
}

function größe𝒳() {
  return target() + 1;
}

// Its constants and variables take operands of more than a byte.
const wide = require("vm").runInThisContext(
  `(function wide(target) {\n${Array.from({ length: 300 }, (_, i) => `var v${i} = ${i * 1000};\n`).join("")}return target() + v299;\n})`,
  { filename: "wide.js", lineOffset: 10 });

const shelf = new Shelf();
const bound = middle.bind(null);
const list = [1];

function round() {
  descend(3);
  outer(true);
  outer(false);
  new Cart().total();
  shelf.count();
  produce().next();
  list.map((item) => target() + item);
  bound();
  callBack(target);
  wide(target);
  größe𝒳();
}

// Its code is thrown away while it runs, with a function inlined in it.
function doomed(step) {
  return passOn(step) + 1;
}

function passOn(step) {
  const value = step();
  return value + 1;
}

function condemn() {
  if (turns) native("DeoptimizeFunction", doomed);
  return target();
}

function main() {
  for (const running = clock(); ;) {
    round();
    if (process.argv[3] === "deoptimise") {
      native("PrepareFunctionForOptimization", doomed);
      native("OptimizeFunctionOnNextCall", doomed);
      doomed(condemn);
    }
    if (!running()) break;
  }
}

for (const kept of [here, condemn, main]) native("NeverOptimizeFunction", kept);
for (let i = 0; i < 10000; i++) round(), doomed(condemn);
ready();
turns = seconds ? 30000 : 1;
// From the queue of promises, it has none of Node's own frames above it.
if (seconds) main(), done();
else Promise.resolve().then(main);
