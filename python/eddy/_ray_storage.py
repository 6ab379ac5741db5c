"""How the driver and the workers of a cluster reach the same files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from . import _core
from ._arrow import is_instance
from ._file import File
from ._filesystems import adapt
from ._origin import Origin

Item = TypeVar("Item")
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 16
_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
# What the file systems of fsspec call a file's version, best first.
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime")


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def without_secrets(path: str) -> str:
    """A web address may hold a password, or a signature in its query."""
    if not path.lower().startswith(("http://", "https://")):
        return path
    return re.sub(r"(?<=//)[^/]*@", "", path.partition("?")[0], count=1)


class Storage(NamedTuple):
    filesystem: Any
    options: Mapping[str, Any] | None
    expansion_limit: int | None
    working_folder: str  # The driver's, since a worker has its own.
    is_remote: bool

    @staticmethod
    def of(
        paths: Sequence[str],
        filesystem: Any = None,
        options: Mapping[str, Any] | None = None,
        expansion_limit: int | None = None,
    ) -> Storage:
        is_remote = filesystem is not None or any(map(is_url, paths))
        options = None if options is None else dict(options)
        return Storage(filesystem, options, expansion_limit, os.getcwd(), is_remote)

    def normalize(self, path: str) -> str:
        return path if self.filesystem is None else adapt(self.filesystem).normalize(path)

    def locate(self, path: str) -> str:
        """The path as any process can use it."""
        if self.filesystem is not None or is_url(path):
            return path
        return os.path.join(self.working_folder, path)

    def list_files(self, path: str) -> list[str]:
        system = None if self.filesystem is None else adapt(self.filesystem)
        if system is not None and system.is_file(path):
            return [path]
        return _core.list_files(os.fsencode(path), system)

    def open(self, path: str) -> _core.FileHandle:
        if self.filesystem is not None:
            return adapt(self.filesystem, self.expansion_limit or 0).open_file(path)
        return self._origin(self.locate(path)).open()

    def wrap(self, handle: _core.FileHandle) -> File:
        """For scans in this process only: the result does not know its paths."""
        return File(self._origin(""), handle)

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

    def _origin(self, path: str) -> Origin:
        return Origin.of(path, self.filesystem, False, self.expansion_limit)
