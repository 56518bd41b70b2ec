// Uses the CPU at a depth that fits in a stack, and at one that does not.
"use strict";
const { clock, done, ready, spin } = require("./harness.js");

function work() {
  for (const running = clock(); running();) spin(1e5);
  return 0;
}

const fits = (depth) => (depth > 1 ? fits(depth - 1) : work()) + 1;
const tooDeep = (depth) => (depth > 1 ? tooDeep(depth - 1) : work()) + 1;

ready();
fits(1000);
tooDeep(20000);
done();
