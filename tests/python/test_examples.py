"""Programs of examples/ that the guides quote, against DuckDB on the rows that Vortex reads."""

import duckdb
import pyarrow as pa
import pytest
from support import ROOT, assert_same

import vortex_reads
from terminal import call

SAMPLE = ROOT / "examples" / "lineitem.vortex"


@pytest.fixture(scope="module")
def lineitem():
    return duckdb.connect(config={"threads": 1}).from_arrow(vortex_reads.read(SAMPLE))


@pytest.fixture
def example(command):
    return lambda name, *words: call(command.parent / "examples" / name, *words).stdout.decode()


def test_extract(example, lineitem, tmp_path):
    select, where = "l_orderkey, l_comment", "l_quantity < 5"
    example("extract", SAMPLE, select, where, tmp_path / "out.vortex")
    expected = pa.table(lineitem.filter(where).project(select))
    assert_same(vortex_reads.read(tmp_path / "out.vortex"), expected)


def test_group_sums(example, lineitem):
    sums = lineitem.aggregate("l_linenumber, 2 * sum(l_quantity::BIGINT)").fetchall()
    expected = "".join(f"{group} {total}\n" for group, total in sorted(sums))
    assert example("group_sums", SAMPLE, SAMPLE) == expected


def test_fork_worker(example, lineitem):
    count = len(lineitem.filter("l_shipdate >= DATE '1994-01-01'"))
    assert example("fork_worker", SAMPLE) == f"{count} rows\n"


def test_first(example, lineitem, monkeypatch):
    monkeypatch.chdir(ROOT)
    counts = [int(line.removesuffix(" rows")) for line in example("first").splitlines()]
    assert sum(counts) == len(lineitem.filter("l_quantity < 24"))


def test_arrays(example, tmp_path):
    assert example("arrays", "city <> 'Oslo'", tmp_path / "out.vortex") == "20.5\n"
    rows = vortex_reads.read(tmp_path / "out.vortex").to_pydict()
    assert rows == {"city": ["Lima", "Quito", "Seoul"], "fare": [12.5, None, 8]}
