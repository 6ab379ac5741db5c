"""The project's own checks."""

import subprocess
import sys

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("src/file/scan/scan.c", "base/arena.h", True),
        ("src/base/arena.c", "base/arena.h", True),
        ("cli/main.c", "eddy/eddy.h", True),
        ("src/base/arena.c", "file/scan/scan.h", False),
        ("src/base/arena.c", "../file/scan.h", False),
        ("src/stray/thing.c", "base/arena.h", False),
        ("cli/main.c", "base/arena.h", False),
        ("python/extension/module.c", "base/arena.h", False),
    ],
)
def test_folder_order_check(tmp_path, source, header, allowed):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    command = [sys.executable, ROOT / "tools" / "check_folders.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode == 0) == allowed
    assert (source in result.stderr) != allowed
