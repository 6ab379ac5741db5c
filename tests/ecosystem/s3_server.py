"""A real S3 server, MinIO, on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
import urllib.request

_SECONDS_TO_START = 120


@contextlib.contextmanager
def serve(folder, user, secret):
    """Gives the endpoint of a server that keeps its objects in `folder`."""
    program = shutil.which("minio")
    assert program, "minio is missing: run ./dev ecosystem"
    address = f"127.0.0.1:{_free_port()}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "MINIO_ROOT_USER": user,
        "MINIO_ROOT_PASSWORD": secret,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    words = [program, "server", "--quiet", "--address", address, folder / "data"]
    with subprocess.Popen(words, env=environment) as server:
        try:
            deadline = time.monotonic() + _SECONDS_TO_START
            while not _answers(f"http://{address}/minio/health/cluster"):
                assert server.poll() is None and time.monotonic() < deadline, "minio did not start"
                time.sleep(0.1)
            yield f"http://{address}"
        finally:
            server.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _answers(url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10).close()
    except OSError:
        return False
    return True
