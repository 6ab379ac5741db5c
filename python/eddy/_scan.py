"""Scans: a query on a file, which can be read any number of times."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import _core
from ._array import Array
from ._arrow import Batch, strings_code
from ._expr import Expr, Outputs, output_handles
from ._origin import Origin
from ._rows import RANGE
from ._schema import Schema
from ._table import Table

# A notebook's view of a scan with a filter looks no further than this.
_MOST_ROWS_TO_SEARCH = 1 << 16


class Query(NamedTuple):
    """The C API's eddy_scan_options, in the order that the extension reads them."""

    file: _core.FileHandle
    select: str | None
    outputs: tuple[tuple[str, _core.ExprHandle], ...]
    where: str | None
    filter: _core.ExprHandle | None
    row_ranges: bytes | None
    deleted_rows: bytes | None
    row_index: str | None
    limit: int  # Negative for none.
    pruning: bool
    dictionaries: bool
    threads: int
    strings: int
    checksums: bool
    calls_python: bool


class Scan(Table):
    """The rows that `File.scan()` asked for, as an Arrow stream.

    Give it to `pyarrow.table()`, `polars.DataFrame()`, DuckDB or the like. Each use is a new pass
    over the file.
    """

    __slots__ = ("_filter", "_latest", "_origin", "_outputs", "_query", "_unread")

    def __init__(self, query: Query, origin: Origin, outputs: Outputs, filter: Expr | None) -> None:
        # These three are what the query's handles were made from, for pickling.
        self._origin = origin
        self._outputs = outputs
        self._filter = filter
        self._query = query
        # Starting a pass checks the query, and the first reader gets that pass.
        self._latest = _core.query_start(query)
        self._unread = [self._latest]

    @property
    def schema(self) -> Schema:
        """The columns' names and types."""
        export = functools.partial(_core.query_arrow_schema, self._query)
        return Schema(_core.query_dtype(self._query), export)

    def counters(self) -> dict[str, int]:
        """The work of the latest pass so far, by kind."""
        return _core.pass_counters(self._reported())

    def explain(self) -> str:
        """Says what was pushed down, and what the latest pass has skipped so far."""
        return _core.pass_explain(self._reported())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.pass_stream(self._start())

    def __iter__(self) -> Iterator[Array]:
        """Each batch as an array of structs. Errors keep their classes, unlike in a stream."""
        reading = self._start()
        try:
            while (batch := _core.pass_next(reading)) is not None:
                yield Array(batch)
        finally:
            _core.pass_close(reading)

    def __repr__(self) -> str:
        return f"<eddy.Scan of {', '.join(self.schema.names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        options = self._query._asdict()
        del options["file"], options["outputs"], options["filter"]
        return restore_scan, (self._origin, self._outputs, self._filter, options)

    def _repr_html_(self) -> str:
        return self._show(f"eddy.Scan, {len(self.schema)} columns")

    def _with_plain_strings(self) -> Table:
        if not self._has_views():
            return self
        return self._changed(strings=strings_code("plain"))

    def _arrow_batches(self) -> Iterator[Batch]:
        reading = self._start()
        try:
            while (capsules := _core.pass_next_arrow(reading)) is not None:
                yield Batch(capsules)
        finally:
            _core.pass_close(reading)

    def _first_rows(self, count: int) -> tuple[Iterable[Array], str]:
        query = self._query
        if any(map(len, self._changed(row_ranges=b"", threads=1))):  # A row out of none.
            return [], "The aggregates are not computed until the scan is read."
        limit = count if query.limit < 0 else min(count, query.limit)
        ranges = query.row_ranges
        if ranges is None:
            ranges = RANGE.pack(0, _core.file_row_count(query.file))
        first = _first_of_ranges(ranges, _MOST_ROWS_TO_SEARCH)
        batches = list(self._changed(row_ranges=first, limit=limit, threads=1))
        if first != ranges and sum(map(len, batches)) < limit:
            return batches, f"Only the first {_MOST_ROWS_TO_SEARCH:,} rows were searched."
        return batches, ""

    def _changed(self, **changes: Any) -> Scan:
        return Scan(self._query._replace(**changes), self._origin, self._outputs, self._filter)

    def _reported(self) -> _core.PassHandle:
        if _core.pass_is_inherited(self._latest):
            self._latest = _core.query_start(self._query)
        return self._latest

    def _start(self) -> _core.PassHandle:
        try:
            reading = self._unread.pop()  # Atomic, so two threads cannot share a pass.
        except IndexError:
            reading = None
        if reading is None or _core.pass_is_inherited(reading):
            reading = _core.query_start(self._query)
        self._latest = reading
        return reading


def restore_scan(
    origin: Origin, outputs: Outputs, filter: Expr | None, options: dict[str, Any]
) -> Scan:
    query = Query(
        file=origin.open(),
        outputs=output_handles(outputs),
        filter=None if filter is None else filter._handle,
        **options,
    )
    return Scan(query, origin, outputs, filter)


def _first_of_ranges(ranges: bytes, count: int) -> bytes:
    kept = []
    for start, stop in RANGE.iter_unpack(ranges):
        if count == 0:
            break
        size = min(stop - start, count)
        kept.append(RANGE.pack(start, start + size))
        count -= size
    return b"".join(kept)
