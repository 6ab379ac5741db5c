"""Runs a program that starts Ray in a network namespace that has only loopback."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

_OUTER_NAMESPACE = "EDDY_OUTER_NAMESPACE"
_TIME_LIMIT = 1200
_TIME_TO_SHUT_DOWN = 60


def why_impossible() -> str | None:
    try:
        done = subprocess.run(_within(["true"]), capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return None if done.returncode == 0 else done.stderr.strip() or "unshare failed"


def is_inside() -> bool:
    return os.environ.get(_OUTER_NAMESPACE, _namespace()) != _namespace()


def run(command: Sequence[str], output: IO[str] | None = None) -> int:
    """Gives the exit status. The program must end its cluster by `shutdown()`, on Ctrl-C too."""
    # A short path, since Ray keeps sockets there. As the home, it also gets the cluster's token.
    with tempfile.TemporaryDirectory(prefix="eddy-", ignore_cleanup_errors=True) as folder:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RAY_", "AWS_"))}
        environment = inherited | {
            _OUTER_NAMESPACE: _namespace(),
            "HOME": folder,
            "RAY_TMPDIR": folder,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_worker_niceness": "0",  # On a busy machine its workers would starve.
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        process = subprocess.Popen(_within(command), env=environment, stdout=output, stderr=output)
        try:
            return process.wait(_TIME_LIMIT)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            raise
        finally:
            try:
                process.wait(_TIME_TO_SHUT_DOWN)
            finally:
                process.kill()


def _within(command: Sequence[str]) -> list[str]:
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"'
    return ["unshare", "--net", *as_root, "sh", "-c", script, "sh", *command]


def _namespace() -> str:
    return str(Path("/proc/self/ns/net").readlink())
