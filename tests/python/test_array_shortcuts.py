"""Operators on arrays that take a shorter way than decoding, against pyarrow."""

from decimal import Decimal

import eddy
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import assert_same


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
