"""The DuckDB extension: paths, order, statistics, COPY, errors, and the manual's examples."""

import os
import re
import subprocess
import sys
import tarfile
import threading
from pathlib import Path

import duckdb
import eddy
import pyarrow as pa
import pytest
from support import ROOT

from duckdb_support import EXTENSION, connect, needs_extension, rows, rows_scanned, scans

pytestmark = needs_extension

LONG_ROWS = 300_000


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return connect()


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    """Several splits, written by several threads."""
    path = tmp_path_factory.mktemp("long") / "long.vortex"
    connect(threads=4).execute(f"""
        CREATE TABLE t AS SELECT i, hash(i) AS noise, 7 AS seven, NULL::INT AS nothing,
            ['north', NULL, 'a name too long to be inlined'][1 + (noise % 3)::INT] AS word
        FROM range({LONG_ROWS}) t(i);
        COPY t TO '{path}' (CHUNK_ROWS 32768)""")
    return path


def bytes_read(database, sql):
    def so_far():
        return int(Path("/proc/self/io").read_text().split()[1])

    before = so_far()
    rows(database, sql)
    return so_far() - before


def test_only_the_entry_point_is_exported():
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", EXTENSION]
    assert subprocess.check_output(command, text=True).split() == ["eddy_init_c_api_v2"]


def test_rows_keep_their_order_on_many_threads(long_file):
    database = connect(threads=4)
    assert pa.table(eddy.open(long_file).scan("i"))["i"].to_pylist() == list(range(LONG_ROWS))
    found = database.sql(f"SELECT i FROM '{long_file}' WHERE word = 'north'").fetchnumpy()["i"]
    expected = database.sql(f"FROM range({LONG_ROWS}) t(i) WHERE hash(i) % 3 = 0").fetchnumpy()["i"]
    assert (found == expected).all()
    assert rows(database, f"SELECT i FROM '{long_file}' LIMIT 2 OFFSET 250000") == [
        (250_000,),
        (250_001,),
    ]


def test_dictionaries_and_constants_are_handed_over_as_such(database, long_file):
    forms = "vector_type(word), vector_type(seven), vector_type(nothing), vector_type(noise)"
    assert rows(database, f"SELECT DISTINCT {forms} FROM '{long_file}'") == [
        ("DICTIONARY_VECTOR", "CONSTANT_VECTOR", "CONSTANT_VECTOR", "FLAT_VECTOR")
    ]
    totals = "SELECT count(word), max(word), sum(seven), count(nothing)"
    ((words,),) = rows(
        database, f"SELECT count(*) FROM range({LONG_ROWS}) WHERE hash(range) % 3 <> 1"
    )
    assert rows(database, f"{totals} FROM '{long_file}'") == [(words, "north", 7 * LONG_ROWS, 0)]


def test_only_the_columns_and_zones_needed_are_read(database, long_file):
    assert bytes_read(database, f"SELECT max(noise) FROM '{long_file}'") > 8 * LONG_ROWS
    assert bytes_read(database, f"SELECT max(word) FROM '{long_file}'") < 2 * LONG_ROWS
    assert bytes_read(database, f"SELECT noise FROM '{long_file}' WHERE i = 9") < 2 * LONG_ROWS


def test_a_filter_that_drops_little_is_left_to_duckdb(long_file):
    database = connect(threads=1)
    sql = f"SELECT count(*) FROM '{long_file}' WHERE noise > {2**60}"
    expected = rows(
        database, f"SELECT count(*) FROM range({LONG_ROWS}) WHERE hash(range) > {2**60}"
    )
    assert rows(database, sql) == expected
    assert expected[0][0] < rows_scanned(database, sql) < LONG_ROWS


def test_the_planner_knows_row_counts_and_the_lack_of_nulls(database, long_file):
    (scan,) = scans(database, f"SELECT max(i) FROM '{long_file}'")
    assert int(scan["extra_info"]["Estimated Cardinality"]) == LONG_ROWS
    assert scans(database, f"FROM '{long_file}' WHERE i IS NULL") == []
    assert rows_scanned(database, f"SELECT i FROM '{long_file}' WHERE word IS NULL") > 0


def test_a_scan_that_finds_nothing_lets_duckdb_interrupt_it(long_file):
    database = connect(threads=1)
    sql = f"SELECT count(*) FROM read_vortex({[str(long_file)] * 40}) WHERE word = 'east'"
    assert rows(database, sql) == [(0,)]
    assert rows_scanned(database, sql) == 40 * LONG_ROWS // 2**22


def test_an_interrupted_copy_leaves_no_file(database, tmp_path):
    has_started = threading.Event()
    endless = pa.RecordBatchReader.from_batches(
        pa.schema({"n": pa.int64()}),
        iter(lambda: has_started.set() or pa.record_batch({"n": range(4096)}), None),
    )
    database.register("endless", endless)
    stopper = threading.Thread(target=lambda: has_started.wait() and database.interrupt())
    stopper.start()
    with pytest.raises(duckdb.InterruptException):
        database.execute("COPY endless TO 't.vortex'")
    stopper.join()
    assert list(tmp_path.iterdir()) == []


def test_globs_lists_folders_and_partitions(database):
    database.execute("""
        CREATE TABLE t AS
        SELECT i, ['São Paulo', 'a=b/c', NULL][1 + i % 3] AS city, 2020 + i % 2 AS year
        FROM range(60) t(i);
        COPY t TO 'lake' (FORMAT vortex, PARTITION_BY (city, year))""")
    for source in ("'lake/*/*/*.vortex'", "'lake/**/*.vortex'", "read_vortex('lake')"):
        assert rows(database, f"FROM {source} ORDER BY i") == rows(database, "FROM t")
    assert rows_scanned(database, "FROM read_vortex('lake') WHERE year = 2021 AND city < 'T'") == 10
    plain = rows(database, "DESCRIBE FROM read_vortex('lake', hive_partitioning = false)")
    assert [column[0] for column in plain] == ["i"]


def test_files_come_in_the_order_listed_and_are_matched_by_name(database):
    database.execute("COPY (SELECT 1 AS a) TO 'one.vortex'")
    database.execute("COPY (SELECT 'x' AS b, 2 AS a) TO 'two.vx'")
    assert rows(database, "FROM read_vortex(['two.vx', 'one.vortex'])") == [("x", 2), (None, 1)]
    assert rows(database, "SELECT one.a, two.a FROM one.vortex, 'two.vx'") == [(1, 2)]
    assert rows(database, "FROM read_vortex(?)", "one.vortex") == [(1,)]


def test_no_rows(database):
    database.execute("COPY (SELECT 1 AS a, 'x' AS b LIMIT 0) TO 't.vortex'")
    assert rows(database, "SELECT count(*), max(b) FROM 't.vortex' WHERE a > 0") == [(0, None)]


def test_a_prepared_statement_reads_the_files_as_they_are_now(database):
    def write(select):
        database.execute(f"COPY ({select}) TO 't.vortex'")

    write("SELECT 1 AS a")
    database.execute("PREPARE total AS SELECT sum(a), count(a) FROM 't.vortex'")
    write("SELECT unnest([2, 3]) AS a")
    assert rows(database, "EXECUTE total") == [(5, 2)]
    for changed in ("SELECT 'x' AS a", "SELECT NULL::INT AS a"):
        write(changed)
        with pytest.raises(duckdb.InvalidInputException, match="prepare it again"):
            rows(database, "EXECUTE total")


def test_copy_options(database):
    database.execute("CREATE TABLE t AS SELECT 'row ' || i * i AS s FROM range(9000) t(i)")
    report = rows(database, "COPY t TO 'usual.vortex' (RETURN_STATS, THREADS 1)")
    usual_size = Path("usual.vortex").stat().st_size
    assert report[0][:3] == ("usual.vortex", 9000, usual_size)
    database.execute("COPY t TO 'small.vortex' (COMPACT, KV_METADATA {a: 'x', b: '\\xFF'::BLOB})")
    assert Path("small.vortex").stat().st_size < usual_size
    assert dict(eddy.open("small.vortex").metadata) == {"a": b"x", "b": b"\xff"}
    assert rows(database, "FROM 'small.vortex'") == rows(database, "FROM t")


@pytest.mark.parametrize("is_replacing", [False, True])
def test_a_failed_copy_changes_nothing(database, tmp_path, is_replacing):
    if is_replacing:
        database.execute("COPY (SELECT 1 AS a) TO 't.vortex'")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    failing = "SELECT if(range < 150000, range, error('stop')) AS a FROM range(200000)"
    with pytest.raises(duckdb.Error, match="stop"):
        database.execute(f"COPY ({failing}) TO 't.vortex'")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("sql", "kind", "said"),
    [
        ("FROM 'missing.vortex'", duckdb.IOException, "missing.vortex"),
        ("FROM 'none/*.vortex'", duckdb.IOException, "none/"),
        ("FROM 'text.vortex'", duckdb.InvalidInputException, "text.vortex"),
        ("FROM read_vortex([])", duckdb.BinderException, "at least one path"),
        ("FROM read_vortex(['a', NULL])", duckdb.BinderException, "none of them NULL"),
        ("FROM read_vortex(5)", duckdb.BinderException, "a path or a list"),
        ("FROM read_vortex('a' || chr(0))", duckdb.InvalidInputException, "NUL"),
        ("FROM read_vortex('a', hive_partitioning = NULL)", duckdb.BinderException, "true or"),
        ("COPY (SELECT 1) TO 'none/t.vortex'", duckdb.IOException, "none/"),
        ("COPY (SELECT 1) TO 't.vortex' (CODEC zstd)", duckdb.BinderException, "no option"),
        ("COPY (SELECT 1) TO 't.vortex' (ZONE_ROWS -1)", duckdb.BinderException, "positive"),
        ("COPY (SELECT 1) TO 't.vortex' (KV_METADATA 1)", duckdb.BinderException, "a struct"),
        ("COPY (SELECT 1) TO 't.vortex' (OLDEST_READER '0.1')", duckdb.Error, "0.36"),
    ],
)
def test_mistakes_are_duckdb_errors(database, sql, kind, said):
    Path("text.vortex").write_text("This is no Vortex file. " * 10)
    with pytest.raises(kind, match=said):
        rows(database, sql)
    assert rows(database, "SELECT 1") == [(1,)]


def test_damage_fails_the_query(database, long_file):
    content = bytearray(long_file.read_bytes())
    content[len(content) // 2] ^= 0xFF
    Path("damaged.vortex").write_bytes(content)
    with pytest.raises(duckdb.InvalidInputException, match="damaged.vortex"):
        rows(database, "SELECT max(COLUMNS(*)) FROM 'damaged.vortex'")


def test_duckdbs_limits_on_file_access_hold(database, tmp_path):
    (tmp_path / "open").mkdir()
    database.execute(f"""
        COPY (SELECT 1) TO 'open/t.vortex'; COPY (SELECT 2) TO 'closed.vortex';
        SET allowed_directories = ['{tmp_path}/open']; SET enable_external_access = false""")
    assert rows(database, f"FROM read_vortex('{tmp_path}/open/*.vortex')") == [(1,)]
    for sql in (
        f"FROM read_vortex('{tmp_path}/closed.vortex')",
        f"FROM read_vortex('{tmp_path}/open/../closed.vortex')",
        f"COPY (SELECT 3) TO '{tmp_path}/new.vortex'",
    ):
        with pytest.raises(duckdb.PermissionException, match="^Permission Error: Cannot"):
            rows(database, sql)


def test_the_examples_of_the_manual(database):
    Path("build").symlink_to(EXTENSION.parent)
    page = (ROOT / "docs" / "duckdb.md").read_text()
    examples = re.findall(r"```(python|sql)\n(.*?)```", page, re.DOTALL)
    assert len(examples) >= 3
    for language, code in examples:
        if language == "python":
            exec(code, {})
        else:
            database.execute(code).fetchall()


def test_headers_that_are_not_duckdbs_are_refused(tmp_path):
    (tmp_path / "duckdb_v2.h").write_text("int other;")
    with tarfile.open(tmp_path / "duckdb-2.0.1.tar.gz", "w:gz") as package:
        package.add(tmp_path / "duckdb_v2.h", "duckdb-2.0.1/src/include/duckdb_v2.h")
    done = subprocess.run(
        [sys.executable, ROOT / "tools" / "duckdb_headers.py", tmp_path / "headers"],
        env=os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "has another than DuckDB 2.0.1's" in done.stderr
    assert not (tmp_path / "headers").exists()
