// Functions and scripts whose names are every kind of string, and syntax in some format.
"use strict";
const vm = require("vm");
const { clock, done, ready, spin } = require("./harness.js");

const WORK = "{ return spin(1e5) + 1; }";
const make = (source, filename) => vm.runInThisContext(`(spin) => ${source}`, { filename })(spin);
const joined = (...parts) => parts.reduce((whole, part) => whole + part);

const functions = [
  make(`function café() ${WORK}`, "latin.js"),
  make(`\n\nfunction 価格𝒳() ${WORK}`, "価格.js"),
  make(`{ const магазин = { shelves: {} }; return магазин.shelves.countEverything = function () ${WORK}; }`, "inferred.js"),
  make(`function inCons() ${WORK}`, joined("the-first-part-of-it-", "ザ・セカンド・パート・オブ・イット", "-and-the-third.js")),
  make(`function inSlice() ${WORK}`, "before|cut-from-a-longer-string.js|after".slice(7, -6)),
  make(`({ "a;b\\n</script> 7"() ${WORK} })["a;b\\n</script> 7"]`, "odd.js"),
  make(`function ${"long".repeat(400)}() ${WORK}`, "long.js"),
  // Further than one walk counts lines.
  make(`${"// a line of a large bundle\n".repeat(100000)}function far() ${WORK}`, "bundle.js"),
];

import(`data:text/javascript,export default (spin) => function inModule() ${WORK}`).then((module) => {
  functions.push(module.default(spin));
  ready();
  for (const running = clock(); running();) functions.forEach((each) => each());
  done();
});
