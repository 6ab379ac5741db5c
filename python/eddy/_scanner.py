"""Scans for pyarrow's dataset interface: we apply what we can, and pyarrow does the rest."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds

from ._arrow import ArrowField
from ._arrow_filters import Parsed, parse, push_down
from ._expr import Expr, col
from ._file import File
from ._options import at_least
from ._pushdown import Filter, all_of, in_default_layout, to_where
from ._scan import Scan

# Scanner options that tune pyarrow's own readers, and mean nothing here.
_TUNING = frozenset(
    (
        "batch_readahead",
        "fragment_readahead",
        "fragment_scan_options",
        "cache_metadata",
        "memory_pool",
    )
)


class Layout:
    """A file's schema less the layouts that pyarrow cannot filter, and DuckDB will not try to."""

    def __init__(self, file: File) -> None:
        self._has_views = file._has_views()
        written = pa.schema(self._scan(file, None).schema)
        fields = [field.with_type(_simple_type(field.type, is_column=True)) for field in written]
        self.schema = pa.schema(fields, written.metadata)
        self.fields = ArrowField.of(self.schema)
        pairs = zip(written, fields, strict=True)
        self._changed = {old.name for old, new in pairs if old.type != new.type}

    def scan(self, file: File, names: Iterable[str], **options: Any) -> Scan:
        select = {n: in_default_layout(n) if n in self._changed else col(n) for n in names}
        return self._scan(file, select, **options)

    def _scan(self, file: File, select: dict[str, Expr] | None, **options: Any) -> Scan:
        return file.scan(select, strings="plain" if self._has_views else None, **options)


def _simple_type(type: Any, is_column: bool = False) -> Any:
    def simple(field: Any) -> Any:
        return field.with_type(_simple_type(field.type))

    if pa.types.is_run_end_encoded(type) or (pa.types.is_dictionary(type) and not is_column):
        return _simple_type(type.value_type)
    if pa.types.is_struct(type):
        return pa.struct(map(simple, type))
    if pa.types.is_map(type):
        return pa.map_(simple(type.key_field), simple(type.item_field), type.keys_sorted)
    if pa.types.is_fixed_size_list(type):
        return pa.list_(simple(type.value_field), type.list_size)
    if pa.types.is_list(type) or pa.types.is_list_view(type):
        return pa.list_(simple(type.value_field))
    if pa.types.is_large_list(type) or pa.types.is_large_list_view(type):
        return pa.large_list(simple(type.value_field))
    return type


class Rows(NamedTuple):
    """What a dataset or a fragment stands for."""

    file: File
    layout: Layout
    filter: Any = None
    part: range | None = None

    @property
    def schema(self) -> Any:
        return self.layout.schema

    def filtered(self, filter: Any) -> Rows:
        if filter is None:
            return self
        if not isinstance(filter, ds.Expression):
            raise TypeError(f"a filter must be a pyarrow Expression, not {type(filter).__name__}")
        return self._replace(filter=filter if self.filter is None else self.filter & filter)


class TaggedRecordBatch(NamedTuple):
    record_batch: Any
    fragment: Any


class Scanner:
    """As `pyarrow.dataset.Scanner`. `where` is a filter of our own, which rows must pass too."""

    def __init__(
        self,
        rows: Rows,
        columns: Iterable[str] | Mapping[str, Any] | None = None,
        filter: Any = None,
        batch_size: int | None = None,
        *,
        use_threads: bool = True,
        where: Filter = True,
        **tuning: Any,
    ) -> None:
        if unknown := tuning.keys() - _TUNING:
            raise TypeError(f"a scanner has no option {min(unknown)!r}")
        self._rows = rows = rows.filtered(filter)
        self._batch_size = None if batch_size is None else at_least("batch_size", batch_size, 1)
        self._threads = None if use_threads else 1
        self._columns: Any = rows.schema.names if columns is None else columns
        self.dataset_schema = rows.schema
        # pyarrow checks the query, so that mistakes raise what they do with any dataset.
        empty = ds.InMemoryDataset([], schema=rows.schema)
        self.projected_schema = empty.scanner(self._columns, rows.filter).projected_schema

        self._residual = None
        self._filter_columns: set[str] = set()
        if rows.filter is not None:
            parsed = parse(rows.filter)
            pushed, is_whole = push_down(parsed, rows.layout.fields)
            where = all_of(where, pushed)
            if not is_whole:
                self._residual = rows.filter
                self._filter_columns = self._columns_of(parsed)
        self._where = to_where(where)

    @property
    def schema(self) -> Any:
        return self.projected_schema

    def to_batches(self) -> Iterator[Any]:
        return self._batches()

    def scan_batches(self) -> Iterator[TaggedRecordBatch]:
        from ._dataset import Fragment  # That module is built on this one.

        fragment = Fragment(self._rows)
        return (TaggedRecordBatch(batch, fragment) for batch in self._batches())

    def to_reader(self) -> Any:
        if self._is_direct() and self._batch_size is None:
            scan = self._scan(self._columns)
            if pa.schema(scan.schema).equals(self.projected_schema):
                return pa.RecordBatchReader.from_stream(scan)  # It runs no Python code.
        return pa.RecordBatchReader.from_batches(self.projected_schema, self._batches())

    def to_table(self) -> Any:
        return self._table(self._batches())

    def head(self, num_rows: int) -> Any:
        num_rows = at_least("num_rows", num_rows, 0)
        kept = []
        limit = num_rows if self._residual is None else None
        with contextlib.closing(self._batches(limit=limit)) as batches:
            while num_rows > 0 and (batch := next(batches, None)) is not None:
                kept.append(batch.slice(0, num_rows))
                num_rows -= len(batch)
        return self._table(kept)

    def take(self, indices: Any) -> Any:
        """Positions count the rows that pass the filter."""
        if self._residual is None and self._where is None and self._rows.part is None:
            return self._table(self._batches(rows=indices))
        return self.to_table().take(indices)

    def count_rows(self) -> int:
        rows = self._rows
        if self._residual is not None:
            batches = self._read(self._filter_columns)
            return sum(self._finish(batch, []).num_rows for batch in batches)
        if self._where is None:
            return len(rows.file if rows.part is None else rows.part)
        (batch,) = rows.file.scan(
            "count(*) AS n", self._where, rows=rows.part, threads=self._threads
        )
        return int(batch["n"][0])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def _is_direct(self) -> bool:
        """Whether a scan of the columns by their names is all that there is to do."""
        if self._residual is not None or isinstance(self._columns, Mapping):
            return False
        names = set(self._columns)
        return 0 < len(names) == len(self._columns) and names <= set(self.dataset_schema.names)

    def _columns_of(self, parsed: Parsed | None) -> set[str]:
        return set(self.dataset_schema.names) if parsed is None else parsed.columns

    def _selected_columns(self) -> set[str]:
        if isinstance(self._columns, Mapping):
            return set().union(*(self._columns_of(parse(e)) for e in self._columns.values()))
        names = set(self.dataset_schema.names)
        roots = {name if name in names else name.partition(".")[0] for name in self._columns}
        return roots if roots <= names else names

    def _scan(self, names: Iterable[str], **options: Any) -> Scan:
        options = {"rows": self._rows.part, "threads": self._threads, **options}
        return self._rows.layout.scan(self._rows.file, names, where=self._where, **options)

    def _read(self, names: set[str] | list[str], **options: Any) -> Iterator[Any]:
        """Batches of these columns, in the dataset's types. A scan needs at least one."""
        known = self.dataset_schema.names
        if isinstance(names, set):
            names = [name for name in known if name in names] or known[:1]
        schema = pa.schema(map(self.dataset_schema.field, names))
        for batch in map(pa.record_batch, self._scan(names, **options)._arrow_batches()):
            yield batch if batch.schema.equals(schema) else batch.cast(schema)

    def _finish(self, batch: Any, columns: Any) -> Any:
        if self._residual is None and not columns:
            return batch.select([])
        return ds.InMemoryDataset(batch).to_table(columns, self._residual, use_threads=False)

    def _batches(self, **options: Any) -> Generator[Any, None, None]:
        if self._is_direct():
            batches = self._read(list(self._columns), **options)
        else:
            needed = self._read(self._selected_columns() | self._filter_columns, **options)
            finished = (self._finish(batch, self._columns) for batch in needed)
            batches = (batch for part in finished for batch in pa.table(part).to_batches())
        for batch in batches:
            size = self._batch_size or max(len(batch), 1)
            yield from (batch.slice(start, size) for start in range(0, len(batch), size))

    def _table(self, batches: Iterable[Any]) -> Any:
        return pa.Table.from_batches(batches, self.projected_schema)
