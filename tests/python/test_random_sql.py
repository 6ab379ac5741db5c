"""Random SQL with all the families of functions and aggregates, against DuckDB.

The grammar stays clear of the differences that docs/expressions.md lists.
"""

import math
import random
import re

import duckdb
import pyarrow as pa
import pytest

from random_queries import (
    WORDS,
    assert_same_values,
    check_query,
    make_table,
    quoted,
    seeds,
    write_files,
)

PARTS = "year quarter month week day dow isodow doy isoyear hour minute second microseconds century"

# In a form, <kind> stands for an expression of that kind. Leaves come first.
LEAVES = {
    "int": ["id", "packed", '"offset"', "runs", "rare", "holes", "narrow::BIGINT", "point.x"],
    "float": ["cents", "levels"],
    "decimal": ["price"],
    "bool": ["flag", "phase"],
    "text": ["word", "sentence", "point.label"],
    "date": ["day"],
    "timestamp": ["moment"],
    "list": ["numbers"],
    "struct": ["point"],
}
WORD_CHOICES = {
    "small": [str(number) for number in range(-4, 10)],
    "count": ["0", "1", "2", "3", "14"],
    "word": [quoted(word) for word in WORDS],
    "pattern": [quoted(text) for text in ["%", "a%", "%b", "%a b%", "_", "%é%", "_b%a", "50%", ""]],
    "cmp": ["=", "<>", "<", "<=", ">", ">="],
    "sign": ["+", "-"],
    "part": PARTS.split(),
    "period": ["year", "quarter", "month", "week", "day", "hour", "minute", "second"],
    "unit": ["YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"],
    "zone": ["'UTC'", "'Asia/Tokyo'", "'America/New_York'"],
}
FORMS = {
    "int": [
        "(<int> <sign> <int>)",
        "(<int> <sign> (<small>))",
        "(<int> % 1000 * (<int> % 1000))",
        "(<int> / nullif(<int>, 0))",
        "(<int> % nullif(<int>, 0))",
        "(CASE WHEN packed <> 0 THEN <int> / packed ELSE <int> END)",
        "(-<int>)",
        "abs(<int>)",
        "CAST(<decimal> AS BIGINT)",
        "CAST(CAST(<int> AS VARCHAR) AS BIGINT)",
        "length(<text>)::BIGINT",
        "strlen(<text>)::BIGINT",
        "strpos(<text>, <word>)",
        "position(<text> IN <text>)",
        "EXTRACT(<part> FROM <timestamp>)",
        "date_part('<part>', <date>)",
        "year(<timestamp>)",
        "(<date> - <date>)",
        "len(<list>)::BIGINT",
        "<list>[<small>]",
        "list_extract(<list>, <int> % 4)",
        "list_sum(<list>)::BIGINT",
        "(<struct>).x",
        "<struct>['x']",
    ],
    "float": [
        "(<float> <sign> <float>)",
        "(<float> * <float>)",
        "(<float> * <int>)",
        "(<float> / 4)",
        "(-<float>)",
        "abs(<float>)",
        "CAST(<int> AS DOUBLE)",
        "CAST(<decimal> AS DOUBLE)",
    ],
    "decimal": [
        "(<decimal> <sign> <decimal>)",
        "(price * <small>)",
        "(<decimal> + 0.125)",
        "abs(<decimal>)",
        "(-<decimal>)",
        "CAST(<decimal> AS DECIMAL(14, 1))",
    ],
    "bool": [
        *(
            f"(<{kind}> <cmp> <{kind}>)"
            for kind in ["int", "float", "decimal", "text", "timestamp"]
        ),
        "(<int> <cmp> <small>)",
        "(<float> <cmp> <small>)",
        "(<decimal> <cmp> <int>)",
        "(<text> <cmp> <word>)",
        "(<date> <cmp> <timestamp>)",
        "(<date> <cmp> '2021-01-03')",
        "(<list> = <list>)",
        "(<struct> <> <struct>)",
        "(<bool> AND <bool>)",
        "(<bool> OR <bool>)",
        "(<bool> AND <bool> OR NOT <bool>)",
        "(<int> IS NULL)",
        "(<text> IS NOT NULL)",
        "(<list> IS NULL)",
        "(<bool> IS NOT TRUE)",
        "(<int> IS DISTINCT FROM <int>)",
        "(<int> BETWEEN <small> AND <int>)",
        "(<int> IN (<small>, <small>, <small>))",
        "(<int> NOT IN (<small>, <int>))",
        "(<text> IN (<word>, NULL, <word>))",
        "(<text> LIKE <pattern>)",
        "(<text> NOT ILIKE <pattern>)",
        "(<text> LIKE <text>)",
        "starts_with(<text>, <word>)",
        "ends_with(<text>, <word>)",
        "contains(<text>, <text>)",
        "isnan(<float>)",
        "list_contains(<list>, <small>)",
    ],
    "text": [
        "(<text> || <text>)",
        "(<text> || <word>)",
        "lower(<text>)",
        "upper(<text>)",
        "substring(<text>, <count>, <small>)",
        "substring(<text> FROM <count>)",
        "CAST(<int> AS VARCHAR)",
        "CAST(<date> AS VARCHAR)",
        "CAST(<timestamp> AS VARCHAR)",
        "(<struct>).label",
    ],
    "date": ["(<date> <sign> <count>)", "CAST(<timestamp> AS DATE)"],
    "timestamp": [
        "(<timestamp> <sign> INTERVAL <count> <unit>)",
        "(<timestamp> + to_days((<int> % 100)::INTEGER))",
        "(<date> <sign> INTERVAL <count> <unit>)",
        "date_trunc('<period>', <timestamp>)",
        "CAST(<date> AS TIMESTAMP)",
        "((<timestamp> AT TIME ZONE 'UTC') AT TIME ZONE <zone>)",
    ],
    "list": ["[<int>, <int>]", "list_value(<int>)"],
    "struct": ["{'x': <int>, 'label': <text>}", "struct_pack(x := <int>, label := <text>)"],
}
FORMS_OF_ANY_KIND = [
    "(CASE WHEN <bool> THEN <*> WHEN <bool> THEN <*> END)",
    "if(<bool>, <*>, <*>)",
    "coalesce(<*>, <*>)",
    "nullif(<*>, <*>)",
]
AGGREGATES = [
    "count(*)",
    "count(<text>)",
    "count(<list>)",
    "count(DISTINCT <int>)",
    "count(<int>) FILTER (WHERE <bool>)",
    *(f"{name}(<{kind}>)" for name in ["sum", "avg"] for kind in ["int", "float", "decimal"]),
    *(
        f"{name}(<{kind}>)"
        for name in ["min", "max", "first", "last", "any_value"]
        for kind in ["int", "float", "decimal", "bool", "text", "date", "timestamp"]
    ),
    "sum(<int>) FILTER (WHERE <bool>)",
    "(max(<int>) - min(<int>))",
]


def expand(rng, form, depth):
    def replace(match):
        kind = match.group(1)
        if kind in WORD_CHOICES:
            return rng.choice(WORD_CHOICES[kind])
        if depth == 0 or rng.random() < 0.25:
            return rng.choice(LEAVES[kind])
        if rng.random() < 0.2:
            return expand(rng, rng.choice(FORMS_OF_ANY_KIND).replace("*", kind), depth - 1)
        return expand(rng, rng.choice(FORMS[kind]), depth - 1)

    return re.sub(r"<(\w+)>", replace, form)


@pytest.fixture(scope="module")
def table():
    return make_table([0.0, -0.0, math.nan, math.inf])


@pytest.fixture(scope="module")
def files(table, tmp_path_factory):
    return list(write_files(table, tmp_path_factory.mktemp("sql")).items())


@pytest.fixture(scope="module")
def duck(table):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("SET TimeZone = 'UTC'; SET integer_division = true")
        connection.register("source", table)
        connection.execute("CREATE TABLE data AS FROM source")
        yield connection


def test_expressions_agree_with_duckdb(files, duck):
    forms = [form for kind in FORMS for form in FORMS[kind]]
    for seed in seeds(3 * len(forms)):
        rng = random.Random(seed)
        text = expand(rng, forms[seed % len(forms)], rng.randint(0, 3))
        name, file = rng.choice(files)
        expected = pa.table(duck.sql(f"SELECT {text} FROM data"))[0]
        check_query(file, text, expected, f"seed {seed}, {name}: {text}")


def test_aggregates_agree_with_duckdb(files, duck):
    for seed in seeds(3 * len(AGGREGATES)):
        rng = random.Random(seed)
        select = expand(rng, AGGREGATES[seed % len(AGGREGATES)], rng.randint(0, 2))
        where = expand(rng, rng.choice(["<bool>", "<bool>", "true", "id < <small>"]), 2)
        name, file = rng.choice(files)
        expected = pa.table(duck.sql(f"SELECT {select} FROM data WHERE {where}"))[0]
        actual = pa.table(file.scan(select=select, where=where, threads=rng.choice([1, 2])))[0]
        # Floats may be added in any order.
        assert_same_values(actual, expected, f"seed {seed}, {name}: {select} WHERE {where}", 1e-9)
