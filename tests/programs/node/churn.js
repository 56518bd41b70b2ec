// Makes and drops functions that differ only in their names, while the collector moves and frees them.
"use strict";
const { clock, done, native, ready, say } = require("./harness.js");

function make(kind) {
  return new Function(`
    function work${kind}(n) { let kept; for (let i = 0; i < n; i++) kept = [i, kept && kept[0]]; return kept; }
    return function run${kind}(n) { return work${kind}(n).length + ${Math.random().toFixed(9)}; };`)();
}

function exercise(run) {
  for (let i = 0; i < 300; i++) run(200);
  global.gc({ type: "minor" });
}

// Only the caller knows which kind is running.
const viaA = () => exercise(make("A"));
const viaB = () => exercise(make("B"));
const viaC = () => exercise(make("C"));
let made = 0;

native("NeverOptimizeFunction", exercise);
ready();
for (const running = clock(); running(); made++) {
  [viaA, viaB, viaC][Math.floor(Math.random() * 3)]();
  global.gc();
}
say(String(made));
done();
