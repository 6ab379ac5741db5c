"""Files written by releases of Vortex from 0.36 on equal the Arrow tables they were made from."""

import functools

import eddy
import pyarrow as pa
import pytest
from support import SHARED, assert_same

from reading import check_file

RELEASES = SHARED / "data" / "releases"
FILES = sorted(f"{path.parent.name}/{path.name}" for path in RELEASES.glob("*/*.vortex"))

# The first of the sampled releases that could write each of these columns.
WRITTEN_FROM = {
    "decimal_4_1": 40,
    "decimal_15_2_null": 40,
    "decimal_38_10": 40,
    "decimal_60_5": 44,
    "stamp_ms_utc": 48,
    "stamp_ns_zone": 48,
    "vector": 56,
    "vector_null": 56,
    "map": 86,
    "uuid": 86,
}


@functools.cache
def twin(name):
    return pa.ipc.open_file(RELEASES / "twins" / f"{name}.arrow").read_all()


@pytest.mark.parametrize("name", FILES or ["(none found)"])
def test_file_equals_its_twin(shared, name):
    path = RELEASES / name
    table = twin(path.name.split(".")[0])
    release = int(path.parent.name.split(".")[1])
    columns = [column for column in table.column_names if release >= WRITTEN_FROM.get(column, 0)]
    if name == "0.40.0/no_rows.vortex":
        columns = ["day"]  # That release could write no other column without rows.
    if name == "0.36.0/nested.vortex":
        columns.remove("struct_null")
    else:
        assert eddy.open(path).schema.names == columns
    check_file(path, table.select(columns))


def test_struct_whose_nulls_were_never_stored(shared):
    """0.36 lost the nulls of structs, but wherever the twin has a value, so has the file."""
    actual = pa.table(eddy.open(RELEASES / "0.36.0/nested.vortex").scan(["struct_null"]))
    expected = twin("nested").select(["struct_null"])
    present = expected.column(0).combine_chunks().flatten()[0].is_valid()
    assert actual.column(0).null_count == 0
    assert_same(actual.filter(present), expected.filter(present))
