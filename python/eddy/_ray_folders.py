"""The folder that a cluster writes to: listing, moving and deleting, wherever it is."""

from __future__ import annotations

import contextlib
import errno
import os
import posixpath
from collections.abc import Collection

import pyarrow.fs

from ._arrow import is_instance
from ._filesystems import adapt
from ._ray_s3 import s3_system
from ._ray_store import Store
from ._urls import Storage, scheme_of

# These have no folders, only keys.
_OBJECT_STORES = ("s3", "gcs")
_FSSPEC_LOCAL = ("fsspec.implementations.local", "LocalFileSystem")


class Folder:
    """Names are relative to it. Those that start with a dot are hidden, and are not its data."""

    def __init__(self, path: str, store: Store) -> None:
        system = store.filesystem
        if system is None and scheme_of(path):
            system, path = s3_system(path, store.options or Storage())
        elif system is None or is_instance(system, *_FSSPEC_LOCAL):
            system, path = pyarrow.fs.LocalFileSystem(), store.locate(path)
        self._system = adapt(system)
        self._is_arrow = isinstance(system, pyarrow.fs.FileSystem)
        self._path = path.rstrip("/") or path
        if self._system.is_file(self._path):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), path)

    def has_data(self, name: str = "") -> bool:
        return any(
            not is_folder or self.has_data(entry) for entry, is_folder in self._entries(name)
        )

    def make(self, name: str) -> None:
        system = self._system.system
        if not self._is_arrow:
            system.makedirs(self._locate(name), exist_ok=True)
        elif system.type_name not in _OBJECT_STORES:
            system.create_dir(self._locate(name), recursive=True)

    def move(self, old: str, new: str) -> None:
        self._system.move(self._locate(old), self._locate(new))

    def remove(self, name: str) -> None:
        self._system.remove(self._locate(name))

    def remove_folder(self, name: str) -> None:
        """With all that is in it. Of a link to a folder, only the link goes."""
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

    def remove_all_but(self, kept: Collection[str]) -> None:
        files = set(kept)
        folders = {name[:at] for name in files for at, letter in enumerate(name) if letter == "/"}
        for folder in ("", *sorted(folders)):
            for name, is_folder in self._entries(folder):
                if is_folder and name not in folders:
                    self.remove_folder(name)
                elif not is_folder and name not in files:
                    self.remove(name)

    def _entries(self, folder: str) -> list[tuple[str, bool]]:
        return [
            (posixpath.join(folder, os.fsdecode(name)), is_folder)
            for name, is_folder in self._system.entries(self._locate(folder))
            if not name.startswith(b".")
        ]

    def _locate(self, name: str) -> str:
        return posixpath.join(self._path, name) if name else self._path
