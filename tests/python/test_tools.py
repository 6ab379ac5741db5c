"""The project's own checks, and the examples in the Python guide."""

import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
import vortex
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


def test_every_symbol_of_the_library_has_the_prefix(command):
    library = command.with_name("libeddy.a")
    listing = ["nm", "--extern-only", "--defined-only", "--format=posix", library]
    lines = subprocess.run(listing, check=True, capture_output=True, text=True).stdout.splitlines()
    names = [line.split()[0] for line in lines if line and not line.endswith(":")]
    assert "eddy_version" in names
    assert [name for name in names if not name.startswith(("eddy_", "EDDY_", "__"))] == []


def test_examples_in_the_python_guide(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_the_example_in_the_readme(monkeypatch, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["y"].null_count() == 1
    assert pa.array(names["y"]).to_pylist() == [1, None, 3]


def test_the_c_example_agrees_with_vortex(command):
    sample = ROOT / "examples/lineitem.vortex"
    quantities = vortex.open(str(sample)).to_arrow().read_all()["l_quantity"].to_pylist()
    program = Path(command).parent / "examples/query"
    arguments = [program, sample, "sum(l_quantity)", "l_quantity < 24"]
    printed = subprocess.run(arguments, check=True, capture_output=True, text=True).stdout
    assert printed == f"{sum(q for q in quantities if q < 24)}\n"
