"""eddy.open() and its scans, against pyarrow and the hosts that read them."""

import concurrent.futures
import os
import subprocess
import sys

import duckdb
import eddy
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import assert_same

COUNT = 200_000
IDS = np.arange(COUNT)
TABLE = pa.table(
    {
        "id": IDS,
        "size": pa.array(IDS * 7919 % 1000, mask=IDS % 11 == 0),
        "word": pa.array(["ash", "birch", "a rather long cedar"]).take(IDS * 7919 % 1001 % 3),
        'odd "name", AS.x': IDS % 5,
    }
)


@pytest.fixture(scope="module")
def path(vortex_file):
    return vortex_file(TABLE)


@pytest.fixture(scope="module")
def file(path):
    return eddy.open(path)


def ids(scan):
    return pa.table(scan).column("id").to_pylist()


def test_each_kind_of_source(path):
    contents = path.read_bytes()
    for source in (path, str(path), [path], contents, bytearray(contents), memoryview(contents)):
        assert_same(eddy.open(source), TABLE)


def test_several_files_are_one_table(vortex_file):
    first, second = pa.table({"a": [1, 2], "b": ["x", "y"]}), pa.table({"b": ["z"], "c": [0.5]})
    both = eddy.open([vortex_file(first), str(vortex_file(second))])
    assert len(both) == 3
    assert_same(both, pa.concat_tables([first, second], promote_options="default"))
    with pytest.raises(TypeError, match="clash"):
        eddy.open([vortex_file(pa.table({"clash": [1]})), vortex_file(pa.table({"clash": ["1"]}))])


def test_schema(file):
    schema = file.schema
    assert (len(file), len(schema), schema.names) == (COUNT, 4, TABLE.column_names)
    assert schema["word"] == schema[2] == list(schema)[2]
    assert (schema["word"].name, str(schema["word"].dtype)) == ("word", "utf8?")
    assert "word" in schema
    assert "word: utf8?" in repr(schema).splitlines()
    assert pa.schema(schema) == TABLE.schema
    assert file.scan().schema == schema
    scan = file.scan("word, id > 1 AS big", strings="view")
    assert pa.schema(scan.schema) == pa.schema({"word": pa.string_view(), "big": pa.bool_()})


def test_select_where_and_limit(file):
    kept = TABLE.filter(pc.field("size") > 990)
    expected = pa.table({"word": kept["word"], "twice": pc.multiply(kept["id"], 2)})
    query = {"select": "word, id * 2 AS twice", "where": "size > 990"}
    assert_same(file.scan(**query), expected)
    assert_same(file.scan(**query, pruning=False, threads=1), expected)
    for limit in (0, 7, 10**30):
        assert_same(file.scan(**query, limit=limit), expected[: min(limit, COUNT)])
    names = TABLE.column_names[::-1]
    assert_same(file.scan(select=names), TABLE.select(names))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([9, 2, 3, 3, COUNT - 1], [9, 2, 3, 3, COUNT - 1]),
        ([], []),
        (4, [4]),
        (range(5, 8), [5, 6, 7]),
        (range(9, 0, -4), [9, 5, 1]),
        (range(5, 5), []),
        (slice(-2, None), [COUNT - 2, COUNT - 1]),
        ((8, range(2, 4), slice(None, 2), np.int8(8)), [8, 2, 3, 0, 1, 8]),
        ({6: "keys"}.keys(), [6]),
        (np.array([7, 1, 2]), [7, 1, 2]),
        (np.array([7, 0, 1, 0, 200], np.uint8)[::2], [7, 1, 200]),
        (np.array([7, 1], ">i4"), [7, 1]),
        (np.array([7, 1], np.uint64), [7, 1]),
        (np.array([]), []),
        (pa.array([0, 7, 1], pa.uint32())[1:], [7, 1]),
        (pa.array([0, 7, 1])[1:], [7, 1]),
        (pa.chunked_array([[7], [1]]), [7, 1]),
        (pl.Series([7, 1]), [7, 1]),
        (pd.Series([7, 1]), [7, 1]),
    ],
)
def test_ways_to_name_rows(file, rows, expected):
    assert ids(file.scan(rows=rows)) == expected
    remaining = [row for row in range(10) if row not in expected]
    assert ids(file.scan(where="id < 10", deleted=rows)) == remaining


def test_rows_are_fixed_when_the_scan_is_made(file):
    rows = np.array([3, 1])
    scan = file.scan(rows=rows)
    rows[:] = 0
    assert ids(scan) == ids(scan) == [3, 1]


def test_row_index_and_dictionaries(file):
    found = pa.table(file.scan(where="size = 3", row_index="at", dictionaries=True))
    assert found["at"].to_pylist() == TABLE.filter(pc.field("size") == 3)["id"].to_pylist()
    assert pa.types.is_dictionary(found["word"].type)


def test_passes_are_independent(file):
    scan = file.scan("id")
    first, second = (pa.RecordBatchReader.from_stream(scan) for _ in range(2))
    head = first.read_next_batch()
    assert_same(second.read_all(), TABLE.select(["id"]))
    assert_same(pa.Table.from_batches([head, *first]), TABLE.select(["id"]))
    assert sum(batch["id"].sum() for batch in scan) == IDS.sum()


def test_counters_and_explain_describe_the_latest_pass(path):
    scan = eddy.open(path).scan("id", "size = 3", threads=1)
    assert scan.counters().keys() == eddy.counters().keys()
    assert scan.counters()["values_tested"] == 0
    before = scan.explain()
    pa.table(scan)
    tested = scan.counters()["values_tested"]
    assert tested > 0
    assert "size" in before
    assert scan.explain() != before
    list(scan)
    assert 0 < scan.counters()["values_tested"] <= tested


def test_a_stream_outlives_everything_else(path):
    with eddy.open(path) as file:
        schema = file.schema
        reader = pa.RecordBatchReader.from_stream(file.scan())
    with pytest.raises(ValueError, match="closed"):
        file.scan()
    del file
    assert pa.schema(schema) == TABLE.schema
    assert_same(reader.read_all(), TABLE)


def test_abandoned_scans_let_go_of_the_file(path):
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(20):
        eddy.open(path).scan().__arrow_c_stream__()
        pa.RecordBatchReader.from_stream(eddy.open(path).scan(threads=2)).read_next_batch()
        next(iter(eddy.open(path).scan(threads=2)))
    assert len(os.listdir("/proc/self/fd")) <= before


def test_hosts(file):
    scan = file.scan("id, word", "size = 3")
    expected = TABLE.filter(pc.field("size") == 3).select(["id", "word"])
    assert_same(pl.DataFrame(scan).to_arrow(), expected)
    assert_same(duckdb.sql("SELECT * FROM scan").to_arrow_table(), expected)
    assert pd.DataFrame.from_arrow(scan).equals(expected.to_pandas())


def test_many_threads_share_a_file_and_a_scan(file):
    scan = file.scan("id", "size < 2", threads=2)
    expected = TABLE.filter(pc.field("size") < 2)["id"].to_pylist()

    def work(row):
        return ids(scan) == expected and ids(file.scan(rows=[row * 999])) == [row * 999]

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(60)))


def test_fork_and_exit_with_scans_under_way(path):
    program = f"""
import eddy, os
file = eddy.open({str(path)!r})
assert sum(map(len, file.scan(threads=2))) == {COUNT}
if os.fork() == 0:
    os._exit(sum(map(len, file.scan(threads=2))) != {COUNT})
assert os.wait()[1] == 0
unfinished = iter(file.scan(threads=2))
next(unfinished)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


@pytest.mark.parametrize(
    ("query", "error", "text"),
    [
        ({"select": "wrod"}, ValueError, "word"),
        ({"select": []}, ValueError, "no column"),
        ({"select": [1]}, TypeError, "text"),
        ({"where": "id >"}, ValueError, "id >"),
        ({"where": "id > 1\0 AND false"}, ValueError, "null"),
        ({"where": pc.field("id") > 1}, TypeError, "SQL text"),
        ({"where": "word + 1 > 2"}, TypeError, "utf8"),
        ({"rows": [COUNT]}, IndexError, str(COUNT)),
        ({"rows": range(COUNT + 1)}, IndexError, str(COUNT)),
        ({"rows": [-1]}, IndexError, "-1"),
        ({"rows": [2**70]}, IndexError, "64 bits"),
        ({"rows": np.array([2**63], np.uint64)}, IndexError, "too large"),
        ({"rows": [1.0]}, TypeError, "integer"),
        ({"rows": "1"}, TypeError, "integers"),
        ({"rows": [True, False]}, TypeError, "booleans"),
        ({"rows": np.array([True])}, TypeError, "integer"),
        ({"rows": pa.array([0.5])}, TypeError, "integers"),
        ({"rows": pa.array([1, None])}, ValueError, "null"),
        ({"deleted": [-1]}, IndexError, "-1"),
        ({"limit": -1}, ValueError, "limit"),
        ({"threads": 0}, ValueError, "threads"),
        ({"strings": "large"}, ValueError, "strings"),
    ],
)
def test_mistakes_raise_at_once(file, query, error, text):
    with pytest.raises(error, match=text):
        file.scan(**query)


def test_errors_while_reading(file):
    scan = file.scan("1 / size")
    with pytest.raises(ZeroDivisionError):
        list(scan)
    with pytest.raises(ValueError, match="zero"):
        pa.table(scan)


def test_errors_while_opening(path, tmp_path):
    absent = tmp_path / "absent.vortex"
    for source in (absent, [path, absent]):
        with pytest.raises(FileNotFoundError) as caught:
            eddy.open(source)
        assert caught.value.filename == str(absent)
    with pytest.raises(FileNotFoundError):  # The folder is empty.
        eddy.open(tmp_path)
    for contents in (b"", b"not a Vortex file, but some text", path.read_bytes()[:-1]):
        with pytest.raises(eddy.FormatError):
            eddy.open(contents)
    with pytest.raises(ValueError, match="empty"):
        eddy.open([])
    with pytest.raises(TypeError):
        eddy.open(3)
