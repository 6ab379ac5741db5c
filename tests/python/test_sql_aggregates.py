"""Aggregates in select lists, against DuckDB."""

import subprocess
from decimal import Decimal

import duckdb
import eddy
import numpy as np
import pyarrow as pa
import pytest

ROWS = 70_000
COLUMNS = ["runs", "rare", "tag", "noise", "price", "day", "flag", "pair", "items", "ratio"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(6)
    nulls = rng.random(ROWS) < 0.1
    nulls[0] = True
    small = rng.integers(-20, 20, ROWS)
    runs = np.cumsum(rng.random(ROWS) < 0.003)
    ratio = rng.integers(0, 1000, ROWS) / 8
    ratio[::999] = np.nan
    prices = pa.array([Decimal(n) / 4 for n in range(-20, 20)], pa.decimal128(12, 2))
    return pa.table(
        {
            "id": np.arange(ROWS),
            "runs": pa.array(runs * 7919 % 101, mask=runs % 9 == 4),
            "rare": np.where(rng.random(ROWS) < 0.01, small, 5),
            "tag": pa.array([f"a rather long tag {n}" for n in small], mask=nulls),
            "noise": pa.array(rng.integers(-(2**40), 2**40, ROWS), mask=nulls),
            "price": prices.take(pa.array(small + 20, mask=nulls)),
            "day": pa.array((runs + 19_000).astype(np.int32)).cast(pa.date32()),
            "flag": pa.array(small > 15, mask=nulls),
            "pair": pa.StructArray.from_arrays([small, runs % 3], ["a", "b"]),
            "items": pa.array([[n] * (n % 3) for n in small.tolist()], mask=nulls),
            "ratio": pa.array(ratio, mask=nulls),
        }
    )


@pytest.fixture(scope="module", params=["eddy", "vortex"])
def path(request, table, tmp_path_factory, vortex_file):
    if request.param == "vortex":
        return vortex_file(table)
    written = tmp_path_factory.mktemp("aggregates") / "table.vortex"
    eddy.write(table, written)
    return written


def row_of(result):
    return [column[0].as_py() for column in pa.table(result).columns]


def assert_agree(path, table, ours, theirs=None, where=None):
    connection = duckdb.connect(config={"threads": 1})
    connection.register("t", table)
    query = f"SELECT {theirs or ours} FROM t WHERE {where or 'true'}"
    expected = [
        pytest.approx(value, nan_ok=True) if isinstance(value, float) else value
        for value in connection.sql(query).fetchall()[0]
    ]
    for pruning in (True, False):
        assert row_of(eddy.open(path).scan(ours, where, pruning=pruning, threads=2)) == expected


@pytest.mark.parametrize("where", [None, "runs < 60", "noise % 100 = 7", "id < 0"])
def test_aggregates_of_every_column(path, table, where):
    calls = ["count({})", "count(DISTINCT {})", "min({})", "max({})"]
    calls += ["first({})", "last({})", "any_value({})"]
    items = [call.format(name) for name in COLUMNS for call in calls]
    numbers = ["id", "runs", "rare", "noise", "price", "ratio"]
    items += [f"{call}({name})" for name in numbers for call in ("sum", "avg")]
    items += [f"{call}(DISTINCT {name})" for name in numbers for call in ("sum", "avg")]
    items += ["sum(DISTINCT price::DECIMAL(30, 4)) FILTER (WHERE rare > 5)"]
    items += ["sum(DISTINCT rare::FLOAT)", "sum(DISTINCT (id * 99)::UBIGINT)"]
    assert_agree(path, table, ", ".join(items), where=where)


def test_aggregates_that_duckdb_spells_otherwise(path, table):
    pairs = {
        "null_count(tag)": "count(*) - count(tag)",
        "first_non_null(noise)": "first(noise) FILTER (WHERE noise IS NOT NULL)",
        "last_non_null(nullif(rare, 5))": "last(rare) FILTER (WHERE rare <> 5)",
        "nan_count(ratio)": "count_if(isnan(ratio))",
        "all_null(noise)": "bool_and(noise IS NULL)",
        "all_non_null(rare)": "bool_and(rare IS NOT NULL)",
        "all_non_nan(ratio)": "NOT bool_or(isnan(ratio))",
        "min_max(price)": "{'min': min(price), 'max': max(price)}",
        "min_max(day).max": "max(day)",
        "bounded_min(tag, 4)": "left(min(tag), 4)",
        "is_constant(rare)": "min(rare) = max(rare)",
        "is_sorted(day)": "list(day) = list_sort(list(day))",
        "is_sorted(runs)": "list(runs) = list_sort(list(runs), 'ASC', 'NULLS FIRST')",
        "is_sorted(day, true)": "count(DISTINCT day) = count(*)",
        "is_sorted(id, true)": "count(DISTINCT id) = count(*)",
        "all_non_distinct({'a': tag, 'b': tag})": "bool_and(tag IS NOT DISTINCT FROM tag)",
        "uncompressed_size_in_bytes(id)": "8 * count(*)",
    }
    assert_agree(path, table, ", ".join(pairs), ", ".join(pairs.values()))


@pytest.mark.parametrize("rows", [[69_999, 0], [5, 5, 9, 9], [9, 5, 5, 60_000, 7], [3, 4, 4]])
def test_aggregates_see_listed_rows_in_the_order_asked(path, rows):
    select = "first(id), last(id), is_sorted(id), is_sorted(id, true), sum(id)"
    expected = [rows[0], rows[-1], rows == sorted(rows), rows == sorted(set(rows)), sum(rows)]
    assert row_of(eddy.open(path).scan(select, rows=rows, threads=2)) == expected


def test_expressions_over_aggregates(path, table):
    select = (
        "count(tag) - count(*), max(id) - min(runs) + 1, sum(price) / count(*), 42, "
        "CASE WHEN max(rare) > 5 THEN min(tag) ELSE 'none' END, upper(max(tag)), "
        "coalesce(sum(noise) FILTER (WHERE id < 0), -1), sum(rare * 2) + sum(rare)"
    )
    assert_agree(path, table, select)
    assert_agree(path, table, "sum(id) / count(*) + 1", "sum(id) // count(*) + 1")


@pytest.mark.parametrize(
    ("select", "error", "message"),
    [
        ("sum(id) + runs", ValueError, '"runs" is not an aggregate'),
        ("sum(1 + max(id))", ValueError, "inside another"),
        ("bounded_min(tag, id)", ValueError, "constant integer"),
        ("is_sorted(id, 1)", ValueError, "TRUE or FALSE"),
        ("nan_count(id)", TypeError, "needs floats"),
        ("max(to_days(runs))", TypeError, "in their order"),
        ("count([to_months(rare)] = [to_days(30 * rare)])", TypeError, "no order"),
        ("count(list_contains([to_months(rare)], to_days(30)))", TypeError, "no order"),
        ("sum(DISTINCT tag)", TypeError, "needs numbers"),
        ("bloom_filter(pair)", TypeError, "not nested"),
        ("sum(id) / null_count(id)", ZeroDivisionError, "null_count"),
        ("first(1 / (id - 5000))", ZeroDivisionError, "row 5000"),
    ],
)
def test_mistakes(path, select, error, message):
    with pytest.raises(error, match=message):
        list(eddy.open(path).scan(select))


def test_aggregates_order_unions_as_comparisons_do():
    members = [pa.array([7, 0]), pa.array(["", "a"])]
    unions = pa.UnionArray.from_sparse(pa.array([5, 2], pa.int8()), members, ["n", "s"], [5, 2])
    rows = eddy.array(unions)
    assert (rows[:1] < rows[1:]).to_pylist() == [True]
    assert (rows.min(), rows.max(), rows.is_sorted()) == (7, "a", True)


def test_the_top_n_example(command, path, table):
    program = command.parent / "examples" / "top_n"
    printed = subprocess.run([program, path, "noise"], capture_output=True, text=True, check=True)
    expected = sorted(table["noise"].drop_null().to_pylist(), reverse=True)[:10]
    assert list(map(int, printed.stdout.split())) == expected
