"""eddy.array() and what its arrays can do, against pyarrow and plain Python."""

import datetime as dt
import gc
import math
import operator
from decimal import Decimal

import eddy
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import assert_same, fields_of

from package_samples import FLAT, NEW_YORK, type_name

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


@pytest.mark.parametrize(("ours", "theirs"), OPERATORS)
def test_columns_of_other_libraries_on_either_side(ours, theirs):
    values = [2, 5, 4, 1, -7, 3]
    for other in (values, tuple(values), np.array(values), pd.Series(values)):
        assert_same(ours(eddy.array(LEFT), other), theirs(LEFT, values))
        assert_same(ours(other, eddy.array(LEFT)), theirs(values, LEFT))


@pytest.mark.parametrize("number", [int, float])
def test_division_and_remainder_truncate_as_decimals_do(number):
    pairs = [(7, 2), (-7, 2), (7, -2), (-7, -2), (6, 3), (0, 5)]
    a, b = (eddy.array(map(number, side)) for side in zip(*pairs, strict=True))
    assert list(a // b) == [Decimal(x) // y for x, y in pairs]
    assert list(a % b) == [Decimal(x) % y for x, y in pairs]
    assert list(map(list, divmod(a, b))) == [list(a // b), list(a % b)]
    assert list(9 // b) == [Decimal(9) // y for _, y in pairs]
    assert list(9 % b) == [Decimal(9) % y for _, y in pairs]
    assert list(eddy.array([math.inf, -1.0]) // [2, 0]) == [math.inf, -math.inf]


def test_powers_and_signs():
    array = eddy.array(LEFT)
    for exponent in range(1, 8):
        assert_same(array**exponent, pc.power_checked(LEFT, exponent))
    assert_same(abs(array), pc.abs(LEFT))
    assert_same(+array, LEFT)


def test_a_list_is_one_value_beside_lists():
    lists = eddy.array([[1, 2], [3], None])
    assert list(lists == [1, 2]) == [True, False, None]
    assert list(lists == [[1], [3], [4]]) == [False, True, None]
    assert list(lists.fill_null([])) == [[1, 2], [3], []]
    assert list(lists.is_in([[3], [4]])) == [False, True, None]
    assert list(eddy.array([{"a": 1}, {"a": 2}]) == {"a": 2}) == [False, True]


def test_three_valued_logic():
    states = [True, False, None]
    first, second = pa.array(np.repeat(states, 3)), pa.array(states * 3)
    a, b = eddy.array(first), eddy.array(second)
    assert_same(a & b, pc.and_kleene(first, second))
    assert_same(a | b, pc.or_kleene(first, second))
    assert_same(~a, pc.invert(first))
    assert_same(a ^ b, pc.xor(first, second))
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
    assert list(fine == np.datetime64(1001, "ns")) == list(fine.is_in(fine[1:])) == [False, True]
    filled = stamps.mask([False]).fill_null(noon)
    assert list(filled) == [noon]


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


@pytest.mark.parametrize(
    "key",
    [[4, -1, 0, -6], [], range(5, 0, -2), np.array([-1, 3], np.int8), [True, False] * 3, ...],
    ids=str,
)
def test_indexing_is_numpys(key):
    values = np.arange(6) * 10
    array = eddy.array(values)
    assert list(array[key]) == values[key].tolist()
    if key is not ...:
        assert list(array[eddy.array(key)]) == values[key].tolist()


def test_indexing_with_nulls_and_names():
    array = eddy.array(LEFT)
    assert list(array[[None, -1]]) == list(array.take([None, 5])) == [None, 3]
    assert list(array[array > 3]) == [7, 4, 100]
    assert eddy.array(range(300))[np.array([-128, 127], np.int8)].to_pylist() == [172, 127]
    assert array[np.int64(-1)] == 3
    rows = eddy.array({"l": LEFT, "r": RIGHT, "n": range(6)})
    assert rows[["n", "l"]][0] == {"n": 0, "l": 7}


def test_iteration_and_membership():
    array = eddy.array(range(10_000)).compress()
    assert list(array) == list(range(10_000))
    assert list(reversed(array)) == list(range(10_000))[::-1]
    assert [value in array for value in (5, 5.0, 5.5, -1, None, "5", [5])] == [True] * 2 + [
        False
    ] * 5
    assert None in eddy.array(LEFT)
    assert [3] in eddy.array([[1], [3]])


def test_concatenate_cast_and_choose():
    array = eddy.array(LEFT)
    assert_same(
        eddy.concatenate([array, RIGHT, [1]]), pa.concat_arrays([LEFT, RIGHT, pa.array([1])])
    )
    for spelling in (
        "i8",
        "int8",
        "TINYINT",
        np.int8,
        np.dtype("i1"),
        pa.int8(),
        eddy.dtype("i8?"),
    ):
        assert_same(array.cast(spelling), LEFT.cast(pa.int8()))
    assert_same(array.cast(str), LEFT.cast(pa.string()))
    assert_same(array.fill_null(0), LEFT.fill_null(0))
    assert_same(eddy.coalesce(array, RIGHT), pc.coalesce(LEFT, RIGHT))
    positive = pc.greater(RIGHT, 0).fill_null(False)
    assert_same(eddy.where(eddy.array(RIGHT) > 0, array, -1), pc.if_else(positive, LEFT, -1))
    assert_same(eddy.where(positive, array, RIGHT), pc.if_else(positive, LEFT, RIGHT))
    assert list(array.null_if(7)) == [None, None, -9, 4, 100, 3]
    assert list(array.is_distinct_from(RIGHT)) == [True] * 5 + [False]
    assert list(array.is_in(np.array([3, 7]))) == list(array.is_in({3, 7}))


def test_repr_is_short_and_computes_little():
    assert repr(eddy.array(LEFT)) == (
        "<eddy.Array i64?, 6 rows, vortex.primitive>\n[7, None, -9, 4, 100, 3]"
    )
    assert repr(eddy.array([dt.date(2024, 1, 2)])).endswith("[2024-01-02]")
    large = (eddy.array(np.arange(200_000) % 1000).compress() * 2)[1:]
    before = eddy.counters()["values_decoded"]
    assert repr(large).endswith("[2, 4, 6, 8, 10, ..., 1990, 1992, 1994, 1996, 1998]")
    assert eddy.counters()["values_decoded"] - before <= 4096
    assert len(repr(eddy.array([["x" * 1000] * 100] * 100))) < 800
    assert "ZeroDivisionError" in repr(eddy.array(LEFT) / 0)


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
    assert list(eddy.array(pa.array(["50%", "50 x"])).str.like("%\\%")) == [True, False]


def test_description():
    array = eddy.array(LEFT)
    assert (len(array), array.encoding, str(array.dtype)) == (6, "vortex.primitive", "i64?")
    assert (array.dtype.kind, array.dtype.nullable) == ("primitive", True)
    assert {array.dtype} == {(array + 1).dtype} != {(array > 1).dtype}
    assert pa.field(array.dtype).type == pa.int64()
    lazy = array + 1
    assert lazy.encoding in lazy.tree().splitlines()[0]
    assert "vortex.primitive" in lazy.tree()
    assert lazy.compute().encoding == "vortex.primitive"
    assert eddy.array(lazy) is lazy


def test_each_kind_of_validity():
    full = eddy.array(pa.array([1, 2]))
    assert fields_of(full.is_null().validity) == ("non_nullable", None)
    assert fields_of(full.validity) == ("all_valid", None)
    assert fields_of((full + None).validity) == ("all_invalid", None)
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
        (lambda x: x[True], TypeError),
        (lambda x: x[0, 1], TypeError),
        (lambda x: x[[0.5]], TypeError),
        (lambda x: x**0.5, TypeError),
        (lambda x: x**-1, ValueError),
        (lambda x: x ^ x, TypeError),
        (lambda x: x.any(), TypeError),
        (lambda x: x + [1, 2], ValueError),  # noqa: RUF005
        (lambda x: x[[6]], IndexError),
        (lambda x: x[np.array([-7])], IndexError),
        (lambda x: x[[True]], IndexError),
        (lambda x: x.aggregate("median"), ValueError),
        (lambda x: x.aggregate("sum", skip=True), TypeError),
        (lambda x: x.cast("i65"), ValueError),
        (lambda x: x.cast("i64) + (1"), ValueError),
        (lambda x: x.cast(object), TypeError),
        (lambda x: x.cast("u8").compute(), OverflowError),
        (lambda x: eddy.concatenate([]), ValueError),
        (lambda x: eddy.concatenate([x, ["a"]]), TypeError),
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


@pytest.mark.parametrize(("dtype", "first"), [("i2", -100), ("u4", 2**32 - 150), ("i8", -(2**63))])
def test_operators_on_dense_integers_whose_null_is_a_code(dtype, first):
    random = np.random.default_rng(1)
    source, other = (
        pa.array(
            random.integers(first, first + 150, 20_000, dtype), mask=random.random(20_000) < 0.1
        )
        for _ in range(2)
    )
    left, right = eddy.array(source).compress(), eddy.array(other).compress()
    assert left.encoding == "vortex.dict"
    assert_same(left[5:], source[5:])
    assert_same(left < right, pc.less(source, other))
    assert_same(left >= first + 70, pc.greater_equal(source, first + 70))
    assert (left.min(), left.max(), left.count_distinct()) == (first, first + 149, 150)


@pytest.mark.parametrize(("ours", "theirs"), OPERATORS[:6])
def test_comparisons_of_wide_decimals(ours, theirs):
    edges = [
        sign * 2**bits + near for sign in (1, -1) for bits in (0, 63, 64, 100) for near in (0, -1)
    ]
    random = np.random.default_rng(1)
    source, other = (
        pa.array(random.choice([*edges, None], 1100).tolist(), pa.decimal128(38, 0))
        for _ in range(2)
    )
    assert_same(ours(eddy.array(source), other), theirs(source, other))
    for edge in edges:
        assert_same(ours(eddy.array(source), edge), theirs(source, pa.scalar(edge, source.type)))
