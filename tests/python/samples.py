"""Seeded tables whose columns lead Vortex to choose each of its encodings."""

import decimal
import uuid

import numpy as np
import pyarrow as pa

ROWS = 3_100  # three full FastLanes blocks and a partial one
LONG_ROWS = 300_000  # several chunks and zones
WORDS = [
    "river",
    "stone",
    "über",
    "naïve",
    "東京",
    "delta",
    "quiet",
    "amber",
    "north",
    "🌊",
    "cedar",
    "lantern",
    "harbor",
]


def with_nulls(rng, values, share=0.2, type=None):
    return pa.array(values, type=type, mask=rng.random(len(values)) < share)


def runs(rng, rows, mean_length, top):
    return np.repeat(rng.integers(0, top, rows), rng.integers(1, 2 * mean_length, rows))[:rows]


def decimals(rng, unscaled, precision, scale, make=pa.decimal128, null_share=0.0):
    with decimal.localcontext(prec=100):
        values = [decimal.Decimal(int(v)).scaleb(-scale) for v in unscaled]
    return with_nulls(rng, values, null_share, make(precision, scale))


def numbers(rng):
    n, ints = ROWS, rng.integers
    rare = rng.random(n) < 0.01
    cents = ints(0, 100_000, n) / 100
    special = rng.choice([np.nan, np.inf, -np.inf, -0.0, 0.0, 5e-324], n)
    return {
        "sequence": np.arange(n) * 3 + 7,
        "descending": np.arange(n, 0, -1, dtype=np.int32),
        "constant": np.full(n, -5, np.int16),
        "u8": ints(0, 7, n, np.uint8),
        "i8_full": ints(-128, 128, n, np.int8),
        "u16": ints(0, 1500, n, np.uint16),
        "i16_null": with_nulls(rng, ints(-300, 300, n, np.int16)),
        "u32_offset": ints(4_000_000_000, 4_000_005_000, n, np.uint32),
        "i32_outliers": np.where(rare, ints(1 << 25, 1 << 30, n), ints(0, 900, n)).astype(np.int32),
        "i64_signed_outliers": np.where(rare, ints(-(1 << 50), 1 << 50, n), ints(-900, 900, n)),
        "u64_top": np.uint64(2**64 - 1) - ints(0, 9000, n, np.uint64),
        "i64_extremes": rng.choice([-(2**63), 2**63 - 1, 0, -1], n),
        "increasing": np.cumsum(ints(0, 50, n)) + 1_700_000_000_000,
        "long_runs": runs(rng, n, 60, 1 << 30),
        "short_runs_null": with_nulls(rng, runs(rng, n, 6, 1 << 20), 0.02),
        "few_values": rng.choice(ints(-(1 << 40), 1 << 40, 11), n),
        "mostly_zero": np.where(rare, ints(1, 1 << 30, n), 0),
        "mostly_null": with_nulls(rng, ints(0, 1 << 20, n), 0.98),
        "all_null": pa.nulls(n, pa.int32()),
        "flag": rng.random(n) < 0.5,
        "flag_null": with_nulls(rng, rng.random(n) < 0.1),
        "flag_true": np.ones(n, bool),
        "f16": (ints(0, 200, n) / 8).astype(np.float16),
        "f32_tenths": (ints(-5000, 5000, n) / 10).astype(np.float32),
        "f32_real": rng.normal(size=n).astype(np.float32),
        "f64_cents_null": with_nulls(rng, cents),
        "f64_patched": np.where(rare, np.pi * cents, cents),
        "f64_special": np.where(rare, special, cents),
        "f64_real_null": with_nulls(rng, rng.lognormal(size=n), 0.05),
        "f64_few": rng.choice(rng.normal(size=9), n),
        "f64_runs": np.sqrt(runs(rng, n, 40, 1000)),
        "f64_mostly_null": with_nulls(rng, cents, 0.97),
        "decimal_4_1": decimals(rng, ints(-99, 99, n), 4, 1),
        "decimal_15_2_null": decimals(rng, ints(-(10**7), 10**7, n), 15, 2, null_share=0.1),
        "decimal_38_10": decimals(rng, [int(v) * 10**25 + 1 for v in ints(-999, 999, n)], 38, 10),
        "decimal_60_5": decimals(
            rng, [int(v) * 10**50 for v in ints(-99, 99, n)], 60, 5, pa.decimal256
        ),
    }


def text(rng):
    n = ROWS
    phrases = [" ".join(rng.choice(WORDS, rng.integers(0, 7))) for _ in range(n)]
    urls = [
        f"https://example.org/{rng.choice(WORDS)}/{rng.integers(10**6)}?p=50%_x" for _ in range(n)
    ]
    return {
        "category": rng.choice(WORDS, n).tolist(),
        "category_null": with_nulls(rng, rng.choice(WORDS, n).tolist()),
        "category_runs": [WORDS[i] for i in runs(rng, n, 50, len(WORDS))],
        "phrase": phrases,
        "url_null": with_nulls(rng, urls),
        "constant": ["the same text in every row"] * n,
        "empty": [""] * n,
        "mostly_null": with_nulls(rng, urls, 0.98),
        "all_null": pa.nulls(n, pa.string()),
        "one_long": ["x" * 70_000 if i == 1024 else str(i % 97) for i in range(n)],
        "large": pa.array([f"id-{i:07d}" for i in range(n)], pa.large_string()),
        "bytes_null": with_nulls(rng, [rng.bytes(rng.integers(0, 15)) for _ in range(n)]),
        "bytes_few": [bytes([0, 255, int(v)]) for v in rng.integers(0, 5, n)],
    }


def times(rng):
    n, ints = ROWS, rng.integers
    seconds = ints(-(10**8), 2 * 10**9, n)
    return {
        "date32": pa.array(ints(-1000, 20_000, n, np.int32), pa.date32()),
        "date64_null": with_nulls(rng, ints(0, 20_000, n) * 86_400_000, type=pa.date64()),
        "time_s": pa.array(ints(0, 86_400, n, np.int32), pa.time32("s")),
        "time_ns": pa.array(ints(0, 86_400, n) * 10**9, pa.time64("ns")),
        "stamp_s": pa.array(seconds, pa.timestamp("s")),
        "stamp_ms_utc": pa.array(seconds * 1000 + ints(0, 4, n), pa.timestamp("ms", "UTC")),
        "stamp_us_null": with_nulls(rng, seconds * 10**6, type=pa.timestamp("us")),
        "stamp_ns_zone": pa.array(np.sort(seconds) * 10**9, pa.timestamp("ns", "America/New_York")),
        "stamp_midnight": pa.array(ints(19_000, 19_400, n) * 86_400 * 10**6, pa.timestamp("us")),
    }


def nested(rng):
    n = ROWS

    def maybe(value):
        return None if rng.random() < 0.15 else value

    def some(make):
        return [make() for _ in range(rng.integers(0, 4))]

    def column(make, type):
        return pa.array([make() for _ in range(n)], type)

    def number():
        return int(rng.integers(0, 500))

    def word():
        return str(rng.choice(WORDS))

    def pair():
        return {"a": maybe(number()), "b": word()}

    pair_type = pa.struct({"a": pa.int32(), "b": pa.string()})
    return {
        "nothing": pa.nulls(n),
        "list_int": column(lambda: some(number), pa.list_(pa.int64())),
        "list_text_null": column(lambda: maybe(some(lambda: maybe(word()))), pa.list_(pa.string())),
        "list_list": column(
            lambda: some(lambda: maybe(some(number))), pa.large_list(pa.list_(pa.int16()))
        ),
        "list_empty": column(list, pa.list_(pa.float64())),
        "list_struct": column(lambda: maybe(some(pair)), pa.list_(pair_type)),
        "vector": column(lambda: [number() / 4 for _ in range(4)], pa.list_(pa.float32(), 4)),
        "vector_null": column(lambda: maybe([number(), number()]), pa.list_(pa.uint16(), 2)),
        "struct": column(pair, pair_type),
        "struct_null": column(
            lambda: maybe({"inner": maybe(pair())}), pa.struct({"inner": pair_type})
        ),
        "map": column(lambda: maybe({word(): maybe(number())}), pa.map_(pa.string(), pa.int32())),
        "uuid": column(lambda: uuid.UUID(int=number() << 90).bytes, pa.uuid()),
    }


def long(rng):
    n = LONG_ROWS
    row = np.arange(n)
    return {
        "id": row,
        "day": pa.array((row // 2000 + 19_000).astype(np.int32), pa.date32()),
        "level": runs(rng, n // 50, 300, 1000)[row // 50],
        "place": pa.array(WORDS).take(runs(rng, n // 50, 10, len(WORDS))[row // 50]),
        "label": pa.array([f"label number {i}" for i in range(n // 400 + 1)]).take(row // 400),
        "reading": with_nulls(rng, rng.integers(0, 9999, n) / 100, 0.995),
        "null_at_first": pa.array(row // 50_000, mask=row < n // 2),
    }


def rare(rng):
    n = 5_000  # with ROWS, padding the last block costs more than ALP-RD saves
    return {
        "one_value_null": with_nulls(rng, np.full(n, 7)),  # masked
        "f64_full": with_nulls(rng, rng.normal(size=n), 0.1),  # ALP-RD
        "f32_full": (44 + rng.random(n)).astype(np.float32),
        "periodic": np.resize(rng.integers(0, 2**60, 300), n)
        + np.arange(n) // 300,  # pco's lookback
        "increasing_null": with_nulls(
            rng, np.cumsum(rng.integers(0, 1000, n)) + 10**15, 0.1
        ),  # delta, in previews
    }


def tables(seed):
    rng = np.random.default_rng(seed)
    made = {
        build.__name__: pa.table(build(rng)) for build in (numbers, text, times, nested, long, rare)
    }
    made["no_rows"] = made["long"].slice(0, 0)
    made["one_row"] = made["long"].slice(LONG_ROWS - 1)
    return made
