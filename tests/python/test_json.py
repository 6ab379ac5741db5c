"""JSON through `eddy convert`, and text out and in again."""

import json
import os
import random
import struct
import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import eddy
import pyarrow as pa
import pytest

SEEDS = int(os.environ.get("EDDY_TEXT_SEEDS", "12"))
TEXTS = [
    *["", " ", " a", "a ", "plain", 'a "b"', '"', "a,b", "a;b", "a\tb", "a|b", "\\", 'a\\"'],
    *["two\nlines", "\r\n", "\r", "日本語 é😀", "\ufeffa", "#", "=1+1", "\x1b[0m", "long " * 30],
    *["NULL", "null", "NA", "N/A", "None", "\\N", "nan", "inf", "true", "false", "Y", "N", "no"],
    *["0", "1", "-1", "08001", "1.5", "1e5", "+4930123456", "01/02/2024", "Jan 5 2020", "10:30"],
]


def double(rng):
    if rng.random() < 0.1:
        return rng.choice([-0.0, 1e16, 5e-324, float("inf"), float("-inf"), float("nan")])
    return rng.choice([struct.unpack("<d", rng.randbytes(8))[0], rng.randrange(1000) / 8])


def moment(rng):
    return datetime(1900, 1, 1) + timedelta(microseconds=rng.randrange(6 * 10**15))


# A type, a first value that only it holds, and a maker of further values.
FLAT = [
    (pa.int64(), 5, lambda rng: rng.randrange(-(2**63), 2**63) >> rng.randrange(64)),
    (pa.float64(), 3.0, double),
    (pa.bool_(), True, lambda rng: rng.random() < 0.5),
    (pa.date32(), date(2024, 2, 29), lambda rng: moment(rng).date()),
    (pa.time64("us"), time(1, 2, 3, 4), lambda rng: moment(rng).time()),
    (pa.timestamp("us"), datetime.fromisoformat("2024-02-29 01:02:03.000004"), moment),
    (
        pa.timestamp("us", "UTC"),
        datetime(2024, 2, 29, 1, 2, 3, 4, UTC),
        lambda rng: moment(rng).replace(tzinfo=UTC),
    ),
    (
        pa.decimal128(38, 7),
        Decimal("12345678901234567890.1234567"),
        lambda rng: Decimal(rng.randrange(-(10**27), 10**27)).scaleb(-7),
    ),
]


def text_kind(rng):
    words = rng.sample(TEXTS, rng.choice([1, 2, 5]))
    return pa.string(), words[0], lambda rng: rng.choice(words)


def maybe(rng, make):
    return make(rng) if rng.random() < 0.8 else None


def any_kind(rng, depth):
    choice = rng.random()
    if depth == 0 or choice < 0.5:
        return text_kind(rng) if rng.random() < 0.5 else rng.choice(FLAT)
    if choice < 0.75:
        inner, first, make = any_kind(rng, depth - 1)
        return (
            pa.list_(inner),
            [first],
            lambda rng: [maybe(rng, make) for _ in range(rng.randrange(3))],
        )
    fields = {name: any_kind(rng, depth - 1) for name in rng.sample(TEXTS, 2)}
    return (
        pa.struct({name: kind[0] for name, kind in fields.items()}),
        {name: kind[1] for name, kind in fields.items()},
        lambda rng: {name: maybe(rng, kind[2]) for name, kind in fields.items()},
    )


def random_table(rng, depth):
    rows = rng.choice([1, 3, 40, 1500])
    columns = {}
    for index in range(rng.choice([1, 2, 7])):
        arrow_type, first, make = any_kind(rng, depth)
        values = [first, *(maybe(rng, make) for _ in range(rows - 1))]
        # A file in which every field has quotes says nothing by them, so one name needs none.
        name = rng.choice(["c", "a b", "a,b", 'é"', "a;b"]) if index > 0 else "c"
        columns[f"{name}{index}"] = pa.array(values, arrow_type)
    return pa.table(columns)


@pytest.fixture
def convert(command, tmp_path):
    def call(source, name, *flags):
        target = tmp_path / name
        target.unlink(missing_ok=True)
        words = [command, "convert", source, target, "--no-sync", *flags]
        done = subprocess.run(words, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode == 0, done.stderr
        return target

    return call


def rows_of(path):
    return pa.table(eddy.open(path).scan()).to_pylist()


def spelled(rows):
    """Unlike ==, this tells 1 from 1.0 and -0.0 from 0.0, and finds NaN equal to itself."""
    return json.dumps(rows, default=lambda value: [type(value).__name__, str(value)], indent=0)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
def test_text_out_and_in_again_is_the_same_table(convert, tmp_path, suffix):
    for seed in range(SEEDS):
        table = random_table(random.Random(f"{suffix}{seed}"), depth=3 if suffix == "jsonl" else 0)
        eddy.write(table, tmp_path / "first.vortex")
        text = convert(tmp_path / "first.vortex", f"table.{suffix}")
        again = rows_of(convert(text, "again.vortex"))
        is_same = spelled(again) == spelled(table.to_pylist())
        assert is_same, (seed, text.read_bytes()[:400], again[:3])


def test_pythons_parser_reads_what_is_written_back(convert, tmp_path):
    rows = [
        {"id": 2**64 - 1, "mixed": [1, "1", {"a": None}], "counts": {f"k{row}": row}}
        for row in range(400)
    ]
    source = tmp_path / "rows.json"
    source.write_text(json.dumps(rows, indent=2), encoding="utf-16")
    written = convert(convert(source, "rows.vortex"), "rows.jsonl")
    assert [json.loads(line) for line in written.read_text().splitlines()] == rows


def test_earthquakes_have_duckdbs_values(convert, shared, tmp_path):
    document = shared / "data/tables/earthquakes.json"
    features = json.loads(document.read_text("utf-8"))["features"]
    lines, array = tmp_path / "features.jsonl", tmp_path / "features.json"
    lines.write_text("".join(json.dumps(feature) + "\n" for feature in features))
    array.write_text(json.dumps(features, indent=1))
    for source in (document, lines, array):
        expected = duckdb.read_json(str(source)).to_arrow_table().to_pylist()
        # The one difference: DuckDB takes 128 bits for offsets of both signs, which i64 holds.
        for feature in expected[0].get("features", expected):
            assert feature["properties"]["tz"] % 1 == 0
            feature["properties"]["tz"] = int(feature["properties"]["tz"])
        is_same = spelled(rows_of(convert(source, "quakes.vortex"))) == spelled(expected)
        assert is_same, source.name


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_values_can_be_stored(convert, tmp_path, opening, closing):
    line = '{"a":' + opening * 60 + "1" + closing * 60 + "}\n"
    (tmp_path / "deep.jsonl").write_text(line)
    stored = convert(tmp_path / "deep.jsonl", "deep.vortex")
    assert convert(stored, "again.jsonl").read_text() == line


def test_sparse_columns_keep_each_value_in_its_row(command, tmp_path):
    rng = random.Random(3)
    makers = [int, lambda n: n / 8, lambda n: "x" * (n % 3), lambda n: n % 2 == 0, lambda n: [n]]
    keys = {f"k{index}": makers[index % len(makers)] for index in range(999)}
    rows = [{key: make(1) for key, make in keys.items()}]
    while len(rows) < 1500:
        chosen = rng.sample(list(keys), 2)
        rows += [{key: keys[key](rng.randrange(9)) for key in chosen}] * rng.choice([1, 1, 2, 70])
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    subprocess.run([command, "convert", "in.jsonl", "out.vortex", "-q"], cwd=tmp_path, check=True)
    assert eddy.open(tmp_path / "out.vortex").to_arrow().equals(pa.Table.from_pylist(rows))
