"""Scans: a query on a file, which can be read any number of times."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from . import _core
from ._array import Array
from ._dtype import Schema


class Scan:
    """The rows that `File.scan()` asked for, as an Arrow stream.

    Give it to `pyarrow.table()`, `polars.DataFrame()`, DuckDB or the like. Each use is a new pass
    over the file.
    """

    __slots__ = ("_latest", "_query", "_unread")

    def __init__(self, query: _core.Query) -> None:
        self._query = query
        # Starting a pass checks the query, and the first reader gets that pass.
        self._latest = _core.query_start(query)
        self._unread = [self._latest]

    @property
    def schema(self) -> Schema:
        export = functools.partial(_core.query_arrow_schema, self._query)
        return Schema(_core.query_dtype(self._query), export)

    @property
    def counters(self) -> dict[str, int]:
        """The work of the latest pass so far, by kind."""
        return _core.pass_counters(self._latest)

    def explain(self) -> str:
        """Says what was pushed down, and what the latest pass has skipped so far."""
        return _core.pass_explain(self._latest)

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

    def _start(self) -> _core.PassHandle:
        try:
            reading = self._unread.pop()  # Atomic, so two threads cannot share a pass.
        except IndexError:
            reading = None
        if reading is None:
            reading = _core.query_start(self._query)
        self._latest = reading
        return reading
