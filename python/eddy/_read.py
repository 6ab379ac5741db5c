"""Arrays and scalars as Python's values: those that pyarrow would give, less nanoseconds."""

from __future__ import annotations

import decimal
import itertools
import struct
from collections.abc import Callable
from typing import Any, TypeAlias

from . import _core, _time
from ._dtype import Kind, Parts
from ._node import NUMBER_CODES, Node

_Converter: TypeAlias = Callable[[Any], Any] | None  # None leaves a value as it is.


def to_list(array: _core.ArrayHandle) -> list[Any]:
    if Node.of_dtype(_core.array_dtype(array)).has_variant:
        computed = _core.array_compute(array, 0)
        rows = range(_core.array_length(array))
        return [from_scalar(_core.array_get(computed, row)) for row in rows]
    node = Node.of_array(array)
    return read_rows(node, 0, node.length)


def to_exact_list(array: _core.ArrayHandle) -> list[Any]:
    """The same for making literals of, with temporal values as Ticks."""
    parts = Parts.of(_core.array_dtype(array))
    if not parts.temporal:
        return to_list(array)
    node = Node.of_array(array)
    counts = _stored(node, 0, node.length)
    return _convert_all(lambda n: _time.Ticks(n, parts.temporal, parts.unit, parts.zone), counts)


def read_rows(node: Node, start: int, count: int) -> list[Any]:
    # Conversion comes second, since it could fail on what a null at any level hides.
    return _convert_all(_converter(node), _stored(node, start, count))


def _stored(node: Node, start: int, count: int) -> list[Any]:
    """Rows as numbers, bytes, text, lists and tuples."""
    if count == 0 or node.format == "n":
        return [None] * count
    first = node.offset + start
    read = _read_nested if node.format.startswith("+") else _read_flat
    values = read(node, first, first + count)
    valid = node.valid_rows(start, count)
    if valid is None:
        return values
    return [value if is_valid else None for value, is_valid in zip(values, valid, strict=True)]


def _numbers(buffer: Any, code: Any, first: int, stop: int) -> list[Any]:
    if code == "e":
        return list(struct.unpack_from(f"{stop - first}e", buffer, 2 * first))
    return list(buffer.cast(code)[first:stop].tolist())


def _read_flat(node: Node, first: int, stop: int) -> list[Any]:
    format, data = node.format, node.buffers[1]
    if format == "tin":
        return [_interval(data[16 * row : 16 * (row + 1)]) for row in range(first, stop)]
    if format in NUMBER_CODES or format.startswith("t"):
        return _numbers(data, node.code, first, stop)
    if format == "b":
        return _numbers(memoryview(_core.unpack_bits(data, first, stop)), "?", 0, stop - first)
    if format[0] in "dw":
        size = node.decimal_size if format[0] == "d" else node.parameters[0]
        data = bytes(data[first * size : stop * size])
        return [data[at : at + size] for at in range(0, len(data), size)]
    offsets = _numbers(data, node.code, first, stop + 1)
    heap = bytes(node.buffers[2][offsets[0] : offsets[-1]])
    if format in "zZ":
        return _split(heap, offsets)
    if heap.isascii():
        return _split(heap.decode(), offsets)
    return [text.decode(errors="replace") for text in _split(heap, offsets)]


def _split(items: Any, offsets: list[int]) -> list[Any]:
    """`items` start at the first offset."""
    base = offsets[0]
    return [items[low - base : high - base] for low, high in itertools.pairwise(offsets)]


def _read_nested(node: Node, first: int, stop: int) -> list[Any]:
    format, count = node.format, stop - first
    if format == "+s":
        fields = [_stored(child, first, count) for child in node.children]
        return list(zip(*fields, strict=True)) if fields else [()] * count
    if format.startswith("+u"):
        columns = (_stored(child, first, count) for child in node.children)
        by_tag = dict(zip(node.parameters, columns, strict=True))
        tags = node.buffers[0][first:stop]
        return [(tag, by_tag[tag][row]) for row, tag in enumerate(tags)]
    (element,) = node.children
    if format.startswith("+w"):
        (size,) = node.parameters
        items = _stored(element, first * size, count * size)
        return [items[row * size : (row + 1) * size] for row in range(count)]
    if format.startswith("+v"):
        offsets, sizes = (_numbers(data, node.code, first, stop) for data in node.buffers[1:])
        return [_stored(element, *span) for span in zip(offsets, sizes, strict=True)]
    offsets = _numbers(node.buffers[1], node.code, first, stop + 1)
    return _split(_stored(element, offsets[0], offsets[-1] - offsets[0]), offsets)


def _convert(convert: _Converter, value: Any) -> Any:
    return value if convert is None or value is None else convert(value)


def _convert_all(convert: _Converter, values: list[Any]) -> list[Any]:
    if convert is None:
        return values
    return [None if value is None else convert(value) for value in values]


def _converter(node: Node) -> _Converter:
    format = node.format
    if format.startswith("t") and format != "tin":
        return _time.converter(*_time.parse_format(format))
    if format.startswith("d"):
        scale = node.parameters[1]
        return lambda stored: _decimal(stored, scale)
    if format.startswith("w"):
        return _uuid
    if format == "+m":
        key, value = map(_converter, node.children[0].children)
        return lambda entries: [(_convert(key, k), _convert(value, v)) for k, v in entries]
    inner = [_converter(child) for child in node.children]
    if format.startswith("+u"):
        by_tag = dict(zip(node.parameters, inner, strict=True))
        return lambda tagged: _convert(by_tag[tagged[0]], tagged[1])
    if format == "+s":
        names = [child.name for child in node.children]
        if any(inner):
            return lambda row: dict(zip(names, map(_convert, inner, row), strict=True))
        return lambda row: dict(zip(names, row, strict=True))
    return (lambda items: _convert_all(inner[0], items)) if any(inner) else None


def _decimal(stored: bytes, scale: int) -> decimal.Decimal:
    # From text, since arithmetic would round to the decimal context's precision.
    return decimal.Decimal(f"{int.from_bytes(stored, 'little', signed=True)}E{-scale}")


def _interval(stored: bytes) -> _time.Interval:
    return _time.Interval(*struct.unpack_from("iiq", stored))


def _uuid(stored: bytes) -> Any:
    import uuid  # Slow to import, and seldom needed.

    return uuid.UUID(bytes=stored)


def from_scalar(scalar: _core.ScalarHandle) -> Any:
    dtype, stored = _core.scalar_parts(scalar)
    if stored is None:
        return None
    parts = Parts.of(dtype)
    if parts.temporal:
        return _time.converter(parts.temporal, parts.unit, parts.zone)(stored)
    if parts.extension_id == "eddy.interval":
        return _interval(stored)
    if parts.storage_kind == Kind.DECIMAL:
        return _decimal(stored, parts.scale)
    if not isinstance(stored, list):
        return stored
    items = [from_scalar(item) for item in stored]
    if parts.extension_id == "vortex.uuid":
        return _uuid(bytes(items))
    if parts.storage_kind == Kind.STRUCT:
        names = [name for name, _ in _core.dtype_fields(dtype)]
        return dict(zip(names, items, strict=True))
    if parts.storage_kind == Kind.MAP:
        return [tuple(entry.values()) for entry in items]
    return items[0] if parts.storage_kind in (Kind.VARIANT, Kind.UNION) else items
