"""Reading IPC streams whose messages Vortex wrote."""

import io
import os
import random
import struct

import duckdb
import eddy
import pyarrow as pa
import pytest
import samples
import vortex
from support import assert_same
from vortex.serde import encode_ipc_array_buffers

TABLE = pa.table({"id": [i * i % 1000 for i in range(3000)], "tag": ["a", None, "ccc"] * 1000})


def messages_of(*parts):
    """The dtype's message, and one for each part, compressed."""
    encoded = [encode_ipc_array_buffers(vortex.compress(vortex.array(part))) for part in parts]
    return [b"".join(encoded[0][1])] + [b"".join(array) for array, _ in encoded]


@pytest.fixture(scope="module")
def messages():
    return messages_of(TABLE.slice(0, 2000), TABLE.slice(0, 0), TABLE.slice(2000))


@pytest.fixture(scope="module")
def stream(messages):
    return b"".join(messages)


@pytest.fixture(scope="module")
def tables():
    return samples.tables(seed=2)


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(min(size, 7))


@pytest.mark.parametrize("name", ["numbers", "text", "times", "nested", "long", "rare"])
def test_every_kind_of_column(tables, name):
    table = tables[name].combine_chunks()
    whole = b"".join(messages_of(table.slice(0, 1500), table.slice(1500)))
    assert_same(eddy.read_ipc(whole), table)


def test_arrays_stay_compressed(stream):
    arrays = list(eddy.read_ipc(stream))
    assert [len(array) for array in arrays] == [2000, 0, 1000]
    assert "fastlanes.bitpacked" in arrays[0]["id"].tree()
    assert arrays[2]["id"].sum() == sum(TABLE["id"].to_pylist()[2000:])


def test_sources(stream, tmp_path):
    path = tmp_path / "stream"
    path.write_bytes(stream)
    for source in (stream, memoryview(stream), path, os.fspath(path)):
        reader = eddy.read_ipc(source)
        assert [field.name for field in reader.dtype.fields] == ["id", "tag"]
        assert_same(reader, TABLE)
        assert_same(reader, TABLE)
    reader = eddy.read_ipc(Trickle(stream))
    assert duckdb.sql("SELECT count(tag) FROM reader").fetchall() == [(2000,)]
    with pytest.raises(ValueError, match="only once"):
        list(reader)
    with pytest.raises(TypeError, match="binary file"):
        eddy.read_ipc(io.StringIO())


def test_a_stream_need_not_hold_structs_or_any_array(messages):
    numbers = pa.array([1, None, 3])
    reader = eddy.read_ipc(b"".join(messages_of(numbers, numbers)))
    assert_same(pa.chunked_array(reader), pa.chunked_array([numbers, numbers]))
    assert_same(eddy.read_ipc(messages[0]), TABLE.slice(0, 0))


def test_no_more_is_read_than_the_message_at_hand(messages, stream):
    file = io.BytesIO(stream)
    next(iter(eddy.read_ipc(file)))
    assert file.tell() == len(messages[0]) + len(messages[1])


def test_a_stream_ends_only_between_messages(messages):
    short = messages[0] + messages[2]
    for size in set(range(len(short))) - {len(messages[0])}:
        with pytest.raises(eddy.FormatError, match=r"ends|empty"):
            list(eddy.read_ipc(short[:size]))
    with pytest.raises(pa.ArrowInvalid, match="message 2 of the IPC stream"):
        pa.table(eddy.read_ipc(short[:-1]))


def test_what_is_not_a_stream(messages, stream, vortex_file):
    arrow = io.BytesIO()
    pa.ipc.new_stream(arrow, TABLE.schema).close()
    for source, message in [
        (vortex_file(TABLE), "Vortex file"),
        (arrow.getvalue(), "Arrow's stream"),
        (messages[1], "not a dtype"),
        (messages[0] * 2, "not an array"),
        (messages[0] + struct.pack("<I", 2**32 - 2), "ends after 0 of the 4294967294 bytes"),
    ]:
        with pytest.raises(eddy.FormatError, match=message):
            list(eddy.read_ipc(source))
    with pytest.raises(eddy.UnsupportedError, match="tomorrows"):
        list(eddy.read_ipc(stream.replace(b"fastlanes", b"tomorrows")))


def test_the_sources_exception_comes_through(messages):
    class Broken(io.BytesIO):
        def read(self, size):
            if piece := super().read(size):
                return piece
            raise ConnectionResetError("the peer left")

    with pytest.raises(ConnectionResetError):
        list(eddy.read_ipc(Broken(messages[0])))
    with pytest.raises(OSError, match="the peer left"):
        pa.table(eddy.read_ipc(Broken(messages[0])))


def test_damage_gives_an_error_or_valid_arrays():
    sound = b"".join(messages_of(TABLE.slice(0, 100)))
    rng = random.Random(1)
    failures = 0
    for _ in range(1000):
        copy = bytearray(sound)
        copy[rng.randrange(len(copy))] ^= 1 << rng.randrange(8)
        try:
            for array in eddy.read_ipc(copy):
                pa.array(array[:5000]).validate(full=True)
        except (eddy.FormatError, eddy.UnsupportedError):
            failures += 1
    assert 100 < failures < 1000
