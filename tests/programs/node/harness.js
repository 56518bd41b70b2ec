// What the test programs share: waiting for the recording, their clock, and their own traces.
"use strict";
const fs = require("fs");
const { callBack, say, threadSeconds } = require(process.env.ADDON || "./addon.node");

const seconds = Number(process.argv[2]);
const traces = new Set();

// Calls one of V8's own functions for tests. It takes --allow-natives-syntax.
const native = (name, argument) => new Function("argument", `return %${name}(argument)`)(argument);

function waitForLine(message) {
  say(message);
  fs.readSync(0, Buffer.alloc(1));
}

// Gives a function that is true until the work has had its time.
function clock(share = 1) {
  const end = threadSeconds() + seconds * share;
  return () => threadSeconds() < end;
}

const ready = () => waitForLine("ready");
// It stays alive until the input ends, so that late samples can be finished.
const done = () => waitForLine("done");

function spin(turns) {
  let value = 1;
  for (let turn = 0; turn < turns; turn++) value = (value * 31 + turn) & 0xfffff;
  return value;
}

// Builtins have no line, and optimised code keeps no position for those that it inlined.
function fold(_, sites) {
  const own = sites.slice(1).filter((site) => site.getLineNumber() && !site.isAsync());
  const spell = (site) => `${site.getFunctionName() || "(anonymous)"} (${site.getFileName().replace(/.*\//, "")}:${site.getLineNumber()});`;
  return own.reverse().map(spell).join("");
}

// A place to be sampled at. Unless it has no work, it prints its callers as a folded stack, once.
function here(turns) {
  if (!turns) return 0;
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = fold;
  const trace = new Error().stack;
  if (!traces.has(trace)) say(trace);
  traces.add(trace);
  return spin(turns);
}

module.exports = { callBack, clock, done, here, native, ready, say, seconds, spin, threadSeconds };
