"""Statistics never change a result."""

import functools

import eddy
import pyarrow as pa
import pytest
from support import PREVIEW_EDITION, SHARED

from predicates import ZONE_ROWS, awkward_table, check_predicates, check_summaries

RELEASES = SHARED / "data" / "releases"
MODES = {
    "default": {},
    "compact": {"compact": True},
    "preview": {"edition": PREVIEW_EDITION},
    "oldest": {"edition": "core2025.10.0"},
}

# pyarrow gives the right rows, so a scan without pruning is only a control.
check_pruning = functools.partial(check_predicates, unpruned_every=5)


@pytest.fixture(scope="module")
def table():
    return awkward_table(seed=1)


@pytest.mark.parametrize("mode", MODES)
def test_zones_of_a_fresh_file(vortex_file, table, mode):
    path = vortex_file(table, **MODES[mode])
    layout = b"vortex.stats" if mode == "oldest" else b"vortex.zoned"
    assert layout in path.read_bytes()
    assert check_pruning(path, table, seed=mode, count=150) > 300
    check_summaries(path, table)


@pytest.mark.parametrize("mode", ["default", "oldest"])
def test_statistics_of_whole_files(vortex_file, table, mode):
    """Each file is a few rows of one zone, so that its own statistics are as narrow."""
    parts = [table.slice(row, 40) for row in range(0, table.num_rows, ZONE_ROWS)]
    paths = [vortex_file(part, **MODES[mode]) for part in parts]
    assert check_pruning(paths, pa.concat_tables(parts), seed=mode, count=500) > 1000
    check_summaries(paths, pa.concat_tables(parts))
    for path, part in zip(paths, parts, strict=True):
        check_summaries(path, part)


@pytest.mark.parametrize("name", ["long", "numbers", "text", "times", "nested"])
@pytest.mark.parametrize("release", ["0.36.0", "0.48.0", "0.60.0", "0.76.0", "0.86.1", "0.95.0"])
def test_files_of_each_release(shared, release, name):
    path = RELEASES / release / f"{name}.vortex"
    twin = pa.ipc.open_file(RELEASES / "twins" / f"{name}.arrow").read_all()
    twin = twin.select(eddy.open(path).schema.names)
    if (release, name) == ("0.36.0", "nested"):
        twin = twin.drop_columns("struct_null")  # That release lost its nulls.
    skipped = check_pruning(path, twin, seed=release, count=25 if name == "long" else 100)
    assert skipped > 0 or name == "nested"
    check_summaries(path, twin)
