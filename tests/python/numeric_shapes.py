"""Columns that each call for one numeric encoding, and filters on them for Vortex to run.

This needs only Vortex, numpy and pyarrow, so that any release can run it on a file of the table:

    python numeric_shapes.py FILE
"""

import operator
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import vortex
import vortex.expr

ROWS = 20_400
COMPARISONS = {
    operator.eq: pc.equal,
    operator.ne: pc.not_equal,
    operator.lt: pc.less,
    operator.ge: pc.greater_equal,
}


def numbers(rng):
    """Maps the id of an encoding, and perhaps a suffix, to values that call for it."""
    row = np.arange(ROWS)
    small = rng.integers(0, 1000, ROWS)
    wide = rng.integers(-(2**63), 2**63 - 1, ROWS)
    is_rare = rng.random(ROWS) < 0.002
    prices = np.where(is_rare, rng.random(ROWS), rng.integers(-(10**6), 10**6, ROWS) / 100)
    return {
        "constant": np.full(ROWS, -7, np.int16),
        "sequence": (5000 - 3 * row).astype(np.int32),
        "sequence_unsigned": (2**62 + 5 * row.astype(np.uint64)),
        "bitpacked": small.astype(np.uint16),
        "bitpacked_patched": np.where(is_rare, wide >> 8 & (2**50 - 1), small),
        "for": (small % 64 - 128).astype(np.int8),
        "for_patched": np.where(is_rare, small << 20, small).astype(np.int32) - 70_000,
        "zigzag": np.where(is_rare, wide, small - 500),
        "chunked": np.cumsum(small) - 10**6,
        "dict": rng.choice(wide[:20], ROWS),
        "dict_full": rng.choice(wide[:256], ROWS),
        "dict_ranked": np.where(is_rare, wide, rng.choice(wide[:4], ROWS)),
        "dict_stride": small * 3600 - 10**6,
        "runend": wide[np.cumsum(rng.random(ROWS) < 0.2)],
        "runend_floats": rng.random(ROWS)[np.cumsum(is_rare)],
        "rle": wide[row - row // 4],
        "sparse": np.where(is_rare, wide, 42),
        "alp": prices,
        "alp_singles": np.where(is_rare, 1 / 3, rng.integers(0, 10**5, ROWS)).astype(np.float32),
        "alprd": np.where(is_rare, -1e200, 1) * rng.random(ROWS),
        "alprd_singles": rng.random(ROWS).astype(np.float32) * np.float32(1e-12),
        "runend_flags": np.cumsum(is_rare) % 2 == 0,
        "sparse_flags": is_rare,
    }


def make_table():
    """Each column comes without nulls, with scattered ones, and with long runs of them."""
    rng = np.random.default_rng(5)
    columns = {name: pa.array(values) for name, values in numbers(rng).items()}
    seconds = rng.integers(-(10**8), 10**8, ROWS)
    columns["datetimeparts"] = pa.array(seconds * 10**6, pa.timestamp("us"))
    whole = pa.array(seconds).cast(pa.decimal128(20, 0))
    columns["decimal_byte_parts"] = whole.view(pa.decimal128(20, 2))
    columns["decimal_byte_parts_short"] = columns["decimal_byte_parts"].cast(pa.decimal128(18, 2))
    columns["dict_decimals"] = pa.array(
        [int(n) * 10**30 for n in seconds % 9], pa.decimal128(38, 0)
    )
    scattered = rng.random(ROWS) < 0.1
    clustered = np.cumsum(rng.random(ROWS) < 0.001) % 2 == 0
    for name, column in list(columns.items()):
        columns[f"{name}_scattered"] = column.take(pa.array(np.arange(ROWS), mask=scattered))
        columns[f"{name}_clustered"] = column.take(pa.array(np.arange(ROWS), mask=clustered))
    return pa.table({"row": np.arange(ROWS), **columns})


def check_with_vortex(path, table, is_filtered=lambda column: True):
    file = vortex.open(str(path))
    found = file.to_arrow().read_all()
    for name in table.column_names:
        column = table[name].combine_chunks()
        assert found[name].combine_chunks().equals(column), name
        if not is_filtered(column):
            continue
        values = column.drop_null()
        low, high = pc.min_max(column).values()
        pair = table.select(["row", name])
        # Each comparison meets a value within the column, and the bounds where it is most delicate.
        for scalar, asks in [
            (values[0], (operator.eq, operator.lt)),
            (values[777], (operator.ne, operator.ge)),
            (low, (operator.eq, operator.ne, operator.lt)),
            (high, (operator.eq, operator.ge)),
        ]:
            dtype = vortex.array(pa.array([scalar])).dtype
            literal = vortex.expr.literal(dtype, scalar.as_py())
            for ask in asks:
                condition = ask(vortex.expr.column(name), literal)
                kept = file.to_arrow(["row", name], expr=condition).read_all()
                expected = pair.filter(COMPARISONS[ask](column, scalar))
                assert kept.columns == expected.columns, f"{name} {ask.__name__} {scalar}"


if __name__ == "__main__":
    # Early releases have no literals of the other types.
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean
    check_with_vortex(sys.argv[1], make_table(), lambda c: any(kind(c.type) for kind in kinds))
