"""Arrays as bytes. Pickles name the functions that restore them, so those keep their names."""

from __future__ import annotations

import io

from . import _core
from ._node import Node

_OLDEST_READER = "0.95"  # The first that has durations.


def save(array: _core.ArrayHandle) -> bytes | Node:
    """An IPC stream, which keeps encodings, or else for a type that it lacks, Arrow's buffers."""
    stream = io.BytesIO()
    try:
        _core.ipc_write(stream.write, _core.array_dtype(array), iter([array]), _OLDEST_READER)
    except _core.UnsupportedError:
        return Node.of_array(array).copied()
    return stream.getvalue()


def restore(saved: bytes | Node) -> _core.ArrayHandle:
    if isinstance(saved, Node):
        return saved.to_array()
    array = _core.ipc_next(_core.ipc_start(io.BytesIO(saved).read))
    if array is None:
        raise _core.FormatError("the pickle holds no array")
    return array
