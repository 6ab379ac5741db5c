"""The file systems of fsspec and pyarrow, behind one interface."""

from __future__ import annotations

import errno
import os
import posixpath
from typing import Any

from . import _core
from ._arrow import is_instance
from ._sources import LOCAL_COST, REMOTE_COST, HostSource, Ranges, from_file

WILDCARDS = frozenset("*?[")


class FileSystem:
    """The extension calls `entries()` and `open_file()` to expand globs and folders."""

    def __init__(self, system: Any, expansion_limit: int) -> None:
        self.system = system
        self._expansion_limit = expansion_limit

    def normalize(self, path: str) -> str:
        return path

    def is_file(self, path: str) -> bool:
        raise NotImplementedError

    def is_folder(self, path: str) -> bool:
        raise NotImplementedError

    def entries(self, folder: str) -> list[tuple[bytes, bool]]:
        """Each name in a folder, and whether it is a folder. What is not a folder has none."""
        raise NotImplementedError

    def source(self, path: str) -> HostSource:
        raise NotImplementedError

    def create(self, path: str) -> Any:
        raise NotImplementedError

    def move(self, old: str, new: str) -> None:
        raise NotImplementedError

    def remove(self, path: str) -> None:
        raise NotImplementedError

    def list_files(self, path: str) -> list[str]:
        """Those that a path, a glob or a folder names."""
        return [path] if self.is_file(path) else _core.list_files(os.fsencode(path), self, None)

    def open_file(self, path: str) -> _core.FileHandle:
        return _core.open_source(self.source(path), self._expansion_limit)


class _Arrow(FileSystem):
    def is_file(self, path: str) -> bool:
        return bool(self.system.get_file_info(path).is_file)

    def is_folder(self, path: str) -> bool:
        from pyarrow.fs import FileType

        return bool(self.system.get_file_info(path).type == FileType.Directory)

    def entries(self, folder: str) -> list[tuple[bytes, bool]]:
        from pyarrow.fs import FileSelector, FileType

        folder = folder.rstrip("/") or folder
        if not folder and self.system.type_name == "local":
            folder = "."
        if folder and not self.is_folder(folder):
            return []
        found = self.system.get_file_info(FileSelector(folder))
        return [(os.fsencode(info.base_name), info.type == FileType.Directory) for info in found]

    def source(self, path: str) -> HostSource:
        cost = LOCAL_COST if self.system.type_name == "local" else REMOTE_COST
        return from_file(self.system.open_input_file(path), cost)._replace(name=os.fsencode(path))

    def create(self, path: str) -> Any:
        return self.system.open_output_stream(path, compression=None)

    def move(self, old: str, new: str) -> None:
        self.system.move(old, new)

    def remove(self, path: str) -> None:
        self.system.delete_file(path)


class _Fsspec(FileSystem):
    def normalize(self, path: str) -> str:
        return str(self.system._strip_protocol(path) or self.system.root_marker)

    def is_file(self, path: str) -> bool:
        return bool(self.system.isfile(path))

    def is_folder(self, path: str) -> bool:
        return bool(self.system.isdir(path))

    def entries(self, folder: str) -> list[tuple[bytes, bool]]:
        if folder and not self.is_folder(folder):
            return []
        found = self.system.ls(folder, detail=True)
        kinds = {entry["name"].rstrip("/"): entry["type"] for entry in found}
        kinds.pop(folder.rstrip("/"), None)  # An object store may list the folder's own marker.
        return [
            (os.fsencode(posixpath.basename(path)), kind == "directory")
            for path, kind in kinds.items()
        ]

    def source(self, path: str) -> HostSource:
        def read(ranges: Ranges) -> list[bytes]:
            starts = [offset for offset, _ in ranges]
            stops = [offset + size for offset, size in ranges]
            pieces = list(self.system.cat_ranges([path] * len(ranges), starts, stops))
            for piece in pieces:
                if isinstance(piece, BaseException):
                    raise piece
            return pieces

        # Only these fetch ranges at once. The others would open the file anew for each.
        if not getattr(self.system, "async_impl", False):
            return from_file(self.system.open(path, "rb"))._replace(name=os.fsencode(path))
        size = self.system.size(path)
        if size is None:
            raise OSError(errno.ESPIPE, "the file system does not know the file's size", path)
        return HostSource(read, size, os.fsencode(path), REMOTE_COST)

    def create(self, path: str) -> Any:
        return self.system.open(path, "wb")

    def move(self, old: str, new: str) -> None:
        is_local = is_instance(self.system, "fsspec.implementations.local", "LocalFileSystem")
        if is_local or WILDCARDS.isdisjoint(old):
            self.system.mv(old, new)
        else:  # The others' mv() would take the path for a glob.
            self.system.cp_file(old, new)
            self.system.rm_file(old)

    def remove(self, path: str) -> None:
        self.system.rm_file(path)


def adapt(system: object, expansion_limit: int = 0) -> FileSystem:
    if is_instance(system, "pyarrow._fs", "FileSystem"):
        return _Arrow(system, expansion_limit)
    if is_instance(system, "fsspec", "AbstractFileSystem"):
        return _Fsspec(system, expansion_limit)
    raise TypeError(f"expected a file system of fsspec or pyarrow, not {type(system).__name__}")
