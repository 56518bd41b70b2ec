// An Express server on loopback, for the benchmarks. It prints its port, loads Express once it is sent a line, and ends with its input.
"use strict";

const items = Array.from({ length: 200 }, (_, id) => ({ id, name: `item ${(id * 7919) % 200}`, price: id % 17 }));

function identify(request, response, next) {
  response.set("X-Request", require("crypto").createHash("sha1").update(request.url).digest("hex"));
  next();
}

async function list(request, response) {
  const cheap = await Promise.resolve(items.filter((item) => item.price < Number(request.query.below)));

  response.json(cheap.sort((a, b) => (a.name < b.name ? -1 : 1)).slice(0, 20));
}

const server = require("http").createServer().listen(0, "127.0.0.1", () => console.log(server.address().port));

process.stdin.on("end", () => process.exit()).once("data", () => {
  server.on("request", require("express")().use(identify).get("/items/:page", list));
  console.log("serving");
});
