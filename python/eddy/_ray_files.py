"""The files of a table that many processes read. Nothing here needs Ray.

The driver lists and opens them once. A worker opens only its own, checks that each is the file that
was planned, and gives it the columns that it has within the whole table.
"""

from __future__ import annotations

import functools
import io
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from . import _core
from ._dtype import DType
from ._expr import Expr
from ._file import File
from ._ray_store import Store
from ._scanner import Layout
from ._write import Writer


class Member(NamedTuple):
    """One file of a table, with all that another process needs to open it as such."""

    path: str
    store: Store
    partitions: bool
    fingerprint: int
    stamp: object  # What the file system says of its version.
    lacking: bytes | None  # A file without rows, which has the table's columns that this one lacks.

    def __repr__(self) -> str:
        return f"<member {_core.redact_path(self.path)}>"  # A URL may be signed.

    def open(self) -> File:
        handle = self.store.open(self.path)
        if _core.file_fingerprint(handle) != self.fingerprint:
            raise self._changed()
        self.check_stamp()
        return self.complete(handle)

    def check_stamp(self) -> None:
        """The library watches what it opens itself, but cannot see into a file system."""
        if self.store.stamp(self.path) != self.stamp:
            raise self._changed()

    def complete(self, handle: _core.FileHandle) -> File:
        """Missing columns become nulls, and partition folders give values of the table's types."""
        handles = {self.path: handle}
        if self.lacking is not None:
            handles = {"": _core.open_bytes(self.lacking, 0), **handles}
        return self.store.wrap(_join(handles, handles.__getitem__, self.partitions))

    def _changed(self) -> OSError:
        name = _core.redact_path(self.path)
        return OSError(f"{name} has changed since the read was planned: call read_vortex() again")


class Catalog:
    """A table's schema and its open files. A pickle of it opens them again when they are needed.

    Files whose partition folders rule out `where` are no part of the table, and are not opened,
    unless `where` needs a column that only they have.
    """

    def __init__(
        self, paths: Sequence[str], store: Store, partitions: bool | None, where: Expr | None
    ) -> None:
        self.store = store
        found = [file for path in paths for file in store.list_files(path)]
        if partitions is None:
            partitions = len(paths) > 1 or found != list(paths)
        opener = _CachingOpener(store)
        if where is not None and partitions:
            opener.fetch(_likely_kept(found, where))
        else:
            opener.fetch(found)
        try:
            table = _table(found, opener, partitions, where)
        except ValueError:
            if opener.used.issuperset(found):
                raise
            opener.fetch(found)  # `where` may name a column that only the other files have.
            table = _table(found, opener, partitions, where, prunes=False)
        self.schema = Layout(table).schema.remove_metadata()

        self.members: list[Member] = []
        self._files: dict[int, File] = {}
        columns = _Columns(table)
        for path in filter(opener.used.__contains__, found):
            handle, stamp = opener.opened[path]
            fingerprint = _core.file_fingerprint(handle)
            member = Member(path, store, partitions, fingerprint, stamp, columns.lacking(handle))
            self._files[len(self.members)] = member.complete(handle)
            self.members.append(member)

    def file(self, index: int) -> File:
        if index not in self._files:
            self._files[index] = self.members[index].open()
        return self._files[index]

    def __getstate__(self) -> Mapping[str, Any]:
        return self.__dict__ | {"_files": {}}

    def __deepcopy__(self, memo: object) -> Catalog:
        return self


class _CachingOpener:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.opened: dict[str, tuple[_core.FileHandle, object]] = {}
        self.used: set[str] = set()

    def fetch(self, paths: Sequence[str]) -> None:
        missing = [path for path in dict.fromkeys(paths) if path not in self.opened]
        results = self.store.map(self._open_with_stamp, missing)
        self.opened.update(zip(missing, results, strict=True))

    def open(self, path: str) -> _core.FileHandle:
        self.fetch([path])
        self.used.add(path)
        return self.opened[path][0]

    def _open_with_stamp(self, path: str) -> tuple[_core.FileHandle, object]:
        stamp = self.store.stamp(path)  # First, so that a change meanwhile is seen later.
        return self.store.open(path), stamp


def _table(
    paths: Sequence[str],
    opener: _CachingOpener,
    partitions: bool,
    where: Expr | None,
    prunes: bool = True,
) -> File:
    table = opener.store.wrap(_join(paths, opener.open, partitions, where if prunes else None))
    if where is not None:
        table.scan(where=where, threads=1)  # A mistake in it is raised here, not in a task.
    return table


class _Columns:
    """Makes `Member.lacking`, once for each set of columns."""

    def __init__(self, table: File) -> None:
        self._table = table
        self._names = table.schema.names
        self._made: dict[tuple[str, ...], bytes] = {}

    @functools.cached_property
    def _schema(self) -> Any:
        return pa.schema(self._table.schema)

    def lacking(self, handle: _core.FileHandle) -> bytes | None:
        fields = DType(_core.file_dtype(handle)).fields
        stored = {field.name for field in fields if field.dtype.kind != "null"}
        names = tuple(name for name in self._names if name not in stored)
        if names and names not in self._made:
            self._made[names] = empty_file(pa.schema(map(self._schema.field, names)))
        return self._made.get(names)


def empty_file(schema: Any) -> bytes:
    contents = io.BytesIO()
    Writer(contents, schema, threads=1).close()
    return contents.getvalue()


def _likely_kept(paths: Sequence[str], where: Expr) -> list[str]:
    """By the folders alone, so that they can be opened together. Stored types have the last say."""
    stand_in = _core.open_bytes(empty_file(pa.schema({"": pa.null()})), 0)
    kept = []

    def note(path: str) -> _core.FileHandle:
        kept.append(path)
        return stand_in

    _join(paths, note, True, where)
    return kept


class _Opener(NamedTuple):
    open_file: Callable[[str], _core.FileHandle]


def _join(
    paths: Iterable[str],
    open_file: Callable[[str], _core.FileHandle],
    partitions: bool,
    where: Expr | None = None,
) -> _core.FileHandle:
    encoded = tuple(map(os.fsencode, paths))
    filter = None if where is None else where._handle
    return _core.join_files(encoded, partitions, _Opener(open_file), filter)
