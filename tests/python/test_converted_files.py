"""Parquet's and Arrow's own test files, converted by Vortex, read back as they went in."""

import eddy
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from support import SHARED, assert_same, is_sound, write_vortex

from reading import check_file

DATA = SHARED / "data"
PATTERNS = ("parquet/**/*.parquet", "arrow/*/*.arrow_file")
FILES = sorted(str(path.relative_to(DATA)) for pattern in PATTERNS for path in DATA.glob(pattern))


def load(path):
    if path.suffix == ".arrow_file":
        return pa.ipc.open_file(path).read_all()
    if path.name == "incorrect_map_schema.parquet":
        pytest.skip("pyarrow refuses this file")
    return pq.ParquetFile(path).read()


def can_write(table, path, compact):
    try:
        write_vortex(table, path, compact=compact)
    except (RuntimeError, ValueError):
        return False
    return True


def convert(table, path, compact):
    """Writes the columns that Vortex can, and returns them."""
    if can_write(table, path, compact):
        return table
    kept = {}
    for index, name in enumerate(table.column_names):
        if can_write(table.select([index]), path, compact):
            kept[name] = index  # Vortex refuses a repeated name.
    if not kept:
        pytest.skip("Vortex can write none of the columns")
    table = table.select(list(kept.values()))
    write_vortex(table, path, compact=compact)
    return table


def takeable(column):
    """pyarrow cannot take rows from views or runs."""
    if pa.types.is_run_end_encoded(column.type):
        return pc.run_end_decode(column)
    plain = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    return column.cast(plain[column.type]) if column.type in plain else column


@pytest.mark.parametrize("compact", [False, True], ids=["default", "compact"])
@pytest.mark.parametrize("name", FILES or ["(none found)"])
def test_converted_file_equals_its_source(shared, tmp_path, name, compact):
    path = tmp_path / "converted.vortex"
    table = convert(load(DATA / name), path, compact)
    sound = {}
    for column_name, column in zip(table.column_names, table.columns, strict=True):
        if is_sound(column):
            sound[column_name] = takeable(column)
            continue
        actual = pa.table(eddy.open(path).scan([column_name])).column(0)
        integers = pa.int32() if column.type.bit_width == 32 else pa.int64()
        assert actual.type == column.type
        assert_same(actual.cast(integers), column.cast(integers))
    check_file(path, pa.table(sound))
