// Divides its time among three functions, and prints what its clock gives each.
"use strict";
const { clock, done, ready, say, spin, threadSeconds } = require("./harness.js");

const TURNS = 200000;
const large = () => spin(6 * TURNS) + 1;
const medium = () => spin(3 * TURNS) + 1;
const small = () => spin(TURNS) + 1;
const spent = [0, 0, 0];

ready();
for (const running = clock(); running();) {
  [large, medium, small].forEach((part, index) => {
    const start = threadSeconds();
    part();
    spent[index] += threadSeconds() - start;
  });
}
say(spent.join(" "));
done();
