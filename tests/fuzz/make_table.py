"""Writes all_types.vortex, the table that fuzzed expressions run on."""

import decimal
import uuid
from pathlib import Path

import eddy
import pyarrow as pa

INFINITY = float("inf")
POINT = pa.struct({"x": pa.int8(), "tag": pa.string()})
# Each has the extremes of its type, a usual value, and a null.
COLUMNS = {
    "flag": (pa.bool_(), [False, True, True]),
    "i8": (pa.int8(), [-128, 127, 2]),
    "u16": (pa.uint16(), [0, 65535, 3]),
    "i32": (pa.int32(), [0, -7, 40]),
    "i64": (pa.int64(), [-(2**63), 2**63 - 1, -1]),
    "u64": (pa.uint64(), [0, 2**64 - 1, 5]),
    "f32": (pa.float32(), [-0.0, 3e38, 1.5]),
    "f64": (pa.float64(), [-INFINITY, float("nan"), 0.1]),
    "price": (pa.decimal128(12, 2), [decimal.Decimal(v) for v in ("0", "-9999999999.99", "1.25")]),
    "huge": (pa.decimal256(76, 0), [decimal.Decimal(v) for v in (1 - 10**76, 10**76 - 1, 3)]),
    "word": (pa.string(), ["", "amber", "東京"]),
    "text": (pa.string(), ["12", '{"a": [1, {"b": null}]}', "İstanbul is naïve, ΟΔΟΣ 50%"]),
    "bytes": (pa.binary(), [b"", b"\xff\x00", b"sixteen bytes..."]),
    "day": (pa.date32(), [-(2**31), 2**31 - 1, 19_782]),
    "clock": (pa.time64("us"), [0, 86_399_999_999, 5]),
    "stamp": (pa.timestamp("ns"), [-(2**63), 2**63 - 1, 1_711_852_200 * 10**9]),
    "zoned": (pa.timestamp("s", "Europe/Oslo"), [-(2**63), 2**63 - 1, 1_729_989_000]),
    "wait": (pa.duration("ms"), [-(2**63), 2**63 - 1, 1500]),
    "id": (pa.uuid(), [uuid.UUID(int=v).bytes for v in (0, 2**128 - 1, 1 << 64)]),
    "list": (pa.list_(pa.int32()), [[], [None, 2**31 - 1], [3, 4, 5]]),
    "vector": (pa.list_(pa.float32(), 2), [[0, 0], [INFINITY, None], [3, 4]]),
    "point": (POINT, [{"x": None, "tag": None}, {"x": 1, "tag": "a"}, {"x": -1, "tag": "b" * 20}]),
    "pairs": (pa.map_(pa.string(), pa.int8()), [[], [("amber", None)], [("a", 1), ("b", 2)]]),
    "nothing": (pa.null(), [None] * 3),
}

table = pa.table({name: pa.array([*rows, None], type) for name, (type, rows) in COLUMNS.items()})
eddy.write(table, Path(__file__).with_name("all_types.vortex"))
