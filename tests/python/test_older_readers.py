"""Values on which older releases of Vortex fail unless the writer takes care."""

import datetime
import random

import eddy
import pyarrow as pa
import pytest

import vortex_reads
from test_other_releases import RELEASES, python_with, run

END_OF_TIME = datetime.datetime(9999, 12, 31, 23, 59, 59)
ROWS = 4096


def far_instants():
    """Constant throughout, in some chunks only, and only as the greatest value of every zone."""
    starts = [datetime.datetime(2020, 1, 1, microsecond=row) for row in range(ROWS)]
    columns = {
        "not_a_time": pa.array([-(2**63)] * ROWS, pa.timestamp("ns")),
        "always": [END_OF_TIME] * ROWS,
        "later": starts[:1024] + [END_OF_TIME] * (ROWS - 1024),
        "often": [END_OF_TIME if row % 2 else start for row, start in enumerate(starts)],
    }
    return pa.table(columns | {"row": range(ROWS)})


def repeats_with_nulls():
    values = [None, 1, 9_999_999, -5_000_000] * (ROWS // 4)
    return pa.table({"price": pa.array(values, pa.decimal128(9, 2)), "count": values})


def falling_outliers():
    """Above a frame of reference, with two patches in each chunk, of which the second is less."""
    outliers = {5: 2**50, 700: 2**49}
    values = [outliers.get(row % 1024, -(10**9) + row * 7919 % 65521) for row in range(ROWS)]
    return pa.table({"value": values})


def repeated_reals():
    """Full-precision floats, a few of which are of other magnitudes, repeated among nulls."""
    rng = random.Random(1)
    entries = [(1 + rng.random()) * (7.0**index if index < 20 else 1) for index in range(1500)]
    values = [None if rng.random() < 0.1 else rng.choice(entries) for _ in range(2 * ROWS)]
    return pa.table({"value": values})


def write(table, path, reader):
    eddy.write(table, path, oldest_reader=reader, chunk_rows=1024, zone_rows=1024, sync=False)
    assert pa.table(eddy.open(path)) == table
    with pa.ipc.new_file(path.with_suffix(".arrow"), table.schema) as twin:
        twin.write_table(table)


def ids_in(nodes):
    return {node.id for node in nodes}.union(*(ids_in(node.children) for node in nodes))


def layouts_in(nodes):
    layouts = [node for node in nodes if node.is_layout]
    return {node.id for node in layouts}.union(*(layouts_in(node.children) for node in layouts))


def test_a_far_instant_is_not_stored_as_a_constant(tmp_path):
    path = tmp_path / "far.vortex"
    write(far_instants(), path, None)
    for constant in eddy.open(path).inspect()[:2]:
        assert "vortex.constant" not in ids_in(constant.storage)
        assert constant.size < ROWS // 2
    assert vortex_reads.read(path) == far_instants()


@pytest.mark.parametrize(
    ("reader", "is_shared"), [("0.36", False), ("0.57", False), ("0.58", True)]
)
def test_null_is_no_entry_of_a_dictionary_for_early_releases(tmp_path, reader, is_shared):
    path = tmp_path / "repeats.vortex"
    write(repeats_with_nulls(), path, reader)
    for column in eddy.open(path).inspect():
        assert ("vortex.dict" in layouts_in(column.storage)) == is_shared


@pytest.mark.parametrize(("reader", "has_sequence"), [("0.44", False), ("0.45", True)])
def test_no_sequence_falls_for_releases_that_take_its_step_as_unsigned(
    tmp_path, reader, has_sequence
):
    path = tmp_path / "falling.vortex"
    eddy.write(pa.table({"value": range(ROWS, 0, -1)}), path, oldest_reader=reader, sync=False)
    assert ("vortex.sequence" in ids_in(eddy.open(path).inspect()[0].storage)) == has_sequence


@pytest.mark.parametrize(("reader", "is_used"), [("0.57", False), ("0.58", True)])
def test_entries_do_not_use_alprd_for_early_releases(tmp_path, reader, is_used):
    path = tmp_path / "reals.vortex"
    eddy.write(repeated_reals(), path, oldest_reader=reader, sync=False)
    ids = ids_in(eddy.open(path).inspect()[0].storage)
    assert "vortex.dict" in ids
    assert ("vortex.alprd" in ids) == is_used


@pytest.mark.skipif(not RELEASES, reason="EDDY_RELEASES names no release to install")
@pytest.mark.parametrize("release", RELEASES or ["(none named)"])
def test_an_older_release_reads_them(tmp_path, release):
    write(far_instants(), tmp_path / "far.vortex", release)
    write(repeats_with_nulls(), tmp_path / "repeats.vortex", release)
    write(falling_outliers(), tmp_path / "outliers.vortex", release)
    run(python_with(release), vortex_reads.__file__, tmp_path)
