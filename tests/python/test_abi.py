"""Programs that were compiled against one release's headers keep working. abi.txt only gains."""

import shutil

import pytest
from support import ROOT

import abi

RECORDED = abi.parse(abi.LISTING.read_text())


@pytest.fixture(scope="module")
def present():
    return abi.entries()


def test_nothing_is_lost_or_changed(present):
    assert abi.breaks(RECORDED, present) == {}


def test_all_that_is_public_is_recorded(present):
    assert present == RECORDED, "run `python tests/python/abi.py` to keep additions for good"
    assert set((ROOT / "cmake/symbols.txt").read_text().split()) <= present.keys()


def breaks_after(edits, folder):
    include = shutil.copytree(abi.INCLUDE, folder / "include")
    for header, old, new in edits:
        path = include / "eddy" / header
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return abi.breaks(RECORDED, abi.entries(include))


def appended(header, struct, member):
    return header, f"}} {struct};", f"{member}; }} {struct};"


def test_planted_breaks_are_found(tmp_path):
    edits = {
        "EDDY_EIO": ("status.h", "EDDY_EIO = 4", "EDDY_EIO = 40"),
        "EDDY_ELIMIT": ("status.h", "EDDY_ELIMIT = 10,", ""),
        "eddy_row_range.stop": ("scan.h", "uint64_t stop;", "double stop;"),
        "eddy_file_size": ("file.h", "uint64_t eddy_file_size", "uint32_t eddy_file_size"),
        "eddy_byte_sink": ("bytes.h", "*bytes, size_t size)", "*bytes, int size)"),
        "eddy_executor.submit": ("context.h", "(*run)(void *job)", "(*run)(int job)"),
        "eddy_aggregate_options.strict": ("aggregate.h", "bool strict;", "bool a; bool strict;"),
        "eddy_allocator.b": appended("context.h", "eddy_allocator", "void *b"),
        "eddy_storage_options.padded": appended("storage.h", "eddy_storage_options", "bool padded"),
    }
    knock_on = {"eddy_allocator", "eddy_aggregate_options.a", "eddy_aggregate_options.keep_nulls"}
    assert breaks_after(edits.values(), tmp_path).keys() == edits.keys() | knock_on


def test_additions_and_new_names_of_parameters_break_nothing(tmp_path):
    edits = [
        ("status.h", "} eddy_status;", "EDDY_ENEW = 1000, } eddy_status;"),
        ("file.h", "const eddy_file *file)", "const eddy_file *table)"),
        ("statistics.h", "uint64_t reserved[6];", "uint64_t taken; uint64_t reserved[5];"),
        appended("scan.h", "eddy_scan_options", "uint64_t added"),
        appended("cancel.h", "eddy_progress", "uint64_t added"),
    ]
    assert breaks_after(edits, tmp_path) == {}
