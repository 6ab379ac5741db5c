"""Python's file objects, as sources that any thread may read at any place."""

from __future__ import annotations

import functools
import io
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

from ._arrow import is_instance

Ranges: TypeAlias = list[tuple[int, int]]
"""Offsets and sizes."""

# What a request costs, in the bytes that could be read instead.
LOCAL_COST = 1 << 14
REMOTE_COST = 1 << 20


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Seekable(Readable, Protocol):
    def seek(self, offset: int, whence: int = ..., /) -> object: ...
    def tell(self) -> int: ...


Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Seekable


class HostSource(NamedTuple):
    """The C API's eddy_host_source."""

    read: Callable[[Ranges], list[bytes]]
    size: int
    name: bytes
    request_cost: int


class _Position:
    """The right to move one file object's position, however many sources read it."""

    def __init__(self, file: Seekable) -> None:
        self._file = file
        self.lock = threading.RLock()

    def size(self) -> int:
        with self.lock:
            self._file.seek(0, os.SEEK_END)
            return self._file.tell()

    def read_at(self, size: int, offset: int) -> bytes:
        with self.lock:
            self._file.seek(offset)
            return self._file.read(size)


_positions: weakref.WeakValueDictionary[int, _Position] = weakref.WeakValueDictionary()
_positions_lock = threading.Lock()


def _unlock_in_child() -> None:
    global _positions_lock
    _positions_lock = threading.Lock()
    for position in _positions.values():
        position.lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_child)


def is_seekable(file: Any) -> bool:
    return hasattr(file, "seek") and (not hasattr(file, "seekable") or file.seekable())


def check_binary(file: object) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError('the file is open as text: open it with mode "rb"')


def from_file(file: Any, request_cost: int = LOCAL_COST) -> HostSource:
    """All of the file, wherever its position is."""
    check_binary(file)
    if not is_seekable(file):
        raise io.UnsupportedOperation("the file cannot seek: give its bytes, as from read()")
    with _positions_lock:
        position = _positions.setdefault(id(file), _Position(file))
    read_at: Callable[[int, int], bytes] = position.read_at
    if _is_plain_file(file):
        # A forked process shares the descriptor's position, which no lock of ours can guard.
        file.flush()
        read_at = functools.partial(_read_descriptor, file)
    elif is_instance(file, "pyarrow", "NativeFile"):
        read_at = file.read_at
    elif is_instance(file, "fsspec.spec", "AbstractBufferedFile"):
        request_cost = REMOTE_COST
    name = getattr(file, "name", None)
    name = name if isinstance(name, str) else f"<{type(file).__name__}>"
    read = functools.partial(read_ranges, read_at)
    return HostSource(read, position.size(), os.fsencode(name), request_cost)


def _is_plain_file(file: Any) -> bool:
    """Having a descriptor is not enough: a gzip file's holds other bytes than it gives."""
    if is_instance(file, "fsspec.implementations.local", "LocalFileOpener"):
        file = file.f
    if type(file) in (io.BufferedReader, io.BufferedRandom):
        file = file.raw
    return type(file) is io.FileIO


def _read_descriptor(file: io.IOBase, size: int, offset: int) -> bytes:
    return os.pread(file.fileno(), size, offset)


def read_ranges(read_at: Callable[[int, int], bytes], ranges: Ranges) -> list[bytes]:
    """A read may give fewer bytes than it was asked for, and gives none at the end."""
    results = []
    for offset, size in ranges:
        pieces = []
        while size > 0 and (piece := read_at(size, offset)):
            pieces.append(piece)
            offset += len(piece)
            size -= len(piece)
        results.append(b"".join(pieces))
    return results
