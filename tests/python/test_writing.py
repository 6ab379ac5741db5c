"""Writing from Python and with `eddy convert`, and the cases that have hurt Vortex's users."""

import datetime as dt
import hashlib
import io
import os
import signal
import subprocess
import sys
import uuid

import duckdb
import eddy
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import samples
import vortex
from support import assert_same, fields_of
from vortex import expr

import vortex_reads
from random_tables import random_table

SMALL = pa.table({"n": [3, None, 1], "s": ["b", "a", None]})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.vortex"


def both_read(path, table, **options):
    eddy.write(table, path, sync=False, **options)
    assert_same(eddy.open(path), table)
    assert_same(vortex_reads.read(path), table)
    return eddy.open(path)


def count(file, where):
    return pa.table(file.scan("count(*)", where)).column(0)[0].as_py()


def test_sources_of_every_kind(path, tmp_path):
    eddy.write(SMALL, first := tmp_path / "first.vortex")
    file, frame = eddy.open(first), pl.from_arrow(SMALL)
    sources = [SMALL.to_batches()[0], SMALL.to_reader(1), SMALL.to_struct_array(), frame]
    sources += [duckdb.from_arrow(SMALL), file, file.scan(), eddy.array(SMALL).compress()]
    for source in sources:
        assert eddy.write(source, str(path)).rows == 3
        assert_same(eddy.open(path), SMALL)
    eddy.write(frame, path)
    assert pl.DataFrame(eddy.open(path)).equals(frame)
    eddy.write(eddy.array(pa.array(range(300_000))) * 2, path)
    assert_same(eddy.open(path), pa.table({"value": range(0, 600_000, 2)}))


def test_a_polars_enum_comes_back(path):
    levels = pl.Series(["high", "low"], dtype=pl.Enum(["low", "middle", "high"]))
    frame = pl.DataFrame({"level": levels, "kind": levels.cast(pl.String).cast(pl.Categorical)})
    eddy.write(frame, path)
    result = pl.DataFrame(eddy.open(path))
    assert (result.schema, result.rows()) == (frame.schema, frame.rows())


def test_statistics_are_handed_back(path):
    statistics = eddy.write(SMALL, path).statistics
    assert fields_of(statistics["n"])[:5] == (1, 3, True, True, 1)
    assert fields_of(statistics["s"])[:5] == ("a", "b", True, True, 1)


def test_writer_takes_batch_after_batch(path):
    numbers = np.random.default_rng(1).integers(0, 2**60, 100_000)
    with eddy.Writer(path, pa.schema({"n": pa.int64()}), threads=1, chunk_rows=8192) as writer:
        for _ in range(5):
            writer.write(pa.record_batch({"n": numbers}))
        with pytest.raises(TypeError):
            writer.write(pa.table({"n": ["text"]}))
        with pytest.raises(TypeError):
            writer.write(pa.table({"n": pa.array([1], pa.duration("s"))}))
        assert writer.rows == 500_000
        assert 3_000_000 < writer.size < 4_100_000
        assert not path.exists()
    assert writer.close().size == writer.size == path.stat().st_size
    assert_same(eddy.open(path), pa.table({"n": np.tile(numbers, 5)}))
    with pytest.raises(ValueError, match="closed"):
        writer.write(pa.table({"n": [1]}))


def test_a_batch_may_be_laid_out_otherwise_than_the_schema(path):
    with eddy.Writer(path, pa.schema({"s": pa.large_string()})) as writer:
        writer.write(pa.table({"s": pa.array(["a"], pa.string_view())}))
        writer.write(pa.table({"s": pa.array(["b"]).dictionary_encode()}))
    assert pa.table(eddy.open(path)) == pa.table({"s": pa.array(["a", "b"], pa.large_string())})


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"oldest_reader": "0.20"}, ValueError, "0.36"),
        ({"oldest_reader": 0.36}, TypeError, "must be text"),
        ({"chunk_rows": 0}, ValueError, "at least 1"),
        ({"memory_limit": 10}, ValueError, "1 MiB"),
        ({"threads": 0}, ValueError, "at least 1"),
        ({"zones": 5}, TypeError, "no option 'zones'"),
    ],
)
def test_bad_options(path, options, error, message):
    with pytest.raises(error, match=message):
        eddy.write(SMALL, path, **options)
    assert list(path.parent.iterdir()) == []


def test_bad_arguments(path):
    with pytest.raises(TypeError, match="expected Arrow data"):
        eddy.write([1, 2], path)
    with pytest.raises(TypeError, match="expected a path"):
        eddy.write(SMALL, io.StringIO())
    with pytest.raises(FileNotFoundError):
        eddy.write(SMALL, path / "missing" / "file.vortex")
    with pytest.raises(ValueError, match="row of a table cannot be null"):
        eddy.write(pa.array([{"a": 1}, None]), path)


def test_a_sink_that_raises():
    class Full:
        def write(self, data):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        eddy.write(SMALL, Full())


@pytest.mark.parametrize("compact", [False, True])
def test_compress(compact):
    for column in samples.tables(2)["numbers"].columns:
        assert_same(eddy.array(column).compress(compact=compact), column)
    assert eddy.array(pa.array(range(5000))).compress(compact=compact).encoding == "vortex.sequence"


DIGESTS = """
import hashlib, io, sys, eddy, pyarrow as pa
for name in sys.argv[1:]:
    for compact in (False, True):
        eddy.write(pa.ipc.open_file(name).read_all(), buffer := io.BytesIO(), compact=compact)
        print(hashlib.sha256(buffer.getvalue()).hexdigest())
"""


def test_the_same_bytes_for_any_threads_batches_and_instruction_set(tmp_path):
    def digest(source, compact, threads):
        eddy.write(source, buffer := io.BytesIO(), compact=compact, threads=threads)
        return hashlib.sha256(buffer.getvalue()).hexdigest()

    expected, files = [], []
    tables = samples.tables(9) | {
        f"random{seed}": random_table(seed) for seed in (0, 29, 30, 34, 35)
    }
    for name, table in tables.items():
        files.append(tmp_path / name)
        with pa.ipc.new_file(files[-1], table.schema) as writer:
            writer.write_table(table)
        for compact in (False, True):
            expected.append(digest(table, compact, 1))
            for rows, threads in ((1 if len(table) < 4000 else 77, 2), (1000, 1), (100_001, 5)):
                assert digest(table.to_reader(rows), compact, threads) == expected[-1], (name, rows)
    for isa in {"baseline", "avx2" if eddy.isa() == "avx512" else "baseline"}:
        arguments = [sys.executable, "-c", DIGESTS, *files]
        found = subprocess.check_output(arguments, env=os.environ | {"EDDY_ISA": isa}, text=True)
        assert found.split() == expected, isa


def test_a_source_that_fails_leaves_the_old_file(path):
    def batches():
        yield pa.record_batch({"n": np.random.default_rng(1).integers(0, 2**60, 1_000_000)})
        raise RuntimeError("the source broke")

    eddy.write(SMALL, path)
    old, schema = path.read_bytes(), pa.schema({"n": pa.int64()})
    with pytest.raises(RuntimeError, match="the source broke"):
        eddy.write(pa.RecordBatchReader.from_batches(schema, batches()), path)
    with pytest.raises(RuntimeError), eddy.Writer(path, schema) as writer:
        for batch in batches():
            writer.write(batch)
    with eddy.Writer(path, schema) as writer:
        writer.abort()
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


INTERRUPTED = """
import os, resource, signal, sys, eddy, numpy as np, pyarrow as pa
table = pa.table({"n": np.random.default_rng(1).integers(0, 2**60, 1_000_000)})
if sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    eddy.write(table, sys.argv[1])
writer = eddy.Writer(sys.argv[1], table.schema, threads=1)
writer.write(table)
assert writer.size > 0
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("ending", ["killed", "full"])
def test_a_kill_or_a_full_disk_leaves_the_old_file(path, ending):
    eddy.write(SMALL, path)
    old = path.read_bytes()
    arguments = [sys.executable, "-c", INTERRUPTED, path, ending]
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert path.read_bytes() == old
    if ending == "killed":
        assert result.returncode == -signal.SIGKILL
    else:
        assert "File too large" in result.stderr
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("oldest_reader", [None, "0.37"])
def test_values_hidden_under_a_null_struct(path, oldest_reader):
    field = pa.field("b", pa.int32(), nullable=False)
    mask = pa.array([False, True])
    a = pa.StructArray.from_arrays([pa.array([1, 2], pa.int32())], fields=[field], mask=mask)
    file = both_read(path, pa.table({"a": a}), oldest_reader=oldest_reader)
    assert pa.schema(file.schema).field("a").type.field("b") == field
    assert [count(file, test) for test in ("a IS NULL", "a.b IS NULL", "a.b = 2")] == [1, 1, 0]
    hidden = expr.get_item("b", expr.column("a"))
    assert len(vortex_reads.read(path, where=expr.is_null(hidden))) == 1
    two = expr.literal(vortex.int_(32, nullable=True), 2)
    assert len(vortex_reads.read(path, where=hidden == two)) == 0


def test_nan_is_not_pruned(path):
    file = both_read(path, pa.table({"x": [1, 2, float("nan"), float("nan")]}))
    assert count(file, "x >= NaN") == count(file, "x > 5") == 2


def test_impossible_filters_read_no_data(path):
    file = both_read(path, pa.table({"age": [15, 18, 22, 25]}))
    for where in ("age = 5", "age < 10 OR age > 30", "age > 30 AND age < 40"):
        assert not file.can_match(where)
    assert vortex_reads.read(path, where=expr.column("age") == 22).num_rows == 1


def test_null_typed_field(path):
    file = both_read(path, pa.table({"a": [0, 1], "b": [{"x": None}, {"x": None}]}))
    assert pa.table(file.scan(where="a = 1")).to_pylist() == [{"a": 1, "b": {"x": None}}]


def test_like_on_compressed_strings(path):
    texts = [f"discount number {i} of {i % 90}{'%' if i % 3 == 0 else ' x'}" for i in range(9000)]
    assert count(both_read(path, pa.table({"s": texts})), r"s LIKE '%\%'") == 3000


def test_compact_runs_of_nulls_off_byte_boundaries(path):
    row = np.arange(70_000)
    values = np.random.default_rng(1).normal(size=len(row)).cumsum()
    mask = (row + 3) // 4_099 % 2 == 0
    columns = {
        "f": pa.array(values, mask=mask),
        "i": pa.array((values * 99).astype(int), mask=mask),
    }
    both_read(path, pa.table(columns).slice(5), compact=True)


def test_a_slice_of_a_dictionary_with_sparse_codes(path):
    codes = np.where(np.arange(40_000) % 997 == 0, np.arange(40_000) % 3 + 1, 0)
    column = pa.array(["usual", "a", "b", "c"]).take(codes)
    sliced = eddy.array(column).compress()[16_384:]
    eddy.write(sliced, path)
    assert_same(eddy.open(path), pa.table({"value": column[16_384:]}))
    eddy.write_ipc(sliced, buffer := io.BytesIO())
    assert_same(next(iter(eddy.read_ipc(buffer.getvalue()))), column[16_384:])


def test_list_views_whose_ends_pass_eight_bits(path):
    views = pa.ListViewArray.from_arrays([0, 215], [215, 46], pa.array(range(261)))
    file = both_read(path, pa.table({"l": views}))
    assert pa.table(file)["l"].to_pylist() == [list(range(215)), list(range(215, 261))]


def test_statistics_of_a_small_dictionary_with_many_codes(path):
    codes = pa.array(np.arange(100_000) % 3 + 1, pa.int8())
    column = pa.DictionaryArray.from_arrays(codes, ["an unused one", "pear", "fig", "plum", "z"])
    assert fields_of(eddy.write({"d": column}, path).statistics["d"])[:2] == ("fig", "plum")
    assert fields_of(eddy.open(path).statistics("d"))[:2] == ("fig", "plum")


def test_several_threads_keep_the_order(path):
    file = both_read(path, pa.table({"id": np.arange(1_000_000)}), threads=4, chunk_rows=16_384)
    assert pa.table(file.scan(limit=1)).to_pylist() == [{"id": 0}]


def test_aggregates_of_nulls_alone(path):
    file = both_read(path, pa.table({"n": pa.nulls(9000, pa.int64())}))
    result = pa.table(file.scan("sum(n), avg(n), min(n), count(n)"))
    assert [column[0].as_py() for column in result.columns] == [None, None, None, 0]


def test_the_last_second_of_the_year_9999(path, command):
    last = dt.datetime(9999, 12, 31, 23, 59, 59)
    file = both_read(path, pa.table({"t": pa.array([last, dt.datetime(2000, 1, 1)])}))
    assert count(file, "t = TIMESTAMP '9999-12-31 23:59:59'") == 1
    assert len(vortex_reads.read(path, where=expr.column("t") > dt.datetime(2001, 1, 1))) == 1
    assert "9999-12-31 23:59:59" in subprocess.check_output([command, "query", path], text=True)


def test_no_rows_of_a_struct(path):
    table = pa.schema({"s": pa.struct({"a": pa.int32()})}).empty_table()
    assert pa.schema(both_read(path, table).schema) == table.schema
    eddy.write(pa.RecordBatchReader.from_batches(table.schema, []), path)
    assert pa.table(eddy.open(path)) == table


def test_14000_columns(path):
    table = pa.table({f"column {i}": np.arange(100) * i for i in range(14_000)})
    eddy.write(table, path, sync=False)
    assert pa.table(eddy.open(path).scan(["column 13999"])) == table.select([13_999])
    assert pa.table(eddy.open(path)) == table
    assert vortex_reads.read(path, ["column 7"]) == table.select([7])


def test_maps_and_uuids(path):
    maps = pa.array([{"k": ["a", None]}, None, {}], pa.map_(pa.string(), pa.list_(pa.string())))
    ids = pa.array([uuid.UUID(int=5).bytes, None, b"\xff" * 16], pa.uuid())
    table = pa.table({"m": maps, "u": ids})
    assert pa.table(both_read(path, table)) == table


def test_only_the_encodings_used_are_listed(path):
    eddy.write(pa.table({"n": range(5000)}), path)
    assert b"vortex.sequence" in path.read_bytes()
    assert not any(name in path.read_bytes() for name in (b"fsst", b"alp", b"pco", b"runend"))


def test_taking_rows_of_vectors_reads_each_segment_once(path):
    rng = np.random.default_rng(1)
    vectors = pa.FixedSizeListArray.from_arrays(rng.random(40_960 * 128, np.float32), 128)
    size = eddy.write(pa.table({"v": vectors}), path, sync=False).size
    rows = np.sort(rng.choice(40_960, 10_000, replace=False))
    scan = eddy.open(path).scan(rows=rows, threads=1)
    assert_same(scan, pa.table({"v": vectors.take(rows)}))
    assert scan.counters()["bytes_read"] < 1.05 * size


@pytest.mark.skipif("EDDY_HUGE" not in os.environ, reason="set EDDY_HUGE=1, with 8 GiB free")
def test_strings_that_compress_to_over_2_gib(path):
    rows, width = 2_500_000, 1000
    letters = np.random.default_rng(1).integers(0, 256, rows * width // 8 * 8, np.uint8)
    buffers = [None, pa.py_buffer(np.arange(rows + 1) * width), pa.py_buffer(letters)]
    column = pa.Array.from_buffers(pa.large_binary(), rows, buffers)
    assert eddy.write(pa.table({"b": column}), path, sync=False).size > 2**31
    theirs = vortex.open(str(path)).to_arrow()
    for batches in (pa.RecordBatchReader.from_stream(eddy.open(path)), theirs):
        done = 0
        for batch in batches:
            assert batch["b"].cast(column.type) == column.slice(done, len(batch))
            done += len(batch)
        assert done == rows
    path.unlink()
    compressed = eddy.array(column).compress()
    assert_same(compressed[rows - 5000 :], column[rows - 5000 :])


def convert(command, *arguments):
    return subprocess.run(
        [command, "convert", *arguments], capture_output=True, text=True, check=False
    )


def test_convert_recompresses(command, vortex_file, path):
    table = samples.tables(4)["text"]
    source = vortex_file(table)
    sizes = []
    for options in ([], ["--compact", "--threads", "2"], ["--oldest-reader", "0.36"]):
        assert convert(command, source, path, *options).returncode == 0
        assert_same(eddy.open(path), table)
        assert_same(vortex_reads.read(path), table)
        sizes.append(path.stat().st_size)
    assert sizes[1] < sizes[0] < source.stat().st_size
    assert b"vortex.onpair" not in path.read_bytes()


def test_convert_explains_its_failures(command, path, tmp_path):
    eddy.write(SMALL, path)
    old = path.read_bytes()
    (text := tmp_path / "notes.vortex").write_text("not a Vortex file at all")
    for arguments, status, message in (
        ([path], 2, "needs IN and OUT"),
        ([path, path, "--oldest-reader", "old"], 2, "0.36"),
        ([text, path], 1, "Vortex"),
        ([path, tmp_path / "missing" / "out.vortex"], 1, "No such file"),
    ):
        result = convert(command, *arguments)
        assert result.returncode == status, arguments
        assert message in result.stderr
    assert path.read_bytes() == old
    assert sorted(tmp_path.iterdir()) == [path, text]
