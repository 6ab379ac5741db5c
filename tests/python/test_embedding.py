"""The example of a host that supplies memory, reads and threads, and the writer's messages."""

import subprocess

import eddy
import numpy as np
import pyarrow as pa
import pytest

ROWS = 2_000_000


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = tmp_path_factory.mktemp("host") / "numbers.vortex"
    noise = np.random.default_rng(1).integers(0, 1000, ROWS)
    eddy.write(pa.table({"id": np.arange(ROWS), "noise": noise}), path)
    return path, noise


def run_example(command, *arguments):
    program = command.parent / "examples" / "host_io"
    return subprocess.run([program, *arguments], capture_output=True, text=True, timeout=60)


def test_the_host_counts_the_rows_of_its_splits(command, numbers):
    path, noise = numbers
    result = run_example(command, path, "id >= 300000 AND noise < 100")
    assert result.stdout == f"{(noise[300_000:] < 100).sum()} rows\n0 bytes still held\n"
    assert result.returncode == 0


def test_the_host_cancels_once_it_has_enough(command, numbers):
    result = run_example(command, numbers[0], "noise >= 0", "10")
    count, rest = result.stdout.split(" ", 1)
    assert rest == "rows before it was canceled\n0 bytes still held\n"
    assert 10 <= int(count) < ROWS


def test_a_failure_in_one_split_fails_the_query(command, numbers):
    result = run_example(command, numbers[0], "noise / (id - 1000000) > 0")
    assert "division by zero" in result.stderr
    assert (result.returncode, result.stdout) == (1, "0 bytes still held\n")


SHAPES = {
    "plain": lambda text: text,
    "view": lambda text: text.view(pa.binary()).cast(pa.binary_view()).view(pa.string_view()),
    "dictionary": lambda text: pa.DictionaryArray.from_arrays([0, 1], text, safe=False),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_writing_broken_text_names_its_column(shape, tmp_path):
    broken = SHAPES[shape](pa.array([b"fine", b"\xff broken"]).view(pa.string()))
    with pytest.raises(Exception, match=r'column "notes.*UTF-8'):
        eddy.write(pa.table({"id": [1, 2], "notes": broken}), tmp_path / "t.vortex")
