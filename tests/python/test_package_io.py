"""Frames, file objects, file systems, pickles and the notebook view."""

import datetime as dt
import errno
import gc
import gzip
import io
import json
import os
import pickle
import subprocess
import sys
import weakref

import duckdb
import eddy
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs
import pytest
from support import assert_same, to_bytes

COUNT = 300_000
SMALL = pa.table({"n": [1, 2, None], "text": ["a", None, "c"]})


@pytest.fixture(scope="module")
def table():
    return pa.table({"id": np.arange(COUNT), "noise": np.random.default_rng(1).random(COUNT)})


@pytest.fixture(scope="module")
def path(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("io") / "table.vortex"
    eddy.write(table, path, sync=False, chunk_rows=16384)
    return path


def test_importing_loads_no_other_library():
    program = (
        "import sys, eddy; "
        "assert not {'pyarrow', 'numpy', 'pandas', 'polars', 'duckdb'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


@pytest.mark.parametrize(
    "make",
    [
        lambda: SMALL.to_batches()[0],
        lambda: SMALL.to_reader(1),
        lambda: (batch for batch in SMALL.to_batches(2)),
        lambda: [SMALL[:1], pl.DataFrame(SMALL[1:])],
        lambda: ds.dataset(SMALL),
        lambda: ds.dataset(SMALL).scanner(),
        lambda: SMALL.to_pandas(types_mapper=pd.ArrowDtype),
        lambda: pl.DataFrame(SMALL),
        lambda: pl.DataFrame(SMALL).lazy().with_columns(pl.col("n") + 0),
        lambda: duckdb.connect().register("t", SMALL).sql("FROM t"),
        lambda: eddy.open(to_bytes(SMALL)).to_dataset(),
        lambda: eddy.open(to_bytes(SMALL)).to_polars(),
    ],
)
def test_what_can_be_written(make):
    assert_same(eddy.open(to_bytes(make())).to_arrow(), SMALL)


def test_empty_results_keep_their_columns():
    for empty in (pl.DataFrame(SMALL).lazy().filter(False), duckdb.sql("FROM SMALL WHERE false")):
        assert_same(eddy.open(to_bytes(empty)).to_arrow(), SMALL[:0])
    with pytest.raises(ValueError, match="first batch"):
        to_bytes([])
    for wrong in ([{"n": 1}], "text", [1], 3):
        with pytest.raises(TypeError, match="expected Arrow data"):
            to_bytes(wrong)


def test_bytes_are_written_before_the_source_ends(table):
    file, sizes = io.BytesIO(), []

    def batches():
        for batch in table.to_batches(10_000):
            yield batch
            sizes.append(file.tell())

    eddy.write(batches(), file, threads=1, chunk_rows=8192, memory_limit=1 << 20)
    assert sizes[-1] > file.tell() / 2


def lists_over(values, size):
    return pa.ListArray.from_arrays(np.arange(0, len(values) + 1, size, dtype="int32"), values)


def blobs_over(values, size):
    offsets = pa.py_buffer(np.arange(0, values.nbytes + 1, 8 * size, dtype="int32"))
    count = len(values) // size
    return pa.Array.from_buffers(pa.binary(), count, [None, offsets, values.buffers()[1]])


@pytest.mark.parametrize("size", [1, 4, 600])
@pytest.mark.parametrize(
    "make",
    [
        lists_over,
        blobs_over,
        pa.FixedSizeListArray.from_arrays,
        lambda values, size: lists_over(pa.StructArray.from_arrays([values], "x"), size),
        lambda values, size: lists_over(blobs_over(values, 1), size),
    ],
)
def test_a_writer_on_one_thread_keeps_nothing_of_a_batch(make, size):
    memory = np.arange(1200)
    batch = pa.table({"column": make(pa.array(memory), size)})
    file, expected = io.BytesIO(), []
    with eddy.Writer(file, batch.schema, threads=1) as writer:
        for _ in range(3):
            expected += batch.to_pylist()
            writer.write(batch)
            memory += len(memory)
    assert eddy.open(file.getvalue()).to_arrow().to_pylist() == expected


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.RangeIndex(10, 16, 2),
        pd.Index(["x", "y", "z"], name="key"),
        pd.Index([7, 3, 5]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["outer", None]),
        pd.to_datetime(["2024-01-01", "2024-05-01", "2025-01-01"]).tz_localize("Asia/Tokyo"),
    ],
)
def test_a_pandas_frame_comes_back(index):
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int16"),
            "x": [0.5, np.nan, -1],
            "text": ["a", None, "c"],
            "size": pd.Categorical(["s", "l", "s"], ["s", "m", "l"], ordered=True),
            "wait": pd.to_timedelta([1, 2, None], unit="s"),
        }
    ).set_axis(index)
    file = eddy.open(to_bytes(frame))
    pd.testing.assert_frame_equal(file.to_pandas(), frame)
    is_numbering = index.equals(pd.RangeIndex(3))
    assert len(file.schema) == 5 + (0 if is_numbering else index.nlevels)
    last = frame[2:].reset_index(drop=True) if is_numbering else frame[2:]
    pd.testing.assert_frame_equal(file.scan(where="x = -1").to_pandas(), last)


def test_pandas_gets_no_views():
    file = eddy.open(to_bytes(pl.DataFrame({"text": ["b", "a"]})))
    for source in (file, file.scan(strings="view")):
        frame = source.to_pandas(types_mapper=pd.ArrowDtype)
        assert frame.sort_values("text")["text"].tolist() == ["a", "b"]
    assert eddy.open(to_bytes(pd.Series([4, 5], name="n"))).to_pandas()["n"].tolist() == [4, 5]


def test_errors_keep_their_classes(path, tmp_path):
    scan = eddy.open(path).scan("1 / (id - 5)")
    for use in (scan.to_arrow, scan.to_pandas, lambda: eddy.write(scan, tmp_path / "new")):
        with pytest.raises(ZeroDivisionError):
            use()
    with pytest.raises(OverflowError):
        eddy.open(path).scan(f"id + {2**63 - 1}").to_arrow()
    with pytest.raises(FileNotFoundError):
        eddy.write(SMALL, tmp_path / "missing" / "new")
    with pytest.raises(FileNotFoundError):
        eddy.open(tmp_path / "*.vortex")
    assert not list(tmp_path.iterdir())


class Trickle:
    """Has only the three methods, and gives less than it is asked for."""

    def __init__(self, contents):
        self._file = io.BytesIO(contents)
        self.seek, self.tell = self._file.seek, self._file.tell
        self.failure = None
        self.bytes_read = 0

    def read(self, size):
        if self.failure is not None:
            raise self.failure
        piece = self._file.read(min(size, 5000))
        self.bytes_read += len(piece)
        return piece


def test_file_objects(path, table):
    contents = path.read_bytes()
    with open(path, "rb") as buffered, open(path, "rb", 0) as raw, pa.OSFile(str(path)) as native:
        for source in (buffered, raw, native, io.BytesIO(contents), Trickle(contents)):
            file = eddy.open(source)
            assert file.scan(threads=3).to_arrow() == table
            assert pl.DataFrame(file.scan(threads=3)).height == COUNT  # Polars holds the GIL.
            assert duckdb.sql("SELECT max(id) FROM file").fetchall() == [(COUNT - 1,)]
        assert not buffered.closed
    twice = Trickle(contents)
    assert eddy.open([twice, twice]).scan(threads=3).to_arrow() == pa.concat_tables([table] * 2)


def test_a_file_object_is_read_only_where_needed_and_then_let_go(path, table):
    source = Trickle(path.read_bytes())
    assert eddy.open(source).scan(where="id = 5").to_arrow() == table[5:6]
    assert source.bytes_read < path.stat().st_size / 4
    alive = weakref.ref(source)
    del source
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("threads", [1, 3])
def test_a_file_object_raises_its_own_exception(path, threads):
    source = Trickle(path.read_bytes())
    file = eddy.open(source)
    source.failure = LookupError("the link is down")
    for use in (file.scan(threads=threads).to_arrow, lambda: eddy.open(source), file.verify):
        with pytest.raises(LookupError) as caught:
            use()
        assert caught.value is source.failure
    with pytest.raises(OSError, match="LookupError: the link is down"):
        pa.table(file)


def test_file_objects_that_will_not_do(path):
    with open(path) as text, pytest.raises(TypeError, match='"rb"'):
        eddy.open(text)
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb"), pytest.raises(OSError, match="seek"):
        eddy.open(pipe)
    with open(path, "rb") as source:
        file = eddy.open(source)
    with pytest.raises(ValueError, match="closed file"):
        file.to_arrow()
    source = io.BytesIO(path.read_bytes())
    file = eddy.open(source)
    source.truncate(100)
    with pytest.raises(OSError, match="asked for"):
        file.to_arrow()


@pytest.fixture(params=["pyarrow", "fsspec", "fsspec's ranges"])
def system(request, tmp_path):
    """A file system whose root is `tmp_path`."""
    if request.param == "pyarrow":
        return pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem())
    fsspec = pytest.importorskip("fsspec")
    local = fsspec.filesystem("file")
    system = fsspec.filesystem("dir", path=str(tmp_path), fs=local, skip_instance_cache=True)
    system.async_impl = request.param != "fsspec"
    return system


def test_file_systems(system, tmp_path):
    for city in ("Oslo", "Rome"):
        (tmp_path / "trips" / f"city={city}").mkdir(parents=True)
        eddy.write(SMALL, f"trips/city={city}/0.vortex", filesystem=system)
    oslo = "trips/city=Oslo/0.vortex"
    assert eddy.open(tmp_path / oslo).to_arrow() == SMALL
    assert eddy.open(oslo, filesystem=system).to_arrow() == SMALL
    eddy.write(SMALL[:1], "[t].vx", filesystem=system)
    assert len(eddy.open(["[t].vx", oslo], filesystem=system)) == 4
    (tmp_path / "[t].vx").unlink()
    for pattern in ("trips", "trips/*/*.vortex", "**/0.vortex"):
        cities = eddy.open(pattern, filesystem=system).to_arrow()["city"]
        assert cities.to_pylist() == ["Oslo"] * 3 + ["Rome"] * 3
    assert eddy.open("trips", filesystem=system, partitions=False).schema.names == ["n", "text"]
    with pytest.raises(FileNotFoundError):
        eddy.open("trips/none.vortex", filesystem=system)


def test_a_file_named_alone_is_what_was_written_whatever_its_folder(system, tmp_path):
    name = "year=2024/t.vortex"
    (tmp_path / name).parent.mkdir()
    eddy.write(SMALL, tmp_path / name)
    for path, filesystem in [(tmp_path / name, None), (name, system)]:
        assert eddy.open(path, filesystem=filesystem).to_arrow() == SMALL
        assert eddy.open([path], filesystem=filesystem, partitions=False).to_arrow() == SMALL
        for source, partitions in [(path, True), ([path], None), (os.path.dirname(path), None)]:
            table = eddy.open(source, filesystem=filesystem, partitions=partitions).to_arrow()
            assert table.to_pydict() == SMALL.to_pydict() | {"year": [2024] * 3}


def test_a_folder_that_contradicts_its_file_says_how_to_open_it(tmp_path):
    (tmp_path / "n=99").mkdir()
    eddy.write(SMALL, tmp_path / "n=99/t.vortex")
    with pytest.raises(TypeError, match="partitions=False"):
        eddy.open(tmp_path / "n=99")


@pytest.mark.parametrize("source", ["year=2024/t.vortex", "*/*.vortex", "."])
def test_a_pickle_gains_no_columns_from_its_working_folder(source, tmp_path, monkeypatch):
    (tmp_path / "run=7/year=2024").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "run=7")
    eddy.write(SMALL, "year=2024/t.vortex")
    saved = pickle.dumps(eddy.open(source, partitions=True))
    monkeypatch.chdir("/")
    assert pickle.loads(saved).to_arrow().to_pydict() == SMALL.to_pydict() | {"year": [2024] * 3}


@pytest.mark.parametrize("name", ["run[1]", "run*", "run?"])
@pytest.mark.parametrize("source", ["*.vortex", "**/t.vortex", "../kept/*.vortex"])
def test_a_pickles_working_folder_is_no_glob(name, source, tmp_path, monkeypatch):
    for folder, n in ((name, 1), ("run1", 2)):
        (tmp_path / folder / "kept").mkdir(parents=True)
        eddy.write({"n": [n]}, tmp_path / folder / "kept/t.vortex")
    monkeypatch.chdir(tmp_path / name / "kept")
    saved = pickle.dumps(eddy.open(source))
    monkeypatch.chdir("/")
    assert pickle.loads(saved).to_arrow().to_pydict() == {"n": [1]}


def test_a_failed_write_leaves_a_file_system_as_it_was(system, tmp_path, table):
    def batches():
        yield from table.to_batches(10_000)
        assert len(list(tmp_path.iterdir())) == 2
        raise OSError(errno.ENOSPC, "full")

    eddy.write(SMALL, "t.vortex", filesystem=system)
    with pytest.raises(OSError, match="full"):
        eddy.write(batches(), "t.vortex", threads=1, filesystem=system, memory_limit=1 << 20)
    assert [path.name for path in tmp_path.iterdir()] == ["t.vortex"]
    assert eddy.open(tmp_path / "t.vortex").to_arrow() == SMALL
    with pytest.raises(TypeError, match="fsspec or pyarrow"):
        eddy.open("t.vortex", filesystem="s3")


def test_files_and_scans_pickle_by_path(path, table, monkeypatch):
    monkeypatch.chdir(path.parent)
    file = eddy.open(path.name)
    scan = file.scan({"n": eddy.col("id")}, eddy.col("id") > 2, rows=[9, 1, 4], limit=1)
    remote = eddy.open(path, filesystem=pyarrow.fs.LocalFileSystem())
    saved = pickle.dumps((file, scan, remote))
    assert len(saved) < 2000
    monkeypatch.chdir("/")
    file, scan, remote = pickle.loads(saved)
    assert file.to_arrow() == remote.to_arrow() == table
    assert scan.to_arrow() == pa.table({"n": [9]})
    assert pickle.loads(pickle.dumps(eddy.open(to_bytes(SMALL)))).to_arrow() == SMALL
    with pytest.raises(TypeError, match="by path"):
        pickle.dumps(eddy.open(io.BytesIO(to_bytes(SMALL))))


def test_planning_takes_expressions(path):
    file, id = eddy.open(path), eddy.col("id")
    assert file.can_match(id == 5)
    assert not file.can_match(id < 0)
    assert file.splits(where=id < 5) == [range(8192)]


def test_the_notebook_view_escapes_text():
    attack = "<script>&\"'"
    file = eddy.open(to_bytes(pa.table({attack: [attack], "nested": [{attack: [attack]}]})))
    failing = file.scan(eddy.col(attack).cast(int))
    for page in (file._repr_html_(), file.scan()._repr_html_(), failing._repr_html_()):
        assert "<script" not in page
        assert "&lt;script&gt;&amp;" in page


def test_the_notebook_view_reads_little(path):
    for query, text in [
        (None, "<td>9</td>"),
        ({"where": "id % 2 = 1"}, "<td>19</td>"),
        ({"where": "noise * 2 > 2"}, "Only the first 65,536 rows"),
        ({"select": "sum(noise * 2)"}, "not computed"),
    ]:
        file = eddy.open(path)
        shown = file if query is None else file.scan(**query)
        before = eddy.counters()["bytes_read"]
        page = shown._repr_html_()
        assert text in page
        assert page.count("<tr>") <= 12
        assert eddy.counters()["bytes_read"] - before < file.size / 3


CSV = b"n,text\n1,a\n2,\n,c\n"


def test_csv_from_each_kind_of_source(tmp_path):
    path = tmp_path / "small.csv"
    path.write_bytes(CSV)
    reading, writing = os.pipe()
    os.write(writing, CSV)
    os.close(writing)
    with open(reading, "rb") as pipe, gzip.open(io.BytesIO(gzip.compress(CSV))) as compressed:
        tables = [eddy.read_csv(s) for s in (path, CSV, Trickle(CSV), pipe, compressed)]
    tables.append(eddy.read_csv(path, filesystem=pyarrow.fs.LocalFileSystem()))
    for text in tables:
        assert_same(text.to_arrow(), SMALL)
        assert_same(pa.table(text), SMALL)
        assert_same(eddy.open(to_bytes(text)), SMALL)
    assert duckdb.sql("SELECT sum(n) FROM text").fetchall() == [(3,)]
    assert pl.DataFrame(text)["text"].to_list() == ["a", None, "c"]
    assert "<td>c</td>" in text._repr_html_()
    assert text.explain()


@pytest.mark.parametrize(
    ("contents", "options", "expected"),
    [
        (b"a:b\n1:x,y\n", {"delimiter": ":"}, [{"a": 1, "b": "x,y"}]),
        (b"a,b\n1,~x,y~\n", {"quote": "~"}, [{"a": 1, "b": "x,y"}]),
        (b'a\n"x"\n', {"quote": ""}, [{"a": '"x"'}]),
        (b'a\n"x!"y"\n', {"escape": "!"}, [{"a": 'x"y'}]),
        (b"a;b\n1,500;x\n", {"decimal_mark": ","}, [{"a": 1.5, "b": "x"}]),
        (b"a\n01/02/2024\n", {"date_order": "dmy"}, [{"a": dt.date(2024, 2, 1)}]),
        (b"a\n01/02/2024\n", {"date_order": "mdy"}, [{"a": dt.date(2024, 1, 2)}]),
        (b"a\nb\n", {"header": False}, [{"column0": "a"}, {"column0": "b"}]),
        (b"x\na\n1\n", {"skip_rows": 1}, [{"a": 1}]),
        (b"a,b\n,\n1,2\n", {"keep_empty_rows": False}, [{"a": 1, "b": 2}]),
        (b"a,b\n x ,1\n", {"trim": True}, [{"a": "x", "b": 1}]),
        (b"a,b\n1,2\n3\n", {"pad_rows": True}, [{"a": 1, "b": 2}, {"a": 3, "b": None}]),
        (b"a,b\n1,2\n", {"all_text": True, "column_types": {"b": "u8"}}, [{"a": "1", "b": 2}]),
        (b"a\n1\nNA\n", {"null_values": None}, [{"a": 1}, {"a": None}]),
        (b"a\n1\nNA\n", {"null_values": [], "header": True}, [{"a": "1"}, {"a": "NA"}]),
        (b"a\n1\n-9\n", {"null_values": "-9"}, [{"a": 1}, {"a": None}]),
        (b"a\n\xc3\xa9\n", {"encoding": "windows-1252", "header": True}, [{"a": "Ã©"}]),
    ],
)
def test_csv_options(contents, options, expected):
    assert eddy.read_csv(contents, **options).to_arrow().to_pylist() == expected


@pytest.mark.parametrize(
    ("spelling", "text", "expected"),
    [
        ("int8", "1", pa.int8()),
        ("INT8", "1", pa.int64()),
        ("float", "1", pa.float64()),
        (str, "1", pa.string()),
        (pa.decimal128(5, 2), "1", pa.decimal128(5, 2)),
        (dt.datetime, '"2024-01-02"', pa.timestamp("us")),
        (pa.timestamp("ms"), '"2024-01-02"', pa.timestamp("ms")),
        ("TIMESTAMPTZ", '"2024-01-02 03:00:00Z"', pa.timestamp("us", "UTC")),
        (["f32"], "[1]", pa.list_(pa.float32())),
        ({'a "b': "u8"}, r'{"a \"b": 1}', pa.struct({'a "b': pa.uint8()})),
    ],
)
def test_column_types_are_spelled_as_everywhere_else(spelling, text, expected):
    table = eddy.read_json(f'{{"a": {text}}}'.encode(), column_types={"a": spelling})
    assert table.to_arrow().schema.types == [expected]


def test_a_column_type_that_sql_cannot_name_is_refused():
    with pytest.raises(TypeError, match="Europe/Oslo"):
        eddy.read_csv(CSV, column_types={"n": pa.timestamp("us", "Europe/Oslo")})


def test_the_result_of_a_write_can_be_pickled():
    written = pickle.loads(pickle.dumps(eddy.write({"n": [4, None, 2]}, contents := io.BytesIO())))
    assert (written.rows, written.size) == (3, len(contents.getvalue()))
    assert (written.statistics["n"].min, written.statistics["n"].null_count) == (2, 1)


def test_mistakes_in_csv(tmp_path):
    with pytest.raises(eddy.FormatError, match='date_order="dmy"'):
        eddy.read_csv(b"a\n01/02/2024\n")
    with pytest.raises(FileNotFoundError):
        eddy.read_csv(tmp_path / "none.csv")
    for options in ({"delimiter": "::"}, {"date_order": "dm"}, {"header": 0}, {"skip_rows": -1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            eddy.read_csv(CSV, **options)


def test_json():
    rows = [{"n": 1, "point": {"tags": ["a"]}}, {"n": None, "point": {"tags": []}}]
    for contents in (json.dumps(rows), "\n".join(map(json.dumps, rows))):
        assert eddy.open(to_bytes(eddy.read_json(contents.encode()))).to_arrow().to_pylist() == rows
