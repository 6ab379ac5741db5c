"""Several files as one table, roots that are not structs, and fields of structs."""

import eddy
import numpy as np
import pyarrow as pa
import pytest
import vortex
from support import assert_same


@pytest.fixture
def open_tables(vortex_file):
    return lambda *tables: eddy.open([vortex_file(pa.table(table)) for table in tables])


def read(file, *arguments, **query):
    return pa.table(file.scan(*arguments, **query)).to_pydict()


def test_columns_are_matched_by_name(open_tables):
    file = open_tables(
        {"a": [1, 2], "b": ["x", "y"], "n": pa.nulls(2)},
        {"a": pa.array([], pa.int64()), "empty": pa.array([], pa.bool_())},
        {"c": [{"x": [1.5]}], "b": ["z"], "n": [7], "a": [3]},
        {"b": pa.nulls(1), "a": [4]},
    )
    assert read(file) == {
        "a": [1, 2, 3, 4],
        "b": ["x", "y", "z", None],
        "n": [None, None, 7, None],
        "empty": [None] * 4,
        "c": [None, None, {"x": [1.5]}, None],
    }
    assert read(file, "a", "n IS NULL AND b <> 'x'") == {"a": [2]}
    assert read(file, "a", "c IS NULL OR empty") == {"a": [1, 2, 4]}
    assert read(file, "c.x AS x, at", rows=[3, 2, 2], row_index="at") == {
        "x": [None, [1.5], [1.5]],
        "at": [3, 2, 2],
    }
    totals = read(file, "count(*), count(n), min(n), max(b), count(c), min(empty)")
    assert list(totals.values()) == [[4], [1], [7], ["z"], [1], [None]]


def test_a_column_is_nullable_if_any_file_makes_it_so(open_tables):
    strict = pa.schema([pa.field(name, pa.int64(), nullable=False) for name in "abc"])
    first = pa.table({"a": [1], "b": [1], "c": [1]}, strict)
    second = pa.table({"a": [2], "b": [None]}, pa.schema([strict[0], ("b", pa.int64())]))
    found = pa.table(open_tables(first, second))
    assert [field.nullable for field in found.schema] == [False, True, True]
    assert found.to_pydict() == {"a": [1, 2], "b": [1, None], "c": [1, None]}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1]), pa.array(["1"])),
        (pa.array([1]), pa.array([1], pa.int32())),
        (pa.array([1], pa.timestamp("s")), pa.array([1], pa.timestamp("ms"))),
        (pa.array([{"x": 1}]), pa.array([{"y": 1}])),
    ],
)
def test_a_conflict_names_the_column_and_both_files(vortex_file, first, second):
    paths = [vortex_file(pa.table({"odd": column})) for column in (pa.nulls(1), first, second)]
    with pytest.raises(TypeError, match=f'"odd" is .* in {paths[1]}, but .* in {paths[2]}'):
        eddy.open(paths)


def test_files_without_rows(open_tables):
    nothing = {"a": pa.array([], pa.int64()), "s": pa.array([], pa.struct({"x": pa.int32()}))}
    for file in (open_tables(nothing), open_tables(nothing, nothing)):
        assert_same(file.scan(threads=3, dictionaries=True), pa.table(nothing))
        assert read(file, "s.x AS x", "a > 1", rows=[]) == {"x": []}
        assert list(read(file, "count(*), min(a), sum(s.x)").values()) == [[0], [None], [None]]
        with pytest.raises(IndexError, match="row 0 .* 0 rows"):
            file.scan(rows=[0])


@pytest.mark.parametrize(
    "values",
    [
        pa.array(np.arange(20_000), mask=np.arange(20_000) % 9 == 0),
        pa.array(["a", None, "some longer text"] * 5_000),
        pa.array([[1, 2], None, []] * 100),
        pa.array([5, None, 7], pa.timestamp("ms")),
        pa.nulls(3),
    ],
    ids=lambda values: str(values.type),
)
def test_a_root_that_is_not_a_struct_is_the_column_value(vortex_file, values):
    path = vortex_file(vortex.array(values))
    expected = pa.table({"value": values})
    assert_same(eddy.open(path), expected)
    assert_same(eddy.open(path).scan(rows=[2, 0, 2]), expected.take([2, 0, 2]))
    assert_same(eddy.open(path).scan(where="value IS NOT NULL"), expected.drop_null())
    counted = read(eddy.open([path, path]), "count(value) AS n")
    assert counted == {"n": [2 * (len(values) - values.null_count)]}


def test_a_null_row_of_the_root_hides_its_fields(vortex_file):
    root = pa.StructArray.from_arrays([pa.array([1, 2])], ["a"], mask=pa.array([False, True]))
    file = eddy.open(vortex_file(vortex.array(root)))
    assert read(file) == {"a": [1, None]}
    assert read(file, "at", "a IS NULL", row_index="at") == {"at": [1]}
    assert read(file, "a", "a = 2") == {"a": []}
    assert list(read(file, "count(a), max(a)").values()) == [[1], [1]]


def struct_of(fields, mask=None):
    """Vortex writes zone maps only for the fields of structs that cannot be null."""
    types = [pa.field(name, values.type, nullable=False) for name, values in fields.items()]
    return pa.StructArray.from_arrays(list(fields.values()), fields=types, mask=mask)


@pytest.mark.parametrize("file_count", [1, 2])
@pytest.mark.parametrize("has_nulls", [False, True])
def test_a_field_is_read_alone_and_prunes(vortex_file, has_nulls, file_count):
    count = 100_000
    rng = np.random.default_rng(4)
    keys, noise = pa.array(np.cumsum(rng.integers(1, 99, count))), pa.array(rng.random(count))
    inner = struct_of({"noise": noise, "key": keys})
    mask = pa.array(np.arange(count) % 10 == 0) if has_nulls else None
    outer = struct_of({"noise": noise, "b": inner}, mask)
    path = vortex_file(pa.table([outer], pa.schema([pa.field("a", outer.type, has_nulls)])))

    whole = eddy.open([path] * file_count).scan("a.b.key AS key", threads=1)
    expected = outer.flatten()[1].flatten()[1]
    assert_same(whole, pa.table({"key": pa.chunked_array([expected] * file_count)}))
    assert whole.counters()["bytes_read"] < file_count * path.stat().st_size / 5

    point = eddy.open([path] * file_count).scan("a.b.key AS key", f"a.b.key = {keys[55_555]}")
    assert pa.table(point)["key"].to_pylist() == [keys[55_555].as_py()] * file_count
    assert has_nulls or point.counters()["zones_skipped"] == file_count * (count // 8192)


def test_a_dictionary_is_kept_across_files_that_lack_the_column(open_tables):
    words = {"word": ["north", "south"] * 2_000}
    file = open_tables(words, {"other": [1]}, words)
    found = pa.table(file.scan("word", dictionaries=True))
    assert pa.types.is_dictionary(found["word"].type)
    assert found["word"].to_pylist() == [*words["word"], None, *words["word"]]


@pytest.mark.parametrize(
    "values",
    [["up", "north", "a name that is not inline", None], [2**60, -7, 2**40, None]],
    ids=["text", "int"],
)
def test_a_kept_dictionary_has_each_value_once_and_no_null(open_tables, values):
    """pandas refuses any other, and pyarrow would put equal values in different groups."""
    rng = np.random.default_rng(9)
    parts = [pa.array(values).take(rng.integers(first, 4, 5_000)) for first in (0, 1, 0)]
    file = open_tables(*({"a": part} for part in parts))
    found = pa.table(file.scan(dictionaries=True))
    expected = pa.chunked_array(parts)
    assert_same(found["a"], expected)
    assert found["a"].null_count == expected.null_count
    assert sorted(found["a"].chunk(0).dictionary.to_pylist()) == sorted(values[:3])
    assert found.group_by("a").aggregate([]).num_rows == 4
