"""Each code block of the README and the guides is run, or is checked against what is run.

A page's blocks run in order, in one folder:

- Python blocks share their names.
- A command must succeed. In a transcript it must print what is shown instead, where `cat FILE` of a
  new file makes it, and a line of "..." stands for any lines.
- C is an excerpt of a program in examples/ that a test runs.
- Commands that build, install or test Eddy are not run from within its tests. They are checked
  against the checkout, as OTHER_COMMANDS says.

A page that needs a server or a heavy package has a test of its own, and names that in a comment.
"""

import contextlib
import re
import shlex
import subprocess
import tomllib

import eddy
import numpy as np
import pyarrow as pa
import pytest
from support import ROOT

from doc_blocks import blocks_of, commands_of, is_excerpt
from file_bytes import MAX, FileBytes
from terminal import PACKAGED

PAGES = ["README.md", *sorted(str(p.relative_to(ROOT)) for p in ROOT.glob("docs/**/*.md"))]
DECLARATION = re.compile(r"<!-- The examples run in (\S+) -->")


def text_of(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def has_flags(words, text):
    return all(f'"{word}"' in text for word in words if word.startswith("--"))


def is_dev_command(verb, *words):
    if f"\ndev_{verb}()" not in text_of("dev", "tools/*.sh"):
        return False
    if verb != "bench":
        return True
    if words and not words[0].startswith("-"):
        name = words[0]
        if not (ROOT / "bench" / f"{name}.py").exists() and f'"{name}"' not in text_of(
            "bench/*.py"
        ):
            return False
    return has_flags(words, text_of("bench/*.py"))


def is_pip_command(*words):
    """test_install.py installs the checkout."""
    extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
    return words in [("install", "."), *(("install", f".[{extra}]") for extra in extras)]


# For each program, whether its arguments name what the checkout has, or what another test runs.
OTHER_COMMANDS = {
    "./dev": is_dev_command,
    "pip": is_pip_command,
    "cmake": lambda first, *_: has_flags([first], text_of("tests/python/test_linking.py")),
    "ctest": lambda *words: any(ROOT.glob(f"tests/c/**/test_{words[-1]}*.c")),
    "python": lambda script, *words: has_flags(words, (ROOT / script).read_text()),
}


def check_other_command(line):
    words = shlex.split(line, comments=True)
    while re.match(r"[A-Z_]+=", words[0]):
        name = words.pop(0).split("=")[0]
        users = text_of("dev", "tools/*.sh", "tests/python/*.py", "tests/c/**/*.c")
        assert name in users, f"nothing reads {name}"
    program, *arguments = words
    if program.startswith("build/tests/c/"):
        assert any(ROOT.glob(f"tests/c/**/{program.split('/')[-1]}.c")), f"no such test: {line}"
        return
    assert program in OTHER_COMMANDS, f"nothing runs or checks this: {line}"
    assert OTHER_COMMANDS[program](*arguments), f"the checkout has no such thing: {line}"


def run_command(line, shown, command, folder):
    if shown is not None and line.startswith("cat ") and not (folder / line[4:]).exists():
        (folder / line[4:]).write_text(shown)
    start = PACKAGED if "parquet" in line else [command]
    script = f'eddy() {{ {shlex.join(map(str, start))} "$@"; }}; set -o pipefail; {line}'
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 60}
    done = subprocess.run(["bash", "-c", script], cwd=folder, **options)
    if shown is None:
        assert done.returncode == 0, f"{line}\n{done.stdout}"
        return
    pattern = "(?:.*\n)*".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)))
    assert re.fullmatch(pattern, done.stdout), f"{line}\n{done.stdout}"


def check_c(fragment):
    tests = text_of("tests/python/test_*.py")
    programs = [p for p in ROOT.glob("examples/*.c") if is_excerpt(fragment, p.read_text())]
    assert programs, "it is not an excerpt of a program in examples/"
    assert any(f'"{program.stem}"' in tests for program in programs), "no test runs its program"


def check_block(block, names, command, folder):
    if block.language == "python":
        with contextlib.chdir(folder):
            exec(block.text, names)
    elif block.language == "c":
        check_c(block.text)
    else:
        assert block.language in ("sh", "console"), f"nothing runs blocks of '{block.language}'"
        for line, shown in commands_of(block):
            if shown is not None or line.startswith(("eddy ", "build/eddy ")):
                run_command(line, shown, command, folder)
            else:
                check_other_command(line)


def check_page(page, text, command, folder):
    """Gives the names that its Python has made."""
    names = {}
    if declared := DECLARATION.search(text):
        test = ROOT / declared[1]
        assert test.match("tests/*/test_*.py"), f"{declared[1]} is not a test"
        assert test.is_file(), f"{declared[1]} is missing"
        assert page.split("/")[-1] in test.read_text(), f"{declared[1]} does not read {page}"
        return names
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "build").symlink_to(command.parent.resolve())
    for block in blocks_of(text):
        try:
            check_block(block, names, command, folder)
        except Exception as error:
            error.add_note(f"in the block at {page}:{block.line}")
            raise
    return names


def make_files_to_verify(folder):
    eddy.write(pa.table({"n": np.arange(30_000) % 50}), folder / "good.vortex", checksums=False)
    stored = FileBytes(folder / "good.vortex")
    start, size = stored.vector(stored.statistics(0), MAX)
    stored.data[start + size - 1] -= 2  # One less, in zigzag form.
    stored.save(folder / "bad.vortex")


def make_vectors(folder):
    vectors = pa.array([[0.1, 0.7, 0.2], [1, 0, 0]], pa.list_(pa.float32(), 3))
    eddy.write(pa.table({"id": [1, 2], "embedding": vectors}), folder / "items.vortex")


# The files that a page takes for granted.
INPUTS = {"docs/command.md": make_files_to_verify, "docs/functions/nested.md": make_vectors}


@pytest.mark.parametrize("page", PAGES)
def test_each_block_of_a_page(page, command, tmp_path):
    if page in INPUTS:
        INPUTS[page](tmp_path)
    names = check_page(page, (ROOT / page).read_text(), command, tmp_path)
    if page == "README.md":
        quantities = names["f"].to_arrow()["l_quantity"].to_pylist()
        assert names["large"] == sum(quantity > 40 for quantity in quantities)
        assert pa.array(names["y"]).to_pylist() == [1, None, 3]


@pytest.mark.parametrize(
    "block",
    [
        "```python\nassert False\n```",
        "```c\neddy_context_new(&context);\n```",
        "```c\nreturn status;\n// ...\n#include <stdio.h>\n```",
        "```sql\nSELECT 1\n```",
        "```\neddy --version\n```",
        "```console\n$ eddy --version\neddy 0\n```",
        "    eddy --version\n\n    eddy query absent.vortex",
        "    make install",
        "    ./dev absent",
        "    ./dev bench absent",
        "    ./dev bench --absent",
        "<!-- The examples run in tests/python/test_absent.py -->",
        "<!-- The examples run in tests/python/test_cli.py -->",
    ],
)
def test_a_block_that_is_wrong_or_not_run_fails(block, command, tmp_path):
    with pytest.raises(AssertionError):
        check_page("new.md", f"# New\n\n{block}\n", command, tmp_path)
