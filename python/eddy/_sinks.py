"""Python's file objects and file systems, as places to write a file."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import posixpath
from typing import Any, Protocol

from ._filesystems import FileSystem


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


def write_all(file: Writable, data: bytes) -> None:
    """An unbuffered file may take only some of the bytes."""
    while data:
        taken = file.write(data)
        if not isinstance(file, io.RawIOBase):
            return
        if not isinstance(taken, int) or taken <= 0:
            raise BlockingIOError("the file takes no more bytes for now")
        data = data[taken:]


class Upload:
    """A file that is written under a hidden name, and moved to its path once it is whole."""

    def __init__(self, system: FileSystem, path: str) -> None:
        self._system = system
        self._path = system.normalize(path)
        if system.is_folder(self._path):  # A move would put the file inside, under its hidden name.
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        name = f".eddy-{os.urandom(8).hex()}.tmp"
        self._hidden = posixpath.join(posixpath.dirname(self._path), name)
        self._file: Any = None
        self._process = os.getpid()

    def write(self, data: bytes, /) -> None:
        if self._file is None:
            self._file = self._system.create(self._hidden)
        self._file.write(data)

    def commit(self) -> None:
        self._file.close()
        self._system.move(self._hidden, self._path)
        self._file = None

    def discard(self) -> None:
        """Whatever fails here must not hide the error that led to it."""
        if self._file is None or self._process != os.getpid():
            return
        file, self._file = self._file, None
        with contextlib.suppress(Exception):
            file.close()
        with contextlib.suppress(Exception):
            self._system.remove(self._hidden)

    def __del__(self) -> None:
        if hasattr(self, "_process"):
            self.discard()
