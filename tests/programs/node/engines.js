// A regular expression, WebAssembly, an add-on, a timer and a worker, each for a part of the time.
"use strict";
const { Worker, isMainThread } = require("worker_threads");
const { callBack, clock, done, ready, spin } = require("./harness.js");

// (import "js" "f" (func)) (func (export "run") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) 1)))) (call 0))
const WASM = "0061736d0100000001080260000060017f00020801026a730166000003020101070701037275" +
  "6e00010a120110000340200041016b22000d000b10000b";

const fromWasm = () => spin(1e5);
const fromAddon = () => spin(1e5);
const wasm = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(WASM, "hex")), { js: { f: fromWasm } });

const matches = () => /^(a+)+b/.test("a".repeat(18));
const runsWasm = () => wasm.exports.run(5e5);
const callsAddon = () => callBack(fromAddon);
const serialises = () => JSON.stringify(process.config).length;

function repeat(work) {
  for (const running = clock(); running();) work();
}

function onTimer() {
  [matches, runsWasm, callsAddon, serialises].forEach(repeat);
  new Worker(__filename, { argv: process.argv.slice(2) }).on("exit", done);
}

if (isMainThread) {
  ready();
  setTimeout(onTimer);
} else {
  repeat(function inWorker() {
    return spin(1e5) + 1;
  });
}
