"""SQL's special forms and the precedence of its operators, against DuckDB."""

import datetime as dt

import duckdb
import eddy
import pyarrow as pa
import pytest

TABLE = pa.table(
    {
        "n": pa.array([7, -7, 0, 13, None], pa.int32()),
        "s": ["ab", "", "b%", "Äb", None],
        "moment": [
            dt.datetime(2024, 1, 31, 23, 30),
            dt.datetime(1969, 12, 31),
            dt.datetime(2024, 2, 29, 0, 0, 1),
            dt.datetime(2000, 6, 15, 12),
            None,
        ],
        "items": [[1, 2, 3], [], [None, 5], [7], None],
        "interval": [1, 2, 3, 4, 5],
        "filter": [5, 4, 3, 2, 1],
    }
)

EXPRESSIONS = r"""
1 + n % 4 * 3
-n % 4
2 * n % 5 || s
s || n + 1 = 'ab8'
NOT s || 'b' ILIKE '_B%' AND n > 0
s NOT ILIKE 'ä' || '%' IS NULL
s LIKE 'b' || '!%' ESCAPE '!' OR n = 0
position('b' IN s || 'b') IN (1, 3)
position(s IN 'xab') + position(('a' IN ('a'))::VARCHAR IN 'untrue')
substring('hello' FROM n % 3 + 1 FOR 1 + 1)
EXTRACT(YEAR FROM moment) + extract('month' FROM moment + INTERVAL 1 DAY)
hour(moment AT TIME ZONE 'Asia/Tokyo' AT TIME ZONE 'UTC' + INTERVAL 1 HOUR)
moment + INTERVAL 1 MONTH
moment - INTERVAL '3' days
moment + INTERVAL '-2' YEAR
moment + INTERVAL (n * 2) HOUR
moment + INTERVAL (n) QUARTER
moment + INTERVAL '1.5' SECOND
moment + INTERVAL 2 CENTURY
moment + INTERVAL '1 year 2 months'
moment + INTERVAL '1 month -2 days 03:04:05.5'
moment + INTERVAL '1.5 months 1.5 weeks'
moment + INTERVAL '1.75 years 0.5 d'
moment + INTERVAL '2h 30min ago'
moment + INTERVAL '-01:30'
moment + INTERVAL '0 days'
moment + '90 seconds'::INTERVAL
moment + CAST('1 week' AS INTERVAL)
[n, 2, n + 1,]
[[n], []]
-items[1] + [4, 5][2]
items[n % 2 + 1]::VARCHAR
length(items) + len([s])
contains(items, 7)
{'a': n, b: {"c d": s}}
{'a': n}.a + struct_pack(x := n, y := 1).y
struct_pack(n, t := s || s)
{'a': [n]}['a'][1]
items::DOUBLE[]
[n, 1]::BIGINT[2]
{'a': n, 'b': [n]}::STRUCT(a BIGINT, b DOUBLE[])
count(*) FILTER (WHERE n > 0)
sum(n) FILTER (WHERE s LIKE '%b')
min(s) FILTER (n = 99)
""".strip().splitlines()


@pytest.fixture(scope="module")
def file(vortex_file):
    return eddy.open(vortex_file(TABLE))


@pytest.fixture(scope="module")
def duck():
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET TimeZone = 'UTC'")
    connection.register("data", TABLE)
    return connection


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_syntax_means_what_it_does_in_duckdb(file, duck, text):
    expected = pa.table(duck.sql(f"SELECT {text} FROM data")).column(0).to_pylist()
    assert pa.table(file.scan(select=text)).column(0).to_pylist() == expected


def test_new_keywords_still_name_columns(file):
    scan = pa.table(file.scan(select="interval + filter at, filter filter, n position"))
    assert scan.column_names == ["at", "filter", "position"]
    assert scan["at"].to_pylist() == [6] * 5
