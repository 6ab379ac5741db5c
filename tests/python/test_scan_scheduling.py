"""How a scan orders and divides its work, which must never show in its result."""

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import vortex


def written(table, folder):
    eddy.write(table, folder / "table.vortex")
    return eddy.open(folder / "table.vortex")


def counted(name, work):
    before = eddy.counters()[name]
    result = work()
    return result, eddy.counters()[name] - before


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    random = np.random.default_rng(1)
    table = pa.table({name: random.integers(0, 10_000, 1 << 20) for name in ("common", "rare")})
    return table, written(table, tmp_path_factory.mktemp("long"))


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    random = np.random.default_rng(2)
    table = pa.table({f"c{i}": random.integers(1, 100, 4_000) for i in range(400)})
    return table, written(table, tmp_path_factory.mktemp("wide"))


def test_a_conjunct_that_rejects_more_rows_moves_ahead(long):
    table, file = long
    scan = file.scan(where="common > 10 AND rare = 7", threads=1)
    result, tested = counted("values_tested", lambda: pa.table(scan))
    assert result.equals(table.filter((pc.field("common") > 10) & (pc.field("rare") == 7)))
    assert len(table) <= tested < 1.3 * len(table)


def test_a_conjunct_that_can_fail_stays_behind_its_guard(long):
    table, file = long
    result = pa.table(file.scan(where="common <> 0 AND 10000 / common > 5000", threads=1))
    assert result.equals(table.filter(pc.field("common") == 1))


def test_a_wide_table_is_not_cut_into_short_batches(wide):
    table, file = wide
    batches = list(pa.RecordBatchReader.from_stream(file.scan(threads=1)))
    assert [len(batch) for batch in batches] == [len(table)]


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("rows", [None, [3_999, 5, 5, 1_024]])
def test_threads_that_share_the_columns_of_a_split_do_the_same_work(wide, threads, rows):
    table, file = wide
    expected = (table if rows is None else table.take(rows)).filter(pc.field("c7") > 1)

    def read(threads):
        return pa.table(file.scan(where="c7 > 1", rows=rows, threads=threads))

    _, alone = counted("values_decoded", lambda: read(1))
    for _ in range(5):
        result, together = counted("values_decoded", lambda: read(threads))
        assert result.equals(expected)
        assert together == alone


def test_threads_that_share_columns_report_the_first_damaged_one(wide, tmp_path):
    path = tmp_path / "damaged.vortex"
    eddy.write(wide[0], path)
    data = bytearray(path.read_bytes())
    for at in range(len(data) // 4, len(data) // 2, 1_000):
        data[at] ^= 1
    path.write_bytes(data)

    def message(threads):
        with pytest.raises(eddy.FormatError, match=r"segment \d+.*checksum") as caught:
            list(eddy.open(path).scan(threads=threads))
        return str(caught.value)

    assert {message(4) for _ in range(10)} == {message(1)}


@pytest.mark.parametrize(
    ("name", "select", "measure"),
    [("text", "strlen(text)", pc.binary_length), ("list", "len(list)", pc.list_value_length)],
)
def test_sizes_are_read_without_the_bytes_that_they_measure(tmp_path, name, select, measure):
    random = np.random.default_rng(3)
    sizes = random.integers(100, 300, 3_000)
    rows = [
        random.bytes(n).hex() if name == "text" else random.integers(0, 1 << 40, n) for n in sizes
    ]
    table = pa.table({name: pa.array([None, *rows])})
    path = tmp_path / "table.vortex"
    vortex.io.write(table, str(path))
    file = eddy.open(path)
    result, read = counted("bytes_read", lambda: pa.table(file.scan(select)))
    assert result[0].to_pylist() == measure(table[name]).to_pylist()
    assert read < path.stat().st_size / 5


def test_the_expansion_limit_is_on_the_batch_whichever_threads_make_it(tmp_path):
    table = pa.table({f"c{i}": pa.repeat(f"{i:200}", 4_096) for i in range(16)})
    written(table, tmp_path)
    # Half of the columns would fit.
    limit = table.nbytes * 4 // 5 - 256 * (tmp_path / "table.vortex").stat().st_size
    file = eddy.open(tmp_path / "table.vortex", expansion_limit=limit)
    for threads in [1] + [4] * 20:
        with pytest.raises(ValueError, match="expansion limit"):
            list(file.scan(threads=threads))


def test_a_dictionary_at_the_start_does_not_make_batches_of_long_views_large(tmp_path):
    random = np.random.default_rng(3)
    parts = [["alpha", "beta"] * 2_000, [random.bytes(500).hex() for _ in range(10_000)]]
    paths = [tmp_path / "short.vortex", tmp_path / "long.vortex"]
    for part, path in zip(parts, paths, strict=True):
        eddy.write(pa.table({"s": part}), path, chunk_rows=1_024)
    batches = list(pa.RecordBatchReader.from_stream(eddy.open(paths).scan(strings="view")))
    assert [s for batch in batches for s in batch["s"].to_pylist()] == parts[0] + parts[1]
    assert max(batch.nbytes for batch in batches) < 6 << 20


@pytest.mark.parametrize("threads", [1, 2])
def test_splits_grow_while_a_filter_keeps_few_rows_and_shrink_when_it_keeps_many(tmp_path, threads):
    row = np.arange(2 << 20)
    keep = (row % 1_000 == 0) | (row >= 1 << 20)
    file = written(pa.table({"row": row, "keep": keep}), tmp_path)
    wide_rows = ", ".join(f"row AS copy{i}" for i in range(32))

    def batches():
        scan = file.scan(wide_rows, "keep", threads=threads)
        return [batch[31].to_numpy().copy() for batch in pa.RecordBatchReader.from_stream(scan)]

    found = batches()
    assert np.array_equal(np.concatenate(found), row[keep])
    spans = [batch[-1] - batch[0] for batch in found]
    longest_when_sparse = max(span for span, b in zip(spans, found, strict=True) if len(b) < 1_000)
    assert longest_when_sparse > 3 * max(spans[0], spans[-1])
    assert list(map(len, batches())) == list(map(len, found))


def test_parts_that_are_read_in_order_take_ever_larger_requests(tmp_path):
    sizes = np.random.default_rng(4).integers(0, 40, 100_000)
    offsets = np.concatenate([[0], np.cumsum(sizes)]).astype("i4")
    items = np.random.default_rng(5).integers(0, 256, offsets[-1], dtype="u1")
    path = str(tmp_path / "table.vortex")
    vortex.io.write(pa.table({"list": pa.ListArray.from_arrays(offsets, items)}), path)
    file = eddy.open(path)
    result, reads = counted("reads", lambda: pa.table(file.scan("len(list)", threads=1)))
    assert result[0].to_pylist() == sizes.tolist()
    assert reads < len(sizes) / 1_024 / 2


@pytest.mark.parametrize("rows", [None, list(range(0, 30_000, 50))])
def test_threads_share_a_short_table_by_the_chunks_of_its_one_large_column(rows, tmp_path):
    random = np.random.default_rng(3)
    table = pa.table({"id": np.arange(30_000), "blob": [random.bytes(100) for _ in range(30_000)]})
    vortex.io.write(table, str(tmp_path / "table.vortex"))
    file = eddy.open(tmp_path / "table.vortex")

    def batches(threads):
        return list(pa.RecordBatchReader.from_stream(file.scan(rows=rows, threads=threads)))

    shared = batches(2)
    assert len(shared) > len(batches(1))
    expected = table if rows is None else table.take(rows)
    assert pa.Table.from_batches(shared).to_pydict() == expected.to_pydict()
