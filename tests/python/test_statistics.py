"""Statistics, pruning and splits for hosts, and the aggregates that statistics answer."""

import contextlib
import datetime as dt
import itertools
import math
from decimal import Decimal

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import SHARED, assert_same, fields_of

from file_bytes import FileBytes

RELEASES = SHARED / "data" / "releases"
ROWS = 400_000


@contextlib.contextmanager
def no_data_read():
    before = eddy.counters()["segments_read"]
    yield
    assert eddy.counters()["segments_read"] == before


def check_statistics(found, column):
    """Whatever is claimed must be true."""
    assert found.null_count in (None, column.null_count)
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float64())
        assert found.nan_count in (None, pc.sum(pc.is_nan(column), min_count=0).as_py())
        column = column.filter(pc.invert(pc.is_nan(column)))
    if found.min is None and found.max is None and not found.min_exact and not found.max_exact:
        return
    low, high = pc.min_max(column).as_py().values()
    assert found.min == low if found.min_exact else None in (found.min, low) or found.min <= low
    assert found.max == high if found.max_exact else None in (found.max, high) or found.max >= high


@pytest.fixture(scope="module")
def table():
    noise = np.random.default_rng(0).integers(2**40, size=ROWS)
    return pa.table({"id": np.arange(ROWS), "noise": noise})


@pytest.fixture(scope="module")
def path(vortex_file, table):
    return vortex_file(table)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pa.array([5, None, -3, 9], pa.int8()), (-3, 9, True, True, 1, 0)),
        (pa.array([2**64 - 1, 7], pa.uint64()), (7, 2**64 - 1, True, True, 0, 0)),
        (pa.array([1.5, math.nan, None, -math.inf]), (-math.inf, 1.5, True, True, 1, 1)),
        (pa.array([math.nan, None]), (None, None, True, True, 1, 1)),
        (pa.array([None, None], pa.int32()), (None, None, True, True, 2, 0)),
        (pa.array([], pa.int32()), (None, None, True, True, 0, 0)),
        (pa.array([True, None, False]), (False, True, True, True, 1, 0)),
        (pa.array([Decimal("1.5"), Decimal(-2)]), (-2, Decimal("1.5"), True, True, 0, 0)),
        (pa.array([dt.date.max, dt.date.min]), (dt.date.min, dt.date.max, True, True, 0, 0)),
        (pa.array([[1], None, []]), (None, None, False, False, 1, 0)),
    ],
)
def test_statistics_of_a_column(vortex_file, values, expected):
    file = eddy.open(vortex_file(pa.table({"x": values})))
    with no_data_read():
        assert file.statistics("x") == file.statistics(0)
        assert fields_of(file.statistics("x")) == expected


def test_cut_strings_are_only_bounds(vortex_file):
    words = pa.array(["a" * 100, "m", "z" * 100])
    found = eddy.open(vortex_file(pa.table({"x": words}))).statistics("x")
    assert (found.min_exact, found.max_exact) == (False, False)
    assert "a" < found.min <= "a" * 100
    assert found.max >= "z" * 100


def test_statistics_of_several_files(vortex_file):
    tables = [{"x": [5, 6], "y": [1.0, math.nan]}, {"x": [None, -1]}, {"y": [7.0]}]
    file = eddy.open([vortex_file(pa.table(columns)) for columns in tables])
    with no_data_read():
        assert fields_of(file.statistics("x")) == (-1, 6, True, True, 2, 0)
        assert fields_of(file.statistics("y")) == (1.0, 7.0, True, True, 2, 1)


def test_statistics_of_fields(vortex_file):
    def file_of(numbers, nullable):
        mask = pa.array([False, False, True]) if nullable else None
        pair = pa.StructArray.from_arrays([pa.array(numbers)], ["n"], mask=mask)
        schema = pa.schema([pa.field("pair", pair.type, nullable)])
        return vortex_file(pa.table([pair], schema=schema))

    file = eddy.open([file_of([4, None, 9], False), file_of([2, 3, 5], False)])
    with no_data_read():
        assert fields_of(file.statistics("pair", "n")) == (2, 9, True, True, 1, 0)
    hidden = eddy.open(file_of([4, 5, 99], True))
    check_statistics(hidden.statistics("pair", "n"), pa.array([4, 5, None]))
    with pytest.raises(KeyError):
        file.statistics("pair", "m")
    with pytest.raises(IndexError):
        file.statistics("pair", "n", 0)


@pytest.mark.parametrize("name", ["numbers", "text", "nested", "one_row"])
def test_statistics_of_every_release_are_true(shared, name):
    twin = pa.ipc.open_file(RELEASES / "twins" / f"{name}.arrow").read_all()

    def check(file, keys, column):
        check_statistics(file.statistics(*keys), column)
        if pa.types.is_struct(column.type):
            for field, child in zip(column.type, column.flatten(), strict=True):
                check(file, [*keys, field.name], child)

    for sample in RELEASES.glob(f"*/{name}.vortex"):
        file = eddy.open(sample)
        for column in file.schema.names:
            if (sample.parent.name, column) != ("0.36.0", "struct_null"):
                with no_data_read():
                    check(file, [column], twin[column])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("age = 5", False),
        ("age < 10 AND age > 30", False),
        ("age < 10 OR age > 30", False),
        ("age BETWEEN 1 AND 9 OR age BETWEEN 40 AND 50", False),
        ("age IS NULL", False),
        ("age IN (1, 2, 99)", False),
        ("age = 18", True),
        ("age < 10 OR age > 24", True),
        ("age * age = 324", True),
    ],
)
def test_ages(vortex_file, where, expected):
    file = eddy.open(vortex_file(pa.table({"age": [15, 18, 22, 25]})))
    with no_data_read():
        assert file.can_match(where) is expected
        assert bool(file.splits(where=where)) is expected
    assert (pa.table(file.scan(where=where)).num_rows > 0) is expected


def test_can_match_uses_zone_maps_and_minds_nan(vortex_file):
    file = eddy.open(vortex_file(pa.table({"x": [0.0] * 8192 + [10.0] * 8192})))
    assert not file.can_match("x = 5")
    assert eddy.open(vortex_file(pa.table({"x": [1.0, math.nan]}))).can_match("x > 5")
    with pytest.raises(ValueError, match="no column"):
        file.can_match("y = 5")


@pytest.mark.parametrize("size", [None, 700, 5_000, 100_000, 150_000, 2**80])
def test_splits_cover_each_file(path, size):
    file = eddy.open([path, path])
    with no_data_read():
        splits = file.splits(size)
    assert [split.start for split in splits] == [0] + [split.stop for split in splits[:-1]]
    assert splits[-1].stop == 2 * ROWS
    assert ROWS in [split.start for split in splits]
    size = min(size or ROWS, ROWS)
    assert all(size / 2 <= len(split) <= 2 * size for split in splits)


def test_splits_end_where_chunks_do(path, table):
    *chunks, _zones = FileBytes(path).segments(1)
    ends = set(itertools.accumulate(rows for _, _, rows in chunks))
    file = eddy.open(path)
    splits = file.splits(100_000)
    assert len(splits) >= 3
    assert {split.stop for split in splits} <= ends
    assert_same(pa.concat_tables(pa.table(file.scan(rows=split)) for split in splits), table)


def test_splits_leave_out_what_a_filter_rules_out(path):
    file = eddy.open(path)
    last_zone = range(ROWS - ROWS % 8192, ROWS)
    with no_data_read():
        assert file.splits(where=f"id = 9000 OR id = {ROWS - 1}") == [range(8192, 16384), last_zone]
    with pytest.raises(ValueError, match="at least 1"):
        file.splits(0)


def answer(file, select):
    """The aggregates, and whether any data was read for them."""
    scan = file.scan(select)
    row = [column[0].as_py() for column in pa.table(scan).columns]
    return row, scan.counters()["segments_read"] > 0


@pytest.mark.parametrize(
    ("files", "expected", "is_settled"),
    [
        ([[3, None, 8]], [3, 2, 3, 8], True),
        ([[3, None], [None, None], [-4, 2]], [6, 3, -4, 3], True),
        ([[None, None]], [2, 0, None, None], True),
        ([[1.5, -2.0]], [2, 2, -2.0, 1.5], True),
        ([[1.5, 2.0], [math.nan, 0.5]], [4, 4, 0.5, math.nan], False),
        ([[math.nan, math.nan, None]], [3, 2, math.nan, math.nan], False),
        ([["a" * 80, "z" * 80], ["m", None]], [4, 3, "a" * 80, "z" * 80], False),
    ],
)
def test_aggregates_read_no_data_where_statistics_settle_them(
    vortex_file, files, expected, is_settled
):
    kind = pa.array([*files[0], 1] if expected[2] is None else files[0]).type
    file = eddy.open([vortex_file(pa.table({"x": pa.array(values, kind)})) for values in files])
    assert answer(file, "count(*), count(x)") == (expected[:2], False)
    bounds, has_read = answer(file, "min(x), max(x)")
    assert repr(bounds) == repr(expected[2:])
    assert has_read != is_settled
