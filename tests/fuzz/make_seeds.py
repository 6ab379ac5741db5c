"""Writes the first inputs of each fuzz target into FOLDER/NAME/, all from tables of our own.

It also writes the dictionary FOLDER/words.dict. seed_encodings.c adds the rarer encodings.

usage: PYTHONPATH=build/python:tests/python make_seeds.py FOLDER
"""

import re
import struct
import sys
from pathlib import Path

import eddy
import pyarrow as pa
import samples
import vortex
from json_seeds import json_texts
from support import PREVIEW_EDITION, ROOT, write_vortex
from vortex.serde import encode_ipc_array_buffers

import fixture_files
from file_bytes import DTYPE, FOOTER, LAYOUT, FileBytes

HERE = Path(__file__).resolve().parent
LARGEST = 12_000


def columns():
    """Each sample column as a table, long enough for its encodings and small enough to mutate."""
    tables = samples.tables(seed=7)
    for name in ("numbers", "text", "times", "nested", "rare"):
        for column in tables[name].column_names:
            table = tables[name].select([column])
            is_wide = table.nbytes > 10 * len(table)
            yield table.slice(0, 150 if is_wide else 1_100)


def files(scratch):
    for table in columns():
        for options in ({}, {"compact": True}, {"edition": PREVIEW_EDITION}):
            yield write_vortex(table, scratch, **options).read_bytes()
        small = {"chunk_rows": 1024, "zone_rows": 1024}
        for options in (small, {"compact": True}, {"oldest_reader": "0.36", **small}):
            try:
                eddy.write(table, scratch, **options)
            except eddy.UnsupportedError:
                assert "oldest_reader" in options  # The type is newer than that.
                continue
            yield scratch.read_bytes()
    types = fixture_files.arrow_types().slice(0, 20)
    for name in types.column_names:
        eddy.write(types.select([name]), scratch, metadata={"key": b"value"})
        yield scratch.read_bytes()
    yield (HERE / "all_types.vortex").read_bytes()


def node_of(file):
    """The first segment of a file's one column, if the column is stored whole."""
    offset, size, rows = file.segments(0)[0]
    [field] = file.tables(file.follow(file.slot(file.part(DTYPE), 1)), 1)
    start, dtype_size = file.extent(DTYPE)
    dtype = bytearray(file.data[start : start + dtype_size])
    struct.pack_into("<I", dtype, 0, field - start)
    ids = b""
    for spec in file.tables(file.part(FOOTER), 0):
        at, count = file.vector(spec, 0)
        ids += file.data[at : at + count] + b","
    head = rows.to_bytes(5, "little") + struct.pack("<H", len(dtype))
    return bytes(head + dtype + ids + b"\n" + file.data[offset : offset + size])


def nodes(folder):
    # An earlier run of the fuzzer may have left damaged files beside the seeds.
    for path in sorted(folder.glob("[0-9]" * 4)):
        file = FileBytes(path)
        if len(file.tables(file.part(LAYOUT), 3)) == 1:
            yield node_of(file)


def streams():
    for table in columns():
        parts = [table.slice(0, 130), table.slice(130, 9)]
        sent = [encode_ipc_array_buffers(vortex.compress(vortex.array(part))) for part in parts]
        yield b"".join([*sent[0][1], *sent[0][0], *sent[1][0]])


def pco_chunks():
    """The samples that pco's own library wrote for the C tests, with shorter sizes."""
    data = (ROOT / "tests/c/encodings/pco_samples.bin").read_bytes()
    at = 0

    def take_sized():
        nonlocal at
        (size,) = struct.unpack_from("<I", data, at)
        at += 4 + size
        return struct.pack("<H", size) + data[at - size : at]

    while at < len(data):
        lane, pages = data[at : at + 1], data[at + 11]
        at += 15
        seed = lane + take_sized() + take_sized()
        for _ in range(pages):
            count = data[at : at + 2]
            at += 4
            seed += count + take_sized()
        yield seed


def expressions():
    """The expressions of expressions.txt, and a call of every function on every column."""
    yield from (HERE / "expressions.txt").read_bytes().splitlines()
    sources = [ROOT / "src/expr/operators.c", *sorted((ROOT / "src/expr/calls").glob("*.c"))]
    text = "".join(path.read_text() for path in sources)
    names = pa.schema(eddy.open(HERE / "all_types.vortex").schema).names
    for function, count in re.findall(r'^    \{"(\w+)", (\d),', text, re.MULTILINE):
        for name in names:
            yield f"{function}({', '.join([name] * max(int(count), 1))})".encode()


def csv_files():
    """Each kind of value in each way of saving it, after two bytes of options."""
    rows = [
        ["a", "b", "", "when", "flag"],
        ["1", "1.5", '"x,""y""\ny"', "2024-01-31", "true"],
        ["NA", '"1,234.5"', "caf\xe9", "1/13/2024 1:05 PM", ""],
        ["-7", "1e-3", "08001", "31 Jan 2024", "NULL"],
        ["12345678901234567890", "0.30000000000000004", '""', "2024-01-31T10:00:00.5Z", "no"],
    ]
    forms = [(",", "\n", "utf-8"), (";", "\r\n", "cp1252"), ("\t", "\r", "utf-16")]
    for delimiter, end, encoding in forms:
        for title in ("", f"Title{end}{end}", f"sep={delimiter}{end}"):
            for last in range(2, len(rows) + 1):
                lines = [rows[0], *[rows[1]] * 5, *rows[2:last]]
                text = title + "".join(delimiter.join(line) + end for line in lines)
                yield bytes(2) + text.encode(encoding)
    for bit in range(14):
        yield struct.pack("<H", 1 << bit) + b'a,b\n1,"x\\"y"\n-,01/02/03\n'


def words():
    """A libFuzzer dictionary: the ids of encodings, layouts and types, and the words of SQL."""
    found = set()
    for path in (ROOT / "src").rglob("*.c"):
        pattern = (
            r'"([a-zA-Z_ ]{2,24})"'
            if "expr" in path.parts
            else r'"((?:vortex|fastlanes|eddy|arrow)\.[\w.]+)"'
        )
        found.update(re.findall(pattern, path.read_text()))
    return "".join(f'"{word}"\n' for word in sorted(found))


def save(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(dict.fromkeys(seeds)):
        if len(seed) <= LARGEST:
            (folder / f"{index:04}").write_bytes(seed)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    root.mkdir(parents=True, exist_ok=True)
    save(root / "file", files(root / "scratch.vortex"))
    save(root / "node", nodes(root / "file"))
    save(root / "ipc", streams())
    save(root / "pco", pco_chunks())
    save(root / "expr", expressions())
    save(root / "csv", csv_files())
    save(root / "json", json_texts())
    (root / "words.dict").write_text(words())
