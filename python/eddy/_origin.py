"""Where a table's files are, which is enough to open them again in another process."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import _core
from ._filesystems import WILDCARDS, adapt
from ._options import size_or_default
from ._sources import from_file
from ._urls import Storage, StorageOptions, locate, scheme_of


class Origin(NamedTuple):
    sources: tuple[Any, ...]  # Paths as text, bytes, and file objects.
    filesystem: Any
    partitions: bool
    folder: str  # The working folder that relative paths start from, if there are any.
    expansion_limit: int  # 0 for the default.
    storage: Storage | None
    calls_python: bool  # Whether the library's threads need the GIL to read.

    @staticmethod
    def of(
        source: Any,
        filesystem: Any,
        partitions: bool | None,
        expansion_limit: int | None,
        storage_options: StorageOptions = None,
    ) -> Origin:
        limit = size_or_default("expansion_limit", expansion_limit)
        is_list = isinstance(source, Iterable) and not _is_source(source)
        sources = tuple(map(_normalize, source if is_list else [source]))
        if not sources:
            raise ValueError("there is no file to open: the list is empty")
        paths = [source for source in sources if isinstance(source, str)]
        paths, filesystem, storage = locate(paths, filesystem, storage_options)
        if filesystem is not None:
            if len(paths) < len(sources):
                raise TypeError("a file system needs paths, not bytes or file objects")
            sources = tuple(paths)
        is_relative = filesystem is None and any(map(_is_relative, paths))
        folder = os.getcwd() if is_relative else ""
        calls_python = filesystem is not None or _has_file_object(sources)
        origin = Origin(sources, filesystem, bool(partitions), folder, limit, storage, calls_python)
        if partitions is None and (is_list or not origin._is_one_file_of_a_partition()):
            return origin._replace(partitions=True)
        return origin

    def open(self) -> _core.FileHandle:
        handles: list[_core.FileHandle] = []
        for is_path, group in itertools.groupby(self.sources, lambda s: isinstance(s, str)):
            if not is_path:
                handles += map(self._open_contents, group)
                continue
            paths = list(group)
            with _errors_in_pythons_terms(paths):
                handles.append(self._open_paths(paths))
        return handles[0] if len(handles) == 1 else _core.concatenate_files(*handles)

    def __reduce__(self) -> tuple[Any, ...]:
        if _has_file_object(self.sources):
            raise TypeError("a table that reads a file object cannot be pickled: open it by path")
        return Origin, tuple(self)

    def open_file(self, path: str) -> _core.FileHandle:
        """Exactly one file, whatever the working folder now is."""
        return _core.open_path(self._start_of(path) + path, self.expansion_limit, self.storage)

    def _is_one_file_of_a_partition(self) -> bool:
        [path] = self.sources
        if not isinstance(path, str) or "=" not in path:
            return False
        with _errors_in_pythons_terms([path]):
            if self.filesystem is None:
                return self._list_files(path) == [path]
            system = adapt(self.filesystem, self.expansion_limit)
            return system.is_file(system.normalize(path))

    def _open_paths(self, paths: list[str]) -> _core.FileHandle:
        if self.filesystem is not None:
            system = adapt(self.filesystem, self.expansion_limit)
            files = [file for path in paths for file in system.list_files(system.normalize(path))]
            return _core.join_files(_encode(files), self.partitions, system, None)
        if self.folder and self.folder != os.getcwd():
            files = [file for path in paths for file in self._list_files(path)]
            return _core.join_files(_encode(files), self.partitions, self, None)
        return _core.open_paths(_encode(paths), self.partitions, self.expansion_limit, self.storage)

    def _list_files(self, path: str) -> list[str]:
        """A relative path gives relative ones, so that the folders above give no columns."""
        with _without_wildcards(self._start_of(path)) as start:
            found = _core.list_files(os.fsencode(start + path), None, self.storage)
        return [file.removeprefix(start) for file in found]

    def _start_of(self, path: str) -> str:
        return os.path.join(self.folder, "") if _is_relative(path) else ""

    def _open_contents(self, source: Any) -> _core.FileHandle:
        if isinstance(source, bytes):
            return _core.open_bytes(source, self.expansion_limit)
        return _core.open_source(from_file(source), self.expansion_limit)


def open_local_file(source: Any) -> tuple[Origin, _core.FileHandle] | None:
    """The usual case, for which the general way takes longer than the library's own work.

    None if `source` is anything but the path of one local file.
    """
    if not isinstance(source, str):
        if not hasattr(source, "__fspath__") or hasattr(source, "read"):
            return None
        source = os.fsdecode(source)
    if "://" in source:
        return None
    try:
        handle = _core.open_path(source, 0, None)
    except (IsADirectoryError, FileNotFoundError):
        return None
    folder = "" if source.startswith("/") else os.getcwd()
    return Origin((source,), None, False, folder, 0, None, False), handle


@contextlib.contextmanager
def _without_wildcards(folder: str) -> Iterator[str]:
    """A name for a folder that a glob can follow. As it is, `run[1]/` would match `run1/` too."""
    if WILDCARDS.isdisjoint(folder):
        yield folder
        return
    # Escaping would not do, since no ".." can follow a bracket.
    descriptor = os.open(folder, os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}/"
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _errors_in_pythons_terms(paths: list[str]) -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        if "partition" in str(error):
            error.add_note("partitions=False makes no columns of folders")
        raise
    except OSError as error:
        for path in paths:
            if error.errno and not scheme_of(path) and f"cannot open {path}: " in str(error):
                raise OSError(error.errno, os.strerror(error.errno), path) from None
        raise


def _has_file_object(sources: Iterable[Any]) -> bool:
    return not all(isinstance(source, (str, bytes)) for source in sources)


def _is_relative(path: str) -> bool:
    return not os.path.isabs(path) and scheme_of(path) is None


def _encode(paths: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(map(os.fsencode, paths))


def _is_source(source: object) -> bool:
    kinds = (str, os.PathLike, bytes, bytearray, memoryview)
    return isinstance(source, kinds) or hasattr(source, "read")


def _normalize(source: Any) -> Any:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return bytes(source)
    if hasattr(source, "read"):
        return source
    if isinstance(source, (str, os.PathLike)):
        return os.fsdecode(source)
    raise TypeError(
        f"expected a path, bytes, a binary file or a list of those, not {type(source).__name__}"
    )
