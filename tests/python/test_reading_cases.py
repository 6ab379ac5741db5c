"""Small files of the kinds that have hurt the users of Vortex."""

import datetime
import math

import eddy
import numpy as np
import pyarrow as pa
import pytest
import vortex
from support import PREVIEW_EDITION, assert_same

from reading import check_file

MODES = {"default": {}, "compact": {"compact": True}, "preview": {"edition": PREVIEW_EDITION}}


@pytest.fixture(params=MODES)
def write(request, vortex_file):
    return lambda table: vortex_file(table, **MODES[request.param])


def first_column(file, *arguments, **query):
    return pa.table(file.scan(*arguments, **query)).column(0).to_pylist()


def test_a_field_stays_non_nullable_under_a_nullable_struct(write):
    field = pa.field("b", pa.int32(), nullable=False)
    hidden = pa.array([False, True])
    a = pa.StructArray.from_arrays([pa.array([1, 2], pa.int32())], fields=[field], mask=hidden)
    file = eddy.open(write(pa.table({"a": a})))
    assert pa.table(file).schema.field("a").type == a.type
    assert first_column(file, "a", "a.b = 2") == []
    assert first_column(file, "a", "a.b IS NULL") == [None]


def test_bounds_that_omit_nan_do_not_prune_it(write):
    file = eddy.open(write(pa.table({"x": [1, 2, math.nan, math.nan]})))
    for where in ("x >= NaN", "x > 5", "NOT x <= 2", "x IN (7, NaN)"):
        assert first_column(file, "at", where, row_index="at") == [2, 3], where


@pytest.mark.parametrize("where", ["age = 5", "age < 10 AND age > 30", "age < 10 OR age > 30"])
def test_a_file_that_cannot_match_is_not_read(write, where):
    scan = eddy.open(write(pa.table({"age": [15, 18, 22, 25]}))).scan(where=where)
    assert pa.table(scan).num_rows == 0
    assert scan.counters()["segments_read"] == 0


def test_a_struct_of_the_null_type(write):
    table = pa.table({"a": [0, 1], "b": [{"x": None}] * 2})
    file = eddy.open(write(table))
    assert_same(file.scan(where="a = 1"), table.slice(1))
    assert first_column(file, "a", "b.x IS NULL") == [0, 1]


def test_long_runs_of_nulls_that_start_within_a_byte(write):
    rng = np.random.default_rng(1)
    is_null = np.repeat(np.arange(12) % 2 == 0, rng.integers(100, 500, 12) * 8 + 3)
    values = {"i": rng.integers(0, 10**6, len(is_null)), "f": rng.normal(size=len(is_null))}
    table = pa.table({name: pa.array(column, mask=is_null) for name, column in values.items()})
    check_file(write(table), table)


def test_a_slice_of_a_dictionary_with_sparse_codes(write):
    rng = np.random.default_rng(2)
    codes = np.where(rng.random(40_000) < 0.01, rng.integers(1, 50, 40_000), 0)
    words = pa.array([f"word number {i}" for i in range(50)]).take(codes)
    compressed = vortex.compress(vortex.array(words))
    assert "vortex.dict" in compressed.display_tree()
    assert "vortex.sparse" in compressed.display_tree()
    check_file(write(compressed.slice(16_384, 40_000)), pa.table({"value": words[16_384:]}))


def test_lists_whose_last_end_does_not_fit_the_type_of_their_offsets(write):
    lists = pa.ListViewArray.from_arrays([0, 100, 215], [100, 115, 46], np.arange(261))
    check_file(write(pa.table({"lists": lists})), pa.table({"lists": lists.to_pylist()}))


def test_aggregates_of_a_column_of_nulls(write):
    file = eddy.open(write(pa.table({"x": pa.nulls(3_000, pa.int32())})))
    for pruning in (True, False):
        found = pa.table(file.scan("sum(x), avg(x), min(x), count(x)", pruning=pruning))
        assert [column[0].as_py() for column in found.columns] == [None, None, None, 0]


def test_the_last_second_of_the_year_9999(write):
    last = datetime.datetime(9999, 12, 31, 23, 59, 59)
    moments = [last - datetime.timedelta(days=i) for i in range(2_000)]
    file = eddy.open(write(pa.table({"t": pa.array(moments, pa.timestamp("us"))})))
    assert first_column(file, "t", "t > '9999-12-31'") == [last]
    assert first_column(file, "max(t)") == [last]
    assert first_column(file, "t::TEXT", limit=1) == ["9999-12-31 23:59:59"]


def test_guards_protect_a_division_on_every_encoding(write):
    rng = np.random.default_rng(3)
    divisors = {
        "packed": rng.integers(0, 5, 5_000),
        "runs": np.repeat(rng.integers(0, 3, 50), 100),
        "few": rng.choice([0, 2, 2**40], 5_000),
        "sparse": np.where(rng.random(5_000) < 0.01, 3, 0),
        "sequence": np.arange(5_000),
        "constant": np.zeros(5_000, np.int64),
    }
    file = eddy.open(write(pa.table(divisors)))
    for name, x in divisors.items():
        quotients = [10 // value if value else 0 for value in x.tolist()]
        assert first_column(file, f"CASE WHEN {name} <> 0 THEN 10 / {name} ELSE 0 END") == quotients
        found = first_column(file, "count(*)", f"{name} <> 0 AND 10 / {name} > 1")
        assert found == [sum(quotient > 1 for quotient in quotients)]


def test_a_row_past_the_end_is_named(vortex_file):
    with pytest.raises(IndexError, match="row 5 .* 2 rows"):
        eddy.open(vortex_file(pa.table({"a": [1, 2]}))).scan(rows=[5])


@pytest.mark.parametrize(
    ("known", "unknown"), [(b"vortex.alp", b"vortex.zzz"), (b"vortex.dict", b"vortex.zzzz")]
)
def test_an_unknown_encoding_or_layout_fails_only_its_columns(vortex_file, known, unknown):
    rng = np.random.default_rng(4)
    odd = rng.integers(0, 10**6, 3_000) / 100 if known == b"vortex.alp" else ["ab", "cd"] * 1_500
    table = pa.table({"id": np.arange(3_000), "odd": odd})
    file = eddy.open(vortex_file(table).read_bytes().replace(known, unknown))
    assert file.schema.names == ["id", "odd"]
    assert_same(file.scan("id", "id >= 5"), table.select(["id"]).slice(5))
    assert first_column(file, "count(*)") == [3_000]
    for query in ({}, {"rows": [7]}, {"select": "id", "where": "odd < odd"}):
        with pytest.raises(eddy.UnsupportedError, match=unknown.decode()):
            list(file.scan(**query))


def test_14_000_columns(vortex_file):
    names = [f"c{i}" for i in range(14_000)]
    schema = pa.schema([pa.field(name, pa.int64(), nullable=False) for name in names])
    table = pa.table([[i] for i in range(14_000)], schema)
    file = eddy.open(vortex_file(table))
    assert first_column(file, "c13999", "c7 = 7") == [13_999]
    assert pa.table(file).equals(table)


@pytest.fixture(scope="module")
def vectors(vortex_file):
    values = np.random.default_rng(5).random(40_960 * 128, np.float32)
    table = pa.table({"vector": pa.FixedSizeListArray.from_arrays(values, 128)})
    return table, vortex_file(table)


@pytest.mark.parametrize(("is_sorted", "threads"), [(False, 1), (False, 2), (True, 1)])
def test_random_vectors_read_each_segment_at_most_once(vectors, is_sorted, threads):
    table, path = vectors
    whole = eddy.open(path).scan(threads=1)
    assert_same(whole, table)
    rows = np.random.default_rng(6).integers(40_960, size=10_000)
    rows = np.sort(rows) if is_sorted else rows
    taken = eddy.open(path).scan(rows=rows, threads=threads)
    assert_same(taken, table.take(rows))
    for name in ("segments_read", "reads", "bytes_read", "values_decoded"):
        assert taken.counters()[name] <= whole.counters()[name], name
