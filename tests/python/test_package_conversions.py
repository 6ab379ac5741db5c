"""Arrays to and from lists, NumPy and pickles, against pyarrow and NumPy."""

import array
import copy
import datetime as dt
import gc
import pickle
import subprocess
import sys
import uuid
import weakref
from decimal import Decimal

import eddy
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_same

from package_samples import FLAT, NESTED, NEW_YORK, type_name

OTHER_LAYOUTS = [
    pa.array(["a", None, "é" * 20], pa.string_view()),
    pa.array([b"a", None, b""], pa.large_binary()),
    pa.array(["x", None, "x"]).dictionary_encode(),
    pa.array([[1], None, [2, 3]], pa.large_list_view(pa.int8())),
    pa.RunEndEncodedArray.from_arrays([2, 3], [1.5, None]),
    pa.UnionArray.from_sparse(
        pa.array([0, 1, 1], pa.int8()), [pa.array([1, 2, 3]), pa.array([None, dt.date.max, None])]
    ),
]


@pytest.mark.parametrize("source", FLAT + NESTED + OTHER_LAYOUTS, ids=type_name)
def test_rows_as_python_values(source):
    ours = eddy.array(source)
    expected = source.to_pylist()
    assert ours.to_pylist() == list(ours) == expected
    assert [ours[i] for i in range(-len(ours), len(ours))] == expected * 2
    longer = pa.concat_arrays([source] * 7)
    assert eddy.array(longer[3:-1]).to_pylist() == (expected * 7)[3:-1]
    assert eddy.array(longer)[9:].to_pylist() == (expected * 7)[9:]
    assert ours[:0].to_pylist() == []


def test_what_a_null_hides_is_not_converted():
    far = pa.array([2**31 - 1, 1], pa.int32()).view(pa.date32())
    rows = pa.StructArray.from_arrays([far], ["d"], mask=pa.array([True, False]))
    assert eddy.array(rows).to_pylist() == [None, {"d": dt.date(1970, 1, 2)}]


def test_variants_as_python_values():
    variants = eddy.array(['{"a": [1, "x"]}', "2.5", None]).str.json_to_variant()
    assert variants.to_pylist() == variants.to_numpy().tolist() == [{"a": [1, "x"]}, 2.5, None]
    assert pickle.loads(pickle.dumps(variants)).to_pylist() == variants.to_pylist()


@pytest.mark.parametrize("source", FLAT + NESTED, ids=type_name)
def test_lists_with_a_type(source):
    assert_same(eddy.array(source.to_pylist(), source.type), source)
    assert_same(eddy.array([], source.type), source[:0])


@pytest.mark.parametrize(
    "values",
    [
        [],
        [None],
        [True, None, False],
        [1, None, -(2**63)],
        [1, 2.5],
        ["", None, "東京"],
        [b"\xff", bytearray(b"a"), None],
        [Decimal("-1.5"), Decimal(100), Decimal("0.001")],
        [Decimal(10**50)],
        [dt.date(2024, 1, 1), None],
        [dt.time(1, 2, 3, 4)],
        [dt.timedelta(1), None],
        [dt.datetime(2024, 1, 1, 1)],
        [dt.datetime(2024, 7, 1, tzinfo=NEW_YORK), dt.datetime(2024, 1, 1, tzinfo=dt.UTC)],
        [dt.datetime(2024, 7, 1, tzinfo=dt.timezone(-dt.timedelta(hours=3.5)))],
        [np.datetime64(1, "ns"), np.datetime64("NaT", "ns")],
        [np.int64(1), np.float64(2)],
        [[1], (2, None), None, []],
        [np.array([1.5]), np.array([])],
        [{"a": 1}, None, {"b": [{"c": "x"}], "a": None}],
    ],
    ids=str,
)
def test_types_are_inferred_as_by_pyarrow(values):
    assert_same(eddy.array(values), pa.array(values))


def test_other_sources():
    assert str(eddy.array([2**64 - 1]).dtype) == "u64?"
    assert eddy.array([-1, 2**64]).to_pylist() == [-1, 2**64]
    assert str(eddy.array([Decimal("1.5"), 100]).dtype) == "decimal(4,1)?"
    assert eddy.array([uuid.UUID(int=7)]).to_pylist() == [uuid.UUID(int=7)]
    assert eddy.array([pd.NA, pd.NaT, 1]).to_pylist() == [None, None, 1]
    assert eddy.array(n * n for n in range(3)).to_pylist() == [0, 1, 4]
    assert eddy.array(range(5, -5, -4)).to_pylist() == [5, 1, -3]
    assert_same(eddy.array(array.array("H", [1, 2])), pa.array([1, 2], pa.uint16()))
    assert_same(eddy.array(np.arange(3), "f32"), pa.array([0, 1, 2], pa.float32()))
    for series in (pd.Series([1, None], dtype="Int64"), pd.Index([1, None], dtype="Int64")):
        assert eddy.array(series).to_pylist() == [1, None]
    assert eddy.array(pd.Categorical(["a", None])).to_pylist() == ["a", None]
    columns = {"a": [1, 2], "b": ["x", None]}
    for table in (columns, pd.DataFrame(columns), pl.DataFrame(columns)):
        assert_same(eddy.array(table), pa.table(columns))
    nested = eddy.array([{"p": [1, 2], "q": ["x"]}], {"p": ("f32", 2), "q": [str]})
    expected = pa.struct({"p": pa.list_(pa.float32(), 2), "q": pa.list_(pa.string())})
    assert pa.array(nested).type == expected


@pytest.mark.parametrize(
    ("values", "spelling", "error"),
    [
        ("abc", None, TypeError),
        (5, None, TypeError),
        (np.array(5), None, TypeError),
        (np.array([1j]), None, TypeError),
        ([1, "a"], None, TypeError),
        ([1, True], None, TypeError),
        ([object()], None, TypeError),
        ([{1: 2}], None, TypeError),
        ([dt.date.min, dt.time.min], None, TypeError),
        ([dt.datetime.min, dt.datetime(2024, 1, 1, tzinfo=dt.UTC)], None, TypeError),
        ([1.5], "i64", TypeError),
        (["1"], "i64", TypeError),
        ([300], "u8", OverflowError),
        ([-1], "u64", OverflowError),
        ([1e300], "f32", OverflowError),
        ([100], "DECIMAL(3, 1)", OverflowError),
        (range(2**63 - 1, 2**63 + 1), None, OverflowError),
        ([Decimal("0.15")], "DECIMAL(3, 1)", ValueError),
        ([dt.datetime(2024, 1, 1, microsecond=1)], "TIMESTAMP_S", ValueError),
        ([[1]], ("i8", 2), ValueError),
        ([{"b": 1}], {"a": int}, ValueError),
        ([None], pa.field("", pa.int8(), nullable=False), ValueError),
        ([None, {}], {"a": pa.field("", pa.int8(), nullable=False)}, ValueError),
        ({"a": [1], "b": [1, 2]}, None, ValueError),
    ],
)
def test_values_that_do_not_fit(values, spelling, error):
    with pytest.raises(error):
        eddy.array(values, spelling)


@pytest.mark.parametrize(
    "dtype", ["i1", "u2", "i4", "u8", "f2", "f4", "f8", "M8[ns]", "M8[s]", "m8[ms]"]
)
def test_numpy_is_shared_both_ways(dtype):
    for shape in ((24,), (12, 2), (2, 3, 4)):
        values = np.arange(24).astype(dtype).reshape(shape)
        ours = eddy.array(values)
        for back, expected in ((ours.to_numpy(), values), (np.asarray(ours[1:]), values[1:])):
            np.testing.assert_array_equal(back, expected, strict=True)
            assert np.shares_memory(back, values)
            assert not back.flags.writeable
    assert_same(eddy.array(values.ravel()), pa.array(values.ravel()))
    for own in (np.array(ours), ours.to_numpy(writable=True), ours.copy().to_numpy()):
        assert not np.shares_memory(own, values)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(20)[::-3],
        np.arange(6).reshape(2, 3).T,
        np.arange(4, dtype=">i4"),
        np.frombuffer(bytes(range(17)), "i8", offset=1),
        np.arange(21) % 3 == 0,
        np.array(["2024-02-29", "NaT"], "M8[D]"),
        np.array(["2024-02-29T05"], "M8[h]"),
        np.array([3, "NaT"], "m8[D]"),
        np.array(["a", "東京"]),
        np.array([b"a"]),
        np.array([], "U1"),
        np.array([1, None], object),
        np.ma.array([1, 2, 3], mask=[False, True, False]),
        np.ma.array([[1.5, 2]], mask=[[True, False]]),
        np.empty((0, 3)),
        np.arange(4).reshape(2, 2).view(np.matrix),
    ],
    ids=lambda values: str(values.dtype),
)
def test_numpy_arrays_that_need_converting(values):
    assert eddy.array(values).to_pylist() == values.tolist()


def test_structured_numpy_arrays():
    for text in ("i2", "U1"):
        rows = np.array([(1, 2.5), (3, 4.5)], [("a", text), ("b", "f4")])
        assert eddy.array(rows).to_pylist() == [{"a": a, "b": b} for a, b in rows.tolist()]


@pytest.mark.parametrize("source", FLAT, ids=type_name)
def test_to_numpy_agrees_with_pyarrow(source):
    for part in (source, source[1:2], source[:0]):
        expected = part.to_numpy(zero_copy_only=False)
        np.testing.assert_array_equal(eddy.array(part).to_numpy(), expected, strict=True)


def test_nulls_in_numpy():
    small = eddy.array([1, None], "u8")
    np.testing.assert_array_equal(small.to_numpy(null_value=9), np.uint8([1, 9]), strict=True)
    assert small.to_numpy(null_value=0.5).tolist() == [1, 0.5]
    assert eddy.array([True, None]).to_numpy(null_value=False).dtype == bool
    assert eddy.array(["a", None]).to_numpy(null_value="").tolist() == ["a", ""]
    points = eddy.array([[1, 2], None, [None, 4]], ("f32", 2))
    expected = np.float32([[1, 2], [np.nan, np.nan], [np.nan, 4]])
    np.testing.assert_array_equal(points.to_numpy(), expected, strict=True)
    assert eddy.array([[1], [2]]).to_numpy().shape == (2,)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(small, copy=False)


def test_numpy_functions_take_arrays():
    ours = eddy.array([1, 4, 9])
    assert (np.sum(ours), np.mean(ours * 3), np.sqrt(ours).tolist()) == (14, 14, [1, 2, 3])
    assert np.concatenate([ours, ours]).tolist() == [1, 4, 9] * 2


def test_shared_memory_lasts_as_long_as_needed():
    values = np.arange(1000)
    alive = weakref.ref(values)
    view = eddy.array(values)[10:].to_numpy()
    del values
    gc.collect()
    assert alive() is not None
    assert view[0] == 10
    del view
    assert alive() is None


@pytest.mark.parametrize("source", FLAT + NESTED + OTHER_LAYOUTS, ids=type_name)
def test_pickles(source):
    ours = eddy.array(source)
    for restored in (pickle.loads(pickle.dumps(ours[1:])), copy.deepcopy(ours[1:])):
        assert restored.dtype == ours.dtype == pickle.loads(pickle.dumps(ours.dtype))
        assert restored.to_pylist() == source[1:].to_pylist()


@pytest.mark.parametrize("dtype", ["i8", "M8[s]", "m8[s]"])
def test_a_pickle_keeps_its_encodings(dtype):
    values = np.random.default_rng(1).integers(0, 16, 50_000).astype(dtype)
    compressed = eddy.array(values).compress()
    saved = pickle.dumps(compressed)
    assert len(saved) < values.nbytes / 10
    assert pickle.loads(saved).tree() == compressed.tree()
    np.testing.assert_array_equal(pickle.loads(saved).to_numpy(), values)
    assert len(pickle.dumps(eddy.array(values)[:10])) < 1000


def test_no_other_library_is_needed():
    program = """
import pickle, sys
sys.modules.update(numpy=None, pyarrow=None, pandas=None)
import eddy
rows = eddy.array({"a": [1, None, 3], "b": [["x"], [], None]})
rows = pickle.loads(pickle.dumps(rows.compress()))
print(rows.filter(eddy.col("a") > 0)[::-1].to_pylist())
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "[{'a': 3, 'b': None}, {'a': 1, 'b': ['x']}]\n", run.stderr
