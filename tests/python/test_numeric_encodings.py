"""Vortex reads and filters every numeric encoding that Eddy writes."""

import eddy
import pyarrow as pa
import pytest
from support import assert_same

import numeric_shapes
from predicates import check_predicates
from test_other_releases import RELEASES, python_with, run

TABLE = numeric_shapes.make_table()


@pytest.mark.parametrize("name", TABLE.column_names[1 : 1 + (TABLE.num_columns - 1) // 3])
def test_each_column_gets_the_encoding_that_it_is_named_after(name):
    compressed = eddy.array(TABLE[name]).compress()
    encoding = compressed.encoding.split(".")[1]
    assert name == encoding or name.startswith(f"{encoding}_"), compressed.tree()


@pytest.mark.parametrize("options", [{}, {"compact": True}, {"oldest_reader": "0.36"}], ids=str)
def test_both_readers_give_the_right_rows(tmp_path, options):
    path = tmp_path / "shapes.vortex"
    eddy.write(TABLE, path, **options)
    assert_same(pa.table(eddy.open(path).scan()), TABLE)
    check_predicates(path, TABLE, seed=1, count=150)
    numeric_shapes.check_with_vortex(path, TABLE)


@pytest.mark.skipif(not RELEASES, reason="EDDY_RELEASES names no release to install")
@pytest.mark.parametrize("release", RELEASES or ["(none named)"])
def test_an_older_release_gives_the_right_rows(tmp_path, release):
    python = python_with(release)
    for compact in (False, True):
        path = tmp_path / f"{compact}.vortex"
        eddy.write(TABLE, path, compact=compact, oldest_reader=release.rpartition(".")[0])
        run(python, numeric_shapes.__file__, path)
