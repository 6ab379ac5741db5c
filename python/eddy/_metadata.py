"""What a file says about itself: statistics, how columns are stored, and what a check finds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import _core
from ._dtype import DType, Field, find_field
from ._read import from_scalar
from ._record import Record


class Statistics(Record):
    """What is known of a column. Bounds leave out nulls and NaN, and None is "not known".

    A bound that is None and exact says that the column has no such value. One that is not exact,
    such as a string cut short, is only a bound.
    """

    min: Any
    max: Any
    min_exact: bool
    max_exact: bool
    null_count: int | None
    nan_count: int | None


class StorageNode(Record):
    """A layout or an encoding, which stands for `instances` stored ones of `size` bytes in all."""

    id: str
    role: str
    is_layout: bool
    is_known: bool
    instances: int
    size: int
    children: list[StorageNode]


class ColumnReport(Record):
    """How a column is stored. If part of this is missing, `problem` says why."""

    name: str
    dtype: DType
    size: int
    plain_size: int | None
    statistics: Statistics
    storage: list[StorageNode]
    problem: str | None


class Finding(Record):
    """A fault in a file, or else a warning about something that Eddy does not rely on."""

    is_fault: bool
    column: str
    rows: range
    message: str


def to_statistics(parts: _core.StatisticsParts) -> Statistics:
    low, high, low_exact, high_exact, null_count, nan_count = parts
    low, low_exact = _to_bound(low, low_exact)
    high, high_exact = _to_bound(high, high_exact)
    return Statistics(low, high, low_exact, high_exact, null_count, nan_count)


def _to_bound(scalar: _core.ScalarHandle | None, is_exact: bool) -> tuple[Any, bool]:
    try:
        return (None, False) if scalar is None else (from_scalar(scalar), is_exact)
    except OverflowError:  # A date outside Python's years.
        return None, False


def to_path(fields: list[Field], keys: Iterable[str | int]) -> tuple[int, ...]:
    """The position of a column, and of a field in each struct below it."""
    path = []
    for key in keys:
        index = find_field(fields, key) if isinstance(key, str) else range(len(fields))[key]
        path.append(index)
        fields = fields[index].dtype.fields
    return tuple(path)


def inspect_column(file: _core.FileHandle, index: int, field: Field) -> ColumnReport:
    size, plain_size, statistics, storage, problem = _core.file_inspect(file, index)
    nodes = _to_nodes(storage)
    return ColumnReport(*field, size, plain_size, to_statistics(statistics), nodes, problem)


def _to_nodes(nodes: list[Any]) -> list[StorageNode]:
    return [
        StorageNode(id, role, is_layout, is_known, instances, size, _to_nodes(children))
        for id, role, is_layout, is_known, instances, size, children in nodes
    ]
