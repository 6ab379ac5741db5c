"""Running the `eddy` command, with or without a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios

# The command as pip installs it.
PACKAGED = [sys.executable, "-m", "eddy"]


def call(*words, status=0, **options):
    """Runs to the end. The result's `stdout` is bytes, and its `stderr` text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run(list(map(str, words)), timeout=60, check=False, **options)
    done.stderr = (done.stderr or b"").decode()
    assert done.returncode == status, done.stderr
    return done


class Screen:
    def __init__(self, process, descriptor):
        self.process, self._descriptor, self._shown = process, descriptor, b""

    @property
    def text(self):
        return self._shown.decode(errors="replace")

    def read(self, timeout=30):
        """Takes in what has been shown. False if nothing was."""
        if not select.select([self._descriptor], [], [], timeout)[0]:
            return False
        try:
            piece = os.read(self._descriptor, 65536)
        except OSError:  # How Linux says that the other end has closed.
            return False
        self._shown += piece
        return bool(piece)

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def wait_for(self, text):
        while text not in self.text:
            assert self.read(), self.text

    def finish(self):
        """Gives the exit status."""
        while self.read():
            pass
        return self.process.wait(timeout=30)


@contextlib.contextmanager
def on_screen(*words, streams=("stdout", "stderr"), columns=80, env=None, **options):
    """Starts a command whose `streams` are a terminal."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    options.update(dict.fromkeys(streams, theirs))
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})}
    with subprocess.Popen(list(map(str, words)), env=env, **options) as process:
        os.close(theirs)
        try:
            yield Screen(process, ours)
        finally:
            process.kill()
            os.close(ours)
