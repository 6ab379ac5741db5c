"""Operators on arrays that take a shorter way than decoding, against pyarrow."""

from decimal import Decimal

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import assert_same

ROWS = 20_000


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("outlier", [None, np.pi])
def test_compressed_floats_compare_with_each_other(dtype, outlier):
    random = np.random.default_rng(1)
    sides = [(random.integers(-3000, 3000, ROWS)).astype(dtype) for _ in range(2)]
    if outlier is not None:
        sides[0][::1000] = outlier  # A patch, which the integers do not show.
        sides[1][::1000] = 3
    first, second = (pa.array(side, mask=random.random(ROWS) < 0.1) for side in sides)
    left, right = eddy.array(first).compress(), eddy.array(second).compress()
    assert (left.encoding, right.encoding) == ("vortex.alp", "vortex.alp")
    assert ("vortex.alp" in (left < right).tree()) == (outlier is not None)
    assert_same(left <= right, pc.less_equal(first, second))
    assert_same((left == right)[7:], pc.equal(first, second)[7:])


@pytest.mark.parametrize("start", [0, 3, 64])
def test_an_inverted_slice_keeps_its_nulls(start):
    source = pa.array([True, None, False, False, True] * 1000)[start:]
    assert_same(~eddy.array(source), pc.invert(source))


def test_a_wide_sum_overflows_only_in_a_valid_row():
    # The last row ends a whole block, which is added straight into the output.
    values = pa.array([Decimal(2**64 - 1)] * 2047 + [Decimal(10**38 - 1)], pa.decimal128(38))
    column = eddy.array(values)
    assert (column[:2047] + column[:2047]).to_pylist() == [2**65 - 2] * 2047
    with pytest.raises(OverflowError, match="row 2047"):
        (column + 1).compute()
    valid = pa.array([True] * 2047 + [False]).buffers()[1]
    hidden = eddy.array(pa.Array.from_buffers(values.type, 2048, [valid, values.buffers()[1]]))
    assert (hidden + hidden).to_pylist() == [2**65 - 2] * 2047 + [None]
