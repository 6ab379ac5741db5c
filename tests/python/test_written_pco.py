"""Vortex must read every pco mode and delta encoding that we write, and pages of every size."""

import math
import random

import eddy
import pyarrow as pa
import pytest

vortex = pytest.importorskip("vortex")


def skewed(rng):
    return int(rng.expovariate(1 / 3000))


def make_table(count):
    """Bit-packing suits none of these, and the name of each says what pco makes of it."""
    rng = random.Random(count)
    rows = range(count)
    starts = [rng.getrandbits(40) for _ in range(97)]
    columns = {
        "classic": pa.array([skewed(rng) ** 2 + rng.getrandbits(9) for _ in rows], pa.uint64()),
        "narrow": pa.array([round(rng.gauss(0, 900)) for _ in rows], pa.int16()),
        "nulls": pa.array([skewed(rng) if row % 11 else None for row in rows], pa.int32()),
        "int_mult": pa.array([(skewed(rng) * 999 + rng.randrange(999)) * 3600 for _ in rows]),
        "float_mult": pa.array([rng.randrange(-(10**6), 10**6) / 365.25 for _ in rows]),
        "float_quant": pa.array([rng.gauss(0, 1) for _ in rows], pa.float32()).cast(pa.float64()),
        "consecutive": pa.array([round(1e12 * math.sin(row / 500)) for row in rows]),
        "lookback": pa.array([starts[row % 97] + row // 97 for row in rows]),
    }
    return pa.table(columns)


def check(path, column):
    eddy.write(column, path, compact=True, chunk_rows=len(column))
    assert b"vortex.pco" in path.read_bytes(), column.column_names
    assert vortex.open(str(path)).to_arrow().read_all().equals(column), column.column_names


@pytest.mark.parametrize("count", [9215, 9216])  # The longest page, and the shortest second one.
def test_every_mode(tmp_path, count):
    table = make_table(count)
    for name in table.column_names:
        check(tmp_path / f"{name}.vortex", table.select([name]))


def test_more_values_than_vortex_allows_in_one_pco_chunk(tmp_path):
    rng = random.Random(1)
    check(tmp_path / "long.vortex", pa.table({"x": [skewed(rng) for _ in range(2**18 + 100)]}))
