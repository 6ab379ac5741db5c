"""Servers on loopback: files in memory, a proxy, and the faults that either can have."""

import contextlib
import dataclasses
import http.client
import http.server
import os
import random
import re
import socket
import struct
import threading
import time
import urllib.parse
import zlib


def isolate(monkeypatch, folder):
    """Keeps the machine's proxies, keys and certificates out of a test."""
    for name in list(os.environ):
        if re.match(r"AWS_|EDDY_HTTP_|SSL_CERT_|CURL_CA_|.*_proxy$", name, re.IGNORECASE):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(folder / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(folder / "credentials"))


@dataclasses.dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    client_port: int

    @property
    def path(self):
        return urllib.parse.unquote(self.target.partition("?")[0])

    @property
    def query(self):
        return dict(urllib.parse.parse_qsl(self.target.partition("?")[2], keep_blank_values=True))


@dataclasses.dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = dataclasses.field(default_factory=dict)
    cut_at: int | None = None  # The connection closes after so much of the body.
    resets: bool = False  # It is reset, with no reply at all.
    has_length: bool = True


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            self.close_connection = True
            return
        request = Request(self.command, self.path, self.headers, body, self.client_address[1])
        self.server.requests.append(request)
        reply = self.server.answer(request)
        self.close_connection = reply.resets or reply.cut_at is not None or not reply.has_length
        if reply.resets:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        self.send_response_only(reply.status)
        length = {"Content-Length": len(reply.body)} if reply.has_length else {}
        for name, value in (reply.headers | length).items():
            self.send_header(name, value)
        self.end_headers()
        self.server.sizes.append(len(reply.body))
        self.wfile.write(reply.body[: reply.cut_at])

    do_GET = do_PUT = do_POST = do_DELETE = answer


class Server(http.server.ThreadingHTTPServer):
    """Gives each request to `answer`, which a test may replace."""

    request_queue_size = 256

    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls is not None:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = answer
        self.requests = []
        self.sizes = []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def handle_error(self, request, client_address):
        with contextlib.suppress(OSError):  # Clients hang up on purpose.
            raise

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Files(dict):
    """An answer: bytes by path. `ranges` is "all", "no suffix", "suffix refused" or "none"."""

    ranges = "all"

    def __call__(self, request):
        if request.method == "PUT":
            self[request.path] = request.body
            return Reply(201)
        if request.path not in self:
            return Reply(404)
        data = self[request.path]
        headers = {"ETag": f'"{zlib.crc32(data[:4096] + data[-4096:])}"'}
        found = re.fullmatch(r"bytes=(\d*)-(\d+)", request.headers.get("Range", ""))
        if not found or self.ranges == "none" or (self.ranges == "no suffix" and not found[1]):
            return Reply(200, data, headers)
        start = int(found[1]) if found[1] else max(len(data) - int(found[2]), 0)
        stop = min(int(found[2]) + 1, len(data)) if found[1] else len(data)
        if start >= stop or (self.ranges == "suffix refused" and not found[1]):
            return Reply(416)
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(data)}"
        return Reply(206, data[start:stop], headers)


def forward_to(url):
    """An answer that asks another server on loopback, with the same headers."""

    def answer(request):
        with contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://"))) as other:
            other.request(request.method, request.target, request.body, dict(request.headers))
            reply = other.getresponse()
            own = ("content-length", "transfer-encoding", "connection")
            headers = {name: value for name, value in reply.getheaders() if name.lower() not in own}
            return Reply(reply.status, reply.read(), headers)

    return answer


FAULTS = {
    "429": lambda reply: Reply(429),
    "500": lambda reply: Reply(500),
    "503": lambda reply: Reply(503, b"<Error><Code>SlowDown</Code></Error>"),
    "reset": lambda reply: Reply(resets=True),
    "cut": lambda reply: dataclasses.replace(reply, cut_at=len(reply.body) // 100),
    # The body ends early, and its stated length agrees with that.
    "short": lambda reply: dataclasses.replace(reply, body=reply.body[: len(reply.body) // 100]),
    "delay": lambda reply: time.sleep(0.02) or reply,
}


def with_faults(answer, share, seed):
    """An answer whose replies are dropped, delayed or cut, each with a chance of `share`."""
    chance = random.Random(seed)

    def faulty(request):
        reply = answer(request)
        if chance.random() >= share:
            return reply
        faulty.count += 1
        return chance.choice(list(FAULTS.values()))(reply)

    faulty.count = 0
    return faulty


class Gate:
    """An answer that holds requests until no more come, and so counts a client's round trips."""

    def __init__(self, answer):
        self.answer = answer
        self.rounds = 0
        self._arrivals = 0
        self._change = threading.Condition()

    def __call__(self, request):
        with self._change:
            self._arrivals += 1
            arrival, own_round = self._arrivals, self.rounds
            while not self._change.wait_for(lambda: self.rounds > own_round, timeout=0.05):
                if self._arrivals == arrival:
                    self.rounds += 1
                    self._change.notify_all()
        return self.answer(request)
