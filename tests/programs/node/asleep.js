// For the fuzzer: prints a line and waits, below frames of every tier and of a builtin.
"use strict";
const fs = require("fs");

const native = (name, argument) => new Function("argument", `return %${name}(argument)`)(argument);
const shop = { shelves: {} };

function wait(really) {
  if (really) fs.writeSync(1, "ready\n"), fs.readSync(0, Buffer.alloc(1));
}

const inlined = (really) => [wait(really)];
const optimised = (really) => [inlined(really)];
const baseline = (really) => [really].map(optimised);
shop.shelves.größe = function (really) {
  return [baseline(really)];
};

native("NeverOptimizeFunction", wait);
for (const hot of [inlined, optimised]) native("PrepareFunctionForOptimization", hot);
shop.shelves.größe(false);
native("CompileBaseline", baseline);
native("OptimizeFunctionOnNextCall", optimised);
shop.shelves.größe(true);
