// Prints how many minor and major collections V8 reported while it worked.
"use strict";
const { PerformanceObserver, constants, performance } = require("perf_hooks");
const { clock, done, ready, say } = require("./harness.js");

let kept = [];

function makeGarbage() {
  for (const running = clock(); running();) kept = Array.from({ length: 20000 }, (_, i) => ({ i }));
}

function collectByHand() {
  for (let i = 0; i < 5; i++) global.gc();
  return kept.length;
}

function report(list, from, to) {
  const entries = list.getEntries().filter((entry) => entry.startTime >= from && entry.startTime < to);
  const count = (kind) => entries.filter((entry) => entry.detail.kind === kind).length;

  say(`${count(constants.NODE_PERFORMANCE_GC_MINOR)} ${count(constants.NODE_PERFORMANCE_GC_MAJOR)}`);
}

function main() {
  let end;
  const observer = new PerformanceObserver((list) => {
    observer.disconnect();
    report(list, start, end);
    done();
  });

  observer.observe({ type: "gc" });
  ready();
  const start = performance.now();
  work(() => (end = performance.now()));
  setTimeout(() => {}, 100);
}

function work(finish) {
  makeGarbage();
  collectByHand();
  finish();
}

main();
