"""A write by many tasks, any of which may run twice. Nothing here needs Ray.

Each attempt at a task writes files with names of its own into a hidden folder, and reports them.
The driver hears from one attempt of each task. It moves those files into place, and deletes the
hidden folder with whatever the others left.
"""

from __future__ import annotations

import contextlib
import dataclasses
import datetime as dt
import errno
import os
import posixpath
import urllib.parse
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from . import _core, _file
from ._file import File
from ._filesystems import adapt
from ._options import at_least
from ._ray_files import empty_file
from ._ray_folders import Folder, folders_of
from ._ray_reads import empty_table
from ._ray_store import Store
from ._scanner import Layout
from ._write import WriteOptions, _writer_options, write

_MODES = ("append", "overwrite", "error", "create", "ignore")
_ENDINGS = (".vortex", ".vx")
_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
# The types whose values are read back from a folder's name exactly.
_PARTITION_TYPES = (
    pa.types.is_null,
    pa.types.is_boolean,
    pa.types.is_integer,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_date32,
)
_PLAIN_TYPES = ((pa.string_view(), pa.large_string()), (pa.binary_view(), pa.large_binary()))


class Staged(NamedTuple):
    """A whole file that is still hidden."""

    name: str
    partition: str  # The folders that it belongs in, or "".


@dataclasses.dataclass(frozen=True)
class Attempt:
    """What one run of a task has written. Ray puts it in a cell of a frame, so it is no tuple."""

    task: int
    schema: Any  # None if it was given no columns.
    files: list[Staged]


class Job:
    """`start()`, `commit()` and `abandon()` are the driver's. Workers `stage()`, on a pickle."""

    def __init__(
        self,
        path: str,
        store: Store,
        *,
        mode: str = "append",
        partition_cols: Sequence[str] = (),
        max_rows_per_file: int | None = None,
        schema: Any = None,
        compact: bool = False,
        threads: int = 1,
        options: WriteOptions | None = None,
        url: str | None = None,
    ) -> None:
        """`url` is what the caller named, if that was turned into a file system and `path`."""
        if mode not in _MODES:
            raise ValueError(f"mode must be one of {', '.join(map(repr, _MODES))}, not {mode!r}")
        if max_rows_per_file is not None:
            at_least("max_rows_per_file", max_rows_per_file, 1)
        if len(set(partition_cols)) < len(partition_cols):
            raise ValueError(f"partition_cols has a column twice: {list(partition_cols)}")
        if not path:
            raise ValueError("the path to write to is empty")
        self._path = store.locate(path)
        self._url = url
        self._store = store
        self._mode = mode
        self._partition_cols = list(partition_cols)
        self._max_rows = max_rows_per_file
        self._schema = None if schema is None else pa.schema(schema)
        self._compact = compact
        self._threads = threads
        self._options = options or {}
        _writer_options(compact, threads, self._options)  # So that mistakes show before any work.
        # The time comes first, so that appended files are read in the order of their writes.
        self._id = f"{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%S%f}-{os.urandom(4).hex()}"
        self._hidden = f".eddy-{self._id}"

    def start(self) -> bool:
        """False if there is nothing to do."""
        folder = self._folder()
        if not self._may_write(folder):
            return False
        if self._mode == "append":
            self._check_append(folder)
        folder.make(self._hidden)
        return True

    def stage(self, task: int, tables: Iterable[Any]) -> Attempt:
        table = self._combine([table for table in tables if table.num_columns > 0])
        if table is None:
            return Attempt(task, None, [])
        files = []
        for partition, rows in _partitions(table, self._partition_cols):
            step = self._max_rows or rows.num_rows
            for start in range(0, rows.num_rows, step):
                files.append(Staged(self._write(rows.slice(start, step)), partition))
        return Attempt(task, table.schema, files)

    def commit(self, attempts: Iterable[Attempt], schema: Any = None) -> list[str]:
        """Gives the new files' paths. Without rows, a folder gets one file that has `schema`."""
        folder = self._folder()
        try:
            if not self._may_write(folder):  # Another write may have finished meanwhile.
                return []
            chosen = sorted({a.task: a for a in attempts}.values(), key=lambda a: a.task)
            files = [file for attempt in chosen for file in attempt.files]
            schemas = [attempt.schema for attempt in chosen if attempt.files]
            earlier = self._check_append(folder) if self._mode == "append" else None
            if not files and earlier is None:
                files = self._stage_empty([self._schema, *(a.schema for a in chosen), schema])
            # Listed first: two overwrites that each listed afterwards could delete each other.
            old = self._replaced(folder, files) if self._mode == "overwrite" else []
            names = self._publish(folder, files)
            self._delete(folder, old)
        finally:
            self.abandon()
        _warn_of_conflicts(schemas, earlier)
        return [posixpath.join(self._url or self._path, name) for name in names]

    def abandon(self) -> None:
        """What cannot be deleted stays hidden, and must not hide the error that led here."""
        with contextlib.suppress(OSError):
            self._folder().remove_folder(self._hidden)

    def _folder(self) -> Folder:
        return Folder(self._path, self._store)

    def _may_write(self, folder: Folder) -> bool:
        if self._mode in ("append", "overwrite") or not folder.has_data():
            return True
        if self._mode == "ignore":
            return False
        message = 'the folder already has files; use mode="append", "overwrite" or "ignore"'
        raise FileExistsError(errno.EEXIST, message, self._path)

    def _check_append(self, folder: Folder) -> Any:
        """Refuses to spoil the table that is there. Gives one file's schema, or None if none is."""
        schema = None
        for name in self._table_files(folder):
            if (file := self._open(name)) is None:
                continue
            if not _has_ending(name):
                raise ValueError(
                    f"cannot append to {self._path}: readers would no longer see {name}, and the"
                    ' other files whose names do not end with ".vortex"; rename them first'
                )
            schema = Layout(file).schema
            if len(file) == 0:  # It lies in no partition.
                continue
            if set(keys := _partition_keys(name)) != set(self._partition_cols):
                raise ValueError(
                    f"cannot append to {self._path} with partition_cols={self._partition_cols}:"
                    f" its files have partition_cols={keys}"
                )
            break
        return schema

    def _replaced(self, folder: Folder, files: list[Staged]) -> list[str]:
        """The table's files and links. A link that new files go through must stay."""
        needed = folders_of([f"{file.partition}/" for file in files])
        entries = list(folder.walk(links=needed))
        names = self._of_table(entry.name for entry in entries if not entry.is_link)
        return [*names, *(entry.name for entry in entries if entry.is_link)]

    def _table_files(self, folder: Folder) -> Iterator[str]:
        return self._of_table(entry.name for entry in folder.walk() if not entry.is_link)

    def _of_table(self, names: Iterable[str]) -> Iterator[str]:
        """As for readers, files without the ending count only if no file has it."""
        others = []
        has_ending = False
        for name in names:
            if _has_ending(name):
                has_ending = True
                yield name
            else:
                others.append(name)
        if not has_ending:
            yield from (name for name in others if self._open(name) is not None)

    def _open(self, name: str) -> File | None:
        """None if it is no Vortex file, as far as can be seen."""
        try:
            return self._store.wrap(self._store.open(posixpath.join(self._path, name)))
        except (_core.FormatError, _core.UnsupportedError, FileNotFoundError, PermissionError):
            return None

    def _delete(self, folder: Folder, old: list[str]) -> None:
        try:
            folder.remove_all(old)
        except OSError as error:
            raise OSError(
                f"the new files are in {self._path}, named {self._id}-*.vortex, but some of the old"
                f" ones could not be deleted and are still read with them: {error}"
            ) from error

    def _combine(self, tables: list[Any]) -> Any:
        """Ray infers each block's types by itself, so a column may be of nulls alone in one."""
        if self._schema is not None:
            tables = [_cast(table, self._schema) for table in tables if table.num_rows > 0]
        tables = [table for table in tables if table.num_rows > 0] or tables[:1]
        if not tables:
            return None
        # The metadata of pandas describes one block's index, which is not part of the data.
        return pa.concat_tables(tables, promote_options="permissive").replace_schema_metadata(
            None if self._schema is None else self._schema.metadata
        )

    def _write(self, table: Any) -> str:
        name = posixpath.join(self._hidden, f"{os.urandom(16).hex()}.tmp")
        path = posixpath.join(self._path, name)
        try:
            self._write_file(table, path)
        except FileNotFoundError as error:
            if self._store.is_remote:
                raise
            message = (
                "the folder that the driver made for this write is not there. On a cluster, write"
                " to a folder that all nodes share, or put local:// before the path"
            )
            raise FileNotFoundError(errno.ENOENT, message, path) from error
        return name

    def _write_file(self, table: Any, path: str) -> None:
        if self._store.filesystem is None:
            write(table, path, compact=self._compact, threads=self._threads, **self._options)
        else:  # write() would hide the file once more, at the cost of a copy.
            options: WriteOptions = {
                **self._options,
                "storage_options": None,
            }  # The system has them.
            with adapt(self._store.filesystem).create(path) as file:
                write(table, file, compact=self._compact, threads=self._threads, **options)

    def _stage_empty(self, schemas: list[Any]) -> list[Staged]:
        known = [schema for schema in schemas if schema is not None and len(schema) > 0]
        return [Staged(self._write(empty_table(schema)), "") for schema in known[:1]]

    def _publish(self, folder: Folder, files: list[Staged]) -> list[str]:
        """Moves all of the files into place, or else takes back those that it has moved."""
        digits = max(6, len(str(len(files))))
        names = [
            posixpath.join(file.partition, f"{self._id}-{number:0{digits}}.vortex")
            for number, file in enumerate(files)
        ]
        begun = []

        def move(number: int) -> None:
            begun.append(names[number])
            folder.move(files[number].name, names[number])

        try:
            for partition in sorted({file.partition for file in files} - {""}):
                folder.make(partition)
            self._store.map(move, range(len(files)))
        except BaseException:
            for name in begun:
                with contextlib.suppress(OSError):
                    folder.remove(name)
            raise
        return names


def _has_ending(name: str) -> bool:
    return name.lower().endswith(_ENDINGS)


def _partition_keys(name: str) -> list[str]:
    parts = (folder.partition("=") for folder in name.split("/")[:-1])
    return [urllib.parse.unquote(key) for key, sign, _ in parts if key and sign]


def _cast(table: Any, schema: Any) -> Any:
    if set(table.column_names) != set(schema.names):
        raise ValueError(f"the schema has {schema.names}, but the data has {table.column_names}")
    return table.select(schema.names).cast(schema)


def _partitions(table: Any, names: list[str]) -> Iterator[tuple[str, Any]]:
    """Each folder and its rows, in their order. Files keep the columns, and so their types."""
    if table.num_rows == 0:
        return
    if not names:
        yield "", table
        return
    table = _without_views(table)
    keys = {str(index): _partition_column(table, name) for index, name in enumerate(names)}
    numbered = pa.table({**keys, "row": pa.arange(0, table.num_rows)})
    groups = numbered.group_by(list(keys), use_threads=False).aggregate([("row", "list")])
    table = table.combine_chunks()  # Each take() would otherwise do so again.
    for values, rows in zip(groups.select(list(keys)).to_pylist(), groups["row_list"], strict=True):
        yield "/".join(map(_folder_name, names, values.values())), table.take(rows.values)


def _without_views(table: Any) -> Any:
    """pyarrow cannot take rows of them."""
    for index, field in enumerate(table.schema):
        for view, plain in _PLAIN_TYPES:
            if field.type == view:
                table = table.set_column(index, field.with_type(plain), table[index].cast(plain))
    return table


def _partition_column(table: Any, name: str) -> Any:
    if name not in table.column_names:
        raise ValueError(f"there is no column {name!r} to partition by: {table.column_names}")
    if twins := [n for n in table.column_names if n != name and n.lower() == name.lower()]:
        raise ValueError(f"cannot partition by {name!r}: readers would mistake it for {twins[0]!r}")
    column = table[name]
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not any(is_type(column.type) for is_type in _PARTITION_TYPES):
        raise TypeError(
            f"cannot partition by {name!r}, of type {column.type}: a partition column must hold"
            " integers, booleans, text or dates"
        )
    return column


def _folder_name(name: str, value: object) -> str:
    if value == _NULL_FOLDER:
        raise ValueError(f"cannot partition by {name!r}: {value!r} would be read back as a null")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    key = urllib.parse.quote(name, safe="")
    if key.startswith("."):  # The folder would be hidden.
        key = "%2E" + key[1:]
    return f"{key}={_NULL_FOLDER if value is None else urllib.parse.quote(text, safe='')}"


def _warn_of_conflicts(schemas: list[Any], earlier: Any) -> None:
    """Only a warning: each file can be read, and failing now would lose the whole job's work."""
    distinct: list[Any] = [] if earlier is None else [earlier]
    for schema in schemas:
        if schema not in distinct:
            distinct.append(schema)
    if len(distinct) < 2:
        return
    try:
        _file.open([empty_file(schema) for schema in distinct]).scan(threads=1)
    except TypeError as error:
        warnings.warn(
            f"the files have different types, so they cannot be read as one table ({error});"
            " give write_vortex() a schema",
            stacklevel=2,
        )
