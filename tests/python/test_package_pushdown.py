"""DuckDB, Polars and pyarrow get from a file the rows that they get from the same table in memory.

EDDY_HOST_FILTERS sets how many random filters go through each, and EDDY_HOST_SEED their seed.
"""

import datetime as dt
import functools
import math
import os
import pickle
import random
from decimal import Decimal

import duckdb
import eddy
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest
from eddy import _dataset
from support import assert_same, work_of

import host_filters

FILTERS = int(os.environ.get("EDDY_HOST_FILTERS", 1000))
SEED = int(os.environ.get("EDDY_HOST_SEED", 1))
COUNT = 4096


def stored(table, folder, **options):
    eddy.write(table, folder / "table.vortex", sync=False, **options)
    return eddy.open(folder / "table.vortex")


def public_dataset(file):
    """As a release of DuckDB whose own interface we do not know would see it."""
    return _dataset.Dataset(file.to_dataset()._rows)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    table = host_filters.make_table(SEED)
    folder = tmp_path_factory.mktemp("awkward")
    return table, stored(table, folder, zone_rows=host_filters.ZONE_ROWS)


def check_random_filters(host, count, ours, theirs, least_pushed):
    """`theirs` answers many filters at once, which is faster, with None for any that it refuses."""
    rng = random.Random(SEED)
    checked = pushed = partial = 0
    while checked < count:
        filters = [host_filters.random_filter(rng, host) for _ in range(min(50, count - checked))]
        for filter, expected in zip(filters, theirs(filters), strict=True):
            if expected is None:
                continue
            actual, work = work_of(functools.partial(ours, filter))
            assert actual == expected, filter
            checked += 1
            pushed += work["zones_checked"] + work["values_tested"] > 0
            partial += 0 < len(expected) < host_filters.ROWS
    assert partial > count * 0.6
    assert pushed > count * least_pushed


def true_rows(truths):
    """For each column of booleans, the positions where it is true, which are the rows' ids."""
    return [pc.indices_nonzero(column).to_pylist() for column in pa.table(truths).columns]


@pytest.mark.parametrize("route", ["own", "dataset"])
def test_random_filters_through_duckdb(awkward, route):
    table, file = awkward
    connection = duckdb.connect(config={"threads": 1})
    connection.register("memory", table)
    connection.register("file", file.to_dataset() if route == "own" else public_dataset(file))

    def ours(sql):
        return [id for (id,) in connection.execute(f"SELECT id FROM file WHERE {sql}").fetchall()]

    def theirs(filters):
        truths = ", ".join(f"{sql} AS f{index}" for index, sql in enumerate(filters))
        return true_rows(connection.sql(f"SELECT {truths} FROM memory"))

    count = FILTERS if route == "own" else FILTERS // 4
    check_random_filters(host_filters.Sql(), count, ours, theirs, 0.4)


def test_random_filters_through_pyarrow(awkward):
    table, file = awkward
    memory = ds.dataset(table)

    def rows_of(dataset, filter):
        return dataset.to_table(["id"], filter, use_threads=False)["id"].to_pylist()

    def theirs(filters):
        for filter in filters:
            try:
                yield rows_of(memory, filter)
            except pa.ArrowInvalid as error:  # It cannot compare some numbers of two types.
                assert "not in range" in str(error) or "Precision is not great enough" in str(error)
                yield None

    ours = functools.partial(rows_of, file.to_dataset())
    check_random_filters(host_filters.Arrow(), FILTERS, ours, theirs, 0.6)


def test_random_filters_through_polars(awkward):
    table, file = awkward
    lazy, memory = file.to_polars(), pl.DataFrame(table)

    def ours(filter):
        return lazy.filter(filter).select("id").collect()["id"].to_list()

    def theirs(filters):
        return true_rows(memory.select(filter.alias(f"f{n}") for n, filter in enumerate(filters)))

    check_random_filters(host_filters.Polars(), FILTERS, ours, theirs, 0.5)


@pytest.fixture(scope="module")
def connection():
    return duckdb.connect()


@pytest.fixture(scope="module")
def ascending(tmp_path_factory):
    """Every column ascends, and layouts that DuckDB keeps filters from lie beside them."""
    ids = pa.array(range(COUNT), pa.int32())
    words = pa.array([f"w{row:05}" for row in range(COUNT)])
    table = pa.table(
        {
            "id": ids,
            "f": ids.cast(pa.float64()),
            "text": words,
            "view": words.cast(pa.string_view()),
            "word": pa.array([f"k{row // 64:02}" for row in range(COUNT)]).dictionary_encode(),
            "runs": pc.run_end_encode(pc.divide(ids, 64)),
            "price": ids.cast(pa.decimal128(15, 2)),
            "day": ids.cast(pa.date32()),
            "moment": ids.cast(pa.int64()).cast(pa.timestamp("s", "UTC")),
            "point": pa.StructArray.from_arrays([ids], ["x"]),
            "items": pa.array([[row] for row in range(COUNT)], pa.list_view(pa.int64())),
            "gaps": pa.array([None, *range(1, COUNT)]),
        }
    )
    # Files have no zone maps beneath a nullable struct.
    fields = [field.with_nullable(field.name != "point") for field in table.schema]
    table = pa.table(table.columns, schema=pa.schema(fields))
    return stored(table, tmp_path_factory.mktemp("ascending"), zone_rows=64)


DAY, MOMENT = dt.date(1970, 1, 4), dt.datetime(1970, 1, 1, 0, 0, 3, tzinfo=dt.UTC)
LAST = list(range(COUNT - 2, COUNT))
f, c = pc.field, pl.col
USUAL = [
    ("id = 7", f("id") == 7, c("id") == 7, [7]),
    ("id IN (7, 90)", f("id").isin([7, 90]), c("id").is_in([7, 90]), [7, 90]),
    ("id BETWEEN 5 AND 6", (f("id") >= 5) & (f("id") <= 6), c("id").is_between(5, 6), [5, 6]),
    ("NOT (id >= 2)", ~(f("id") >= 2), ~(c("id") >= 2), [0, 1]),
    ("id < 1 OR f = 9", (f("id") < 1) | (f("f") == 9), (c("id") < 1) | (c("f") == 9), [0, 9]),
    ("f < 1.5", f("f") < 1.5, c("f") < 1.5, [0, 1]),
    ("f > 4093.5", f("f") > 4093.5, c("f") > 4093.5, LAST),
    ("text = 'w00003'", f("text") == "w00003", c("text") == "w00003", [3]),
    ("view = 'w00003'", f("view") == "w00003", c("view") == "w00003", [3]),
    ("word = 'k01'", f("word") == "k01", c("word") == "k01", list(range(64, 128))),
    ("runs = 1", f("runs") == 1, c("runs") == 1, list(range(64, 128))),
    ("price < 1.5", f("price") < Decimal("1.5"), c("price") < Decimal("1.5"), [0, 1]),
    (f"day = '{DAY}'", f("day") == DAY, c("day") == DAY, [3]),
    (f"moment < '{MOMENT}'", f("moment") < MOMENT, c("moment") < MOMENT, [0, 1, 2]),
    ("point.x = 3", f("point", "x") == 3, c("point").struct.field("x") == 3, [3]),
    ("gaps IS NULL", f("gaps").is_null(), c("gaps").is_null(), [0]),
    (
        "id < 4 AND id % 2 = 1",
        (f("id") < 4) & (pc.bit_wise_and(f("id"), pc.scalar(1)) == 1),
        (c("id") < 4) & (c("id") % 2 == 1),
        [1, 3],
    ),
]


@pytest.mark.parametrize(("sql", "arrow", "polars", "expected"), USUAL, ids=[u[0] for u in USUAL])
def test_usual_filters_skip_zones(ascending, connection, sql, arrow, polars, expected):
    def through_duckdb(dataset):
        connection.register("t", dataset)
        return [row for (row,) in connection.execute(f"SELECT id FROM t WHERE {sql}").fetchall()]

    routes = {
        "DuckDB": lambda: through_duckdb(ascending.to_dataset()),
        "DuckDB's datasets": lambda: through_duckdb(public_dataset(ascending)),
        "pyarrow": lambda: ascending.to_dataset().to_table(["id"], arrow)["id"].to_pylist(),
        "Polars": lambda: ascending.to_polars().filter(polars).collect()["id"].to_list(),
    }
    for name, route in routes.items():
        rows, work = work_of(route)
        assert rows == expected, name
        if (name, sql) != ("DuckDB's datasets", "f > 4093.5"):  # It keeps that one to itself.
            assert work["zones_skipped"] >= COUNT // 64 - 2, name


def test_only_the_columns_and_rows_asked_for_are_read(ascending):
    dataset, frame = ascending.to_dataset(), ascending.to_polars()
    _, one = work_of(lambda: ascending.scan(["f"]).to_arrow())
    for route in (
        lambda: duckdb.connect().register("t", dataset).sql("SELECT sum(f) FROM t").fetchall(),
        lambda: dataset.to_table(["f"]),
        lambda: frame.select("f").collect(),
    ):
        assert 0 < work_of(route)[1]["values_decoded"] <= one["values_decoded"]
    for route in (lambda: dataset.head(3, ["f"]), lambda: frame.select("f").head(3).collect()):
        rows, work = work_of(route)
        assert len(rows) == 3
        assert work["values_decoded"] < one["values_decoded"] / 2
    assert work_of(dataset.count_rows)[1]["reads"] == 0


def test_polars_limits_rows_before_it_filters(ascending):
    frame = ascending.to_polars()
    assert frame.head(100).filter(c("id") > 97).collect()["id"].to_list() == [98, 99]
    assert frame.filter(c("id") > 97).head(2).collect()["id"].to_list() == [98, 99]
    assert frame.head(10 * COUNT).select(pl.len()).collect().item() == COUNT
    assert frame.filter(c("id") < 0).collect().schema == frame.collect_schema()


def test_a_polars_enum_keeps_its_order(tmp_path):
    sizes = pl.Enum(["small", "medium", "large"])
    frame = pl.DataFrame({"size": pl.Series(["large", "small", None, "medium"], dtype=sizes)})
    lazy = stored(frame, tmp_path).to_polars()
    for filter in (c("size") < "large", c("size") == "small", c("size").is_in(["large"])):
        assert lazy.filter(filter).collect().equals(frame.filter(filter))


def test_each_host_has_its_own_floats(tmp_path):
    file = stored(pa.table({"f": [0.0, -0.0, -math.nan]}), tmp_path)
    dataset, frame = file.to_dataset(), file.to_polars()
    relation = duckdb.sql("FROM dataset")
    counts = [len(relation.filter(f"f {test} 0").fetchall()) for test in "=<>"]
    assert counts == [2, 0, 1]
    tests = (c("f") == 0, c("f") < 0, c("f") > 0)
    assert [frame.filter(test).collect().height for test in tests] == [2, 0, 1]
    tests = (f("f") == 0, f("f") < 0, f("f") > 0, f("f").isin([0.0]))
    assert [dataset.count_rows(test) for test in tests] == [2, 0, 0, 1]


def test_duckdb_reads_files_and_scans(ascending):
    scan = ascending.scan("id", "id < 4")
    assert duckdb.sql("SELECT count(*), max(text) FROM ascending").fetchall() == [(COUNT, "w04095")]
    assert duckdb.sql("SELECT sum(a.id * b.id) FROM scan a, scan b").fetchall() == [(36,)]
    assert len(scan.schema) == 1


def test_a_field_of_the_null_type(tmp_path):
    table = pa.table({"a": [0, 1], "b": [{"x": None}, {"x": None}]})
    assert stored(table, tmp_path).to_dataset().to_table(filter=f("a") == 1) == table[1:]


def test_layouts_that_pyarrow_cannot_filter_become_plain(tmp_path):
    waits = pa.array([1, 1, None], pa.duration("ms"))
    words = pa.array(["a", "b", "a"])
    table = pa.table(
        {
            "waits": pc.run_end_encode(waits),
            "inner": pa.StructArray.from_arrays([words.dictionary_encode(), waits], ["w", "d"]),
            "views": pa.array([["a"], None, []], pa.large_list_view(pa.string_view())),
        }
    )
    plain = {
        "waits": waits,
        "inner": pa.StructArray.from_arrays([words, waits], ["w", "d"]),
        "views": pa.array([["a"], None, []], pa.large_list(pa.string())),
    }
    dataset = stored(table, tmp_path).to_dataset()
    assert dataset.to_table() == pa.table(plain)
    assert dataset.scanner().to_reader().read_all() == pa.table(plain)
    assert dataset.count_rows(f("waits") == waits[0]) == 2


PARTLY_PUSHED = (f("i8") > 0) & (pc.bit_wise_and(f("id"), pc.scalar(1)) == 1)


@pytest.mark.parametrize("filter", [None, f("i8") > 0, PARTLY_PUSHED, f(0) < 99, pc.scalar(False)])
@pytest.mark.parametrize(
    "columns", [None, [], ["text", "id"], ["id", "id"], ["point.x"], {"n": f("id") + 1}]
)
def test_members_agree_with_pyarrow(awkward, columns, filter):
    table, file = awkward
    dataset = file.to_dataset()
    expected = ds.dataset(table).to_table(columns, filter)
    scanner = dataset.scanner(columns=columns, filter=filter, batch_size=50)
    batches = list(dataset.to_batches(columns, filter, 50))
    assert all(len(batch) <= 50 for batch in batches)
    assert scanner.projected_schema == expected.schema
    assert dataset.count_rows(filter) == len(expected)
    assert_same(pa.Table.from_batches(batches, expected.schema), expected)
    assert_same(scanner.to_reader().read_all(), expected)
    assert_same(dataset.scanner(columns, filter).to_reader().read_all(), expected)
    assert_same(dataset.head(7, columns, filter), expected[: min(7, len(expected))])
    assert sum(len(tagged.record_batch) for tagged in scanner.scan_batches()) == len(expected)
    if len(expected) and columns != []:
        assert_same(dataset.take([5, 1, 5], columns, filter), expected.take([5, 1, 5]))
    if filter is not None:
        assert_same(dataset.filter(filter).to_table(columns), expected)


def test_what_pyarrow_does_in_cpp_sees_the_rows(awkward, tmp_path):
    table = awkward[0].select(["id", "word", "i8"])
    dataset = stored(table, tmp_path).to_dataset().filter(f("id") < 5)
    expected = table[:5]
    assert_same(ds.Scanner.from_dataset(dataset).to_table(), expected)
    assert ds.dataset([dataset, dataset]).count_rows() == 10
    assert_same(dataset.sort_by([("id", "descending")]).to_table(), expected.take([4, 3, 2, 1, 0]))
    other = ds.dataset(pa.table({"id": pa.array([3, 9], pa.int32()), "z": [1, 2]}))
    assert dataset.join(other, "id", join_type="inner").to_table()["z"].to_pylist() == [1]
    assert other.join(dataset, "id", join_type="inner").count_rows() == 1
    assert dataset.replace_schema(table.select(["id"]).schema).to_table() == expected.select(["id"])
    assert dataset.partition_expression.equals(pc.scalar(True))
    for index, data in enumerate([dataset, dataset.scanner()]):
        ds.write_dataset(data, tmp_path / f"copy{index}", format="parquet")
        assert_same(ds.dataset(tmp_path / f"copy{index}").to_table(), expected)
    assert_same(pickle.loads(pickle.dumps(dataset)).to_table(), expected)


def test_mistakes_raise_as_in_pyarrow(awkward):
    dataset = awkward[1].to_dataset()
    with pytest.raises(pa.ArrowInvalid, match="nothing"):
        dataset.to_table(["nothing"])
    with pytest.raises(pa.ArrowNotImplementedError):
        dataset.to_table(filter=f("text") > 1)
    with pytest.raises(TypeError):
        dataset.to_table(filter="id > 1")
    with pytest.raises(IndexError):
        dataset.take([host_filters.ROWS])


def test_partition_folders_prune(tmp_path):
    for year in (2023, 2024, 2025):
        (tmp_path / f"year={year}").mkdir()
        table = pa.table({"n": [year * 10 + row for row in range(3)]})
        eddy.write(table, tmp_path / f"year={year}" / "part.vortex", sync=False)
    file = eddy.open(tmp_path)
    dataset, expected = file.to_dataset(), [20240, 20241, 20242]
    connection = duckdb.connect().register("t", dataset)
    for route in (
        lambda: [n for (n,) in connection.sql("SELECT n FROM t WHERE year = 2024").fetchall()],
        lambda: dataset.to_table(filter=f("year") == 2024)["n"].to_pylist(),
        lambda: file.to_polars().filter(year=2024).collect()["n"].to_list(),
    ):
        rows, work = work_of(route)
        assert rows == expected
        assert work["segments_read"] <= 1
    assert [fragment.count_rows() for fragment in dataset.get_fragments()] == [3, 3, 3]
    (fragment,) = dataset.get_fragments(f("year") == 2024)
    fragment = pickle.loads(pickle.dumps(fragment))
    assert fragment.to_table(columns=["n"])["n"].to_pylist() == expected
    assert fragment.head(1, ["n"]) == fragment.take([0], ["n"]) == pa.table({"n": [20240]})
