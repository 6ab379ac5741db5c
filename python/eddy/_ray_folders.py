"""The folder that a cluster writes to: listing, moving and deleting, wherever it is."""

from __future__ import annotations

import contextlib
import errno
import os
import posixpath
from collections.abc import Collection, Iterator
from typing import NamedTuple

import pyarrow.fs

from ._arrow import is_instance
from ._filesystems import adapt
from ._ray_s3 import s3_system
from ._ray_store import Store
from ._urls import scheme_of

# These have no folders, only keys.
_OBJECT_STORES = ("s3", "gcs")
_FSSPEC_LOCAL = ("fsspec.implementations.local", "LocalFileSystem")


class Entry(NamedTuple):
    name: str
    is_link: bool  # To a folder. Anything else is a file.


class Folder:
    """Names are relative to it. Those that start with a dot are hidden, and are not its data."""

    def __init__(self, path: str, store: Store) -> None:
        system = store.filesystem
        if system is None and scheme_of(path):
            system, path = s3_system(path, store.options)
        elif system is None or is_instance(system, *_FSSPEC_LOCAL):
            system, path = pyarrow.fs.LocalFileSystem(), store.locate(path)
        self._store = store
        self._system = adapt(system)
        self._is_arrow = isinstance(system, pyarrow.fs.FileSystem)
        self._path = path.rstrip("/") or path
        if self._system.is_file(self._path):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), path)

    def has_data(self, name: str = "") -> bool:
        return any(
            not is_folder or self.has_data(entry) for entry, is_folder in self._entries(name)
        )

    def walk(self, folder: str = "", links: Collection[str] = ()) -> Iterator[Entry]:
        """What readers see below it, at any depth. It follows only the links that are named."""
        for name, is_folder in sorted(self._entries(folder)):
            own_name = posixpath.basename(name)
            if own_name.startswith("_") and "=" not in own_name:
                continue
            is_link = self._is_link_to_folder(name)
            if (name in links) if is_link else is_folder:
                yield from self.walk(name, links)
            else:
                yield Entry(name, is_link)

    def make(self, name: str) -> None:
        system = self._system.system
        if not self._is_arrow:
            system.makedirs(self._locate(name), exist_ok=True)
        elif system.type_name not in _OBJECT_STORES:
            system.create_dir(self._locate(name), recursive=True)

    def move(self, old: str, new: str) -> None:
        self._system.move(self._locate(old), self._locate(new))

    def remove(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._system.remove(self._locate(name))

    def remove_folder(self, name: str) -> None:
        """With all that is in it."""
        path = self._locate(name)
        if self._is_arrow:
            if self._system.is_folder(path):
                self._system.system.delete_dir(path)
            return
        # fsspec's rm() would take the path for a glob.
        for entry, is_folder in self._system.entries(path):
            remove = self.remove_folder if is_folder else self.remove
            remove(posixpath.join(name, os.fsdecode(entry)))
        with contextlib.suppress(OSError):  # An object store's went with its last key.
            self._system.system.rmdir(path)

    def remove_all(self, names: list[str]) -> None:
        """Files and links, and the folders that this leaves empty."""
        self._store.map(self.remove, names)
        for folder in sorted(folders_of(names), reverse=True):
            with contextlib.suppress(OSError):  # It has other files, or went with its last key.
                self._remove_if_empty(self._locate(folder))

    def _remove_if_empty(self, path: str) -> None:
        system = self._system.system
        if local := self._on_disk(path):
            os.rmdir(local)
        elif not self._system.entries(path):
            (system.delete_dir if self._is_arrow else system.rmdir)(path)

    def _is_link_to_folder(self, name: str) -> bool:
        local = self._on_disk(self._locate(name))
        return local is not None and os.path.islink(local) and os.path.isdir(local)

    def _on_disk(self, path: str) -> str | None:
        """The local path, if there is one. File systems do not tell links apart in their lists."""
        system = self._system.system
        while True:
            if isinstance(system, pyarrow.fs.SubTreeFileSystem):
                system, path = system.base_fs, system.base_path + path
            elif is_instance(system, "fsspec.implementations.dirfs", "DirFileSystem"):
                system, path = system.fs, f"{system.path}/{path}"
            else:
                is_arrow = isinstance(system, pyarrow.fs.LocalFileSystem)
                return path if is_arrow or is_instance(system, *_FSSPEC_LOCAL) else None

    def _entries(self, folder: str) -> list[tuple[str, bool]]:
        return [
            (posixpath.join(folder, os.fsdecode(name)), is_folder)
            for name, is_folder in self._system.entries(self._locate(folder))
            if not name.startswith(b".")
        ]

    def _locate(self, name: str) -> str:
        return posixpath.join(self._path, name) if name else self._path


def folders_of(names: Collection[str]) -> set[str]:
    """All those that lead to these names."""
    return {name[:at] for name in names for at, letter in enumerate(name) if letter == "/"}
