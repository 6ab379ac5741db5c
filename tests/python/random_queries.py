"""A table whose columns suit many encodings, and what the tests of random queries share.

EDDY_QUERIES sets how many queries each test runs, and EDDY_FIRST_SEED where they start.
"""

import datetime as dt
import math
import os
import random
from decimal import Decimal

import eddy
import pyarrow as pa
from support import write_vortex

ROWS = 2600
WORDS = [
    "",
    "a",
    "ab",
    "Abba",
    "50%",
    "a_b",
    "it's",
    "É",
    "naïve café",
    "東京",
    "a b a b a b a b a",
]
MOMENTS = [
    dt.datetime(1969, 12, 31, 23, 59, 59, 999_999),
    dt.datetime(2000, 2, 29),
    dt.datetime(2021, 1, 3, 12),
    dt.datetime(2024, 1, 31, 6, 30, 15, 250_000),
    dt.datetime(2024, 12, 30, 23),
]


def seeds(usual_count):
    first = int(os.environ.get("EDDY_FIRST_SEED", 0))
    return range(first, first + int(os.environ.get("EDDY_QUERIES", usual_count)))


def make_table(special_floats):
    """Numbers are small enough that a few operations on them cannot overflow."""
    rng = random.Random(6)

    def column(draw, arrow_type, nulls=0.1, stay=0.0):
        values = []
        for _ in range(ROWS):
            fresh = None if rng.random() < nulls else draw()
            values.append(values[-1] if values and rng.random() < stay else fresh)
        return pa.array(values, arrow_type)

    def small():
        return rng.randint(-9, 9)

    def maybe(value):
        return None if rng.random() < 0.2 else value

    def sentence():
        return " ".join(rng.choices(WORDS, k=rng.randint(0, 4)))

    def moment():
        return rng.choice(MOMENTS) + dt.timedelta(
            hours=rng.randint(-9000, 9000) * rng.randint(0, 1)
        )

    def point():
        return {"x": maybe(small()), "label": maybe(rng.choice(WORDS))}

    return pa.table(
        {
            "id": pa.array(range(ROWS), pa.int64()),
            "packed": column(small, pa.int64()),
            "offset": column(lambda: 1000 + rng.randrange(50), pa.int64(), nulls=0),
            "runs": column(small, pa.int64(), stay=0.98),
            "rare": column(lambda: small() if rng.random() < 0.02 else 0, pa.int64(), nulls=0.01),
            "holes": column(small, pa.int64(), nulls=0.97),
            "narrow": column(lambda: rng.randrange(256), pa.uint8()),
            "cents": column(lambda: rng.randint(1, 9999) / 100, pa.float64()),
            "levels": column(lambda: rng.choice([0.5, -2.25, 7.0, *special_floats]), pa.float64()),
            "price": column(lambda: Decimal(rng.randint(-999, 999)) / 100, pa.decimal128(7, 2)),
            "flag": column(lambda: rng.random() < 0.5, pa.bool_()),
            "phase": column(lambda: rng.random() < 0.5, pa.bool_(), stay=0.99),
            "word": column(lambda: rng.choice(WORDS), pa.string()),
            "sentence": column(sentence, pa.string()),
            "day": column(lambda: moment().date(), pa.date32()),
            "moment": column(moment, pa.timestamp("us")),
            "numbers": column(
                lambda: [maybe(small()) for _ in range(rng.randrange(4))], pa.list_(pa.int64())
            ),
            "point": column(point, pa.struct({"x": pa.int64(), "label": pa.string()})),
        }
    )


def write_files(table, folder):
    """The table as Vortex and as Eddy write it, each in both of their modes."""
    files = {}
    for compact in (False, True):
        theirs, ours = folder / f"vortex_{compact}.vortex", folder / f"eddy_{compact}.vortex"
        write_vortex(table, theirs, compact=compact)
        eddy.write(table, ours, compact=compact)
        files |= {path.name: eddy.open(path) for path in (theirs, ours)}
    return files


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def _are_alike(ours, theirs, tolerance):
    if isinstance(ours, float) and isinstance(theirs, float):
        if math.isnan(ours) or math.isnan(theirs):
            return math.isnan(ours) and math.isnan(theirs)
        return math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=tolerance)
    return ours == theirs


def assert_same_values(actual, expected, place, tolerance=0.0):
    """The widths of the types may differ, but not their kinds."""
    for is_kind in (pa.types.is_floating, pa.types.is_boolean, pa.types.is_nested):
        assert is_kind(actual.type) == is_kind(expected.type), f"{place}: type {actual.type}"
    assert len(actual) == len(expected), place
    if actual.type == expected.type and actual.equals(expected):
        return
    for row, (ours, theirs) in enumerate(
        zip(actual.to_pylist(), expected.to_pylist(), strict=True)
    ):
        assert _are_alike(ours, theirs, tolerance), f"{place}, row {row}: {ours!r}, not {theirs!r}"


def check_query(file, text, expected, place):
    """Compares an expression as a column, and a condition as a filter too."""
    assert_same_values(pa.table(file.scan(select=f"{text} AS result"))[0], expected, place)
    if pa.types.is_boolean(expected.type):
        kept = pa.table(file.scan(select="id", where=text))[0].to_pylist()
        assert kept == [row for row, truth in enumerate(expected.to_pylist()) if truth], place
