// Short functions, which spend their time in calls and builtins. Each calls one with a longer name.
"use strict";
const { clock, done, ready } = require("./harness.js");

const shapes = Array.from({ length: 12 }, (_, i) => ({ [`key${i}`]: i, value: i }));
let kept;

const a = (n) => aB(n, 1, 2) + aC(n) + new aD(n).value + aE.call(null, n) + aF(...[n, n]);
const aB = (n) => aBA(n) + aBB(n);
const aBA = (n) => shapes[n % 12].value;
const aBB = (n) => (kept = `item ${n}`).length;
const aC = (n) => [n, 1].map(aCA).length;
const aCA = (n) => aCAA(n) + 1;
const aCAA = (n, missing) => (shapes[n % 12].last = { n, missing }).n;
function aD(n) {
  this.value = aDA(n);
}
const aDA = (n) => Math.sqrt(n) + parseInt(kept.slice(5));
const aE = (n) => aEA(n) + 1;
const aEA = (n) => Object.keys(shapes[n % 12]).length;
const aF = (...all) => aFA(all) + 1;
const aFA = (all) => all.indexOf(7);

function main() {
  for (const running = clock(); running();) for (let n = 0; n < 1000; n++) a(n);
}

ready();
main();
done();
