"""round, floor, ceil and sqrt, against DuckDB: values, types and failures."""

import math
import random
from decimal import Decimal

import duckdb
import eddy
import pyarrow as pa
import pytest

ROWS = 1300


def decimals(precision, scale, rng):
    widest = 10**precision - 1
    counts = [widest, -widest, *range(-300, 300, 25)]
    counts += [rng.randrange(-widest, widest) // 10 ** rng.randrange(precision) for _ in range(99)]
    values = [Decimal(f"{count}e{-scale}") for count in counts if abs(count) <= widest]
    return pa.decimal128(precision, scale), values


def make_table():
    rng = random.Random(1)
    floats = [0.0, -0.0, 0.49999999999999994, 1.005, 2.0**52 + 1, 1e-30, math.inf, -math.inf]
    floats += [math.nan, *(n / 8 for n in range(-60, 60)), *range(-2500, 2500, 250)]
    floats += [rng.uniform(-1e6, 1e6) for _ in range(99)]
    columns = {
        "f64": (pa.float64(), [*floats, 1.7e308]),
        "f32": (pa.float32(), [*floats, 3.4e38]),
        "i8": (pa.int8(), range(-124, 125)),
        "i32": (pa.int32(), range(-5000, 5000, 25)),
        "i64": (pa.int64(), [2**53 + 1, -(2**62), 4 * 10**18, *range(-99, 99)]),
        "u8": (pa.uint8(), range(256)),
        "u64": (pa.uint64(), [0, 15, 2**63, 2**64 - 1]),
        "fraction": decimals(2, 2, rng),
        "whole": decimals(4, 0, rng),
        "price": decimals(9, 2, rng),
        "longest": decimals(38, 21, rng),
    }
    arrays = {
        name: pa.array([rng.choice(values) if row % 9 else None for row in range(ROWS)], of)
        for name, (of, values) in columns.items()
    }
    return pa.table({"id": range(ROWS), **arrays})


TABLE = make_table()


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("rounding") / "t.vortex"
    eddy.write(TABLE, path)
    return eddy.open(path)


@pytest.fixture(scope="module")
def duck():
    connection = duckdb.connect(config={"threads": 1})
    connection.from_arrow(TABLE).create("data")
    return connection


def compare(file, duck, calls):
    select = ", ".join(f"{call} AS c{i}" for i, call in enumerate(calls))
    ours = pa.table(file.scan(select=select))
    theirs = pa.table(duck.sql(f"SELECT {select} FROM data"))
    for call, our, their in zip(calls, ours.columns, theirs.columns, strict=True):
        # Text tells -0.0 from 0.0, and makes NaNs equal.
        assert list(map(str, our.to_pylist())) == list(map(str, their.to_pylist())), call
        # DuckDB's HUGEINT is wider than the decimal that we give for a u64.
        assert our.type == their.type or call.startswith("round(u64"), call


@pytest.mark.parametrize("column", TABLE.column_names[1:])
def test_columns(file, duck, column):
    calls = [f"{name}({column})" for name in ["round", "floor", "ceil"]]
    calls += [f"round({column}, {places})" for places in [1, 2, 20, 30, -1, -2, -4, -5, -19, -40]]
    # DuckDB rounds twice when it makes a double of so long a decimal.
    calls += [f"sqrt({column})"] if column != "longest" else []
    compare(file, duck, calls)


def test_literals(file, duck):
    calls = """round(2.5);round(-2.5e0);round(155, -1);round(1.25, 2 - 1);ceiling(-0.5);floor(7)
        ;sqrt(2);sqrt(-1);round(NULL);floor(NULL);sqrt(NULL);round(f64, NULL)"""
    compare(file, duck, calls.split(";"))


@pytest.mark.parametrize(
    "where",
    [
        "round(price) = 3",
        "floor(price) < -1",
        "ceil(price) BETWEEN -1 AND 2",
        "round(price, -1) <> 0",
        "round(i32, -2) >= 300",
        "floor(f64) = 2",
        "sqrt(i32) > 60",
    ],
)
def test_filters(file, duck, where):
    expected = [row for (row,) in duck.sql(f"SELECT id FROM data WHERE {where}").fetchall()]
    assert 0 < len(expected) < ROWS
    assert pa.table(file.scan(select="id", where=where))["id"].to_pylist() == expected


@pytest.mark.parametrize(
    "call",
    [
        "round((i8 % 1 + 125)::TINYINT, -1)",
        "round(i64 % 1 + 9223372036854775807, -19)",
        f"round(if(id > 5, '{'9' * 38}'::DECIMAL(38, 0), 0), -1)",
    ],
)
def test_overflow(file, duck, call):
    with pytest.raises(duckdb.OutOfRangeException):
        duck.sql(f"SELECT {call} FROM data").fetchall()
    with pytest.raises(Exception, match="overflow in round"):
        pa.table(file.scan(select=call))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("round(f64, i8)", TypeError, "places as an integer literal"),
        ("round(f64, 1.0)", TypeError, "places as an integer literal"),
        ("round(f64, -129)", ValueError, "from -128 to 128"),
        ("floor('a')", TypeError, '"floor" needs a number'),
        ("sqrt(id > 1)", TypeError, '"sqrt" needs a number'),
    ],
)
def test_mistakes(file, call, error, message):
    with pytest.raises(error, match=message):
        file.scan(select=call)


def test_halves_round_as_floats(file, duck):
    ours = pa.table(file.scan(select="round((i8 * 0.25)::f16, 1)")).column(0)
    assert ours == pa.table(duck.sql("SELECT round((i8 * 0.25)::FLOAT, 1) FROM data")).column(0)
