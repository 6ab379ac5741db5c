"""What Eddy writes comes back bit for bit and with its schema, and Vortex reads the same values."""

import itertools
import json
import os
import subprocess
import sys

import eddy
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import samples
from support import SHARED, assert_same, is_sound

import vortex_reads
from predicates import awkward_table, check_predicates, check_summaries
from random_tables import assert_same_rows, random_table, rows_of
from test_other_releases import python_with

DATA = SHARED / "data"
PATTERNS = ["releases/twins/*.arrow", "tables/*.*", "tables/dbtext/*", "parquet/**/*.parquet"]
PATTERNS += ["arrow/*/*.arrow_file"]
FILES = sorted(str(path.relative_to(DATA)) for pattern in PATTERNS for path in DATA.glob(pattern))
SAMPLES = ("numbers", "text", "times", "nested", "long", "rare", "no_rows", "one_row", "awkward")
SEEDS = int(os.environ.get("EDDY_RANDOM_TABLES", "60"))
READERS = os.environ.get("EDDY_OLDEST_READERS", "").split()

both_modes = pytest.mark.parametrize("compact", [False, True], ids=["default", "compact"])


@pytest.fixture(scope="module")
def tables():
    return samples.tables(5) | {"awkward": awkward_table(5, rows=40_000)}


def round_trip(table, path, **options):
    written = eddy.write(table, path, sync=False, **options)
    assert (written.rows, written.size) == (table.num_rows, path.stat().st_size)
    file = eddy.open(path)
    # pyarrow drops the names in a map when it imports one, whoever exported it.
    schema = pa.Schema._import_from_c_capsule(table.schema.__arrow_c_schema__())
    assert pa.schema(file.schema).equals(schema, check_metadata=True)
    assert file.verify() == []
    result = pa.table(file)
    assert result.schema.equals(schema, check_metadata=True)
    assert result.num_rows == table.num_rows
    return result


@both_modes
@pytest.mark.parametrize("name", SAMPLES)
def test_samples(tables, tmp_path, name, compact):
    table, path = tables[name], tmp_path / f"{name}.vortex"
    assert_same(round_trip(table, path, compact=compact), table)
    check_predicates(path, table, seed=5, count=12)
    check_summaries(path, table)
    assert_same(vortex_reads.read(path), table)
    vortex_reads.check_filters(path, table, count=2 * table.num_columns)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_nested_tables(tmp_path, seed):
    table, path = random_table(seed), tmp_path / "random.vortex"
    table.validate(full=True)
    sizes = {"chunk_rows": 1024, "zone_rows": 256} if seed % 3 == 0 else {}
    result = round_trip(table, path, compact=seed % 4 == 1, **sizes)
    result.validate(full=True)
    assert_same_rows(result, table)
    assert_same_rows(vortex_reads.read(path), table)

    rows = list(range(table.num_rows))[::-7]
    for options in ({"strings": "view"}, {"strings": "plain"}, {"dictionaries": True}):
        some = pa.table(eddy.open(path).scan(rows=rows, threads=2, **options))
        some.validate(full=True)
        for name in table.column_names:
            assert rows_of(some[name]) == rows_of(table[name])[::-7]


def load(path):
    if path.suffix in (".arrow", ".arrow_file"):
        return pa.ipc.open_file(path).read_all()
    if path.suffix == ".parquet":
        return pq.ParquetFile(path).read()
    if path.suffix == ".json":
        return pa.Table.from_pylist(json.loads(path.read_text())["features"])
    if path.suffix == ".csv":
        parsing = pa.csv.ParseOptions(newlines_in_values=True)
        return pa.csv.read_csv(path, pa.csv.ReadOptions(block_size=1 << 26), parsing)
    return pa.table({"line": path.read_bytes().split(b"\n")})


def contains(type, is_wanted):
    if isinstance(type, pa.BaseExtensionType):
        return is_wanted(type) or contains(type.storage_type, is_wanted)
    if pa.types.is_dictionary(type):
        return is_wanted(type) or contains(type.value_type, is_wanted)
    fields = [type.field(index) for index in range(type.num_fields)]
    return is_wanted(type) or any(contains(field.type, is_wanted) for field in fields)


def cannot_be_stored(type):
    names = [type.field(index).name for index in range(type.num_fields)]
    return pa.types.is_union(type) or len(set(names)) < len(names)


def has_stand_in(type):
    kinds = (pa.types.is_fixed_size_binary, pa.types.is_duration, pa.types.is_dictionary)
    return isinstance(type, pa.BaseExtensionType) or any(is_kind(type) for is_kind in kinds)


def compare_columns(actual, expected, by_value):
    for name, type in zip(expected.column_names, expected.schema.types, strict=True):
        if "interval" in str(type):  # pyarrow has no class for most of their arrays.
            assert by_value or actual.select([name]).equals(expected.select([name]))
        elif contains(type, has_stand_in) or (
            pa.types.is_temporal(type) and not is_sound(expected[name])
        ):
            assert_same_rows(actual.select([name]), expected.select([name]))
        else:
            assert_same(actual[name], expected[name])


@pytest.mark.parametrize("name", FILES or ["(none found)"])
def test_shared_tables(shared, tmp_path, name):
    try:
        table = load(DATA / name)
    except (pa.ArrowInvalid, OSError) as error:
        pytest.skip(f"pyarrow refuses this file: {error}")
    path = tmp_path / "table.vortex"
    if contains(pa.struct(table.schema), cannot_be_stored):
        with pytest.raises(eddy.UnsupportedError):
            eddy.write(table, path)
        assert list(tmp_path.iterdir()) == []
        return
    for field in table.schema:
        if pa.types.is_decimal(field.type) and not is_sound(table[field.name]):
            with pytest.raises(OverflowError, match=f'"{field.name}": a value has more digits'):
                eddy.write(table.select([field.name]), path)
            table = table.drop_columns([field.name])
    for compact in (False, True):
        compare_columns(round_trip(table, path, compact=compact), table, by_value=False)
        if table.num_columns > 0:
            compare_columns(vortex_reads.read(path), table, by_value=True)
        if name.startswith(("tables", "releases")):
            vortex_reads.check_filters(path, table, count=3 if compact else 6)


def without_zone(field):
    is_timestamp = pa.types.is_timestamp(field.type)
    return field.with_type(pa.timestamp(field.type.unit)) if is_timestamp else field


def readable_by(table, reader):
    """0.36 cannot read a null struct, or give Arrow a decimal of over 38 digits."""
    first_readers = {"struct_null": 37, "parent": 37, "decimal_60_5": 37}
    first_readers |= {"vector": 54, "vector_null": 54, "map": 85, "uuid": 85}
    minor = int(reader.split(".")[1])
    return table.select(
        [name for name in table.column_names if first_readers.get(name, 0) <= minor]
    )


@pytest.mark.skipif(not READERS, reason='set EDDY_OLDEST_READERS="0.36.0 0.56.0 0.76.0" to run')
@pytest.mark.parametrize("release", READERS or ["(none named)"])
def test_oldest_reader(tables, tmp_path, release):
    """Each release is installed from PyPI, and reads files for itself and for 0.36."""
    for name, reader, compact in itertools.product(tables, ("0.36", release), (False, True)):
        path = tmp_path / f"{name}-{reader}-{compact}.vortex"
        table = readable_by(tables[name], reader)
        assert_same(round_trip(table, path, compact=compact, oldest_reader=reader), table)
        if name == "times" and reader.startswith("0.36"):  # Only Eddy sees the time zones.
            table = table.cast(pa.schema(map(without_zone, table.schema)))
        with pa.ipc.new_file(path.with_suffix(".arrow"), table.schema) as twin:
            twin.write_table(table)
    for python in (python_with(release), sys.executable):
        subprocess.run([python, vortex_reads.__file__, tmp_path], check=True)
