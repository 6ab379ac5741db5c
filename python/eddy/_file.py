"""Opening Vortex files, and asking for their rows."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any, Self

from . import _core
from ._array import Array
from ._arrow import Batch, Strings, strings_code
from ._expr import Expr, Selection, output_handles, to_outputs
from ._metadata import ColumnReport, Finding, Statistics, inspect_column, to_path, to_statistics
from ._options import at_least, size_or_default, thread_count
from ._origin import Origin, open_local_file
from ._rows import Rows, to_positions, to_ranges
from ._scan import Query, Scan
from ._schema import Schema
from ._sources import Source
from ._table import Table
from ._urls import StorageOptions

_NO_LIMIT = -1


def open(
    source: Source | Iterable[Source],
    *,
    filesystem: Any = None,
    storage_options: StorageOptions = None,
    partitions: bool | None = None,
    expansion_limit: int | None = None,
) -> File:
    """Opens a Vortex file, or several as one table, and reads only their footers.

    source: a path or URL, a glob, a folder, bytes, a seekable binary file, or a list of those.
    filesystem: the file system of fsspec or pyarrow that the paths are in.
    storage_options: for http://, https:// and s3://, any of endpoint, region, profile,
        access_key_id, secret_access_key, session_token, anonymous, virtual_hosted, ca_bundle,
        timeout (in seconds) and tries. With other schemes they go to fsspec.
    partitions: whether folders such as `year=2024` in the paths give columns. By default they do,
        unless `source` is the path of one file.
    expansion_limit: the bytes that a small file may unpack to for one batch; by default, 1 GiB.
    """
    may_be_local = filesystem is None and storage_options is None
    if may_be_local and partitions is None and expansion_limit is None:
        opened = open_local_file(source)
        if opened is not None:
            return File(*opened)
    return File(Origin.of(source, filesystem, partitions, expansion_limit, storage_options))


class File(Table):
    """An open file, which any number of threads may scan at once. `eddy.open()` makes one."""

    __slots__ = ("_opened",)

    def __init__(self, origin: Origin, handle: _core.FileHandle | None = None, /) -> None:
        if type(origin) is not Origin:
            raise TypeError("a File is made by eddy.open(), and not by its class")
        opened = (origin, origin.open() if handle is None else handle)
        self._opened: tuple[Origin, _core.FileHandle] | None = opened

    @property
    def schema(self) -> Schema:
        """The columns' names and types."""
        export = functools.partial(_arrow_schema, self._share())
        return Schema(_core.file_dtype(self._open_handle()), export)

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
        # In a cold cache each Python call costs microseconds, so the usual arguments make few.
        origin, handle = self._opened or self._open_parts()
        if where is None or isinstance(where, str):
            text, filter, filter_expr = where, None, None
        else:
            (text, filter), filter_expr = _condition(where), where
        if row_index is not None and not isinstance(row_index, str):
            raise TypeError(f"row_index must be a column's name, not {type(row_index).__name__}")
        if select is None or isinstance(select, str):
            select_text, outputs = select, []
        else:
            select_text, outputs = None, to_outputs(select)
        query = Query(
            handle,
            select_text,
            output_handles(outputs) if outputs else (),
            text,
            filter,
            None if rows is None else to_ranges(rows, _core.file_row_count(handle)),
            None if deleted is None else to_positions(deleted, _core.file_row_count(handle)),
            row_index,
            _NO_LIMIT if limit is None else at_least("limit", limit, 0, 2**63 - 1),
            pruning,
            dictionaries,
            thread_count(threads),
            strings_code(strings),
            checksums,
            origin.calls_python,
        )
        return Scan(query, origin, outputs, filter_expr)

    def to_dataset(self) -> Any:
        """A `pyarrow.dataset.Dataset`, into which pyarrow and DuckDB push columns and filters."""
        from ._dataset import to_dataset  # It needs pyarrow.

        return to_dataset(self._share())

    def to_polars(self) -> Any:
        """A `polars.LazyFrame`, into which Polars pushes columns, filters and limits."""
        from ._polars import to_lazy_frame  # It needs Polars.

        return to_lazy_frame(self._share())

    def statistics(self, column: str | int, *fields: str | int) -> Statistics:
        """The stored statistics of a column, or of a field of structs in it. Reads no data."""
        path = to_path(list(self.schema), (column, *fields))
        return to_statistics(_core.file_statistics(self._open_handle(), path))

    def can_match(self, where: str | Expr) -> bool:
        """False if statistics show that no row passes `where`. Reads no data."""
        return _core.file_can_match(self._open_handle(), *_condition(where))

    def splits(
        self, target_rows: int | None = None, *, where: str | Expr | None = None
    ) -> list[range]:
        """Ranges of about `target_rows` rows, cut where chunks end, for `scan(rows=...)`.

        With `where`, rows that statistics rule out are in none of them. Reads no data.
        """
        size = size_or_default("target_rows", target_rows)
        splits = _core.file_splits(self._open_handle(), size, *_condition(where))
        return [range(*split) for split in splits]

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
        self._opened = None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan().__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return _core.file_row_count(self._open_handle())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._opened is None:
            return "<eddy.File, closed>"
        return f"<eddy.File, {len(self)} rows, {len(self.schema)} columns>"

    def __reduce__(self) -> tuple[Any, ...]:
        return File, self._open_parts()[:1]

    def _repr_html_(self) -> str | None:
        return None if self._opened is None else self._show(repr(self)[1:-1])

    def _with_plain_strings(self) -> Table:
        return self.scan()._with_plain_strings()

    def _arrow_batches(self) -> Iterator[Batch]:
        return self.scan()._arrow_batches()

    def _first_rows(self, count: int) -> tuple[Iterable[Array], str]:
        return self.scan(limit=count, threads=1), ""

    def _share(self) -> File:
        """The same file, which stays open when this one is closed."""
        return File(*self._open_parts())

    def _open_handle(self) -> _core.FileHandle:
        return self._open_parts()[1]

    def _open_parts(self) -> tuple[Origin, _core.FileHandle]:
        opened = self._opened
        if opened is None:
            raise ValueError("the file is closed")
        return opened


def _condition(where: str | Expr | None) -> tuple[str | None, _core.ExprHandle | None]:
    if isinstance(where, Expr):
        return None, where._handle
    if where is None or isinstance(where, str):
        return where, None
    raise TypeError(f"where must be SQL text or an Expr, not {type(where).__name__}")


def _arrow_schema(file: File) -> object:
    """That of a whole scan, since the dtype alone does not say which form strings take."""
    return file.scan(threads=1).schema.__arrow_c_schema__()
