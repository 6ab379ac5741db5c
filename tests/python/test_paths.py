"""Globs, folders and Hive partitions, through `eddy query`."""

import json
import random
import shutil
from datetime import date, datetime

import duckdb
import eddy
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import vortex_reads
from terminal import call


@pytest.fixture
def put(tmp_path):
    def write(path, **columns):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        eddy.write(pa.table(columns or {"name": [path]}), tmp_path / path)

    return write


@pytest.fixture
def query(command, tmp_path):
    def run(*words, status=0):
        done = call(command, "query", *words, "--format=json", cwd=tmp_path, status=status)
        return done.stderr if status else json.loads(done.stdout)

    return run


def test_globs_and_folders(put, query, tmp_path):
    files = ["t/a.vortex", "t/b1.vortex", "t/s/c.vortex", "t/s/u/é.vortex", "t/w[1]/d.vortex"]
    for path in [*files, "t/.hidden.vortex", "t/_temporary/e.vortex", "t/.git/f.vortex", "v/00_0"]:
        put(path)
    (tmp_path / "t/_SUCCESS").touch()
    (tmp_path / "v/_SUCCESS").touch()
    (tmp_path / "t/s/README.md").write_text("notes")
    (tmp_path / "t/s/u/loop").symlink_to("..")
    for pattern, expected in {
        "t": files,
        "t/": files,
        "t/*": files,
        "t/**": files,
        "**/*.vortex": files,
        "t/*.vortex": files[:2],
        "t/?.vortex": files[:1],
        "t/[a-b][!x].vortex": files[1:2],
        "t/**/u/?.vortex": files[3:4],
        "t/**/**/c*x": files[2:3],
        "t/s*": files[2:4],
        "t/w[1]": files[4:],
        "t/w[1]/*.vortex": files[4:],
        "t/.h*": ["t/.hidden.vortex"],
        "v": ["v/00_0"],
    }.items():
        assert [row["name"] for row in query(pattern)] == expected, pattern
    assert [row["name"] for row in query("v", "t/a*")] == ["v/00_0", files[0]]
    assert "no file matches t/z*" in query("t/z*", status=1)
    (tmp_path / "empty").mkdir()
    assert "has no files" in query("empty", status=1)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["-5", "0", str(2**63 - 1), "NULL"], [-5, 0, 2**63 - 1, None]),
        (["1", str(2**63)], ["1", str(2**63)]),
        (["08001", "1"], ["08001", "1"]),
        (["1.5", "1.50"], ["1.5", "1.50"]),
        (["false", "true", "__HIVE_DEFAULT_PARTITION__"], [False, True, None]),
        (["2024-02-29"], [date(2024, 2, 29)]),
        (["2023-02-29"], ["2023-02-29"]),
        (["2024-01-02 03%3A04%3A05.5"], [datetime(2024, 1, 2, 3, 4, 5, 500_000)]),
        (["S%C3%A3o", "a%2Fb=c", "100%", "NULL", ""], ["São", "a/b=c", "100%", "NULL", ""]),
        (["%FF", "a"], [b"\xff", b"a"]),
    ],
)
def test_partition_types_lose_nothing(command, put, tmp_path, texts, values):
    for number, text in enumerate(texts):
        put(f"t/{number}/k={text}/part.vortex")
    call(command, "convert", "t", "out.vortex", cwd=tmp_path)
    actual = vortex_reads.read(tmp_path / "out.vortex")["k"].to_pylist()
    assert [(type(value), value) for value in actual] == [(type(value), value) for value in values]


def test_random_filters_agree_with_duckdb(query, tmp_path):
    chance = random.Random(1)
    table = pa.table(
        {
            "id": range(200),
            "year": [chance.choice([2022, 2023, 2024, None]) for _ in range(200)],
            "city": [chance.choice(["São Paulo", "a/b", "Lima", None]) for _ in range(200)],
            "open": [chance.choice([True, False]) for _ in range(200)],
        }
    )
    keys = ["year", "city", "open"]
    ds.write_dataset(
        table, tmp_path / "t", format="parquet", partitioning=keys, partitioning_flavor="hive"
    )
    for path in tmp_path.rglob("*.parquet"):
        eddy.write(pq.ParquetFile(path).read(), path.with_suffix(".vortex"))
    tests = [
        *("year = 2023", "year > 2022", "year IS NULL", "year IN (2022, NULL)", "YEAR % 2 = 0"),
        *("city LIKE 'S%'", "city <> 'a/b'", "city IS NOT NULL", "open", "open = false"),
        *("id < 50", "id + year > 2100", "year = 1999"),
    ]

    def condition(depth):
        if depth == 0 or chance.random() < 0.2:
            return chance.choice(tests)
        joined = f"({condition(depth - 1)} {chance.choice(['AND', 'OR'])} {condition(depth - 1)})"
        return chance.choice(["", "NOT "]) + joined

    for where in [*tests, *(condition(3) for _ in range(40))]:
        expected = duckdb.from_arrow(table).filter(where).order("id").to_arrow_table().to_pylist()
        # Row numbers need every file, so the second prunes within the scan.
        for flags in ([], ["--row-index=at", "--select=id, year, city, open"]):
            rows = query("t", "--where", where, *flags)
            assert sorted(rows, key=lambda row: row["id"]) == expected, where


def test_files_that_are_ruled_out_stay_closed(command, put, query, tmp_path):
    put("t/year=2023/part.vortex", n=[1], old=[5])
    put("t/year=2024/part.vortex", n=[2, 3])
    assert query("t", "--where=year = 2024", "--select=old") == [{"old": None}] * 2
    assert query("t", "--where=year = 2024", "--select=i", "--row-index=i") == [{"i": 1}, {"i": 2}]
    words = ["t", "--where=n % 2 = 0 AND year = 2024", "--select=n", "--row-index=i", "--explain"]
    assert "leaving 2 of 3 rows" in call(command, "query", *words, cwd=tmp_path).stderr

    (tmp_path / "t/year=2023/part.vortex").write_text("damaged")
    assert query("t", "--where=n > 2 AND year > 2023") == [{"n": 3, "year": 2024}]
    assert query("t", "--where=NOT (n > 2 OR year < 2024)") == [{"n": 2, "year": 2024}]
    assert "year=2023" in query("t", "--where=n > 2 OR year > 2023", status=1)
    assert "year=2023" in query("t", "--where=year = 2024", "--no-pruning", status=1)


def test_partitions_that_are_also_stored(put, query, tmp_path):
    put("t/zip=10/part.vortex", Zip=["10"], n=[1])
    put("t/zip=9/part.vortex", Zip=["9"], n=[2])
    put("t/zip=8/part.vortex", n=[3])
    assert query("t", "--where=zip > '85'") == [{"Zip": "9", "n": 2}]
    assert query("t", "--select=zip") == [{"Zip": "10"}, {"Zip": "8"}, {"Zip": "9"}]
    put("t/zip=7/part.vortex", Zip=["7", "6"], n=[4, 5])
    assert "--no-partitions" in query("t", status=1)
    assert [row["Zip"] for row in query("t", "--no-partitions")] == ["10", "7", "6", None, "9"]
    shutil.rmtree(tmp_path / "t")
    put("t/k=1/k=2/part.vortex")
    assert "two values" in query("t", status=1)


def test_a_missing_partition_is_null(put, query):
    put("t/a=1/b=2/part.vortex", n=[1])
    put("t/c=3/part.vortex", n=[2])
    expected = [{"n": 1, "a": 1, "b": 2, "c": None}, {"n": 2, "a": None, "b": None, "c": 3}]
    assert query("t") == expected
    assert query("t/a=1/../c=3") == [{"n": 2, "c": 3}]
