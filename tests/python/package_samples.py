"""A few rows of every type, for the tests of the Python package."""

import datetime as dt
import uuid
import zoneinfo
from decimal import Decimal

import pyarrow as pa

NEW_YORK = zoneinfo.ZoneInfo("America/New_York")
FLAT = [
    pa.array([False, True, None]),
    pa.array([-128, 127, None], pa.int8()),
    pa.array([0, 2**64 - 1, None], pa.uint64()),
    pa.array([-(2**63), 2**63 - 1, None]),
    pa.array([0.5, 2.5, None], pa.float16()),
    pa.array([0.1, 2.5, None], pa.float32()),
    pa.array([-1e300, float("inf"), None]),
    pa.array([Decimal("-123.45"), Decimal("-0.05"), None], pa.decimal128(9, 2)),
    pa.array([Decimal(-7), Decimal(10**70 + 1), None], pa.decimal256(76, 0)),
    pa.array([Decimal("0.000"), Decimal("0.005"), None], pa.decimal128(3, 3)),
    pa.array(["", "nul\0 and 東京", None]),
    pa.array([b"\0", b"\xff", None]),
    pa.array([dt.date(1, 1, 1), dt.date(2024, 2, 29), None]),
    pa.array([dt.date(1969, 12, 31), dt.date(2024, 2, 29), None], pa.date64()),
    pa.array([dt.time(0), dt.time(23, 59, 59), None], pa.time32("s")),
    pa.array([dt.datetime(1969, 1, 1, 0, 0, 0, 1), dt.datetime(9999, 12, 31, 23, 59, 59), None]),
    pa.array([0, 1_700_000_000, None], pa.timestamp("s", "America/New_York")),
    pa.array([0, 1_700_000_000, None], pa.timestamp("ms", "+05:30")),
    pa.array([dt.timedelta(-1), dt.timedelta(seconds=90), None]),
]
NESTED = [
    pa.nulls(2),
    pa.array([[1, None], [], None]),
    pa.array([[1.5, 2.5], None], pa.list_(pa.float32(), 2)),
    pa.array([{"a": 1, "b": {"c": "x"}}, {"a": None, "b": None}, None]),
    pa.array([{"k": 1, "l": None}, None], pa.map_(pa.string(), pa.int32())),
    pa.array([uuid.UUID(int=2**100 + 5).bytes, None], pa.uuid()),
    pa.array([[{"d": dt.date(2024, 1, 2), "p": [Decimal("1.5")]}, None], None, []]),
    pa.array([[[1, 2], None], None, [[3, None], [5, 6]]], pa.list_(pa.list_(pa.int8(), 2), 2)),
    pa.array([{}, None], pa.struct([])),
]


def type_name(source):
    return str(source.type)
