"""Vortex and Eddy both read the IPC streams that Eddy writes."""

import io
import struct
from decimal import Decimal

import eddy
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import vortex
from vortex._lib import serde

from test_variant import TABLES as VARIANTS

TEXT = ["short", None, "a string that is too long for a view", "", "é" * 40]
COLUMNS = {
    "null": pa.nulls(5),
    "bool": pa.array([True, None, False, True, True]),
    "int": pa.array([1, None, -3, 2**40, 0]),
    "float": pa.array([0.5, None, -0.0, 1e30, 3], pa.float32()),
    "decimal": pa.array([Decimal("1.25"), None, 0, -7, 9], pa.decimal128(20, 2)),
    "wide_decimal": pa.array([Decimal(10**50), None, 0, -7, 9], pa.decimal256(60, 0)),
    "string": pa.array(TEXT),
    "view": pa.array(TEXT, pa.string_view()),
    "dictionary": pa.array(TEXT).dictionary_encode(),
    "stamp": pa.array([0, None, 5, -5, 10**15], pa.timestamp("us", "UTC")),
    "list": pa.array([[1, None], None, [], [2], [3, 4, 5]]),
    "list_view": pa.array([[1, None], None, [], [2], [3, 4]], pa.list_view(pa.int8())),
    "fixed": pa.array([[1, 2], None, [3, None], [0, 0], [5, 6]], pa.list_(pa.int16(), 2)),
    "struct": pa.array([{"a": 1, "b": "x"}, None, {"a": None, "b": "y"}, {"a": 2}, {"b": ""}]),
    "map": pa.array([[("a", 1)], None, [], [("b", None), ("c", 3)], []], pa.map_("string", "int8")),
    "chunks": pa.chunked_array([[1, None], [], [3, 4, 5]], pa.int32()),
}


def written(data, **options):
    file = io.BytesIO()
    eddy.write_ipc(data, file, **options)
    return file.getvalue()


def read_with_vortex(array):
    """Its Python package wants the dtype message and the array message separately."""
    stream = written(array)
    (header_size,) = struct.unpack_from("<I", stream)
    table = 4 + struct.unpack_from("<I", stream, 4)[0]
    vtable = table - struct.unpack_from("<i", stream, table)[0]
    (body_slot,) = struct.unpack_from("<H", stream, vtable + 4 + 2 * 3)
    end = 4 + header_size + struct.unpack_from("<Q", stream, table + body_slot)[0]
    return serde.decode_ipc_array_buffers([stream[end:]], [stream[:end]]).to_arrow_array()


@pytest.mark.parametrize("name", COLUMNS)
def test_plain_and_lazy_arrays(name):
    column = COLUMNS[name]
    rows = column.to_pylist()
    array = eddy.array(column)
    cases = [
        (array, rows),
        (array[1:4], rows[1:4]),
        (array[2:2], []),
        (eddy.array(column[3:]), rows[3:]),
        (array.take([4, 0, 0]), [rows[4], rows[0], rows[0]]),
        (array.mask(pa.array([False, True, True, None, True])), [None, *rows[1:3], None, rows[4]]),
    ]
    for sent, expected in cases:
        assert read_with_vortex(sent).to_pylist() == expected
        (received,) = eddy.read_ipc(written(sent))
        assert pa.array(received).to_pylist() == expected


def test_a_table_in_batches_can_be_passed_on():
    table = pa.table({"n": range(10_000), "text": [f"row {n}" for n in range(10_000)]})
    stream = written(table.to_batches(100))
    assert len(stream) < 1.5 * table.nbytes  # No batch brings the others' strings along.
    assert pa.table(eddy.read_ipc(stream)).equals(table)
    assert written(eddy.read_ipc(stream)) == stream
    assert read_with_vortex(eddy.array(table["n"]) * 2).equals(
        pc.multiply(table["n"], 2).combine_chunks()
    )


def test_an_unbuffered_file_gets_every_byte():
    class Trickle(io.RawIOBase):
        data = b""

        def write(self, data):
            self.data += data[:7]
            return min(len(data), 7)

    file = Trickle()
    eddy.write_ipc(COLUMNS["string"], file)
    assert file.data == written(COLUMNS["string"])


def test_failures_reach_the_caller():
    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() > 70:
                raise OSError(28, "the disk is full")
            return super().write(data)

    def failing_source():
        yield COLUMNS["int"]
        raise KeyError("the source failed")

    with pytest.raises(OSError, match="the disk is full"):
        eddy.write_ipc([COLUMNS["int"]] * 3, Full())
    with pytest.raises(KeyError, match="the source failed"):
        written(failing_source())
    with pytest.raises(TypeError, match="the stream holds i64"):
        written([COLUMNS["int"], COLUMNS["string"]])
    with pytest.raises(eddy.UnsupportedError, match='column "map"'):
        written(pa.table({"map": COLUMNS["map"]}), oldest_reader="0.60")
    with pytest.raises(ValueError, match="there is none"):
        written([])
    with pytest.raises(TypeError, match="binary file"):
        eddy.write_ipc(COLUMNS["int"], "a path")


@pytest.mark.parametrize("name", ["unshredded", "decimal", "instant", "object", "array"])
def test_variants(name):
    table = VARIANTS[name]
    expected = vortex.array(table).to_arrow_array().to_pylist()
    assert read_with_vortex(eddy.array(table)).to_pylist() == expected
