"""Files from other projects, against the values that their authors generated or published."""

import decimal
import itertools
import math
import struct

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from reading import check_file

ROWS = 2048
LOW_52 = 2**52 - 1
WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"]


def steps(x):
    """The generator of the engineered-wood files."""
    while True:
        x = (x * 6364136223846793005 + 1442695040888963407) % 2**64
        yield x


def generate(seed, value, arrow_type, rows=ROWS):
    """`value` takes the generator's output and the row's position."""
    return pa.array(
        [value(x, i) for i, x in zip(range(rows), steps(seed), strict=False)], arrow_type
    )


def cents(x):
    return (x % 100_000) / 100


def patched_cents(x, i):
    outlier = struct.unpack("<d", struct.pack("<Q", 0x408 << 52 | x & LOW_52))[0]
    return outlier if i % 100 == 19 else cents(x)


def wide_double(x, _):
    return math.ldexp(1 + (x & LOW_52) / 2**52, (x >> 52 & 63) - 32)


def hundredths(unscaled):
    return decimal.Decimal(f"{unscaled}E-2")


def lists():
    numbers = steps(0x11575EED)
    rows = [[next(numbers) % 1000 for _ in range(next(numbers) % 7)] for _ in range(ROWS)]
    return pa.array(rows, pa.list_(pa.int32()))


def triples():
    elements = generate(0xF15F00D5, lambda x, _: x % 1000, pa.int32(), 3 * ROWS)
    return pa.FixedSizeListArray.from_arrays(elements, 3)


def uuids():
    numbers = steps(0xDEADCAFEBABE1357)
    rows = [bytes(next(numbers) >> 32 & 255 for _ in range(16)) for _ in range(ROWS)]
    return pa.array(rows, pa.uuid())


def deltas():
    sums = itertools.accumulate(x % 1000 for x in itertools.islice(steps(0xDE17ADE17A), ROWS))
    return pa.array([1_700_000_000_000_000_000 + total for total in sums], pa.uint64())


def packed():
    return generate(0xBADC0FFEE, lambda x, _: x % 100, pa.int32())


def runs():
    return pa.array(
        [i // 50 if i < 1024 else (i - 1024) // 50 + 10 for i in range(ROWS)], pa.uint32()
    )


def chunks():
    spans = [(0, 1_000_000), (2_000_000, 3_000_000), (4_000_000, 4_500_000)]
    return pa.array(np.concatenate([np.arange(*span, dtype=np.int32) for span in spans]))


def i32(*values):
    return pa.array(values, pa.int32())


I32, F64 = pa.int32(), pa.float64()
ENGINEERED_WOOD = {
    "struct_int_3rows": lambda: {"a": i32(1, 2, 3)},
    "primitive_int_random": lambda: {"a": i32(42, -987654321, 2**31 - 1, -1, 12345, -(2**31))},
    "constant_int_5rows": lambda: {"a": i32(*[777] * 5)},
    "nullable_int_6rows": lambda: {"a": i32(10, None, 20, None, 99999, -7)},
    "multi_col_4rows": lambda: {"a": i32(100, -50, 7, 999999), "b": [42] * 4, "c": i32(1, 2, 3, 4)},
    "string_col_5rows": lambda: {"s": ["alpha", "be", "γ-particle", "", "delta-9"]},
    "binary_col_64rows": lambda: {"b": [bytes([0x10, i]) + bytes(6) for i in range(64)]},
    "fsst_string_64rows": lambda: {
        "event": [f"user-event-{i:04}-payload-{137 * i}" for i in range(64)]
    },
    "dict_int_64rows": lambda: {
        "v": generate(0xCAFEBABE, lambda x, _: [10001, 99999, -42000, 7][x % 4], I32, 64)
    },
    "dict_string_64rows": lambda: {
        "color": generate(0xDEADBEEF, lambda x, _: WORDS[x % 6], pa.string(), 64)
    },
    "bitpacked_int_64rows": lambda: {"a": generate(0xC0FFEE, lambda x, _: x % 100, I32, 64)},
    "bitpacked_int_2048rows": lambda: {"a": packed()},
    "bitpacked_sliced_2000rows": lambda: {"a": packed()[10:2010]},
    "bitpacked_patches_2048rows": lambda: {
        "a": generate(0xACEDFACE, lambda x, i: 10**6 + x % 10**5 if i % 100 == 17 else x % 100, I32)
    },
    "nullable_bitpacked_2048rows": lambda: {
        "a": generate(0xCAFEBABEDEADBEEF, lambda x, _: x % 100 if x % 5 else None, I32)
    },
    "for_int_2048rows": lambda: {"a": generate(0xDEADC0DE, lambda x, _: 10**6 + x % 100, I32)},
    "delta_diag": lambda: {"a": pa.array(range(1024), pa.uint32())},
    "delta_int_2048rows": lambda: {"a": deltas()},
    "delta_sliced_2000rows": lambda: {"a": deltas()[10:2010]},
    "rle_int_2048rows": lambda: {"a": runs()},
    "rle_sliced_2000rows": lambda: {"a": runs()[10:2010]},
    "rle_nullable_1024rows": lambda: {
        "v": pa.array([(10, None, 30)[i % 3] for i in range(1024)], pa.uint32())
    },
    "masked_int_1024rows": lambda: {
        "v": pa.array([i if i % 5 else None for i in range(1024)], pa.uint32())
    },
    "chunked_int_3chunks": lambda: {"a": chunks()},
    "alp_double_2048rows": lambda: {"price": generate(0xFEEDBEEF, lambda x, _: cents(x), F64)},
    "nullable_alp_2048rows": lambda: {
        "price": generate(0xFEEBDAED, lambda x, _: cents(x) if x % 5 else None, F64)
    },
    "alp_patches_2048rows": lambda: {"v": generate(0xBADBEEFFEEDFACE, patched_cents, F64)},
    "alprd_double_2048rows": lambda: {"v": generate(0xC0DEFACE, wide_double, F64)},
    "pco_double_2048rows": lambda: {
        "v": generate(0xCAFEF00DBEEFDEAD, lambda x, _: (x >> 11) / 2**53, F64)
    },
    "pco_nullable_2048rows": lambda: {
        "v": generate(0xCAFEF00DBEEFDEAD, lambda x, i: (x >> 11) / 2**53 if i % 7 else None, F64)
    },
    "decimal128_2048rows": lambda: {
        "amt": generate(
            0xC0FFEEDECAF, lambda x, _: hundredths(x % 10**8 - 5 * 10**7), pa.decimal128(10, 2)
        )
    },
    "decimal256_2048rows": lambda: {
        "amt": generate(
            0xC0FFEEDECAFBABE,
            lambda x, _: hundredths((x - (x >> 63 << 64)) << 60),
            pa.decimal256(40, 2),
        )
    },
    "date_days_2048rows": lambda: {
        "d": generate(0xDEC0DED1, lambda x, _: 19723 + x % 1825, pa.date32())
    },
    "time_us_2048rows": lambda: {
        "t": generate(0xC1A551C, lambda x, _: x % 86_400_000_000, pa.time64("us"))
    },
    "timestamp_us_2048rows": lambda: {
        "ts": generate(
            0xCAFED00D, lambda x, _: 1704067200 * 10**6 + x % (31536 * 10**9), pa.timestamp("us")
        )
    },
    "list_int_2048rows": lambda: {"xs": lists()},
    "fsl_int_2048rows": lambda: {"triple": triples()},
    "uuid_2048rows": lambda: {"id": uuids()},
}


@pytest.fixture
def folder(shared):
    return shared / "data" / "vortex"


@pytest.mark.parametrize("name", ENGINEERED_WOOD)
def test_engineered_wood(folder, name):
    path = folder / "engineered-wood-0.70" / f"{name}.vortex"
    check_file(path, pa.table(ENGINEERED_WOOD[name]()))


def test_no_engineered_wood_file_is_left_out(folder):
    assert {path.stem for path in folder.glob("engineered-wood-0.70/*")} == set(ENGINEERED_WOOD)


def test_iris(folder):
    path = folder / "pg_duckdb" / "iris.vortex"
    check_file(path, pq.read_table(path.with_suffix(".parquet")))
    smallest = eddy.open(path).scan(["sepal.length"], where='"sepal.length" <= 4.5')
    assert sorted(pa.table(smallest).column(0).to_pylist()) == [4.3, 4.4, 4.4, 4.4, 4.5]


def test_iterabledata(folder):
    path = folder / "iterabledata" / "2cols6rows.vortex"
    as_text = pa.csv.ConvertOptions(column_types={"id": pa.string()})
    check_file(path, pa.csv.read_csv(path.with_suffix(".csv"), convert_options=as_text))


def test_file_from_before_the_stable_format_is_refused(folder):
    with pytest.raises((eddy.FormatError, eddy.UnsupportedError), match=r"0\.36"):
        eddy.open(folder / "pre-stable" / "example-2024-10.vortex")
