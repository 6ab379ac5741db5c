"""The `eddy` command, on files that Vortex writes."""

import csv
import io
import json
import os
import re
import subprocess
import unicodedata
import uuid
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pytest
from support import assert_same

from terminal import on_screen

ROWS = 40_000
TEXTS = ["", "plain", 'a "b", c', "two\nlines\r\n", "\x00\x1b[31m\\", "日本語 é😀", "long " * 30]


@pytest.fixture(scope="module")
def run(command):
    def call(*arguments, status=0, stdout=subprocess.PIPE):
        words = [command, *map(str, arguments)]
        done = subprocess.run(words, stdout=stdout, stderr=subprocess.PIPE, timeout=60, check=False)
        done.stdout, done.stderr = (done.stdout or b"").decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    return call


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(1)

    def column(values, arrow_type=None):
        return pa.array(values, arrow_type, mask=random.random(ROWS) < 0.1)

    def integers(low, high, dtype=np.int64):
        return random.integers(low, high, ROWS, dtype=dtype)

    return pa.table(
        {
            "id": np.arange(ROWS),
            "flag": column(random.random(ROWS) < 0.5),
            "small": column(integers(-128, 128, np.int8)),
            "huge": column(integers(0, 2**64, np.uint64)),
            "single": column(random.random(ROWS, dtype=np.float32)),
            "double": column(random.normal(size=ROWS) * 10.0 ** integers(-30, 30)),
            "price": column(
                [Decimal(int(n)).scaleb(-2) for n in integers(-(10**6), 10**6)],
                pa.decimal128(15, 2),
            ),
            "text, quoted": column([TEXTS[n] for n in integers(0, len(TEXTS))]),
            "day": column(integers(-50_000, 50_000, np.int32), pa.date32()),
            "clock": column(integers(0, 86_400 * 10**6), pa.time64("us")),
            "stamp": column(integers(-(10**18), 10**18), pa.timestamp("ns")),
            "zoned": column(integers(0, 4 * 10**12), pa.timestamp("ms", "America/New_York")),
        }
    )


@pytest.fixture(scope="module")
def path(table, vortex_file):
    return vortex_file(table)


def read_csv(text, schema):
    return pyarrow.csv.read_csv(
        io.BytesIO(text.encode()),
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def read_jsonl(text, **options):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return [json.loads(line, parse_constant=refuse, **options) for line in text.split("\n")[:-1]]


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


def on_terminal(command, *arguments, columns, **environment):
    with on_screen(
        command, *arguments, streams=["stdout"], columns=columns, env=environment
    ) as screen:
        assert screen.finish() == 0
    return screen.text.split("\r\n")[:-1]


@pytest.mark.parametrize("threads", [1, 3])
def test_csv_reads_back_as_the_same_table(run, path, table, threads):
    text = run("query", path, "--format", "csv", "--threads", threads).stdout
    assert_same(read_csv(text, table.schema), table)


def test_json_lines_hold_the_same_values(run, path, table):
    rows = read_jsonl(run("query", path, "--format=jsonl").stdout, parse_float=Decimal)
    parsers = {
        "single": np.float32,
        "double": float,
        "day": date.fromisoformat,
        "clock": time.fromisoformat,
        "stamp": lambda text: int(np.datetime64(text, "ns").astype(np.int64)),
        "zoned": datetime.fromisoformat,
    }
    assert list(rows[0]) == table.column_names
    for field in table.schema:
        parse = parsers.get(field.name, lambda value: value)
        values = [None if row[field.name] is None else parse(row[field.name]) for row in rows]
        assert_same(pa.array(values, field.type), table[field.name])
    for row, expected in zip(rows, table["zoned"][:500].to_pylist(), strict=False):
        if expected is not None:
            assert datetime.fromisoformat(row["zoned"]).utcoffset() == expected.utcoffset()


def test_floats_print_as_python_does(run, vortex_file):
    values = [0.1, -0.0, 1e16, 1e-5, 5e-324, 1 / 3, 100.0, float("nan"), float("-inf")]
    path = vortex_file(pa.table({"x": values}))
    assert run("query", path, "--format", "csv").stdout.split() == ["x", *map(repr, values)]
    rows = read_jsonl(run("query", path, "--format", "jsonl").stdout)
    assert [row["x"] for row in rows] == [*values[:-2], "NaN", "-Infinity"]


def test_nested_values_are_json(run, vortex_file):
    count = 3000
    table = pa.table(
        {
            "list": [None if i % 7 == 0 else [*range(i % 5), None] for i in range(count)],
            "record": [
                None if i % 5 == 0 else {"n": i, 'a"b': [TEXTS[i % 7]] * (i % 3)}
                for i in range(count)
            ],
            "pair": pa.array([[i, -i] for i in range(count)], pa.list_(pa.int32(), 2)),
        }
    )
    path = vortex_file(table)
    assert read_jsonl(run("query", path, "--format", "jsonl").stdout) == table.to_pylist()
    rows = csv.DictReader(io.StringIO(run("query", path, "--format", "csv").stdout))
    parsed = [{name: json.loads(cell or "null") for name, cell in row.items()} for row in rows]
    assert parsed == table.to_pylist()


def test_rarer_types(run, vortex_file):
    identifier = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    wide = "-" + "1234567890" * 5 + ".0123456789"
    table = pa.table(
        {
            "nothing": pa.nulls(1),
            "binary": [b'a\x00\xff"\\'],
            "half": np.array([0.1], np.float16),
            "wide": pa.array([Decimal(wide)], pa.decimal256(70, 10)),
            "uuid": pa.array([identifier.bytes], pa.uuid()),
            "names": pa.array([[("a", 1), ("b", None)]], pa.map_(pa.string(), pa.int8())),
            "numbers": pa.array([[(1, "a")]], pa.map_(pa.int8(), pa.string())),
        }
    )
    text = run("query", vortex_file(table), "--format", "jsonl").stdout
    assert read_jsonl(text, parse_float=str) == [
        {
            "nothing": None,
            "binary": r"a\x00\xFF\x22\x5C",
            "half": "0.1",
            "wide": wide,
            "uuid": str(identifier),
            "names": {"a": 1, "b": None},
            "numbers": [{"key": 1, "value": "a"}],
        }
    ]


@pytest.mark.parametrize("pruning", [[], ["--no-pruning"]])
def test_select_where_and_limit(run, path, table, pruning):
    query = ["--select", "id, id * 2 AS twice", "--where=id >= 30000 AND small < 0", "--limit", 50]
    ids = table.filter((pc.field("id") >= 30_000) & (pc.field("small") < 0))["id"][:50]
    expected = pa.table({"id": ids, "twice": pc.multiply(ids, 2)})
    text = run("query", *query, *pruning, "--format", "csv", path).stdout
    assert_same(read_csv(text, expected.schema), expected)


def test_rows_come_in_the_order_asked(run, path):
    query = ["--rows", "39999,5,10..13,5,7..7", "--row-index", "place", "--select", "place, id"]
    rows = read_jsonl(run("query", path, *query, "--format", "jsonl").stdout)
    assert rows == [{"place": n, "id": n} for n in (39_999, 5, 10, 11, 12, 5)]


def test_several_files_are_one_table(run, vortex_file):
    first = vortex_file(pa.table({"a": [1, 2], "b": ["x", ""]}))
    second = vortex_file(pa.table({"b": [None, "z"], "a": [3, 4]}))
    assert run("query", first, second, "--format", "csv").stdout == 'a,b\n1,x\n2,""\n3,\n4,z\n'
    query = ["--select", "count(*) AS n, sum(a) AS total", "--format", "csv"]
    assert run("query", first, second, *query).stdout == "n,total\n4,10\n"
    clash = vortex_file(pa.table({"b": [1.5]}))
    assert str(clash) in run("query", first, clash, status=1).stderr


@pytest.mark.parametrize(("name", "text"), [("csv", "id\n"), ("jsonl", ""), ("table", "id\n--\n")])
def test_no_rows(run, path, name, text):
    assert run("query", path, "--select", "id", "--limit", 0, "--format", name).stdout == text


def test_explain_adds_only_to_stderr(run, path):
    query = ["query", path, "--where", "id = 7"]
    plain, explained = run(*query), run(*query, "--explain")
    assert (plain.stdout, plain.stderr) == (explained.stdout, "")
    assert "zones" in explained.stderr.lower()


def test_table_aligns_and_escapes(run, vortex_file):
    texts = ["日本", "a\n\x1b\u202e", None, "e\u0301"]
    path = vortex_file(pa.table({"te\txt": texts, "n": [1, -200, None, 4]}))
    assert run("query", path).stdout.split("\n") == [
        r"te\txt        |    n",
        r"--------------+-----",
        r"日本          |    1",
        r"a\n\x1B\u202E | -200",
        r"NULL          | NULL",
        "e\u0301             |    4",
        "",
    ]


def test_table_keeps_everything_off_a_terminal(run, vortex_file):
    texts = ["short"] * 2500 + ["x" * 5000]
    path = vortex_file(pa.table({"text": texts, "n": range(len(texts))}))
    lines = run("query", path).stdout.splitlines()[2:]
    assert [line.split() for line in lines] == [[text, "|", str(n)] for n, text in enumerate(texts)]


@pytest.mark.parametrize("columns", [40, 80, 200])
def test_table_fits_a_terminal(command, path, columns):
    lines = on_terminal(command, "query", path, "--limit=1500", columns=columns, NO_COLOR="1")
    assert max(map(width_of, lines)) <= columns
    assert not any("\x1b" in line for line in lines)
    assert lines[-2].startswith("1500 rows")
    assert "--format csv" in lines[-1]


def test_color_changes_nothing_else(command, path):
    colored = on_terminal(command, "query", path, "--limit=20", columns=100)
    plain = on_terminal(command, "query", path, "--limit=20", columns=100, NO_COLOR="1")
    assert colored != plain
    assert [re.sub("\x1b\\[\\d+m", "", line) for line in colored] == plain


@pytest.mark.parametrize("name", ["table", "csv"])
def test_a_closed_pipe_ends_quietly(run, path, name):
    reading, writing = os.pipe()
    os.close(reading)
    assert run("query", path, "--format", name, stdout=writing).stderr == ""
    os.close(writing)


@pytest.mark.parametrize("flags", [[], ["--format=jsonl"], ["--format=csv", "--limit=0"], ["-h"]])
def test_a_failing_write_is_reported(run, path, flags):
    with open("/dev/full", "wb") as full:
        assert "No space left" in run("query", path, *flags, stdout=full, status=1).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--wehre", "id > 1"], "did you mean '--where'?"),
        (["-limit=3"], "did you mean '--limit'?"),
        (["--zzz"], "unknown option '--zzz'; --help"),
        (["--to", "csv"], "query has no --to; did you mean '--format'?"),
        (["--trim"], "that is an option of 'eddy convert'"),
        (["--limit"], "needs a value"),
        (["--select", "--limit", "1"], "needs a value"),
        (["--limit", "-1"], "whole number"),
        (["--limit", "9" * 20], "whole number"),
        (["--threads", "0"], "from 1"),
        (["--explain=yes"], "takes no value"),
        (["--where", "id > 1", "--where", "id < 5"], "twice"),
        (["--format", "xml"], "table, vortex, csv"),
        (["--rows", "1,9..3"], "'9..3'"),
        (["--rows", "1,"], "--rows"),
        (["--rows", str(ROWS)], str(ROWS)),
        (["--select", "pirce"], "price"),
        (["--where", "id >"], "id >"),
        (["--where", "id + flag > 1"], "bool"),
    ],
)
def test_bad_usage_exits_with_2(run, path, flags, message):
    done = run("query", path, *flags, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_bad_data_exits_with_1(run, path, tmp_path):
    assert "absent" in run("query", tmp_path / "absent", status=1).stderr
    cut = tmp_path / "cut.vortex"
    cut.write_bytes(path.read_bytes()[:1000])
    assert "cut.vortex" in run("query", cut, status=1).stderr
    assert "zero" in run("query", path, "--select", "1 / id", status=1).stderr


def test_help_and_version(run):
    assert re.fullmatch(r"eddy \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "query" in run("--help").stdout
    assert run(status=2).stderr == run("--help").stdout
    assert "Examples:" in run("query", "--help").stdout
    assert run("help", "query").stdout == run("query", "--help").stdout
    assert "did you mean 'query'?" in run("qeury", status=2).stderr
    assert "FILE" in run("query", status=2).stderr
