"""How the driver and the workers of a cluster reach the same files."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from . import _core
from ._arrow import is_instance
from ._file import File
from ._filesystems import adapt
from ._origin import Origin
from ._urls import Storage, StorageOptions, scheme_of

Item = TypeVar("Item")
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 16
# What the file systems of fsspec call a file's version, best first.
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime")


class Store(NamedTuple):
    filesystem: Any
    options: Storage | None  # For the library's own URLs.
    expansion_limit: int  # 0 for the default.
    working_folder: str  # The driver's, since a worker has its own.
    is_remote: bool

    @staticmethod
    def of(
        paths: Sequence[str],
        filesystem: Any = None,
        options: StorageOptions = None,
        expansion_limit: int | None = None,
    ) -> tuple[Store, list[str]]:
        """The store, and the paths as it spells them."""
        origin = Origin.of(paths, filesystem, False, expansion_limit, options)
        paths, filesystem = list(origin.sources), origin.filesystem
        is_remote = filesystem is not None or any(map(scheme_of, paths))
        store = Store(filesystem, origin.storage, origin.expansion_limit, origin.folder, is_remote)
        return store, paths if filesystem is None else list(map(adapt(filesystem).normalize, paths))

    def locate(self, path: str) -> str:
        """The path as any process can use it."""
        if self.filesystem is not None or scheme_of(path):
            return path
        return os.path.join(self.working_folder, path)

    def list_files(self, path: str) -> list[str]:
        if self.filesystem is not None:
            return adapt(self.filesystem).list_files(path)
        return _core.list_files(os.fsencode(path), None, self.options)

    def open(self, path: str) -> _core.FileHandle:
        if self.filesystem is not None:
            return adapt(self.filesystem, self.expansion_limit).open_file(path)
        return _core.open_path(self.locate(path), self.expansion_limit, self.options)

    def wrap(self, handle: _core.FileHandle) -> File:
        """For scans in this process only: the result does not know its paths."""
        calls_python = self.filesystem is not None
        return File(Origin((), self.filesystem, False, "", 0, None, calls_python), handle)

    def stamp(self, path: str) -> object:
        """Changes when the file does. None without a file system, where its fingerprint does."""
        if self.filesystem is None:
            return None
        if is_instance(self.filesystem, "pyarrow._fs", "FileSystem"):
            return self.filesystem.get_file_info(path).mtime_ns
        self.filesystem.invalidate_cache(path)
        facts = self.filesystem.info(path)
        return next((facts[key] for key in _VERSION_KEYS if key in facts), None)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Overlaps the waits for a remote store. On a local disk, threads would only contend."""
        if not self.is_remote or len(items) < 2:
            return [function(item) for item in items]
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return list(pool.map(function, items))
