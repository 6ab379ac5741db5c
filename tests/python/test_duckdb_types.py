"""Types through the DuckDB extension, both ways."""

import decimal
import uuid

import duckdb
import eddy
import numpy as np
import pyarrow as pa
import pytest
import samples
import vortex
from support import assert_same

from duckdb_support import assert_same_rows, connect, needs_extension, rows

pytestmark = needs_extension

# The columns of DuckDB's test_all_types() that do not come back as they went in.
CHANGED = ["hugeint", "uhugeint", "time_tz", "bit", "union", "interval", "tuple"]
ENUMS = ["small_enum", "medium_enum", "large_enum"]


@pytest.fixture(scope="module")
def database():
    return connect()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.vortex"


def round_trip(database, path, sql, expected=None):
    database.execute(f"COPY ({sql}) TO '{path}'")
    assert_same_rows(database, f"FROM '{path}'", expected or sql)


def test_the_extremes_of_every_type_come_back(database, path):
    left_out = ", ".join(f'"{name}"' for name in CHANGED + ENUMS)
    round_trip(database, path, f"SELECT * EXCLUDE ({left_out}) FROM test_all_types()")


@pytest.mark.parametrize(
    "value",
    [
        "(i % 999 - 500)::DECIMAL(4, 1)",
        "(i * 1.25)::DECIMAL(9, 2)",
        "(i * -1234567.891)::DECIMAL(18, 3)",
        "(i * 1234567890123456789.5)::DECIMAL(38, 4)",
        "to_months(i::INT) + to_days(i::INT) + to_microseconds(i)",
        "md5(i::VARCHAR)::UUID",
        "[md5(i::VARCHAR)::UUID, NULL]",
        "{id: md5(i::VARCHAR)::UUID, price: i::DECIMAL(9, 2)}",
        "{id: md5(i::VARCHAR)::UUID, span: to_hours(i), nothing: NULL}",
        "MAP {md5(i::VARCHAR)::UUID: [md5(i::VARCHAR)::UUID]::UUID[1]}",
        "[to_microseconds(9223372036854775 - i), to_microseconds(i - 9223372036854775)]",
        "MAP {i: ['a long string, not inlined ' || i], -1: NULL}",
        "'word ' || i % 3",
        "('{\"a\": ' || i || '}')::JSON",
        "MAP {i: {id: md5(i::VARCHAR)::UUID, documents: [i::VARCHAR::JSON]}}",
        "{a: i, b: [i::VARCHAR]}::VARIANT",
    ],
)
def test_values_come_back_over_several_chunks(database, path, value):
    sql = f"SELECT if(i % 7 = 3, NULL, {value}) AS x FROM range(2500) t(i)"
    round_trip(database, path, sql)


@pytest.mark.parametrize(
    ("value", "read_as"),
    [
        ("'b'::ENUM('a', 'b')", "VARCHAR"),
        ("(-10 ^ 30)::HUGEINT", "DECIMAL(38, 0)"),
        ("{e: 'b'::ENUM('a', 'b'), id: md5('')::UUID}", "STRUCT(e VARCHAR, id UUID)"),
    ],
)
def test_types_that_vortex_lacks_keep_their_values(database, path, value, read_as):
    round_trip(database, path, f"SELECT {value} AS x", f"SELECT ({value})::{read_as} AS x")


@pytest.mark.parametrize(
    "value",
    [
        "TIMETZ '12:00+05'",
        "[{a: 1::UHUGEINT}]",
        "'101'::BIT",
        "union_value(a := 1)",
        "to_microseconds(9223372036854776)",
        "MAP {1: [NULL, {a: to_hours(-3000000)}]}",
        "170141183460469231731687303715884105727::HUGEINT",
    ],
)
def test_values_that_would_not_survive_are_refused(database, path, value):
    with pytest.raises(duckdb.Error, match="odd"):
        database.execute(f"COPY (SELECT 1 AS fine, {value} AS odd) TO '{path}'")
    assert list(path.parent.iterdir()) == []


def test_lossless_conversion_keeps_duckdbs_own_types(path):
    sql = "SELECT bool, hugeint, uhugeint, time_tz, bit, uuid FROM test_all_types()"
    round_trip(connect(arrow_lossless_conversion=True), path, sql)


def test_vortex_reads_what_copy_wrote(database, path):
    sql = """SELECT i, i / 4 AS f, 'row ' || i AS s, (i / 8)::DECIMAL(15, 3) AS d, [i, NULL] AS l,
             DATE '2020-01-01' + i::INT AS day, {a: i % 2 = 0} AS st FROM range(5000) t(i)"""
    database.execute(f"COPY ({sql}) TO '{path}' (FORMAT vortex)")
    assert_same(vortex.open(str(path)).to_arrow().read_all(), database.sql(sql).to_arrow_table())


def test_uuids_are_stored_as_such(database, path):
    value = uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
    database.execute(f"COPY (SELECT '{value}'::UUID AS id) TO '{path}'")
    assert pa.table(eddy.open(path)).to_pylist() == [{"id": value}]


def is_known_to_duckdb(database, column):
    try:
        database.from_arrow(pa.table({"x": column})).fetchall()
    except duckdb.NotImplementedException:
        return False
    return True


@pytest.mark.parametrize("make", [samples.numbers, samples.text, samples.times, samples.nested])
def test_files_of_vortex_read_as_their_arrow_tables_do(database, vortex_file, make):
    table = pa.table(make(np.random.default_rng(1))).slice(0, 500)
    path = vortex_file(table)
    names = [name for name in table.column_names if is_known_to_duckdb(database, table[name][:0])]
    assert len(names) >= table.num_columns - 3
    database.register("source", table.select(names))
    listed = ", ".join(f'"{name}"' for name in names)
    assert_same_rows(database, f"SELECT {listed} FROM '{path}'", "FROM source")


def test_numbers_that_duckdb_lacks_are_widened(database, path):
    halves = pa.array(np.array([0.5, -2], np.float16))
    table = {
        "half": halves,
        "halves": pa.FixedSizeListArray.from_arrays(halves, 1),
        "within": pa.StructArray.from_arrays([halves], ["h"]),
        "wide": pa.array([decimal.Decimal(2**140), None], pa.decimal256(50, 0)),
        "roomy": pa.array([[decimal.Decimal("1.5")], []], pa.list_(pa.decimal256(20, 1))),
        "hundreds": pa.array([decimal.Decimal("1.2e3"), None], pa.decimal128(3, -2)),
    }
    eddy.write(pa.table(table), path)
    types = [row[1] for row in rows(database, f"DESCRIBE '{path}'")]
    assert types == [
        "FLOAT",
        "FLOAT[1]",
        "STRUCT(h FLOAT)",
        "DOUBLE",
        "DECIMAL(20,1)[]",
        "DECIMAL(5,0)",
    ]
    assert rows(database, f"FROM '{path}'") == [
        (0.5, (0.5,), {"h": 0.5}, 2.0**140, [1.5], 1200),
        (-2, (-2,), {"h": -2}, None, [], None),
    ]


def test_columns_that_differ_in_case_stay_apart(database, path):
    eddy.write(pa.table({"a": [1, 2], "A": [20, 10]}), path)
    assert rows(database, f"FROM '{path}' t(x, y) WHERE y = 10") == [(2, 10)]


def test_unscaled_gives_the_stored_integers(path):
    numbers = [decimal.Decimal(text) for text in ("1.25", "-0.01", "1e20")]
    eddy.write(
        pa.table({"d": pa.array([*numbers, None], pa.decimal128(30, 2)), "f": [0.5] * 4}), path
    )
    file = eddy.open(path)
    small = pa.table(file.scan("unscaled(d) AS n", "d < 2 OR d IS NULL"))
    assert small["n"].equals(pa.chunked_array([[125, -1, None]], pa.int64()))
    with pytest.raises(pa.ArrowInvalid, match="overflow in unscaled"):
        pa.table(file.scan("unscaled(d)"))
    with pytest.raises(TypeError, match="needs a decimal or an integer"):
        file.scan("unscaled(f)")
