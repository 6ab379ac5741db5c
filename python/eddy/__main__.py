"""The `eddy` command as pip installs it: the C command, with Parquet and Arrow IPC added."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import ModuleType

from . import _core

# The members of _command_formats.Task.
_Task = tuple[str, int, int, bool, bool]


def _formats() -> ModuleType:
    """pyarrow takes long to import, so that waits until a file needs it."""
    try:
        from . import _command_formats
    except ImportError as error:
        raise ImportError(
            f"Parquet and Arrow IPC need pyarrow ({error}); run: {sys.executable} -m pip install "
            "pyarrow"
        ) from None
    return _command_formats


def _read(path: bytes, task: _Task) -> object:
    return _formats().read(path, _formats().Task(*task))


def _write(rows: object, write: Callable[[bytes], int], task: _Task) -> None:
    _formats().write(rows, write, _formats().Task(*task))


def main() -> int:
    """Runs the command on `sys.argv`, and gives its exit status. A signal ends the process."""
    words = tuple(bytearray(os.fsencode(word) + b"\0") for word in sys.argv)
    return _core.run_command(words, _read, _write)


if __name__ == "__main__":
    sys.exit(main())
