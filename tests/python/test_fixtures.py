"""Files that an earlier Eddy wrote still open, with their values, schemas and checksums."""

import eddy
import pyarrow as pa
import pytest

import vortex_reads
from fixture_files import FILES, FOLDER
from random_tables import assert_same_rows


def test_every_file_is_listed():
    assert sorted(path.name for path in FOLDER.iterdir()) == sorted(FILES)


@pytest.mark.parametrize("name", FILES)
def test_file_equals_its_formulas(name):
    make, options = FILES[name]
    expected, file = make(), eddy.open(FOLDER / name)
    assert pa.table(file).equals(expected, check_metadata=True)
    assert file.metadata == options.get("metadata", {})
    assert file.verify() == []
    assert_same_rows(vortex_reads.read(FOLDER / name), expected)


@pytest.mark.parametrize("name", ["default.vortex", "oldest_reader.vortex"])
def test_zone_maps_still_prune(name):
    scan = eddy.open(FOLDER / name).scan("id", "id = 7207")
    assert pa.table(scan).to_pylist() == [{"id": 7207}]
    assert scan.counters()["zones_skipped"] == 2


@pytest.mark.parametrize("name", FILES)
def test_checksums_still_find_damage(name):
    damaged = bytearray((FOLDER / name).read_bytes())
    damaged[20] ^= 1
    assert any("checksum" in finding.message for finding in eddy.open(damaged).verify())
