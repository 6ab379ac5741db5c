"""eddy.array() and what its arrays can do, against pyarrow and plain Python."""

import datetime as dt
import gc
import operator
import uuid
import zoneinfo
from decimal import Decimal

import eddy
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import assert_same

LEFT = pa.array([7, None, -9, 4, 100, 3])
RIGHT = pa.array([2, 5, 4, None, -7, 3])
OPERATORS = [
    (operator.eq, pc.equal),
    (operator.ne, pc.not_equal),
    (operator.lt, pc.less),
    (operator.le, pc.less_equal),
    (operator.gt, pc.greater),
    (operator.ge, pc.greater_equal),
    (operator.add, pc.add_checked),
    (operator.sub, pc.subtract_checked),
    (operator.mul, pc.multiply_checked),
    (operator.truediv, pc.divide_checked),
]
NEW_YORK = zoneinfo.ZoneInfo("America/New_York")
FLAT = [
    pa.array([False, True, None]),
    pa.array([-128, 127, None], pa.int8()),
    pa.array([0, 2**64 - 1, None], pa.uint64()),
    pa.array([-(2**63), 2**63 - 1, None]),
    pa.array([0.1, 2.5, None], pa.float32()),
    pa.array([-1e300, float("inf"), None]),
    pa.array([Decimal("-123.45"), Decimal("-0.05"), None], pa.decimal128(9, 2)),
    pa.array([Decimal(-7), Decimal(10**70 + 1), None], pa.decimal256(76, 0)),
    pa.array([Decimal("0.000"), Decimal("0.005"), None], pa.decimal128(3, 3)),
    pa.array(["", "nul\0 and 東京", None]),
    pa.array([b"\0", b"\xff", None]),
    pa.array([dt.date(1, 1, 1), dt.date(2024, 2, 29), None]),
    pa.array([dt.date(1969, 12, 31), dt.date(2024, 2, 29), None], pa.date64()),
    pa.array([dt.time(0), dt.time(23, 59, 59), None], pa.time32("s")),
    pa.array([dt.datetime(1969, 1, 1, 0, 0, 0, 1), dt.datetime(9999, 12, 31, 23, 59, 59), None]),
    pa.array([0, 1_700_000_000, None], pa.timestamp("s", "America/New_York")),
    pa.array([0, 1_700_000_000, None], pa.timestamp("ms", "+05:30")),
    pa.array([dt.timedelta(-1), dt.timedelta(seconds=90), None]),
]
NESTED = [
    pa.nulls(2),
    pa.array([[1, None], [], None]),
    pa.array([[1.5, 2.5], None], pa.list_(pa.float32(), 2)),
    pa.array([{"a": 1, "b": {"c": "x"}}, {"a": None, "b": None}, None]),
    pa.array([{"k": 1, "l": None}, None], pa.map_(pa.string(), pa.int32())),
    pa.array([uuid.UUID(int=2**100 + 5).bytes, None], pa.uuid()),
]


def type_name(source):
    return str(source.type)


@pytest.mark.parametrize(("ours", "theirs"), OPERATORS)
def test_operators(ours, theirs):
    left, right = eddy.array(LEFT), eddy.array(RIGHT)
    assert_same(ours(left, right), theirs(LEFT, RIGHT))
    assert_same(ours(left, RIGHT), theirs(LEFT, RIGHT))
    for number in (4, np.int16(4)):
        assert_same(ours(left, number), theirs(LEFT, 4))
        assert_same(ours(number, left), theirs(4, LEFT))
    assert_same(ours(left, pa.scalar(2.5)), theirs(LEFT, 2.5))
    assert ours(left, None).null_count() == len(LEFT)


def test_three_valued_logic():
    states = [True, False, None]
    first, second = pa.array(np.repeat(states, 3)), pa.array(states * 3)
    a, b = eddy.array(first), eddy.array(second)
    assert_same(a & b, pc.and_kleene(first, second))
    assert_same(a | b, pc.or_kleene(first, second))
    assert_same(~a, pc.invert(first))
    for state in states:
        assert_same(state & a, pc.and_kleene(pa.scalar(state, pa.bool_()), first))
        assert_same(state | a, pc.or_kleene(pa.scalar(state, pa.bool_()), first))


def test_operands_are_converted_as_in_sql():
    small = eddy.array(pa.array([1, 200], pa.uint8()))
    assert list(small < 300) == list(small > -1) == list(small < 10**30) == [True, True]
    assert list(small < 1.5) == list(small < Decimal("1.5")) == [True, False]
    assert list(small - pa.array([2, -100], pa.int8())) == [-1, 300]
    assert list(-eddy.array(LEFT)) == [-7, None, 9, -4, -100, -3]
    prices = eddy.array(pa.array([Decimal("1.10"), Decimal("2.25")]))
    assert list(prices * Decimal("0.5") + 1) == [Decimal("1.55"), Decimal("2.125")]
    assert list(prices < Decimal("2E+1")) == [True, True]
    days = eddy.array(pa.array([dt.date(2024, 1, 1), dt.date(2024, 6, 1)]))
    assert list(days < "2024-03-01") == [True, False]


def test_instants_compare_across_zones_and_to_the_nanosecond():
    noon = dt.datetime(2024, 1, 1, 12, tzinfo=NEW_YORK)
    stamps = eddy.array(pa.array([noon], pa.timestamp("s", "Asia/Tokyo")))
    assert list(stamps == noon) == list(stamps == noon.astimezone(dt.UTC)) == [True]
    fine = eddy.array(pa.array([1000, 1001], pa.timestamp("ns")))
    assert list(fine == pd.Timestamp(1001)) == [False, True]


@pytest.mark.parametrize("source", FLAT + NESTED, ids=type_name)
def test_rows_as_python_values(source):
    array = eddy.array(source)
    expected = source.to_pylist()
    assert list(array) == expected
    assert [array[i] for i in range(-len(array), len(array))] == expected * 2
    assert_same(array, source)


@pytest.mark.parametrize("source", FLAT, ids=type_name)
def test_python_values_as_operands(source):
    low, high, _ = source.to_pylist()
    array = eddy.array(source)
    assert list(array == high) == list(array > low) == [False, True, None]
    assert (array.min(), array.max(), array.count()) == (low, high, 2)


def test_sum_and_mean():
    assert (eddy.array(LEFT).sum(), eddy.array(LEFT).mean()) == (105, 21.0)
    assert eddy.array(pa.array([2**63 - 1, 1, -5])).sum() == 2**63 - 5
    assert eddy.array(pa.array([Decimal("0.10")] * 3)).sum() == Decimal("0.30")
    nulls = eddy.array(pa.nulls(3, pa.int64()))
    assert [nulls.sum(), nulls.mean(), nulls.min(), nulls.count()] == [None, None, None, 0]


@pytest.mark.parametrize(
    "part",
    [
        slice(1, 4),
        slice(-2, None),
        slice(4, 2),
        slice(0, 99),
        slice(None, None, -1),
        slice(1, 6, 2),
    ],
    ids=str,
)
def test_slices(part):
    assert list(eddy.array(LEFT)[part]) == LEFT.to_pylist()[part]


def test_take_filter_and_mask():
    array = eddy.array(LEFT)
    for indices in ([5, 0, 0], np.array([5, 0, 0], np.uint8), pa.array([5, 0, 0], pa.int16())):
        assert list(array.take(indices)) == [3, 7, 7]
    assert list(array.take(pa.array([None, 2]))) == [None, -9]
    assert list(array.take([])) == []
    positive = eddy.array(RIGHT) > 0
    assert list(array.filter(positive)) == [7, None, -9, 3]
    assert list(array.mask(positive)) == [7, None, -9, None, None, 3]
    assert list(array.filter(pa.array([True] + [None] * 5))) == [7]


def test_predicates():
    array = eddy.array(LEFT)
    assert_same(array.is_null(), LEFT.is_null())
    assert_same(array.is_not_null(), LEFT.is_valid())
    assert list(array.between(3, 7)) == [True, None, False, True, False, True]
    assert list(array.is_in([3, 7])) == [True, None, False, False, False, True]
    assert list(array.is_in([3, None])) == [None] * 5 + [True]
    assert list(array.is_in([]).filter(array.is_not_null())) == [False] * 5
    assert list(eddy.array(pa.array(["50%", "50 x"])).like("%\\%")) == [True, False]


def test_description():
    array = eddy.array(LEFT)
    assert (len(array), array.encoding, str(array.dtype)) == (6, "vortex.primitive", "i64?")
    assert (array.dtype.kind, array.dtype.nullable) == ("primitive", True)
    assert {array.dtype} == {(array + 1).dtype} != {(array > 1).dtype}
    assert pa.field(array.dtype).type == pa.int64()
    assert repr(array) == "<eddy.Array i64?, 6 rows, vortex.primitive>"
    lazy = array + 1
    assert lazy.encoding in lazy.tree().splitlines()[0]
    assert "vortex.primitive" in lazy.tree()
    assert lazy.compute().encoding == "vortex.primitive"
    assert eddy.array(lazy) is lazy


def test_each_kind_of_validity():
    full = eddy.array(pa.array([1, 2]))
    assert full.is_null().validity == ("non_nullable", None)
    assert full.validity == ("all_valid", None)
    assert (full + None).validity == ("all_invalid", None)
    validity = eddy.array(LEFT).validity
    assert validity.kind == "array"
    assert_same(validity.array, LEFT.is_valid())


def test_streams_and_tables():
    assert list(eddy.array(pa.chunked_array([LEFT, RIGHT]))) == LEFT.to_pylist() + RIGHT.to_pylist()
    assert list(eddy.array(pl.Series(["a", None]))) == ["a", None]
    assert pl.Series(eddy.array(LEFT) + 1).to_list() == [8, None, -8, 5, 101, 4]
    table = pa.table({"l": LEFT, "r": RIGHT})
    rows = eddy.array(table)
    assert_same(rows["l"] + rows["r"], pc.add(LEFT, RIGHT))
    assert_same(rows, table)
    assert_same(eddy.array(pa.RecordBatchReader.from_batches(table.schema, [])), table[:0])
    with pytest.raises(KeyError):
        rows["x"]


def test_a_stream_that_fails():
    def batches():
        yield pa.record_batch({"a": [1]})
        raise ValueError("the source broke")

    with pytest.raises(ValueError, match="the source broke"):
        eddy.array(pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()))


def test_data_is_shared_and_kept_as_long_as_needed():
    gc.collect()
    before = pa.total_allocated_bytes()
    source = pa.array(range(100_000))
    address = source.buffers()[1].address
    exported = pa.array(eddy.array(source))
    unused_capsules = eddy.array(source).__arrow_c_array__()
    del source
    assert exported.buffers()[1].address == address
    assert pa.total_allocated_bytes() > before
    del exported, unused_capsules
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda x: bool(x > 1), TypeError),
        (lambda x: 1 < x < 5, TypeError),
        (lambda x: x == object(), TypeError),
        (lambda x: x + (x > 1), TypeError),
        (lambda x: x & x, TypeError),
        (lambda x: x.filter(x), TypeError),
        (lambda x: x[1.5], TypeError),
        (lambda x: eddy.array([1, 2]), TypeError),
        (lambda x: x + x[1:], ValueError),
        (lambda x: x < Decimal("NaN"), ValueError),
        (lambda x: x.compute(strings="large"), ValueError),
        (lambda x: x < 10**80, OverflowError),
        (lambda x: pa.array(x * (2**63 - 1)), OverflowError),
        (lambda x: (x / 0).sum(), ZeroDivisionError),
        (lambda x: x[6], IndexError),
        (lambda x: x[-7], IndexError),
        (lambda x: x.take([6])[0], IndexError),
        (lambda x: x.take([-1])[0], IndexError),
        (
            lambda x: eddy.array(pa.array([(1, 2, 3)], pa.month_day_nano_interval())),
            eddy.UnsupportedError,
        ),
    ],
)
def test_errors_have_fitting_classes(mistake, error):
    with pytest.raises(error):
        mistake(eddy.array(LEFT))
