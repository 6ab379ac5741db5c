"""Arrow's types and buffers as plain tuples: what Python code reads and builds arrays through."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

from . import _core

NULLABLE = 2  # ARROW_FLAG_NULLABLE.
_PLAIN_STRINGS = 1

# Arrow's formats of numbers, and their codes in the modules struct and array, and in NumPy.
NUMBER_CODES = dict(zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True))


class Node(NamedTuple):
    """A field of the Arrow C data interface, and perhaps its rows. An empty buffer is missing."""

    format: str
    children: tuple[Node, ...] = ()
    name: str = ""
    metadata: bytes | None = None
    flags: int = NULLABLE
    length: int = 0
    offset: int = 0
    buffers: tuple[Any, ...] = ()

    @staticmethod
    def of_dtype(dtype: _core.DTypeHandle) -> Node:
        return _from_tuple(_core.arrow_node(_core.export_dtype(dtype), None))

    @staticmethod
    def of_array(array: _core.ArrayHandle) -> Node:
        """Computes the array. The buffers are read-only views, which keep their memory."""
        return _from_tuple(_core.arrow_node(*_core.export_array(array, _PLAIN_STRINGS)))

    @staticmethod
    def of_numbers(format: str, data: Any, length: int) -> Node:
        return Node(format, length=length, buffers=(b"", data))

    def to_dtype(self) -> _core.DTypeHandle:
        return _core.import_dtype(_core.node_schema(self))

    def to_array(self) -> _core.ArrayHandle:
        """Shares the buffers."""
        return _core.import_array(_core.node_schema(self), _core.node_array(self))

    def copied(self) -> Node:
        children = tuple(child.copied() for child in self.children)
        return self._replace(children=children, buffers=tuple(map(bytes, self.buffers)))

    @property
    def extension(self) -> bytes:
        """The name of the extension type, if any. Eddy makes it the first value of the metadata."""
        if self.metadata is None:
            return b""
        _, key_size = struct.unpack_from("ii", self.metadata)
        (size,) = struct.unpack_from("i", self.metadata, 8 + key_size)
        return self.metadata[12 + key_size :][:size]

    @property
    def has_variant(self) -> bool:
        is_variant = self.extension == b"arrow.parquet.variant"
        return is_variant or any(child.has_variant for child in self.children)

    @property
    def parameters(self) -> list[int]:
        """The numbers after the colon: a size, a precision and a scale, or a union's tags."""
        return [int(number) for number in self.format.partition(":")[2].split(",")]

    @property
    def code(self) -> str:
        """The struct code of the numbers, ticks or offsets that follow the validity."""
        if self.format in NUMBER_CODES:
            return NUMBER_CODES[self.format]
        return "i" if self.format in ("tdD", "tts", "ttm", "u", "z", "+l", "+vl", "+m") else "q"

    @property
    def decimal_size(self) -> int:
        return 32 if self.format.endswith(",256") else 16

    def valid_rows(self, start: int, count: int) -> bytearray | None:
        """A 0 or 1 for each of these rows, or None if none of them is null."""
        if self.format.startswith("+u") or not self.buffers or not self.buffers[0]:
            return None
        first = self.offset + start
        flags = _core.unpack_bits(self.buffers[0], first, first + count)
        return flags if 0 in flags else None


def _from_tuple(items: tuple[Any, ...]) -> Node:
    format, children, *rest = items
    return Node(format, tuple(map(_from_tuple, children)), *rest)


def list_of(element: Node, size: int | None = None) -> Node:
    return Node("+l" if size is None else f"+w:{size}", (element._replace(name="item"),))


def struct_of(fields: dict[str, Node]) -> Node:
    for name in fields:
        if not isinstance(name, str):
            raise TypeError(f"a field's name must be text, not {type(name).__name__}")
    return Node("+s", tuple(field._replace(name=name) for name, field in fields.items()))


def range_array(rows: range) -> _core.ArrayHandle:
    if rows and not all(-(2**63) <= end < 2**63 for end in (rows[0], rows[-1])):
        raise OverflowError(f"{rows} does not fit in 64 bits")
    packed = _core.pack_range(rows.start, rows.step, len(rows))
    return Node.of_numbers("l", packed, len(rows)).to_array()


def number_format(code: str, size: int) -> str | None:
    """Arrow's format for native numbers with this code of the buffer protocol, if it has one."""
    if code in ("e", "f", "d"):
        return {"e": "e", "f": "f", "d": "g"}[code]
    if len(code) != 1 or code.lower() not in "bhilqn":
        return None
    signed = {1: "c", 2: "s", 4: "i", 8: "l"}[size]
    return signed if code.islower() else signed.upper()
