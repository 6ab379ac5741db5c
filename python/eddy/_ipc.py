"""Reading and writing Vortex's IPC stream."""

from __future__ import annotations

import functools
import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, cast

from . import _core
from ._array import Array, array
from ._arrow import ArrowData, is_arrow
from ._dtype import DType
from ._sinks import Writable, write_all
from ._sources import Readable


def write_ipc(
    data: ArrowData | Iterable[ArrowData], file: Writable, *, oldest_reader: str | None = None
) -> None:
    """Writes one array or table, or each of several, to a binary file as a Vortex IPC stream.

    Arrays are sent in the encodings that they have, so compress them first to send fewer bytes.
    Pending work is done. The file is neither flushed nor closed.

    oldest_reader: the oldest release of Vortex that must read the stream, such as "0.60".
    """
    if isinstance(file, io.TextIOBase) or not hasattr(file, "write"):
        raise TypeError(f"expected a binary file, not {type(file).__name__}")
    is_one = is_arrow(data) and not isinstance(data, IpcStream)
    parts = cast("Iterable[ArrowData]", [data] if is_one else data)
    handles = (array(part)._handle for part in parts)
    if isinstance(data, IpcStream):
        dtype = data._dtype
    elif (first := next(handles, None)) is not None:
        dtype = _core.array_dtype(first)
        handles = (handle for handle in itertools.chain([first], handles))
    else:
        raise ValueError("a stream takes its dtype from its first array, and there is none")
    _core.ipc_write(functools.partial(write_all, file), dtype, handles, oldest_reader)


def read_ipc(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview | Readable,
) -> IpcStream:
    """Opens a Vortex IPC stream from its bytes, a path or a binary file, and reads its dtype."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        return IpcStream(functools.partial(io.BytesIO, bytes(source)))
    if isinstance(source, (str, os.PathLike)):
        return IpcStream(functools.partial(_open_binary, os.path.abspath(source)))
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise TypeError(f"expected bytes, a path or a binary file, not {type(source).__name__}")
    return IpcStream(source)


def _open_binary(path: str) -> BinaryIO:
    return open(path, "rb")


class IpcStream:
    """The arrays of a stream, which stay compressed until their values are asked for.

    Iterate over it, or give it to `pyarrow.table()` or the like. Each use of bytes or a path is a
    new pass. A file object can be read once, and is not closed.
    """

    __slots__ = ("_dtype", "_reopen", "_unread")

    def __init__(self, source: Readable | Callable[[], BinaryIO]) -> None:
        self._reopen: Callable[[], BinaryIO] | None = None
        self._unread: list[_core.IpcHandle] = []
        if hasattr(source, "read"):
            self._unread.append(_core.ipc_start(source.read))
            self._dtype = _core.ipc_dtype(self._unread[0])
        else:
            self._reopen = source
            with source() as file:
                self._dtype = _core.ipc_dtype(_core.ipc_start(file.read))

    @property
    def dtype(self) -> DType:
        """That of every array. It is a struct if the stream holds a table."""
        return DType(self._dtype)

    def __iter__(self) -> Iterator[Array]:
        return map(Array, self._arrays())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.export_arrays(self._dtype, self._arrays())

    def __repr__(self) -> str:
        return f"<eddy.IpcStream of {self.dtype}>"

    # A pass starts at its first array, since some consumers ask for a stream only for its schema.
    def _arrays(self) -> Iterator[_core.ArrayHandle]:
        if self._reopen is not None:
            with self._reopen() as file:
                yield from self._read(_core.ipc_start(file.read))
            return
        try:
            reading = self._unread.pop()  # Atomic, so two threads cannot share a pass.
        except IndexError:
            raise ValueError("a stream from a file object can be read only once") from None
        yield from self._read(reading)

    def _read(self, reading: _core.IpcHandle) -> Iterator[_core.ArrayHandle]:
        if not _core.dtype_equal(_core.ipc_dtype(reading), self._dtype):
            raise ValueError("the stream's dtype has changed since it was opened")
        while (handle := _core.ipc_next(reading)) is not None:
            yield handle
