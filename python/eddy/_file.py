"""Opening Vortex files, and asking for their rows."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Iterable
from typing import Self, TypeAlias

from . import _core
from ._arrow import Strings, strings_code
from ._dtype import Schema
from ._expr import Expr, Selection, to_outputs
from ._metadata import ColumnReport, Finding, Statistics, inspect_column, to_path, to_statistics
from ._rows import Rows, to_positions, to_ranges
from ._scan import Scan

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview

_NO_LIMIT = -1
_MAX_THREADS = 1024

# Finding out reads cgroup files, which takes longer than a small scan.
_available_threads = functools.cache(_core.available_threads)
os.register_at_fork(after_in_child=_available_threads.cache_clear)


def open(source: Source | Iterable[Source]) -> File:
    """Opens a Vortex file, by its path or from its bytes, and reads only its footer.

    Several files become one table, with their columns matched by name.
    """
    if isinstance(source, (str, bytes, bytearray, memoryview, os.PathLike)):
        return File(_open_one(source))
    if not isinstance(source, Iterable) or hasattr(source, "read"):
        raise TypeError(f"expected a path, bytes or a list of paths, not {type(source).__name__}")
    handles = [_open_one(item) for item in source]
    if not handles:
        raise ValueError("there is no file to open: the list is empty")
    return File(_core.concatenate_files(*handles))


def _open_one(source: Source) -> _core.FileHandle:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return _core.open_memory(source)
    return _core.open_path(os.fspath(source))


class File:
    """An open file, which any number of threads may scan at once. `eddy.open()` makes one."""

    __slots__ = ("_handle",)

    def __init__(self, handle: _core.FileHandle) -> None:
        self._handle: _core.FileHandle | None = handle

    @property
    def schema(self) -> Schema:
        handle = self._open_handle()
        return Schema(_core.file_dtype(handle), functools.partial(_arrow_schema, handle))

    @property
    def size(self) -> int:
        """The bytes of the file, or of all the files of a table."""
        return _core.file_size(self._open_handle())

    @property
    def metadata(self) -> dict[str, bytes]:
        """The pairs that the writer attached; of several files, those that all have alike."""
        return _core.file_metadata(self._open_handle())

    def scan(
        self,
        select: str | Selection | None = None,
        where: str | Expr | None = None,
        *,
        rows: Rows | None = None,
        limit: int | None = None,
        threads: int | None = None,
        strings: Strings = None,
        row_index: str | None = None,
        deleted: Rows | None = None,
        dictionaries: bool = False,
        pruning: bool = True,
        checksums: bool = True,
    ) -> Scan:
        """Checks a query, and gives a scan that reads nothing until it is used.

        select: SQL text (columns, expressions with AS, or aggregates), or else an Expr, a list of
            those and of exact names, or a dict of such items by the names that they are to have.
        where: SQL text or an Expr; keeps the rows where it is true.
        rows: positions in the order wanted: integers, ranges, slices, or a NumPy or Arrow array.
        limit: the most rows to return.
        threads: how many work, the reader's included; by default, all that the process can use.
        strings: "view" for Arrow's string_view, or "plain" for string; by default, as written.
        row_index: the name for an extra column that holds each row's position in the file.
        deleted: positions to leave out, in the same forms as `rows`.
        dictionaries: gives columns stored under a dictionary as Arrow dictionaries.
        pruning: if false, ignores statistics and reads every zone, for the same result.
        checksums: if false, does not compare what it reads with the file's checksums.
        """
        handle = self._open_handle()
        if where is not None and not isinstance(where, (str, Expr)):
            raise TypeError(f"where must be SQL text or an Expr, not {type(where).__name__}")
        if row_index is not None and not isinstance(row_index, str):
            raise TypeError(f"row_index must be a column's name, not {type(row_index).__name__}")
        outputs = [] if select is None or isinstance(select, str) else to_outputs(select)
        query = (
            handle,
            select if isinstance(select, str) else None,
            tuple((name, expr._handle) for name, expr in outputs),
            where if isinstance(where, str) else None,
            where._handle if isinstance(where, Expr) else None,
            None if rows is None else to_ranges(rows, _core.file_row_count(handle)),
            None if deleted is None else to_positions(deleted, _core.file_row_count(handle)),
            row_index,
            _NO_LIMIT if limit is None else _clamp("limit", limit, 0, 2**63 - 1),
            pruning,
            dictionaries,
            thread_count(threads),
            strings_code(strings),
            checksums,
        )
        return Scan(query)

    def statistics(self, column: str | int, *fields: str | int) -> Statistics:
        """The stored statistics of a column, or of a field of structs in it. Reads no data."""
        path = to_path(list(self.schema), (column, *fields))
        return to_statistics(_core.file_statistics(self._open_handle(), path))

    def can_match(self, where: str) -> bool:
        """False if statistics show that no row passes the SQL text `where`. Reads no data."""
        return _core.file_can_match(self._open_handle(), where)

    def splits(self, rows: int | None = None, where: str | None = None) -> list[range]:
        """Ranges of about so many rows, cut where the file's chunks end, for `scan(rows=...)`.

        With `where`, rows that statistics rule out are in none of them. Reads no data.
        """
        size = 0 if rows is None else _clamp("rows", rows, 1, 2**62)
        return [range(*split) for split in _core.file_splits(self._open_handle(), size, where)]

    def inspect(self) -> list[ColumnReport]:
        """Each column's size, statistics, and tree of layouts and encodings."""
        handle = self._open_handle()
        return [inspect_column(handle, index, field) for index, field in enumerate(self.schema)]

    def verify(self) -> list[Finding]:
        """Decodes every value, checks the stored statistics, and gives what is wrong."""
        return [
            Finding(is_fault, column, range(start, stop), message)
            for is_fault, column, start, stop, message in _core.file_verify(self._open_handle())
        ]

    def close(self) -> None:
        """Lets go of the file now, or once the scans that were made from it are dropped."""
        self._handle = None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan().__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return _core.file_row_count(self._open_handle())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._handle is None:
            return "<eddy.File, closed>"
        return f"<eddy.File, {len(self)} rows, {len(self.schema)} columns>"

    def _open_handle(self) -> _core.FileHandle:
        handle = self._handle
        if handle is None:
            raise ValueError("the file is closed")
        return handle


def _arrow_schema(handle: _core.FileHandle) -> object:
    """That of a whole scan, since the dtype alone does not say which form strings take."""
    return File(handle).scan(threads=1).schema.__arrow_c_schema__()


def thread_count(threads: int | None) -> int:
    return _available_threads() if threads is None else _clamp("threads", threads, 1, _MAX_THREADS)


def _clamp(name: str, value: int, least: int, most: int) -> int:
    """Too little is a mistake, but too much is merely more than can be used."""
    if operator.index(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return min(operator.index(value), most)
