"""`eddy verify` and `File.verify()`, on sound files and on files that are damaged on purpose."""

import itertools
import math
import struct
import subprocess

import eddy
import numpy as np
import pyarrow as pa
import pytest
import samples
from support import PREVIEW_EDITION

from file_bytes import MAX, MIN, NAN_COUNT, NULL_COUNT, FileBytes

ROWS = 150_000
ZONE = 8192
WORDS = ["north", "east", "south"]


@pytest.fixture(scope="module")
def noise():
    """Numbers that are stored as they are, in the data and in the zone map."""
    return np.random.default_rng(5).integers(2**64, size=ROWS, dtype=np.uint64)


@pytest.fixture(scope="module")
def path(vortex_file, noise):
    small = noise % 50 + 10
    columns = {
        "noise": noise,
        "small": pa.array(small.astype(np.int32), mask=noise % 7 == 0),
        "real": np.where(noise % 11 == 0, math.nan, small),
        "word": pa.array(WORDS).take(noise % 3),
    }
    return vortex_file(pa.table(columns))


def verify(command, *paths):
    ended = subprocess.run([command, "verify", *paths], capture_output=True, text=True, check=False)
    return ended.returncode, ended.stdout.splitlines()


def findings(stored):
    return eddy.open(bytes(stored.data)).verify()


def places(found):
    assert all(finding.is_fault for finding in found)
    return [(finding.column, finding.rows) for finding in found]


def u64(value):
    return struct.pack("<Q", value)


def test_no_sample_has_a_fault(shared, command):
    paths = [p for p in (shared / "data").rglob("*.vortex") if p.parent.name != "pre-stable"]
    status, lines = verify(command, *paths)
    assert status == 0
    assert sum(": ok" in line for line in lines) == len(paths) > 200
    warnings = "\n".join(line for line in lines if ": warning: " in line)
    assert "0.82.0/text.vortex: warning: column one_long" in warnings
    assert "0.36.0/nested.vortex: warning: column struct_null" in warnings
    assert "0.36.0/no_rows.vortex" in warnings
    assert "0.95.0" not in warnings


def test_fresh_files_have_no_findings(vortex_file):
    modes = itertools.cycle([{}, {"compact": True}, {"edition": PREVIEW_EDITION}])
    for table, mode in zip(samples.tables(seed=6).values(), modes, strict=False):
        assert eddy.open(vortex_file(table.slice(0, 10_000), **mode)).verify() == []


@pytest.mark.parametrize(("choose", "word"), [(np.min, "minimum"), (np.max, "maximum")])
@pytest.mark.parametrize("change", [-1, 1])
@pytest.mark.parametrize("zone", [2, ROWS // ZONE])
def test_a_wrong_bound_in_a_zone_map(path, noise, choose, word, change, zone):
    rows = range(zone * ZONE, min(zone * ZONE + ZONE, ROWS))
    stored = FileBytes(path)
    zone_table = stored.segments(0)[-1]
    bound = int(choose(noise[rows]))
    # The bounds may be stored as distances from their least, which is then left alone.
    bounds = [int(choose(noise[start : start + ZONE])) for start in range(0, ROWS, ZONE)]
    base = 0 if u64(bound) in stored.data[zone_table[0] :] else min(bounds)
    stored.replace(u64(bound - base), u64(bound - base + change), zone_table)
    found = findings(stored)
    assert places(found) == [("noise", rows)]
    assert found[0].message == (
        f"the zone map gives a {word} of {bound + change}, but the data's is {bound}"
    )


def test_a_value_outside_its_bounds(path, noise):
    stored = FileBytes(path)
    stored.replace(u64(noise[140_000]), u64(0))
    assert places(findings(stored)) == [("noise", range(139_264, 147_456)), ("noise", range(ROWS))]


@pytest.mark.parametrize(
    ("column", "slot", "word"), [(1, NULL_COUNT, "null count"), (2, NAN_COUNT, "NaN count")]
)
def test_a_wrong_count_in_the_footer(path, noise, column, slot, word):
    stored = FileBytes(path)
    stored.write("Q", stored.slot(stored.statistics(column), slot), 1)
    count = np.count_nonzero(noise % (7 if column == 1 else 11) == 0)
    (found,) = findings(stored)
    assert found.is_fault
    assert found.message == f"the footer gives a {word} of 1, but the data's is {count}"


def change_bound(stored, column, slot, change):
    """The last byte of a bound is the end of a string, or a small number in zigzag form."""
    start, size = stored.vector(stored.statistics(column), slot)
    stored.data[start + size - 1] += change


@pytest.mark.parametrize(
    ("column", "slot", "change", "message"),
    [
        (1, MIN, 2, "minimum of 11, but the data's is 10"),
        (1, MIN, -2, "minimum of 9, but the data's is 10"),
        (1, MAX, -2, "maximum of 58, but the data's is 59"),
        (3, MIN, 1, "minimum of 'easu', but the data's is 'east'"),
        (3, MAX, -1, "maximum of 'soutg', but the data's is 'south'"),
    ],
)
def test_a_wrong_bound_in_the_footer(path, column, slot, change, message):
    stored = FileBytes(path)
    change_bound(stored, column, slot, change)
    (found,) = findings(stored)
    assert (found.is_fault, found.rows) == (True, range(ROWS))
    assert found.message == f"the footer gives a {message}"


def test_known_flaws_of_old_releases_are_warnings(shared, command, tmp_path):
    old = shared / "data" / "releases" / "0.60.0"
    text = FileBytes(old / "text.vortex")
    start, _ = text.vector(text.statistics(0), MAX)
    text.data[start + 2 : start + 6] = b"bbbb"
    numbers = FileBytes(old / "long.vortex")
    change_bound(numbers, 0, 4, 1)  # The sum.
    status, lines = verify(command, text.save(tmp_path / "a"), numbers.save(tmp_path / "b"))
    assert status == 0
    assert "a: warning: column category, rows 0..3100: the footer gives a maximum" in lines[0]
    assert any("b: warning: column id" in line and "sum" in line for line in lines)
    assert pa.table(eddy.open(tmp_path / "a").scan("max(category)"))[0][0].as_py() == "🌊"


def test_a_fault_spares_other_chunks_columns_and_files(command, path, tmp_path):
    stored = FileBytes(path)
    first, (offset, size, _), _ = stored.segments(0)
    stored.write("I", offset + size - 4, 2**31)
    change_bound(stored, 3, MIN, 1)
    bad = stored.save(tmp_path / "bad.vortex")
    status, lines = verify(command, bad, tmp_path / "absent", path)
    assert status == 1
    assert lines[0].startswith(f"{bad}: fault: column noise, rows {first[2]}..{ROWS}: segment")
    assert lines[1].startswith(f"{bad}: fault: column word, rows 0..{ROWS}: the footer")
    assert lines[2:] == [
        f"{bad}: 2 faults ({ROWS} rows, 4 columns)",
        f"{path}: ok ({ROWS} rows, 4 columns)",
    ]
    later = eddy.open([path, bad]).verify()
    assert later[0].rows == range(ROWS + first[2], 2 * ROWS)
    assert verify(command, path)[0] == 0
    assert verify(command)[0] == 2


def test_chunks_without_statistics_are_read_too(vortex_file, noise):
    """Vortex writes no zone map below a nullable struct."""
    pair = pa.StructArray.from_arrays([noise], ["n"], mask=pa.array(noise % 5 == 0))
    stored = FileBytes(vortex_file(pa.table({"pair": pair})))
    offset, size, rows = stored.segments(0)[2]
    stored.write("I", offset + size - 4, 2**31)
    assert places(findings(stored)) == [("pair.n", range(ROWS - rows, ROWS))]


def test_a_code_past_its_dictionary(path):
    stored = FileBytes(path)
    _, (codes, _, _), _ = stored.segments(3)
    stored.data[codes + 5 * 256] |= 3  # Two bits a code: the first row of the sixth block.
    found = findings(stored)
    assert places(found) == [("word", range(5 * 1024, 5 * 1024 + 1))]
    assert "code" in found[0].message


def test_a_damaged_zone_table(path):
    stored = FileBytes(path)
    offset, size, _ = stored.segments(1)[-1]
    stored.write("I", offset + size - 4, 2**31)
    assert places(findings(stored)) == [("small", range(ROWS))]


@pytest.mark.parametrize("shape", ["x", "x.a", "x[]", "x[].a"])
def test_bad_text_at_any_depth(vortex_file, shape):
    values = pa.array(["Z"] * 3)  # One short value is stored as it is.
    if shape.endswith(".a"):
        values = pa.StructArray.from_arrays([values, pa.array([1, 2, 3])], ["a", "b"])
    if "[]" in shape:
        values = pa.ListArray.from_arrays([0, 1, 1, 3], values)
    stored = FileBytes(vortex_file(pa.table({"x": values, "y": [1, 2, 3]})))
    start = stored.data.index(b"\x01Z", stored.segments(0)[0][0])
    stored.data[start + 1] = 0xFF
    (found,) = findings(stored)
    assert (found.is_fault, found.rows) == (True, range(3))
    assert shape.startswith(found.column)


def test_an_unknown_encoding_is_a_fault_of_its_columns(path):
    stored = FileBytes(path)
    stored.replace(b"fastlanes.bitpacked", b"tomorrows.bitpacked")
    found = findings(stored)
    assert {"small", "word"} <= {column for column, _ in places(found)}
    assert all("tomorrows.bitpacked" in finding.message for finding in found)
