"""Parquet and Arrow IPC for the command, through pyarrow, a batch at a time."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

_GROUP_ROWS = 1 << 20
_GROUP_BYTES = 64 << 20
_BATCH_ROWS = 1 << 16
_BATCH_BYTES = 8 << 20


class Task(NamedTuple):
    format: str
    threads: int
    memory_limit: int
    compact: bool
    is_for_text: bool


def read(path: bytes, task: Task) -> tuple[object, int]:
    """A capsule with the stream of the rows, and their number, or 0 if that is not known."""
    pa.set_cpu_count(task.threads)
    source = pa.OSFile(path)
    if task.format == "parquet":
        file = pq.ParquetFile(source, buffer_size=1 << 18, pre_buffer=False)
        schema, count = file.schema_arrow, file.metadata.num_rows
        batches = _parquet_batches(file, task)
    elif task.format == "arrow":
        file = pa.ipc.open_file(source)
        schema, count = file.schema, 0
        batches = map(file.get_batch, range(file.num_record_batches))
    else:
        batches = pa.ipc.open_stream(source)
        schema, count = batches.schema, 0
    batches = _checked(batches)
    if task.is_for_text:
        printable = pa.schema(map(_printable, schema))
        if printable != schema:
            schema, batches = printable, (batch.cast(printable) for batch in batches)
    return pa.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__(), count


def _printable(field: Any) -> Any:
    """Fixed-size binary as binary. Eddy has no such type, and only its writer makes up for that."""
    kind = field.type
    if pa.types.is_fixed_size_binary(kind):
        kind = pa.binary()
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_printable, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(_printable(kind.key_field), _printable(kind.item_field), kind.keys_sorted)
    elif pa.types.is_list(kind):
        kind = pa.list_(_printable(kind.value_field))
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_printable(kind.value_field))
    return field.with_type(kind)


def _parquet_batches(file: Any, task: Task) -> Any:
    """Reads each row group alone, since pyarrow cannot join those of nested dictionaries."""
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        fitting = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
        rows = max(1, min(fitting, _BATCH_ROWS))
        yield from file.iter_batches(rows, row_groups=[index], use_threads=task.threads > 1)


def _checked(batches: Iterable[Any]) -> Iterator[Any]:
    """Eddy trusts Arrow data, and pyarrow does not check the offsets or text that it reads."""
    for batch in batches:
        batch.validate(full=True)
        yield batch


class _Rows:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


class _Sink(io.RawIOBase):
    def __init__(self, write: Callable[[bytes], int]) -> None:
        self._write = write
        self.is_abandoned = False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data) if self.is_abandoned else self._write(data)


def write(capsule: object, write_bytes: Callable[[bytes], int], task: Task) -> None:
    """Gives `write_bytes` a file with the rows of the stream in `capsule`."""
    pa.set_cpu_count(task.threads)
    sink = _Sink(write_bytes)
    with pa.RecordBatchReader.from_stream(_Rows(capsule)) as rows:
        writer = _open_writer(pa.PythonFile(sink, mode="w"), rows.schema, task)
        try:
            groups = _groups(rows, min(task.memory_limit // 4 or _GROUP_BYTES, _GROUP_BYTES))
            for group in _with_growing_dictionaries(groups) if task.format == "arrow" else groups:
                writer.write_table(group)
        except BaseException:
            # A footer would make the rows so far look like the whole table to a pipe's reader.
            sink.is_abandoned = True
            raise
        finally:
            writer.close()


def _open_writer(sink: Any, schema: Any, task: Task) -> Any:
    if task.format == "parquet":
        return pq.ParquetWriter(sink, schema, compression="zstd" if task.compact else "snappy")
    is_file = task.format == "arrow"
    options = pa.ipc.IpcWriteOptions(
        compression="zstd" if task.compact else None, emit_dictionary_deltas=is_file
    )
    return (pa.ipc.new_file if is_file else pa.ipc.new_stream)(sink, schema, options=options)


def _groups(batches: Iterable[Any], most_bytes: int) -> Iterator[Any]:
    """Tables that are large enough to be Parquet's row groups."""
    held: list[Any] = []
    rows = size = 0
    for batch in batches:
        if held and (rows + len(batch) > _GROUP_ROWS or size >= most_bytes):
            yield pa.Table.from_batches(held)
            held, rows, size = [], 0, 0
        held.append(batch)
        rows += len(batch)
        size += batch.get_total_buffer_size()
    if held:
        yield pa.Table.from_batches(held)


def _with_growing_dictionaries(tables: Iterable[Any]) -> Iterator[Any]:
    """An IPC file may add to a dictionary, but not replace it.

    Unifying keeps the order of the first dictionary, so each table follows the last one's end.
    """
    last: list[Any] = []
    for table in tables:
        joined = pa.Table.from_batches([*last, *table.to_batches()]).unify_dictionaries()
        batches = joined.to_batches()[len(last) :]
        yield pa.Table.from_batches(batches)
        last = [batches[-1].slice(0, 1)]
