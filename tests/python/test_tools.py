"""The project's own checks, and the examples in the Python guide."""

import re
import subprocess
import sys

import pyarrow as pa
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


@pytest.mark.parametrize("page", ["python.md", "python-arrays.md"])
def test_examples_in_the_python_guide(monkeypatch, page):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_the_example_in_the_readme(monkeypatch, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    quantities = names["f"].to_arrow()["l_quantity"].to_pylist()
    assert names["large"] == sum(quantity > 40 for quantity in quantities)
    assert names["y"].null_count() == 1
    assert pa.array(names["y"]).to_pylist() == [1, None, 3]


def test_the_commands_in_the_readme(command, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(command.parent.resolve())
    text = (ROOT / "README.md").read_text().replace("\\\n", "")
    lines = re.findall(r"^    (build/eddy .*)", text, re.MULTILINE)
    assert lines
    script = ["sh", "-e", "-c", "\n".join(lines)]
    printed = subprocess.run(script, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert "l_shipmode" in printed.stdout
