"""The many ways to name rows, turned into the packed 64-bit integers that the extension takes."""

from __future__ import annotations

import operator
import struct
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex, TypeAlias

from . import _core
from ._arrow import ArrowData, import_arrow, is_arrow
from ._dtype import Parts
from ._values import import_numbers

Rows: TypeAlias = SupportsIndex | slice | Iterable[SupportsIndex | range | slice] | ArrowData

RANGE = struct.Struct("QQ")  # The C API's eddy_row_range.


def to_positions(rows: Rows, row_count: int) -> bytes:
    """Each row's position, in order."""
    found = _parse(rows, row_count)
    if isinstance(found, bytes):
        return found
    return b"".join(map(_pack_range, found))


def to_ranges(rows: Rows, row_count: int) -> bytes:
    """The start and stop of each run of rows, in order. A long range costs no more than a row."""
    found: bytes | list[range] | None
    found = _core.pack_positions(tuple(rows)) if type(rows) is list else None
    if found is None:
        found = _parse(rows, row_count)
    if isinstance(found, bytes):
        return _core.row_ranges(found)
    return b"".join(
        RANGE.pack(part.start, part.stop) if part.step == 1 else _core.row_ranges(_pack_range(part))
        for part in found
    )


def _parse(rows: Any, row_count: int) -> bytes | list[range]:
    """Packed positions where there is a quick way to them, or else ranges that are not empty."""
    if isinstance(rows, (list, tuple)):
        return _parse_items(rows, row_count)
    if isinstance(rows, (str, bytes)):
        raise TypeError(f"rows must be integers, ranges or slices, not {type(rows).__name__}")
    if is_arrow(rows):
        return _from_array(import_arrow(rows))
    if isinstance(rows, range) or not isinstance(rows, Iterable):
        return list(_ranges([rows], row_count))
    positions = _from_buffer(rows)
    return _parse_items(list(rows), row_count) if positions is None else positions


def _parse_items(items: list[Any] | tuple[Any, ...], row_count: int) -> bytes | list[range]:
    positions = _core.pack_positions(tuple(items))
    return list(_ranges(items, row_count)) if positions is None else positions


def _ranges(items: Iterable[Any], row_count: int) -> Iterator[range]:
    for item in items:
        if isinstance(item, bool):
            raise TypeError("rows are named by their positions, not by booleans")
        if isinstance(item, slice):
            part = range(*item.indices(row_count))
        elif isinstance(item, range):
            part = item
        else:
            row = operator.index(item)
            part = range(row, row + 1)
        if not part:
            continue
        for end in (part[0], part[-1]):
            if not 0 <= end < row_count:
                raise IndexError(f"row {end} is out of range for {row_count} rows")
        yield part


def _pack_range(rows: range) -> bytes:
    return _core.pack_range(rows.start, rows.step, len(rows))


def _from_buffer(rows: Any) -> bytes | None:
    """Reads a NumPy array or the like, if it holds native numbers in one dimension."""
    numbers = import_numbers(rows)
    return None if numbers is None else _from_array(numbers)


def _from_array(rows: _core.ArrayHandle) -> bytes:
    if _core.array_length(rows) == 0:
        return b""
    dtype = _core.array_dtype(rows)
    if not Parts.of(dtype).is_integer:
        raise TypeError(f"rows must be integers, not {_core.dtype_text(dtype)}")
    if _core.array_null_count(rows) > 0:
        raise ValueError("rows must not be null")
    try:
        return _core.export_integers(rows)
    except OverflowError as error:
        raise IndexError(f"a row's position is too large: {error}") from None
