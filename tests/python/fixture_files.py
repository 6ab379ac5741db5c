"""The tables in tests/fixtures, from formulas. As a script, it writes the files that are missing.

A file there is never written again: every later version must open the bytes that an earlier one
wrote. When the writer changes what it stores, add a file under a new name.
"""

import decimal
import uuid
from pathlib import Path

import eddy
import pyarrow as pa

FOLDER = Path(__file__).resolve().parents[1] / "fixtures"
WORDS = ["amber", "cedar", "delta", "harbor", "lantern", "naïve", "quiet", "river", "東京"]
PAIRS = {f"key {i}": bytes([i]) * i for i in range(20)}


def mixed(row, limit):
    """A number below `limit` that looks random."""
    value = (row + 1) * 0x9E3779B97F4A7C15 % 2**64
    return (value ^ value >> 29) * 0xBF58476D1CE4E5B9 % 2**64 * limit >> 64


def table_of(count, formulas, metadata=None):
    schema = pa.schema({name: type for name, (type, _) in formulas.items()}, metadata)
    columns = [pa.array(map(make, range(count)), type) for type, make in formulas.values()]
    return pa.table(columns, schema)


def phrase(row):
    return " ".join(WORDS[mixed(5 * row + i, len(WORDS))] for i in range(1 + row % 4)) + f" {row}"


def flat():
    formulas = {
        "id": (pa.int64(), lambda row: 3 * row + 7),
        "same": (pa.int16(), lambda row: -5),
        "small": (pa.int32(), lambda row: 10**9 if row % 400 == 9 else 1000 + mixed(row, 50)),
        "runs": (pa.uint32(), lambda row: mixed(row // 90, 2**32)),
        "rare": (pa.int64(), lambda row: -row if row % 211 == 0 else None),
        "flag": (pa.bool_(), lambda row: None if row % 17 == 0 else mixed(row, 2) == 0),
        "price": (pa.float64(), lambda row: mixed(row, 999) / 100),
        "real": (pa.float32(), lambda row: 1 + mixed(row, 2**23) / 2**23),
        "cents": (pa.decimal128(12, 2), lambda row: decimal.Decimal(mixed(row, 99)).scaleb(-2)),
        "day": (pa.date32(), lambda row: 19_000 + row // 100),
        "stamp": (pa.timestamp("us"), lambda row: (19_000 + mixed(row, 30)) * 86_400 * 10**6),
        "word": (pa.string(), lambda row: None if row % 29 == 3 else WORDS[mixed(row, 9)]),
        "phrase": (pa.string(), phrase),
    }
    return table_of(2_500, formulas)


def arrow_types():
    point = pa.struct([pa.field("x", pa.int8(), False, {"unit": "m"}), ("tag", pa.string_view())])
    formulas = {
        "large": (pa.large_string(), phrase),
        "fixed": (pa.binary(2), lambda row: None if row % 5 == 0 else bytes([row, 255])),
        "wait": (pa.duration("ms"), lambda row: -row),
        "interval": (pa.month_day_nano_interval(), lambda row: (row, 1, -row)),
        "narrow": (pa.decimal32(5, 1), lambda row: decimal.Decimal(row).scaleb(-1)),
        "views": (pa.list_view(pa.field("element", pa.int32())), lambda row: [row] * (row % 3)),
        "vector": (pa.list_(pa.float32(), 2), lambda row: [row, row / 2]),
        "point": (point, lambda row: None if row % 7 == 0 else {"x": row, "tag": WORDS[row % 9]}),
        "map": (pa.map_(pa.string(), pa.int8()), lambda row: [(WORDS[row % 9], row)]),
        "uuid": (pa.uuid(), lambda row: uuid.UUID(int=row << 64).bytes),
    }
    table = table_of(100, formulas, {"origin": "formulas"})
    codes = pa.array([row % 8 + 1 for row in range(100)], pa.uint8())
    levels = pa.DictionaryArray.from_arrays(codes, WORDS[::-1], ordered=True)
    runs = pa.RunEndEncodedArray.from_arrays(pa.array([30, 100], pa.int16()), [None, "on"])
    return table.append_column("level", levels).append_column("state", runs)


FILES = {
    "default.vortex": (flat, {"chunk_rows": 1024, "zone_rows": 1024}),
    "compact.vortex": (flat, {"compact": True}),
    "oldest_reader.vortex": (flat, {"oldest_reader": "0.36", "zone_rows": 1024}),
    "arrow_types.vortex": (arrow_types, {"metadata": PAIRS}),
}

if __name__ == "__main__":
    for name, (make, options) in FILES.items():
        if not (FOLDER / name).exists():
            eddy.write(make(), FOLDER / name, **options)
