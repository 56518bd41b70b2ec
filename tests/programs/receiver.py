"""A server on loopback that keeps what is posted to it.

Usage: receiver.py FOLDER [CERTIFICATE_AND_KEY]

It prints its port, and then "STATUS MILLISECONDS FILE" for each request. FILE holds the body, or
the pprof inside a Pyroscope push; FILE.head holds the path, the headers and the push's labels.
It takes commands on stdin, and prints "ok" after each:

    stop, start           close the port, and listen again
    answer STATUS...      the next requests' statuses, of which the last stays. 429 asks for a
                          pause of 2 s, 206 is OTLP's partial success, and 0 is no answer
"""
import base64
import http.server
import json
import os
import select
import socket
import ssl
import sys
import time

# An ExportProfilesServiceResponse with one rejected profile, and the message "too old".
PARTIAL_SUCCESS = b"\x0a\x0b\x08\x01\x12\x07too old"

statuses = [200]
unanswered = []


class Handler(http.server.BaseHTTPRequestHandler):
    def keep(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        head = f"{self.path}\n{self.headers}"
        if self.headers["Content-Type"] == "application/json":
            (series,) = json.loads(body)["series"]
            (sample,) = series["samples"]
            body = base64.b64decode(sample["rawProfile"], validate=True)
            head += "".join(f"{pair['name']}={pair['value']}\n" for pair in series["labels"])
        path = f"{sys.argv[1]}/{time.monotonic_ns()}"
        with open(path, "wb") as file, open(f"{path}.head", "w", encoding="utf-8") as head_file:
            file.write(body)
            head_file.write(head)
        return path

    def do_POST(self):
        path = self.keep()
        status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
        print(status, time.monotonic_ns() // 1_000_000, path, flush=True)
        if not status:
            unanswered.append(self.connection.dup())
            return
        self.send_response(200 if status == 206 else status)
        if status == 429:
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
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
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
        else:
            statuses[:] = map(int, words)
        print("ok", flush=True)


main()
