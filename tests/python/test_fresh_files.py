"""Files that the installed Vortex writes now, so that no sample file is needed."""

import functools
import re

import pytest
import samples
import vortex
from support import PREVIEW_EDITION, write_vortex

from reading import check_file

SEED = 20
TABLES = ("numbers", "text", "times", "nested", "long", "rare", "no_rows", "one_row")
MODES = {
    "default": {},
    "compact": {"compact": True},
    "preview": {"edition": PREVIEW_EDITION},
    "oldest": {"edition": "core2025.10.0"},
}
# The oldest edition has neither maps nor UUIDs.
CASES = [(name, mode) for name in TABLES for mode in MODES if (name, mode) != ("nested", "oldest")]


@pytest.fixture(scope="module")
def tables():
    return samples.tables(SEED)


@pytest.fixture(scope="module")
def path_of(tables, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh", numbered=False)

    @functools.cache
    def write(name, mode):
        return write_vortex(tables[name], folder / f"{name}.{mode}.vortex", **MODES[mode])

    return write


@pytest.mark.parametrize(("name", "mode"), CASES)
def test_file_equals_its_table(tables, path_of, name, mode):
    check_file(path_of(name, mode), tables[name])


def test_files_cover_the_encodings(path_of):
    """Asks Vortex what it chose, lest a change to the tables quietly leave an encoding out."""
    found = set()
    for name, mode in CASES:
        for chunk in vortex.open(str(path_of(name, mode))).scan():
            found.update(re.findall(r"\b(?:vortex|fastlanes)\.(\w+)", chunk.display_tree()))
    wanted = """alp alprd bitpacked bool constant datetimeparts decimal decimal_byte_parts delta
        dict ext fixed_size_list for fsst list listview map masked onpair pco primitive runend
        rle sequence sparse struct varbin widen zigzag zstd"""
    assert set(wanted.split()) - found == set()
