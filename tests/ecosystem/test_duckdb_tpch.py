"""The 22 TPC-H queries at a small scale, through the DuckDB extension and from Parquet."""

import runpy

import pytest
from support import ROOT

from duckdb_support import connect, needs_extension

pytestmark = needs_extension

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "bench")
    tpch = runpy.run_path(str(ROOT / "bench" / "tpch.py"))


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch")
    source = tpch["generate"](folder, "0.1")
    opened = {form: connect() for form in ("parquet", "vortex")}
    for form, database in opened.items():
        tpch["open_tables"](database, source, folder, form, rewrite=True)
    return opened


@pytest.mark.parametrize("name", [*(f"Q{number}" for number in range(1, 23)), "lookup"])
def test_the_answer_is_that_from_parquet(databases, name):
    sql = tpch["load_queries"](databases["parquet"])[name]
    expected = databases["parquet"].execute(sql).fetchall()
    assert expected
    assert tpch["are_equal"](databases["vortex"].execute(sql).fetchall(), expected)


def test_the_benchmark_tells_answers_apart():
    assert tpch["are_equal"]([(1, 0.1 + 0.2)], [(1, 0.3)])
    for other in ([(1, 0.3001)], [(2, 0.3)], [(1, None)], [(1, 0.3), (1, 0.3)], []):
        assert not tpch["are_equal"]([(1, 0.3)], other)
