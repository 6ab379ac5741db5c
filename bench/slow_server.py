"""Serves a folder on loopback with a delay before each reply, and counts what it sends.

It prints its port, and runs until its standard input closes. GET /counts gives the requests and
bytes since the last time that it was asked.
"""

import contextlib
import re
import socket
import socketserver
import sys
import threading
import time
from email.utils import formatdate
from pathlib import Path


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, folder: Path, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.delay = delay
        self.sizes: list[int] = []


# Its CPU time is taken from the readers', so it does less than http.server would.
class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    server: Server
    connection: socket.socket

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            while request := self.rfile.readline().decode():
                headers = b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n"), b""))
                method, target, _ = request.split()
                if target == "/counts":
                    self.send_counts()
                else:
                    self.send_file(method, self.server.folder / Path(target).name, headers)

    def send_counts(self) -> None:
        sizes, self.server.sizes = self.server.sizes, []
        body = f"{len(sizes)} {sum(sizes)}"
        self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    def send_file(self, method: str, path: Path, headers: bytes) -> None:
        time.sleep(self.server.delay)
        facts = path.stat()
        start, stop = 0, facts.st_size
        lines = ["HTTP/1.1 200 OK"]
        if found := re.search(rb"range: bytes=(\d*)-(\d*)", headers, re.IGNORECASE):
            first, last = found.groups()
            start = int(first) if first else max(stop - int(last), 0)
            stop = min(int(last) + 1, stop) if first and last else stop
            lines = [
                "HTTP/1.1 206 Partial Content",
                f"Content-Range: bytes {start}-{stop - 1}/{facts.st_size}",
            ]
        lines += [
            f"Content-Length: {stop - start}",
            f'ETag: "{facts.st_mtime_ns}"',
            f"Last-Modified: {formatdate(facts.st_mtime, usegmt=True)}",
            "Accept-Ranges: bytes",
        ]
        self.server.sizes.append(stop - start if method == "GET" else 0)
        self.wfile.write(("\r\n".join(lines) + "\r\n\r\n").encode())
        if method == "GET":
            with path.open("rb") as file:
                self.connection.sendfile(file, start, stop - start)


def main() -> None:
    server = Server(Path(sys.argv[1]), float(sys.argv[2]))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_address[1], flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
