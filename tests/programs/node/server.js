// A server on loopback, which prints its port. One route computes, one blocks, and one waits for a timer.
"use strict";
const { say, spin } = require("./harness.js");

const render = () => spin(3e6);
const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(process.argv[2]) * 1000);

function handle(request, response) {
  if (request.url.startsWith("/items/")) response.end(`${render()}\n`);
  else if (request.url === "/block") say("blocking"), response.end(`${block()}\n`);
  else if (request.url === "/later") setTimeout(() => response.end("later\n"), 50);
  else response.writeHead(500).end();
}

const server = require("http").createServer(handle).listen(0, "127.0.0.1", () => say(String(server.address().port)));
