"""`eddy inspect` and `File.inspect()`."""

import json
import subprocess
from decimal import Decimal

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import samples
import vortex

from file_bytes import FileBytes
from test_cli import on_terminal, width_of

ROWS = 200_000


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    small = rng.integers(1000, size=ROWS)
    nulls = rng.random(ROWS) < 0.1
    return pa.table(
        {
            "small": pa.array(small, mask=nulls),
            "noise": rng.integers(2**64, size=ROWS, dtype=np.uint64),
            "word": pa.array(["north", "east", "south-west"]).take(small % 3),
            "pair": pa.StructArray.from_arrays([pa.array(small)], ["n"], mask=pa.array(nulls)),
            "items": pa.ListArray.from_arrays(np.arange(ROWS + 1) // 2, small[: ROWS // 2].copy()),
        }
    )


@pytest.fixture(scope="module")
def path(vortex_file, table):
    return vortex_file(table)


def inspect(command, *arguments):
    return subprocess.run([command, "inspect", *arguments], capture_output=True, check=True).stdout


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def inspect_json(command, path):
    return json.loads(inspect(command, path, "--json").decode(), parse_constant=refuse)


def flatten(nodes):
    return [each for node in nodes for each in (node, *flatten(node["children"]))]


def test_json_agrees_with_the_table_and_the_bytes(command, path, table):
    found = inspect_json(command, path)
    assert (found["rows"], found["size"]) == (ROWS, path.stat().st_size)
    assert [column["name"] for column in found["columns"]] == table.column_names
    stored = FileBytes(path)
    for index, (column, values) in enumerate(zip(found["columns"], table.columns, strict=True)):
        assert column["size"] == sum(size for _, size, _ in stored.segments(index))
        assert column["share"] == pytest.approx(column["size"] / found["size"], rel=1e-4)
        # pyarrow has one more offset, and a take gives it a bitmap though there are no nulls.
        surplus = {"word": 4 + ROWS // 8, "items": 4}.get(column["name"], 0)
        assert column["plain_size"] == values.get_total_buffer_size() - surplus
        assert column["ratio"] == pytest.approx(column["plain_size"] / column["size"], rel=1e-4)
        assert (column["null_count"], column["problem"]) == (values.null_count, None)
        flats = [node for node in flatten(column["storage"]) if node["id"] == "vortex.flat"]
        assert sum(node["count"] for node in flats) == len(stored.segments(index))
        if not pa.types.is_nested(values.type):
            assert (column["min"], column["max"]) == tuple(pc.min_max(values).as_py().values())


def test_trees_sum_over_chunks(command, path):
    small, noise, word, pair, _ = [
        flatten(column["storage"]) for column in inspect_json(command, path)["columns"]
    ]
    assert "fastlanes.bitpacked" in [node["id"] for node in small]
    (plain,) = [node for node in noise if node["kind"] == "encoding"]
    assert (plain["id"], plain["count"], plain["size"]) == ("vortex.primitive", 2, 8 * ROWS)
    (dictionary,) = [node for node in word if node["id"] == "vortex.dict"]
    assert [node["role"] for node in dictionary["children"]] == ["values", "codes"]
    assert [node["role"] for node in pair[0]["children"]] == ["validity", "n"]


def test_only_metadata_is_read_of_fixed_width_columns(vortex_file, table):
    file = eddy.open(vortex_file(table.select(["small", "noise"])))
    before = eddy.counters()["bytes_read"]
    assert [column.plain_size for column in file.inspect()] == [8 * ROWS + ROWS // 8, 8 * ROWS]
    assert eddy.counters()["bytes_read"] - before < file.size / 100


def test_python_gives_the_same_for_a_table_of_files(command, path):
    file = eddy.open([path, path])
    assert file.size == 2 * path.stat().st_size
    for ours, one in zip(file.inspect(), inspect_json(command, path)["columns"], strict=True):
        assert (ours.name, str(ours.dtype)) == (one["name"], one["type"])
        assert (ours.size, ours.statistics.null_count) == (2 * one["size"], 2 * one["null_count"])
        assert (ours.storage[0].id, ours.storage[0].instances) == (one["storage"][0]["id"], 2)


def test_json_is_valid_whatever_names_and_values_hold(command, vortex_file, tmp_path):
    names = ['a "b" \\', "two\nlines\x01\x1b[31m", "", "日本語😀\u202e"]
    values = [[-np.inf, np.inf], ['"\n', "\\"], [b"\xff", b"\x00"], [Decimal("1.25"), None]]
    source = vortex_file(pa.table(values, names=names))
    odd = source.rename(tmp_path / 'q"\udcff.vortex')
    found = inspect_json(command, odd)
    assert found["path"].endswith('q"\ufffd.vortex')
    assert [column["name"] for column in found["columns"]] == names
    assert [(column["min"], column["max"]) for column in found["columns"]] == [
        ("-Infinity", "Infinity"),
        ('"\n', "\\"),
        ("\\x00", "\\xFF"),
        (1.25, 1.25),
    ]
    assert not {"\x1b", "\x01", "\u202e"} & set(inspect(command, odd).decode())


@pytest.mark.parametrize(
    ("known", "unknown", "index"),
    [(b"fastlanes.bitpacked", b"tomorrows.bitpacked", 0), (b"vortex.dict", b"future.dict", 1)],
)
def test_what_is_unknown_is_shown_and_spares_the_rest(
    command, vortex_file, table, tmp_path, known, unknown, index
):
    part = table.select(["small", "word", "noise"]).slice(0, 5000)
    stored = FileBytes(vortex_file(part))
    stored.data = stored.data.replace(known, unknown)
    path = stored.save(tmp_path / "future.vortex")
    columns = inspect_json(command, path)["columns"]
    strangers = {node["id"] for node in flatten(columns[index]["storage"]) if not node["known"]}
    assert strangers == {unknown.decode()}
    assert unknown.decode() in columns[index]["problem"]
    assert columns[index]["size"] == sum(size for _, size, _ in stored.segments(index))
    assert (columns[2]["problem"], columns[2]["plain_size"]) == (None, 8 * 5000)
    assert b"(unknown)" in inspect(command, path)


def test_bars_and_cutting_only_on_a_terminal(command, path, table):
    piped = inspect(command, path).decode()
    assert f"{ROWS} rows, 5 columns" in piped
    assert "█" not in piped
    lines = on_terminal(command, "inspect", path, columns=90)[3 : 3 + table.num_columns]
    assert [line.split()[0] for line in lines] == table.column_names
    assert all(width_of(line) <= 90 for line in lines)
    bars = [line.count("█") for line in lines]
    assert bars[1] == 10 > bars[0] > bars[2]


def test_every_kind_of_column(command, vortex_file):
    for name, sample in samples.tables(seed=4).items():
        part = sample.slice(0, 0 if name == "long" else 300)
        columns = inspect_json(command, vortex_file(part))["columns"]
        assert [column["null_count"] for column in columns] == [c.null_count for c in part.columns]
        assert not any(column["problem"] for column in columns)


def test_usage(command, path, tmp_path):
    for arguments, status in [([], 2), ([path, path], 2), ([tmp_path / "absent"], 1)]:
        ended = subprocess.run([command, "inspect", *arguments], capture_output=True, check=False)
        assert (ended.returncode, ended.stdout) == (status, b"")


def test_a_root_that_is_not_a_struct(command, vortex_file):
    path = vortex_file(vortex.array(pa.array([4, None, 9])))
    (column,) = inspect_json(command, path)["columns"]
    assert (column["name"], column["min"], column["max"], column["null_count"]) == (
        "value",
        4,
        9,
        1,
    )
    assert column["size"] > 0
    assert eddy.open(path).verify() == []
