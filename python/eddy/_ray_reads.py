"""Dividing a read into tasks, and running one. Nothing here needs Ray."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ._arrow import ArrowField
from ._arrow_filters import parse, push_down
from ._expr import Expr
from ._file import File
from ._pushdown import Filter, all_of, to_where
from ._ray_files import Catalog, Member
from ._scanner import Layout

_SAMPLE_ROWS = 256
_SAMPLE_BYTES = 1 << 20  # As stored. Rows may be whole images.
_ALL_ROWS = 1 << 62
# With several splits to a task, tasks can be evened out and still end where chunks do.
_SPLITS_PER_TASK = 4


class Residual(NamedTuple):
    """A host's filter that has no exact translation, so the host applies it to each batch."""

    columns: frozenset[str]
    apply: Callable[[Any], Any]


class Request(NamedTuple):
    """What is wanted of a table."""

    table_schema: Any
    columns: tuple[str, ...]
    where: Filter = True
    residuals: tuple[Residual, ...] = ()

    @staticmethod
    def of(table_schema: Any) -> Request:
        return Request(table_schema, tuple(table_schema.names))

    @property
    def schema(self) -> Any:
        return pa.schema(map(self.table_schema.field, self.columns))

    @property
    def is_filtered(self) -> bool:
        return self.where is not True or bool(self.residuals)

    @property
    def columns_to_scan(self) -> list[str]:
        extra = (name for residual in self.residuals for name in sorted(residual.columns))
        return list(dict.fromkeys([*self.columns, *extra]))

    def select(self, columns: Sequence[str]) -> Request:
        self._check_names(columns)
        if len(set(columns)) < len(columns):
            raise ValueError(f"a column is asked for twice: {list(columns)}")
        return self._replace(columns=tuple(columns))

    def filter(self, where: Filter) -> Request:
        return self._replace(where=all_of(self.where, where))

    def filter_as_host(self, expression: Any, apply: Callable[[Any], Any]) -> Request:
        """Keeps the rows that `apply` keeps of a table. `expression` is pyarrow's, or None."""
        parsed = None if expression is None else parse(expression)
        columns = self.columns if parsed is None else sorted(parsed.columns)
        self._check_names(columns)
        pushed, is_whole = push_down(parsed, ArrowField.of(self.table_schema))
        residuals = () if is_whole else (Residual(frozenset(columns), apply),)
        return self.filter(pushed)._replace(residuals=self.residuals + residuals)

    def _check_names(self, names: Sequence[str]) -> None:
        known = set(self.columns)
        for name in names:
            if name not in known:
                raise ValueError(f"there is no column {name!r}; there are {list(self.columns)}")


class Piece(NamedTuple):
    """The rows that a task reads of one file."""

    member: Member
    rows: list[range]


class Task(NamedTuple):
    request: Request
    pieces: list[Piece]
    size: int  # A guess of its bytes in memory, before any filter.

    @property
    def row_count(self) -> int | None:
        """None unless it is certain."""
        if self.request.is_filtered and self.pieces:
            return None
        return sum(len(rows) for piece in self.pieces for rows in piece.rows)

    def run(self, threads: int = 1) -> Iterator[Any]:
        """Gives tables in the request's schema: at least one, and none empty unless it is alone."""
        is_empty = True
        for piece in self.pieces:
            for table in _read(piece.member.open(), piece.rows, self.request, threads):
                if table.num_rows > 0:
                    is_empty = False
                    yield table
            piece.member.check_stamp()
        if is_empty:
            yield empty_table(self.request.schema)


def empty_table(schema: Any) -> Any:
    """pyarrow's own fails on some extension types."""
    return pa.Table.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)


def _read(file: File, rows: list[range], request: Request, threads: int) -> Iterator[Any]:
    where = to_where(request.where)
    names = request.columns_to_scan
    if not names:
        (total,) = file.scan("count(*) AS n", where, rows=rows, threads=threads)
        yield _apply_residuals(pa.table({"": pa.nulls(int(total["n"][0]))}), request)
        return
    schema = pa.schema(map(request.table_schema.field, names))
    scan = Layout(file).scan(file, names, where=where, rows=rows, threads=threads)
    for batch in map(pa.record_batch, scan._arrow_batches()):
        columns = list(map(_as_type, batch.columns, schema.types))
        yield _apply_residuals(pa.Table.from_arrays(columns, schema=schema), request)


def _apply_residuals(table: Any, request: Request) -> Any:
    for residual in request.residuals:
        table = residual.apply(table)
    return table.select(request.columns)


def _as_type(column: Any, type: Any) -> Any:
    """A file may lay a column out in another way than the table does."""
    return column if column.type == type else column.cast(type)


class _Split(NamedTuple):
    file: int  # Its position in the catalog.
    rows: range
    size: float


class Plan:
    """A request on a table. It does each step of planning once, however often Ray asks."""

    def __init__(self, catalog: Catalog, request: Request) -> None:
        self.catalog = catalog
        self.request = request
        self._tasks: dict[int, list[Task]] = {}

    @property
    def size(self) -> int:
        """A guess of the bytes in memory of the rows that statistics leave open."""
        return math.ceil(sum(split.size for split in self._open_splits))

    def tasks(self, count: int) -> list[Task]:
        """From 1 to `count` tasks of about one size, whose rows in turn are in file order."""
        if count not in self._tasks:
            groups = _balance(self._splits(count), count)
            self._tasks[count] = [self._task(group) for group in groups]
        return self._tasks[count]

    @property
    def _where(self) -> Expr | None:
        return to_where(self.request.where)

    @functools.cached_property
    def _open_splits(self) -> list[_Split]:
        """The longest runs of rows that partitions and statistics do not rule out."""
        catalog, where = self.catalog, self._where
        runs = catalog.store.map(
            lambda index: catalog.file(index).splits(_ALL_ROWS, where=where),
            range(len(catalog.members)),
        )
        kept = {index: found for index, found in enumerate(runs) if found}
        sizes = _row_sizes(catalog, kept, self.request)
        return [
            _Split(index, rows, len(rows) * sizes[index]) for index in kept for rows in kept[index]
        ]

    def _splits(self, count: int) -> list[_Split]:
        if count == 1:
            return self._open_splits
        wanted_size = self.size / count / _SPLITS_PER_TASK
        row_sizes = {split.file: split.size / len(split.rows) for split in self._open_splits}
        splits = []
        for index, row_size in row_sizes.items():
            ranges = self.catalog.file(index).splits(
                math.ceil(wanted_size / row_size), where=self._where
            )
            splits += [_Split(index, rows, len(rows) * row_size) for rows in ranges]
        return splits

    def _task(self, splits: list[_Split]) -> Task:
        by_file: dict[int, list[range]] = {}
        for split in splits:
            ranges = by_file.setdefault(split.file, [])
            if ranges and ranges[-1].stop == split.rows.start:
                ranges[-1] = range(ranges[-1].start, split.rows.stop)
            else:
                ranges.append(split.rows)
        pieces = [Piece(self.catalog.members[index], rows) for index, rows in by_file.items()]
        return Task(self.request, pieces, math.ceil(sum(split.size for split in splits)))


def _balance(splits: list[_Split], count: int) -> list[list[_Split]]:
    """Cuts the total size in equal shares. A split goes to the one in which its middle lies."""
    total = sum(split.size for split in splits)
    groups: dict[int, list[_Split]] = {}
    before = 0.0
    for split in splits:
        share = int((before + split.size / 2) / total * count)
        groups.setdefault(min(share, count - 1), []).append(split)
        before += split.size
    return list(groups.values()) or [[]]


def _row_sizes(
    catalog: Catalog, runs: dict[int, list[range]], request: Request
) -> dict[int, float]:
    """The bytes in memory of a row of each of these files, and at least 1.

    Text and lists are measured on a few rows of the largest file, and are taken to be longer in
    files that store more bytes for a row.
    """
    fixed = 1.0
    varying = []
    for field in request.schema:
        try:
            fixed += field.type.bit_width / 8
        except ValueError:
            varying.append(field.name)
    if not varying or not runs:
        return dict.fromkeys(runs, fixed)
    files = {index: catalog.file(index) for index in runs}
    largest = max(files, key=lambda index: files[index].size)
    stored = {index: file.size / len(file) for index, file in files.items()}
    count = min(_SAMPLE_ROWS, math.ceil(_SAMPLE_BYTES / stored[largest]))
    rows = max(runs[largest], key=len)[:count]
    sample = _read(files[largest], [rows], Request(request.table_schema, tuple(varying)), 1)
    measured = sum(table.nbytes for table in sample) / len(rows)
    return {index: fixed + measured * stored[index] / stored[largest] for index in files}
