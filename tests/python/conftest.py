"""Fixtures for every test. Plain helpers are in support.py: `from support import assert_same`."""

import compileall
import itertools
import os
import signal
import sys
from pathlib import Path

import eddy
import pytest
from support import ROOT, SHARED, write_vortex


def pytest_configure():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the package."""
    compileall.compile_dir(Path(eddy.__file__).parent, quiet=2)


@pytest.fixture(autouse=True, scope="session")
def signals_reach_commands():
    """A signal that is ignored, as under nohup, stays so in a child. A handled one does not."""
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def empty_memory_file_system():
    """fsspec has one store in memory for the whole process, so each test leaves it empty."""
    yield
    if module := sys.modules.get("fsspec.implementations.memory"):
        module.MemoryFileSystem.store.clear()
        module.MemoryFileSystem.pseudo_dirs[:] = [""]


@pytest.fixture(scope="session")
def shared():
    """The folder of sample files that may lie beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"needs the sample files in {SHARED}/data (EDDY_SHARED names another place)")
    return SHARED


@pytest.fixture(scope="session")
def command():
    """The path of the `eddy` command."""
    path = Path(os.environ.get("EDDY_COMMAND", ROOT / "build" / "eddy"))
    assert path.is_file(), f"{path} is missing: run ./dev build, or set EDDY_COMMAND"
    return path


@pytest.fixture(scope="session")
def vortex_file(tmp_path_factory):
    """A function that writes a table with Vortex, as `write_vortex` does, and gives the path."""
    folder = tmp_path_factory.mktemp("vortex")
    numbers = itertools.count()

    def write(table, **options):
        return write_vortex(table, folder / f"{next(numbers)}.vortex", **options)

    return write
