"""Filters through the DuckDB extension, against the same table in DuckDB's memory."""

import os
import random

import pytest

from duckdb_support import connect, needs_extension, rows, rows_scanned

pytestmark = needs_extension

ROWS = 400
FLOATS = ["-inf", "-2.5", "-0.0", "0.0", "0.1", "16777216", "inf", "nan", "-nan"]
MOMENTS = ["-infinity", "1969-12-31 23:59:59", "2024-02-29", "2024-02-29 12:00:01", "infinity"]
WORDS = ["", "a", "A", "a%", "a\\b", "ab", "b_", "é", "a long string that is not inlined"]
# Each column's type and values.
COLUMNS = {
    "i8": ("TINYINT", ["-128", "-1", "0", "5", "9", "127"]),
    "u8": ("UTINYINT", ["0", "5", "7", "255"]),
    "i32": ("INTEGER", ["-70000", "0", "5", "6", "9", "16777217"]),
    "i64": ("BIGINT", [str(-(2**63)), "5", str(2**53 + 1), str(2**63 - 1)]),
    "u64": ("UBIGINT", ["0", "5", str(2**63), str(2**64 - 1)]),
    "d4": ("DECIMAL(4, 1)", ["-2.5", "0", "0.1", "5", "999.9"]),
    "d15": ("DECIMAL(15, 2)", ["-2.5", "0.05", "0.1", "5", "70000.01"]),
    "d30": ("DECIMAL(30, 3)", ["-1e25", "0.001", "5", "1e25"]),
    "f32": ("FLOAT", FLOATS),
    "f64": ("DOUBLE", FLOATS),
    "s": ("VARCHAR", WORDS),
    "s2": ("VARCHAR", WORDS),
    "bin": ("BLOB", ["", "a", "\\x00", "\\xFF\\x01"]),
    "b": ("BOOLEAN", ["true", "false"]),
    "day": ("DATE", MOMENTS),
    "ts": ("TIMESTAMP", MOMENTS),
    "ms": ("TIMESTAMP_MS", MOMENTS[1:-1]),
    "ns": ("TIMESTAMP_NS", [*MOMENTS[1:-1], "2024-02-29 12:00:01.000000001"]),
    "tz": ("TIMESTAMPTZ", MOMENTS),
    "t": ("TIME", ["00:00:00", "12:00:00.5", "23:59:59.999999"]),
    "span": ("INTERVAL", ["1 month", "30 days", "-1 second"]),
    "id": ("UUID", [digit * 32 for digit in "078f"]),
}
FAMILIES = [
    ["i8", "u8", "i32", "i64", "u64", "d4", "d15", "d30", "f32", "f64"],
    ["i8", "u8", "i32", "d4", "d15"],
    ["s", "s2"],
    ["day", "ts", "ms", "tz"],
    *([name] for name in COLUMNS),
]
OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
PATTERNS = ["a%", "%b", "%a%", "_", "a\\%", "a\\b", "%n%n%", "b_", "%", "%\\_"]


def literal(rng, name):
    kind, values = COLUMNS[name]
    return f"NULL::{kind}" if rng.random() < 0.08 else f"'{rng.choice(values)}'::{kind}"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """Has the table `memory`, and the view `file` of the same rows."""
    columns = []
    for number, (name, (kind, values)) in enumerate(COLUMNS.items()):
        # Runs in the first half give the zones something to rule out.
        choice = f"hash(if(n < {ROWS // 2}, n // 20, n), {number}) % {len(values) + 1}"
        listed = ", ".join(f"'{value}'" for value in values)
        columns.append(f"[{listed}][1 + ({choice})::INT]::{kind} AS {name}")
    path = tmp_path_factory.mktemp("filters") / "t.vortex"
    database = connect(threads=1)
    database.execute(f"""
        CREATE TABLE memory AS SELECT *, if(n % 5 = 0, NULL, {{x: i32, "Y z": s}}) AS st
        FROM (SELECT n, {", ".join(columns)} FROM range({ROWS}) t(n));
        COPY memory TO '{path}' (ZONE_ROWS 16);
        CREATE VIEW file AS FROM '{path}'""")
    return database


def random_test(rng):
    family = rng.choice(FAMILIES)
    name, other = rng.choice(family), rng.choice(family)
    column = {"i32": "st.x", "s": 'st."y Z"'}.get(name, name) if rng.random() < 0.3 else name
    first, second = literal(rng, other), literal(rng, other)
    items = ", ".join(literal(rng, other) for _ in range(rng.randint(1, 8)))
    negation = rng.choice(["", "NOT "])
    tests = [
        f"{column} {rng.choice(OPERATORS)} {first}",
        f"{first} {rng.choice(OPERATORS)} {column}",
        f"{column} {rng.choice(OPERATORS)} {other}",
        f"{column} {negation}BETWEEN {first} AND {second}",
        f"({column} > {first} AND {column} < {second})",
        f"{column} {negation}IN ({items})",
        f"{rng.choice([column, 'st'])} IS {negation}NULL",
        f"{rng.choice(['s', 's2'])} {negation}{rng.choice(['LIKE', 'ILIKE'])} "
        f"'{rng.choice(PATTERNS)}'",
        rng.choice(["b", "isnan(f32)", "s COLLATE nocase = 'a'", "contains(s, s2)", "n % 3 = 0"]),
    ]
    return rng.choice(tests)


def random_filter(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return random_test(rng)
    left, right = random_filter(rng, depth - 1), random_filter(rng, depth - 1)
    return f"{rng.choice(['', '', 'NOT '])}(({left}) {rng.choice(['AND', 'OR'])} ({right}))"


def assert_same_answer(database, sql):
    assert rows(database, sql.format(t="file")) == rows(database, sql.format(t="memory")), sql


def test_random_filters(database):
    first = int(os.environ.get("EDDY_FIRST_SEED", 0))
    for seed in range(first, first + int(os.environ.get("EDDY_QUERIES", 150))):
        where = random_filter(random.Random(seed), 2)
        # The filter of a projection reaches no scan.
        expected = rows(database, f"SELECT list(n ORDER BY n) FILTER ({where}) FROM memory")
        assert rows(database, f"SELECT list(n ORDER BY n) FROM file WHERE {where}") == expected, (
            where
        )


@pytest.mark.parametrize(
    "where",
    [
        "i32 = 5",
        "u64 > 9223372036854775807",
        "i8 < i32",
        "i32 > 5.5",
        "d15 >= 0.1",
        "d30 < 0",
        "f64 = 0",
        "f32 = 'nan'",
        "f32 > 0.1::DOUBLE",
        "s IN ('a', 'é', NULL)",
        "i32 NOT IN (0, 5, 9)",
        "s LIKE 'a%'",
        "s LIKE '%n%n%'",
        "s NOT LIKE '%a%'",
        "bin > 'a'",
        "NOT b",
        "day BETWEEN '1960-01-01' AND '2024-02-29'",
        "ts = 'infinity'",
        "ns > '2024-02-29 12:00:01'",
        "tz < '2000-01-01'",
        "t < '12:00:01'",
        f"id = '{'8' * 32}'",
        "st.x = 5 OR s IS NULL",
        "span IS NULL",
        "i8 IS NOT DISTINCT FROM 5",
    ],
)
def test_only_matching_rows_leave_the_scan(database, where):
    ((count,),) = rows(database, f"SELECT count(*) FILTER ({where}) FROM memory")
    assert 0 < count < ROWS
    assert rows_scanned(database, f"SELECT n FROM file WHERE {where}") == count


def test_the_ends_of_an_open_range_are_dropped(database):
    assert rows(database, "SELECT n FROM file WHERE n > 5 AND n < 9") == [(6,), (7,), (8,)]
    assert rows_scanned(database, "SELECT n FROM file WHERE n > 5 AND n < 9") <= 5


def test_a_default_collation_is_respected(database):
    database.execute("SET default_collation = 'nocase'")
    try:
        for where in ("s = 'A'", "s IN ('A', 'x', 'y')", "s > 'AB'", "s LIKE 'A%'"):
            assert_same_answer(database, f"SELECT n FROM {{t}} WHERE {where}")
    finally:
        database.execute("RESET default_collation")


# DuckDB copies parts of these plans, or runs parts that look alike only once.
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(n) FROM {t} WHERE i8 = 5 UNION ALL SELECT sum(n) FROM {t} WHERE i8 = 9",
        """SELECT (SELECT sum(n) FROM {t} WHERE i32 IN (0, 5, 6, 9, 11, 13, 17) AND i8 = 5),
                  (SELECT sum(n) FROM {t} WHERE i32 IN (0, 5, 6, 9, 11, 13, 17) AND i8 = 9)""",
        """SELECT (SELECT sum(n) FROM {t} WHERE i32 IN (0, 5, 6, 9, 11, 13, 17) OR i8 = 5),
                  (SELECT sum(n) FROM {t} WHERE i32 IN (0, 5, 6, 9, 11, 13, 17) OR i8 = 9)""",
        """WITH c AS NOT MATERIALIZED (SELECT n, i8 FROM {t} WHERE i32 = 5)
           SELECT a.n, b.n FROM c a, c b WHERE a.i8 = 5 AND b.i8 = 9 ORDER BY ALL""",
        "SELECT n FROM {t} WHERE i32 = 5 QUALIFY count(*) OVER (PARTITION BY i8) > 3 ORDER BY n",
        """SELECT n FROM {t} a WHERE i8 = 5 AND EXISTS
           (FROM {t} b WHERE b.i32 = a.i32 AND b.u8 <> a.u8 AND b.n < 50) ORDER BY n""",
    ],
)
def test_each_scan_of_a_file_has_its_own_filter(database, sql):
    assert_same_answer(database, sql)


def test_a_prepared_statement_filters_by_each_value(database):
    for table in ("file", "memory"):
        database.execute(f"PREPARE of_{table} AS SELECT n FROM {table} WHERE i32 = $1 AND n > 9")
    for value in (5, 9, "NULL", 5):
        assert_same_answer(database, f"EXECUTE of_{{t}}({value})")
    assert rows(database, "SELECT n FROM file WHERE n = ?", 7) == [(7,)]
