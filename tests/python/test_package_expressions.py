"""Expression objects, the methods that they share with arrays, and aggregates, against DuckDB."""

import datetime as dt
import io
import math
import pickle
from decimal import Decimal

import duckdb
import eddy
import numpy as np
import pyarrow as pa
import pytest
from eddy import col, lit, when

TABLE = pa.table(
    {
        "n": [7, None, -9, 4, 1],
        "f": [0.5, math.inf, None, -2.0, 2.5],
        "s": ["Straße", "it's", None, "", "a%b"],
        "at": pa.array([0, 1_709_210_096, None, -1, 1_706_659_200], pa.timestamp("s")),
        "l": [[1, 2, 3], [], None, [None, 4], [7]],
        "p": [{"x": n, "y": str(n)} if n else None for n in range(5)],
        "v": pa.array([[3, 4], [1, 0], None, [0, 2], [-6, 8]], pa.list_(pa.float64(), 2)),
    }
)
ROWS = eddy.array(TABLE)

# Each function takes a way to name columns, which gives either arrays or expressions.
CASES = {
    "n % 4 + abs(n)": lambda c: c("n") % 4 + c("n").abs(),
    "round(f) + round(n / 3e0, 1)": lambda c: c("f").round() + (c("n") / 3.0).round(1),
    "round(n * 5, -1) + round(f)": lambda c: round(c("n") * 5, np.int8(-1)) + round(c("f")),
    "[floor(-f), ceil(f), floor(n)]": lambda c: eddy.list_value(
        (-c("f")).floor(), c("f").ceil(), c("n").floor()
    ),
    "sqrt(abs(n))": lambda c: c("n").abs().sqrt(),
    "[trim(s, 'Sse'), ltrim(s, 'Sse'), rtrim(s, 'Sse')]": lambda c: eddy.list_value(
        c("s").str.trim("Sse"), c("s").str.ltrim("Sse"), c("s").str.rtrim("Sse")
    ),
    "trim(s || '  ')": lambda c: c("s").str.concat("  ").str.trim(),
    "replace(s, 't', '%')": lambda c: c("s").str.replace("t", "%"),
    "isoyear(t)": lambda c: c("at").dt.iso_year(),
    "10 - n > f": lambda c: 10 - c("n") > c("f"),
    "n IS NULL OR NOT f < 1": lambda c: c("n").is_null() | ~(c("f") < 1),
    "n BETWEEN 1 AND 4 AND n IN (4, 7)": lambda c: c("n").between(1, 4) & c("n").is_in([4, 7]),
    "isnan(f - f)": lambda c: (c("f") - c("f")).is_nan(),
    "coalesce(n, f, 0)": lambda c: eddy.coalesce(c("n"), c("f"), 0),
    "nullif(n, 4)": lambda c: c("n").null_if(4),
    "n::VARCHAR": lambda c: c("n").cast(str),
    "CASE WHEN n > 4 THEN 'n' WHEN f < 1 THEN s ELSE 'z' END": lambda c: (
        when(c("n") > 4).then("n").when(c("f") < 1).then(c("s")).otherwise("z")
    ),
    "CASE WHEN f > 0 THEN n END": lambda c: c("n").mask(c("f") > 0),
    "s = 'it''s'": lambda c: c("s") == "it's",
    "length(s) * 10 + strlen(s)": lambda c: c("s").str.length() * 10 + c("s").str.byte_length(),
    "lower(s) || '-' || upper('a')": lambda c: (
        c("s").str.lower().str.concat("-", lit("a").str.upper())
    ),
    "s ILIKE 'STRA%' OR s LIKE '_t%'": lambda c: c("s").str.ilike("STRA%") | c("s").str.like("_t%"),
    "starts_with(s, 'a%')": lambda c: c("s").str.starts_with("a%"),
    "ends_with(s, 's')": lambda c: c("s").str.ends_with("s"),
    "contains(s, 't')": lambda c: c("s").str.contains("t"),
    "strpos(s, 'e') - 1": lambda c: c("s").str.find("e"),
    "substring(s, 2, 4)": lambda c: c("s").str.slice(1, 4),
    "substring(s, -2)": lambda c: c("s").str.slice(-2),
    "substring(s, if(n < 0, n, n + 1), 2)": lambda c: c("s").str.slice(c("n"), 2),
    "[year(t), quarter(t), month(t), week(t), day(t), dayofyear(t), isodow(t)]": lambda c: (
        eddy.list_value(
            *(
                getattr(c("at").dt, part)()
                for part in (
                    "year",
                    "quarter",
                    "month",
                    "week",
                    "day",
                    "day_of_year",
                    "iso_weekday",
                )
            )
        )
    ),
    "[hour(t), minute(t), second(t)]": lambda c: eddy.list_value(
        c("at").dt.hour(), c("at").dt.minute(), c("at").dt.second()
    ),
    "epoch(t)": lambda c: c("at").dt.epoch(),
    "epoch(t)::BIGINT": lambda c: c("at").storage(),
    "t::DATE": lambda c: c("at").dt.date(),
    "t::TIMESTAMP::TIME": lambda c: c("at").dt.time(),
    "date_trunc('hour', t)": lambda c: c("at").dt.truncate("hour"),
    "t + INTERVAL 1 MONTH + to_days(n::INT)": lambda c: c("at").dt.add(months=1, days=c("n")),
    "t - INTERVAL 90 MINUTE": lambda c: c("at") - dt.timedelta(minutes=90),
    "t - TIMESTAMP '2024-01-01'": lambda c: c("at") - dt.datetime(2024, 1, 1),
    "t - INTERVAL 9 HOUR": lambda c: (
        c("at")
        .dt.replace_time_zone("Asia/Tokyo")
        .dt.convert_time_zone("UTC")
        .dt.replace_time_zone(None)
    ),
    "epoch(t)::BIGINT * 1000": lambda c: c("at").dt.change_unit("ms").storage(),
    "length(l)": lambda c: c("l").list.length(),
    "[l[1], l[-1]]": lambda c: eddy.list_value(c("l").list[0], c("l").list.get(-1)),
    "l[if(n = 7, -2, 2)]": lambda c: c("l").list.get(eddy.where(c("n") == 7, -2, 1)),
    "l[2]": lambda c: c("l").list.get(lit(1)),
    "list_contains(l, 4)": lambda c: c("l").list.contains(4),
    "list_sum(l)": lambda c: c("l").list.sum(),
    "p.x + length(p.y)": lambda c: c("p")["x"] + c("p").struct.field("y").str.length(),
    "if(p IS NULL, NULL, {'y': p.y})": lambda c: c("p").struct.drop("x"),
    "if(p IS NULL, NULL, {'x': p.x})": lambda c: c("p").struct.select("x"),
    "{'a': n, 'b': s}": lambda c: eddy.struct(a=c("n")).struct.concat(eddy.struct({"b": c("s")})),
    "sqrt(array_inner_product(v, v))": lambda c: c("v").list.l2_norm(),
    "array_inner_product(v, [1, 2]::DOUBLE[2])": lambda c: c("v").list.inner_product([1.0, 2.0]),
    "array_cosine_similarity(v, [1, 0]::DOUBLE[2])": lambda c: c("v").list.cosine_similarity(
        np.array([1.0, 0.0])
    ),
    "date_part('dow', t)": lambda c: eddy.call("DATE_PART", "dow", c("at")),
}


@pytest.fixture(scope="module")
def database():
    connection = duckdb.connect(config={"threads": 1})
    connection.register("source", TABLE)
    connection.execute('CREATE TABLE rows AS SELECT *, "at" AS t FROM source')
    return connection


@pytest.fixture(scope="module")
def file():
    contents = io.BytesIO()
    eddy.write(TABLE, contents)
    return eddy.open(contents.getvalue())


@pytest.mark.parametrize("text", CASES)
def test_methods_on_arrays_and_in_expressions(text, database, file):
    expected = [row[0] for row in database.sql(f"SELECT {text} FROM rows").fetchall()]
    assert CASES[text](ROWS.__getitem__).to_pylist() == expected
    expr = pickle.loads(pickle.dumps(CASES[text](col)))
    assert ROWS.apply(expr).to_pylist() == expected
    assert pa.table(file.scan(select=expr.alias("x")))["x"].to_pylist() == expected


def test_intervals_as_python_values():
    months = eddy.call("to_months", ROWS["n"])
    assert months.to_pylist() == pa.array(months).to_pylist()
    assert months[2] == months[2:].to_numpy()[0] == (-9, 0, 0)


def test_variant_paths():
    variants = eddy.array(['{"a": [5]}', "{}"]).str.json_to_variant()
    assert variants.variant_get("a[0]", "BIGINT").to_pylist() == [5, None]
    assert variants.variant_get("a[0]", "int8").to_arrow() == pa.array([5, None], pa.int8())


def test_scans_take_expressions(file):
    scan = file.scan(
        select=["s", col("n") * 2, col("p", "x"), lit(1).alias("a b")], where=col("n") > 4
    )
    assert pa.table(scan).to_pylist() == [{"s": "Straße", "n * 2": 14, "p.x": None, "a b": 1}]
    scan = file.scan(select={"text": "s"}, where=eddy.sql("n < 2") & (col("s") != "x' OR TRUE --"))
    assert pa.table(scan).to_pylist() == [{"text": "a%b"}]
    with pytest.raises(ValueError, match='no column "N"'):
        file.scan(where=col("N") > 1)
    with pytest.raises(TypeError, match="boolean"):
        file.scan(where=col("n") + 1)


def test_expressions_skip_zones_as_text_does():
    contents = io.BytesIO()
    eddy.write(pa.table({"n": np.arange(100_000)}), contents)
    scan = eddy.open(contents.getvalue()).scan(where=col("n").between(10, 12))
    assert pa.table(scan)["n"].to_pylist() == [10, 11, 12]
    assert scan.counters()["zones_skipped"] >= 10


def test_a_bound_tightens_during_a_scan():
    contents = io.BytesIO()
    eddy.write(pa.table({"n": np.arange(600_000)[::-1]}), contents, chunk_rows=8192)
    bound = eddy.Bound("i64")
    scan = eddy.open(contents.getvalue()).scan(where=col("n") > bound, threads=1)
    seen = 0
    for batch in scan:
        seen += len(batch)
        bound.value = 599_990
    assert 9 <= seen < 300_000

    below = bound > ROWS["n"]
    for value, expected in ((4, [False, None, True, False, True]), (None, [True] * 5)):
        bound.value = value
        assert (bound.value, below.to_pylist()) == (value, expected)
    with pytest.raises(TypeError):
        bound.value = "4"
    with pytest.raises(TypeError, match="pickled"):
        pickle.dumps(col("n") > bound)


def test_aggregates_in_scans_and_on_structs(file):
    n = col("n")
    names = "count count_distinct null_count sum mean min max first last is_constant is_sorted"
    items = [getattr(n, name)().alias(name) for name in names.split()]
    values = [4, 4, 1, 3, 0.75, -9, 7, 7, 1, False, False]
    expected = dict(zip(names.split(), values, strict=True))
    assert {name: getattr(ROWS["n"], name)() for name in expected} == expected
    expected["count(*)"] = 5
    assert pa.table(file.scan(select=[*items, eddy.count()])).to_pylist() == [expected]
    assert ROWS.select(*items, eddy.count()).to_pylist() == [expected]
    with pytest.raises(ValueError, match="aggregate"):
        ROWS.select(n, n.sum())


def test_a_selection_means_the_same_in_a_scan_and_on_structs(tmp_path):
    table = eddy.array({"n": [None, 2, 2, 5, None]})
    eddy.write(pa.table({"n": pa.array(table["n"])}), tmp_path / "n.vortex")
    n = col("n")
    items = {
        "first": (n.first(), 2),
        "last": (n.last(), 5),
        "row": (eddy.sql("first(n)"), None),
        "spread": (n.max() - n.min() + eddy.sql("COUNT(*)"), 8),
        "strict": (eddy.call("is_sorted", eddy.sql("n IS NULL OR true"), True), False),
    }
    select = {name: expr for name, (expr, _) in items.items()}
    expected = [{name: value for name, (_, value) in items.items()}]
    assert table.select(**select).to_pylist() == expected
    assert pa.table(eddy.open(tmp_path / "n.vortex").scan(select)).to_pylist() == expected
    assert eddy.call("bounded_min", eddy.array(["abc"]), 2) == "ab"


def test_expressions_on_structs():
    assert ROWS[col("n") < 0].select("n", twice=col("n") * 2).to_pylist() == [
        {"n": -9, "twice": -18}
    ]
    assert len(ROWS["n"].filter(lit(True))) == 5
    assert ROWS.mask(col("n") > 1).null_count() == 3
    assert ROWS.apply(when(col("n") > 4).then("big")).to_pylist() == ["big"] + [None] * 4
    assert ROWS.apply(np.arange(5) * col("n")).to_pylist() == [0, None, -18, 12, 4]
    assert ROWS.apply(col("l")[0]).to_pylist() == [1, None, None, None, 7]


def test_literals():
    small = eddy.array([100], "i8")
    assert str((small + lit(1)).dtype) == "i8?"
    assert (small + lit(100, "i16")).to_pylist() == [200]
    for value in (None, 2**70, Decimal("-0.10"), b"\0", dt.time(1), [1, None], {"a": ["x"]}):
        assert eddy.array(pickle.loads(pickle.dumps(lit(value)))).to_pylist() == [value]
    assert eddy.array(lit("2024-02-29", dt.date)).to_pylist() == [dt.date(2024, 2, 29)]


def test_repr():
    expr = ((col("a") + 1) * -col("b c") > lit(2, "i8")) & ~col("s").str.lower().is_in(["x", None])
    assert repr(expr.alias("ok")) == (
        """<eddy.Expr (((a + 1) * (-"b c")) > CAST(2 AS i8)) AND (NOT (lower(s) IN ('x', None)))"""
        " AS ok>"
    )
    choice = when(col("a").is_null()).then(dt.date(2024, 1, 2)).otherwise(eddy.sql("d"))
    assert repr(choice) == "<eddy.Expr CASE WHEN a IS NULL THEN 2024-01-02 ELSE d END>"


def test_depth_and_sharing_cost_no_recursion():
    deep = col("n")
    for _ in range(5000):
        deep = deep + 1
    assert ROWS.apply(pickle.loads(pickle.dumps(deep)))[0] == 5007
    shared = col("n")
    for _ in range(50):
        shared = shared + shared
    assert ROWS.apply(pickle.loads(pickle.dumps(shared)))[0] == 7 * 2**50
    assert max(len(repr(deep)), len(repr(shared))) < 1100


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda: col("a") > 1 and col("b"), TypeError),
        (lambda: list(col("a")), TypeError),
        (lambda: col(1), TypeError),
        (lambda: col("a") + object(), TypeError),
        (lambda: eddy.sql("a +"), ValueError),
        (lambda: eddy.call("lowre", col("a")), ValueError),
        (lambda: eddy.call("lower", col("a"), 1), ValueError),
        (lambda: ROWS.apply("n"), TypeError),
        (lambda: ROWS["n"].apply(col("n")), TypeError),
        (lambda: ROWS["n"].str.lower(), TypeError),
        (lambda: ROWS.select(), ValueError),
    ],
)
def test_mistakes(mistake, error):
    with pytest.raises(error):
        mistake()


def test_aggregates_by_name_and_with_options():
    floats = eddy.array([None, 1.0, math.nan, 1.0])
    assert math.isnan(floats.sum())
    assert (floats.aggregate("sum", skip_nans=True), floats.nan_count()) == (2, 1)
    assert floats.aggregate("first", keep_nulls=True) is None
    assert [floats[1::2].aggregate("is_sorted", strict=on) for on in (False, True)] == [True, False]
    assert ROWS["n"].aggregate("min_max") == {"min": -9, "max": 7}
    assert eddy.array(["abc"]).aggregate("bounded_min", byte_limit=2) == "ab"
    assert len(floats[1::2].aggregate("bloom_filter", bloom_blocks=2)) == 64
    facts = ("all_null", "all_non_null", "all_nan", "all_non_nan")
    assert [floats[2:3].aggregate(name) for name in facts] == [False, True, True, False]
    assert eddy.array({"a": [1, None], "b": [1, None]}).aggregate("all_non_distinct")
    assert eddy.array(np.arange(10)).aggregate("uncompressed_size_in_bytes") == 80
    assert eddy.call("avg", [1, 2] * eddy.array([2, 2])) == 3
    for values in ([], [None], [True, None], [False, None], [True, False]):
        known = [value for value in values if value is not None]
        flags = eddy.array(values, bool)
        assert (flags.any(), flags.all()) == (any(known), all(known))


@pytest.mark.parametrize("name", ["sum", "min", "mean", "count", "count_distinct", "last"])
def test_accumulators_merge_by_group(name):
    random = np.random.default_rng(1)
    values = pa.array(random.integers(-50, 50, 3000), mask=random.random(3000) < 0.2)
    groups = random.integers(0, 7, 3000)
    table = pa.table({"v": values, "g": groups}).group_by("g", use_threads=False)
    expected = table.aggregate([("v", name)]).sort_by("g")[f"v_{name}"].to_pylist()

    first = eddy.Accumulator(name, "i64").grow(7).add(values[:1000], groups[:1000])
    second = eddy.Accumulator(name, int, groups=7).add(values[1000:2000], groups[1000:2000])
    third = eddy.Accumulator(name, int, groups=7).add(values[2000:], 6 - groups[2000:])
    first.merge(pickle.loads(pickle.dumps(second))).merge(third.partials(), range(6, -1, -1))
    assert first.finish().to_pylist() == pytest.approx(expected)


def test_accumulators_refuse_what_does_not_fit():
    total = eddy.Accumulator("sum", "i8").add([1, 2]).add([], [])
    assert (total.merge(total).finish()[0], total.groups) == (6, 1)
    with pytest.raises(TypeError):
        total.add(np.array([1.5]))
    with pytest.raises(ValueError):
        total.merge(eddy.Accumulator("min", "i8"))
    with pytest.raises(IndexError):
        eddy.Accumulator("sum", int).add([1], [1])
