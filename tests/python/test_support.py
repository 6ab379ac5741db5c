"""The comparison that the other tests rely on must notice every kind of difference."""

import decimal

import pyarrow as pa
import pytest
from support import assert_same

MAP = pa.map_(pa.string(), pa.float64())
NAN = float("nan")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pa.array([0.0]), pa.array([-0.0])),
        (pa.array([NAN]), pa.array([-NAN])),
        (pa.array([1], pa.int32()), pa.array([1], pa.int64())),
        (pa.array([0, None]), pa.array([0, 0])),
        (pa.array([1]), pa.array([1, 1])),
        (pa.array(["a"]), pa.array([b"a"])),
        (pa.array([decimal.Decimal("1.0")]), pa.array([decimal.Decimal("1.00")])),
        (pa.array([[1], [2]]), pa.array([[1, 2], []])),
        (pa.array([[1], None]), pa.array([[1], []])),
        (pa.array([[0.0]]), pa.array([[-0.0]])),
        (pa.array([{"a": 1}, None]), pa.array([{"a": 1}, {"a": None}])),
        (pa.array([{"a": 1}]), pa.array([{"b": 1}])),
        (pa.array([{"a": 0.0}], MAP), pa.array([{"a": -0.0}], MAP)),
    ],
)
def test_differences_are_noticed(left, right):
    with pytest.raises(AssertionError):
        assert_same(pa.table({"x": left}), pa.table({"x": right}))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pa.array([NAN, None]), pa.array([NAN, None])),
        (pa.array(["a", None], pa.string_view()), pa.array(["a", None]).dictionary_encode()),
        (pa.chunked_array([[[1]], [[2]]]), pa.array([[1], [2]], pa.large_list(pa.int64()))),
        (pa.array([{"a": 1.0}, None, {"b": 2.0}], MAP)[1:], pa.array([None, {"b": 2.0}], MAP)),
        (pa.chunked_array([], pa.uuid()), pa.array([], pa.uuid())),
    ],
)
def test_layout_is_ignored(left, right):
    assert_same(pa.table({"x": left}), pa.table({"x": right}))
