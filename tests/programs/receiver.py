"""A server on loopback that keeps what is posted to it.

Usage: receiver.py FOLDER [CERTIFICATE_AND_KEY]

It prints its port, and then "STATUS MILLISECONDS FILE" for each request, or for each series of a
Pyroscope push. FILE holds the body, or the series' pprof; FILE.head holds the path, the headers,
the request's number, and the series' id and labels.
It takes commands on stdin, and prints "ok" after each:

    stop, start           close the port, and listen again
    mutual                ask clients for the server's own certificate
    answer STATUS...      the next requests' statuses, of which the last stays. 429 asks for a
                          pause of 2 s, 206 is OTLP's partial success, and 0 is no answer
    limits [BURST]        apply Pyroscope's default limits to each series, and answer in 200 ms
"""
import base64
import gzip
import http.server
import itertools
import json
import os
import select
import socket
import ssl
import sys
import time

# An ExportProfilesServiceResponse with one rejected profile, and the message "too old".
PARTIAL_SUCCESS = b"\x0a\x0b\x08\x01\x12\x07too old"
MIB = 1 << 20
# Fields of a pprof profile.
SAMPLE, START = 2, 9

statuses = [200]
unanswered = []
numbers = itertools.count()
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)


def varint(data, at):
    value = 0
    for shift in itertools.count(0, 7):
        value |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return value, at


def fields(message):
    """The number of each field, and its value or its length."""
    at = 0
    while at < len(message):
        key, at = varint(message, at)
        value, at = varint(message, at)
        at += value if key & 7 == 2 else 0
        yield key >> 3, value


class Limits:
    """As in Pyroscope's distributor, each series of a push is taken or refused by itself."""
    burst = tokens = since = 0

    def judge(self, pprof, labels):
        plain = gzip.decompress(pprof)
        size = len(plain) + sum(len(name) + len(value) for name, value in labels)
        now = time.monotonic()
        self.tokens = min(self.burst, self.tokens + (now - self.since) * 4 * MIB)
        self.since = now
        if len(plain) > 4 * MIB:
            return 400
        if size > self.tokens:
            return 429
        self.tokens -= size
        found = list(fields(plain))
        age = time.time() - dict(found)[START] / 1e9
        is_valid = (sum(number == SAMPLE for number, _ in found) <= 16000 and -600 < age < 3600
                    and len(dict(labels)) == len(labels) <= 30)
        return 200 if is_valid else 400


limits = Limits()


def keep(status, body, head):
    path = f"{sys.argv[1]}/{time.monotonic_ns()}"
    with open(path, "wb") as file, open(f"{path}.head", "w", encoding="utf-8") as head_file:
        file.write(body)
        head_file.write(head)
    print(status, time.monotonic_ns() // 1_000_000, path, flush=True)


def keep_series(status, series, head):
    (sample,) = series["samples"]
    pprof = base64.b64decode(sample["rawProfile"], validate=True)
    labels = [(pair["name"], pair["value"]) for pair in series["labels"]]
    status = limits.judge(pprof, labels) if limits.burst else status
    keep(status, pprof, head + "".join(f"{k}={v}\n" for k, v in [("id", sample["ID"]), *labels]))
    return status


class Handler(http.server.BaseHTTPRequestHandler):
    def take(self, status):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        head = f"{self.path}\n{self.headers}request={next(numbers)}\n"
        if self.headers["Content-Type"] == "application/json":
            return max(keep_series(status, series, head) for series in json.loads(body)["series"])
        keep(status, body, head)
        return status

    def do_POST(self):
        time.sleep(0.2 if limits.burst else 0)
        status = self.take(statuses.pop(0) if len(statuses) > 1 else statuses[0])
        if not status:
            unanswered.append(self.connection.dup())
            return
        self.send_response(200 if status == 206 else status)
        if status == 429 and not limits.burst:
            self.send_header("Retry-After", "2")
        self.end_headers()
        if status == 206:
            self.wfile.write(PARTIAL_SUCCESS)
        elif status != 200:
            self.wfile.write(f"no use for {self.headers['Authorization']}\x1b[2J".encode())

    def log_message(self, *_):
        pass


class Server(http.server.HTTPServer):
    allow_reuse_port = True

    def shutdown_request(self, request):
        request.close()


def listen(address):
    server = Server(address, Handler)
    if len(sys.argv) > 2:
        context.load_cert_chain(sys.argv[2])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    return server


def main():
    # It keeps the port ours while nothing listens.
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    holder.bind(("127.0.0.1", 0))
    server = listen(holder.getsockname())
    print(holder.getsockname()[1], flush=True)
    while True:
        if 0 not in select.select([0, server] if server else [0], [], [])[0]:
            server.handle_request()
            continue
        command, *words = os.read(0, 1000).split() or sys.exit()
        if command == b"stop":
            server = server.server_close()
        elif command == b"start":
            server = listen(holder.getsockname())
        elif command == b"mutual":
            context.load_verify_locations(sys.argv[2])
            context.verify_mode = ssl.CERT_REQUIRED
        elif command == b"limits":
            limits.burst = int(words[0]) if words else 2 * MIB
        else:
            statuses[:] = map(int, words)
        print("ok", flush=True)


main()
