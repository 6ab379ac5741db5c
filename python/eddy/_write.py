"""Writing Vortex files."""

from __future__ import annotations

import functools
import io
import os
import threading
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias, TypedDict, Unpack

from . import _core
from ._arrow import ArrowData, ArrowSchemaExportable
from ._dtype import DType
from ._filesystems import adapt
from ._metadata import Statistics, to_statistics
from ._options import size_or_default, thread_count
from ._parts import Data, to_parts
from ._sinks import Upload, Writable, write_all
from ._urls import StorageOptions, locate

Destination: TypeAlias = str | os.PathLike[str] | Writable


class WriteOptions(TypedDict, total=False):
    """The keywords of `write()` and `Writer()`. None is the default of any that allows it."""

    oldest_reader: str | None
    chunk_rows: int | None
    zone_rows: int | None
    memory_limit: int | None
    sync: bool
    checksums: bool
    metadata: Mapping[str, str | bytes] | None
    filesystem: Any
    storage_options: StorageOptions


class Written:
    """What is known of a finished file. It can be pickled, so a worker process may return it."""

    __slots__ = ("_counts", "_statistics", "_unconverted")

    def __init__(self, writer: _core.WriterHandle, /) -> None:
        self._counts = _core.writer_counts(writer)
        self._unconverted = DType(_core.writer_dtype(writer)), _core.writer_statistics(writer)
        self._statistics: dict[str, Statistics] | None = None

    @property
    def rows(self) -> int:
        """How many rows the file has."""
        return self._counts[0]

    @property
    def size(self) -> int:
        """The file's bytes."""
        return self._counts[1]

    @property
    def statistics(self) -> dict[str, Statistics]:
        """By the column's name. Data that is not a table is one column, "value"."""
        if self._statistics is None:
            dtype, columns = self._unconverted
            names = [name for name, _ in dtype.fields] if dtype.kind == "struct" else ["value"]
            self._statistics = dict(zip(names, map(to_statistics, columns), strict=True))
        return self._statistics

    def __getstate__(self) -> tuple[Any, ...]:
        return self._counts, self.statistics

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._counts, self._statistics = state

    def __repr__(self) -> str:
        return f"<eddy.Written, {self.rows} rows, {self.size} bytes>"


def write(
    data: Data,
    path: Destination,
    *,
    compact: bool = False,
    threads: int | None = None,
    **options: Unpack[WriteOptions],
) -> Written:
    """Writes a table as a Vortex file, a batch at a time.

    `data` is Arrow data, a frame of pandas or Polars (lazy too), a DuckDB relation, a pyarrow
    dataset, an Eddy file, scan or array, a dict of columns, or an iterable of batches.

    The file at `path` changes all at once, and not at all if anything fails. `path` may also be a
    binary file object.

    compact: also uses pco and zstd, for a file that is smaller, and slower to write and to read.
    threads: how many work, the caller's included; by default, all that the process can use.
    oldest_reader: the oldest release of Vortex that must read the file, from "0.36" on.
    chunk_rows: the rows in each chunk of a column; by default, 1 to 2 MiB of them.
    zone_rows: the rows that each entry of a zone map describes; by default 8,192.
    memory_limit: the most bytes that the writer holds; by default 256 MiB.
    sync: if false, does not wait for the file to reach the disk.
    checksums: if false, leaves out the checksums.
    metadata: pairs of text and text or bytes to keep in the file, for `File.metadata`.
    filesystem: the file system of fsspec or pyarrow that `path` is in.
    storage_options: for a `path` that is a URL, as in `open()`.
    """
    schema, parts = to_parts(data)
    with Writer(path, schema(), compact=compact, threads=threads, **options) as writer:
        writer._write_parts(parts)
        return writer.close()


class Writer:
    """Writes a Vortex file batch by batch. `schema` is a pyarrow or Eddy schema, or the like.

    The file appears at `close()` or at the end of a `with` block, unless an exception ends that.
    The options are those of `write()`.
    """

    def __init__(
        self,
        path: Destination,
        schema: ArrowSchemaExportable,
        *,
        compact: bool = False,
        threads: int | None = None,
        **options: Unpack[WriteOptions],
    ) -> None:
        if not hasattr(schema, "__arrow_c_schema__"):
            raise TypeError(f"expected an Arrow schema, not {type(schema).__name__}")
        chosen = _writer_options(compact, threads, options)
        self._upload: Upload | None = None
        paths = [os.fsdecode(path)] if isinstance(path, (str, os.PathLike)) else []
        paths, filesystem, storage = locate(
            paths, options.get("filesystem"), options.get("storage_options")
        )
        if filesystem is not None:
            if not paths:
                raise TypeError(f"a file system needs a path, not {type(path).__name__}")
            path = self._upload = Upload(adapt(filesystem), paths[0])
        self._handle = _core.writer_start(
            _destination(path), schema.__arrow_c_schema__(), chosen, storage
        )
        self._lock = threading.Lock()
        self._counts = (0, 0)
        self._written: Written | None = None
        self._is_aborted = False

    @property
    def rows(self) -> int:
        """The rows given so far."""
        return self._counts[0]

    @property
    def size(self) -> int:
        """The bytes written so far, which leave out rows that still wait to fill a chunk."""
        return self._counts[1]

    def write(self, data: Data) -> None:
        """Adds a batch, a table or a whole stream. Other types than the schema's raise TypeError.

        Any other failure abandons the file.
        """
        self._write_parts(to_parts(data).parts)

    def close(self) -> Written:
        """Finishes the file and puts it in its place. Closing again gives the same result."""
        with self._lock:
            if self._written is None:
                try:
                    _core.writer_finish(self._handle)
                    if self._upload is not None:
                        self._upload.commit()
                    self._written = Written(self._handle)
                finally:
                    self._abandon()
                self._counts = self._written.rows, self._written.size
            return self._written

    def abort(self) -> None:
        """Abandons a file that is not finished, and leaves whatever was at its path intact."""
        with self._lock:
            self._is_aborted = True
            self._abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is not None:
            self.abort()
        elif not self._is_aborted:
            self.close()

    def __repr__(self) -> str:
        return f"<eddy.Writer, {self.rows} rows, {self.size} bytes>"

    def _write_parts(self, parts: Iterable[ArrowData]) -> None:
        with self._lock:
            has_written = False
            try:
                for part in parts:
                    self._append(part)
                    has_written = True
            except BaseException as error:
                if has_written or not isinstance(error, TypeError):
                    self._abandon()
                raise
            self._counts = _core.writer_counts(self._handle)

    def _append(self, data: ArrowData) -> None:
        if hasattr(data, "__arrow_c_array__"):
            _core.writer_append(self._handle, *data.__arrow_c_array__())
            return
        try:
            _core.writer_append_stream(self._handle, data.__arrow_c_stream__())
        except (OSError, ValueError) as error:
            # Only the text of an exception crosses an Arrow stream.
            if str(error).rstrip().endswith("\nKeyboardInterrupt"):
                raise KeyboardInterrupt from None
            raise

    def _abandon(self) -> None:
        _core.writer_abandon(self._handle)
        if self._upload is not None:
            self._upload.discard()


def _destination(path: Destination) -> bytes | _core.Sink:
    if isinstance(path, (str, os.PathLike)):
        return os.fsencode(path)
    if isinstance(path, io.TextIOBase) or not hasattr(path, "write"):
        raise TypeError(f"expected a path or a binary file, not {type(path).__name__}")
    return functools.partial(write_all, path)


def _writer_options(
    compact: bool, threads: int | None, options: WriteOptions
) -> _core.WriterOptions:
    if unknown := options.keys() - WriteOptions.__annotations__.keys():
        known = ", ".join(WriteOptions.__annotations__)
        raise TypeError(f"there is no option {min(unknown)!r}; there are compact, threads, {known}")
    oldest_reader = options.get("oldest_reader")
    if oldest_reader is not None and not isinstance(oldest_reader, str):
        raise TypeError(f'oldest_reader must be text such as "0.36", not {oldest_reader!r}')
    pairs = (options.get("metadata") or {}).items()
    return (
        compact,
        options.get("sync", True),
        options.get("checksums", True),
        thread_count(threads),
        oldest_reader,
        size_or_default("chunk_rows", options.get("chunk_rows")),
        size_or_default("zone_rows", options.get("zone_rows")),
        size_or_default("memory_limit", options.get("memory_limit")),
        tuple(_to_bytes(item) for pair in pairs for item in pair),
    )


def _to_bytes(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode()
    if isinstance(item, (bytes, bytearray, memoryview)):
        return bytes(item)
    raise TypeError(f"metadata must be text or bytes, not {type(item).__name__}")
