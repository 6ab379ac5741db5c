"""Odd input and odd places to write, where rows could be lost or mixed up without a word."""

import io
import os
import pickle
import tempfile

import eddy
import pyarrow as pa
import pyarrow.fs
import pytest

from terminal import call

SMALL = pa.table({"n": [1, 2, None]})

SHAPES = {
    "plain": lambda text: text,
    "large": lambda text: text.cast(pa.large_string()),
    "views": lambda text: text.cast(pa.string_view()),
    "dictionary": lambda text: pa.DictionaryArray.from_arrays([0, 1, 2, 1], text),
    "list": lambda text: pa.ListArray.from_arrays([0, 1, 3], text),
    "fixed list": lambda text: pa.FixedSizeListArray.from_arrays(text, 3),
    "struct": lambda text: pa.StructArray.from_arrays([text], ["inner"]),
    "map": lambda text: pa.MapArray.from_arrays([0, 3], ["a", "b", "c"], text),
}


def unchecked_text(values):
    return pa.array(values, pa.binary()).view(pa.string())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("bad", [b"Zo\xeb", b"longer than a view holds: \xc3"])
def test_text_that_is_not_utf8_is_not_written(tmp_path, shape, bad):
    path = tmp_path / "t.vortex"
    good = pa.table({"name": SHAPES[shape](pa.array(["a", "Zoë", None]))})
    eddy.write(good, path, sync=False)
    table = pa.table({"name": SHAPES[shape](unchecked_text([b"a", bad, None]))})
    with pytest.raises(eddy.FormatError, match=r'column "name.*not valid UTF-8'):
        eddy.write(table, path)
    assert eddy.open(path).to_arrow().to_pylist() == good.to_pylist()


def test_bytes_that_no_row_shows_need_not_be_utf8():
    _, offsets, data = unchecked_text([b"a", b"\xff", b"b", b"\xfe"]).buffers()
    text = pa.Array.from_buffers(pa.string(), 4, [pa.py_buffer(b"\x0d"), offsets, data])
    file = io.BytesIO()
    eddy.write(pa.table({"name": text[:3]}), file)
    assert eddy.open(file).to_arrow()["name"].to_pylist() == ["a", None, "b"]


@pytest.mark.parametrize(
    ("read", "row"), [(eddy.read_csv, b"%d\n"), (eddy.read_json, b'{"n":%d}\n')]
)
def test_text_that_is_overwritten_midway_is_an_error(tmp_path, read, row):
    path = tmp_path / "rows.txt"
    path.write_bytes(row % 1111111 * 100_000)
    os.utime(path, (0, 0))
    batches = iter(read(path, threads=1))
    next(batches)
    path.write_bytes(row % 2222222 * 100_000)
    with pytest.raises(OSError, match="has changed since it was opened"):
        list(batches)


def test_a_pipe_is_refused_as_text_without_blaming_vortex(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file") as caught:
        eddy.read_csv(tmp_path / "pipe")
    assert "Vortex" not in str(caught.value)


def test_a_folder_gives_the_files_of_every_vortex_ending(tmp_path):
    for name in ("a.vortex", "b.vx", "C.VORTEX"):
        eddy.write(SMALL, tmp_path / name, sync=False)
    (tmp_path / "notes.txt").write_text("not a table")
    assert len(eddy.open(tmp_path)) == 3 * len(SMALL)


def test_a_file_without_a_name_is_written_through_its_descriptor(tmp_path):
    with tempfile.TemporaryFile(dir=tmp_path, buffering=0) as file:
        file.write(b"old" * 10_000)
        eddy.write(SMALL, f"/dev/fd/{file.fileno()}")
        assert not list(tmp_path.iterdir())
        assert eddy.open(file).to_arrow() == SMALL


@pytest.fixture
def memory():
    return pytest.importorskip("fsspec").filesystem("memory")


def test_a_file_system_does_not_write_over_a_folder(memory, tmp_path):
    eddy.write(SMALL, "/folder/0.vortex", filesystem=memory)
    local = pytest.importorskip("fsspec").filesystem("file")
    places = [(memory, "/folder"), (local, tmp_path), (pyarrow.fs.LocalFileSystem(), tmp_path)]
    for system, folder in places:
        with pytest.raises(IsADirectoryError):
            eddy.write(SMALL, folder, filesystem=system)
    assert memory.find("/") == ["/folder/0.vortex"]
    assert not list(tmp_path.iterdir())


def test_a_file_system_writes_to_a_path_that_looks_like_a_glob(memory):
    eddy.write(SMALL, "memory://run[1]/0.vortex", filesystem=memory)
    assert memory.find("/") == ["/run[1]/0.vortex"]
    for path in ("/run[1]/0.vortex", "/", "**/*.vortex"):
        assert eddy.open(path, filesystem=memory).to_arrow() == SMALL


@pytest.fixture(scope="module")
def repetitive(tmp_path_factory):
    """A file of a few kilobytes that unpacks to 16 MB."""
    path = tmp_path_factory.mktemp("expansion") / "t.vortex"
    eddy.write(pa.table({"zeros": pa.repeat([0] * 500, 4000)}), path, sync=False)
    return path


def test_python_sets_the_expansion_limit(repetitive):
    contents = repetitive.read_bytes()
    sources = [(each, None) for each in (repetitive, [repetitive], contents, io.BytesIO(contents))]
    sources += [(each, pyarrow.fs.LocalFileSystem()) for each in (repetitive, [repetitive])]
    for source, system in sources:
        assert len(eddy.open(source, filesystem=system, expansion_limit=1 << 26).to_arrow()) == 4000
        with pytest.raises(ValueError, match="expansion limit"):
            eddy.open(source, filesystem=system, expansion_limit=1).to_arrow()
    with pytest.raises(ValueError, match="expansion limit"):
        pickle.loads(pickle.dumps(eddy.open(repetitive, expansion_limit=1))).to_arrow()
    with pytest.raises(ValueError, match="at least 1"):
        eddy.open(repetitive, expansion_limit=0)


def test_the_command_sets_the_expansion_limit(command, repetitive):
    contents = repetitive.read_bytes()
    for words in (
        ["query", repetitive, "--format=csv"],
        ["convert", repetitive.parent, "-"],
        ["convert", "-", "-"],
    ):
        call(command, *words, "--expansion-limit=64M", input=contents)
        refused = call(command, *words, "--expansion-limit=1K", input=contents, status=1)
        assert "expansion limit" in refused.stderr
