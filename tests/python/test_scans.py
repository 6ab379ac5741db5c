"""Scans of files with several chunks and dictionaries, against pyarrow."""

import concurrent.futures
import gc
import itertools
import os
import shutil

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import PREVIEW_EDITION, assert_same, work_of

ROWS = 400_000
MODES = {"default": {}, "compact": {"compact": True}, "preview": {"edition": PREVIEW_EDITION}}
FILTERS = {
    None: lambda t: pa.repeat(True, ROWS),
    "small < 50": lambda t: pc.less(t["small"], 50),
    "small = 3": lambda t: pc.equal(t["small"], 3),
    "id BETWEEN 130000 AND 270000": lambda t: pc.and_(
        pc.greater_equal(t["id"], 130_000), pc.less_equal(t["id"], 270_000)
    ),
    "(id < 9000 OR id > 390000) AND price IS NOT NULL": lambda t: pc.and_(
        pc.or_(pc.less(t["id"], 9_000), pc.greater(t["id"], 390_000)), t["price"].is_valid()
    ),
    "tag LIKE '%7' OR pair.a > 90": lambda t: pc.or_kleene(
        pc.ends_with(t["tag"], "7"), pc.greater(pc.struct_field(t["pair"], "a"), 90)
    ),
    "text LIKE '%12%' AND small <> 0 AND 100 / small > 2": lambda t: pc.and_(
        pc.match_substring(t["text"], "12"), pc.is_in(t["small"], pa.array(range(1, 34)))
    ),
    "id < 0": lambda t: pa.repeat(False, ROWS),
}


def numbered(prefix, numbers):
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    ids = np.arange(ROWS)

    def nulls(share):
        return rng.random(ROWS) < share

    offsets = np.append(0, np.cumsum(rng.integers(0, 3, ROWS))).astype(np.int32)
    items = pa.array(rng.integers(0, 2**20, offsets[-1]))
    fields = [pa.array(rng.integers(0, 100, ROWS), mask=nulls(0.1)), pa.array(ids // 7)]
    # New tags keep coming, so one dictionary cannot hold them all.
    tags = pa.array(ids // 5 + rng.integers(0, 20, ROWS), mask=nulls(0.05))
    return pa.table(
        {
            "id": ids,
            "small": rng.integers(0, 100, ROWS),
            "noise": rng.integers(0, 2**60, ROWS),
            "price": pa.array(rng.integers(0, 10**6, ROWS) / 100, mask=nulls(0.2)),
            "flag": pa.array(nulls(0.5), mask=nulls(0.1)),
            "tag": numbered("a rather long tag, number ", tags),
            "kind": numbered("kind ", rng.integers(0, 9, ROWS)),
            "text": numbered("text of row ", rng.integers(0, 10**9, ROWS)),
            "items": pa.ListArray.from_arrays(offsets, items, mask=pa.array(nulls(0.1))),
            "pair": pa.StructArray.from_arrays(fields, ["a", "b"], mask=pa.array(nulls(0.1))),
        }
    )


@pytest.fixture(scope="module")
def paths(vortex_file, table):
    return {mode: vortex_file(table, **options) for mode, options in MODES.items()}


@pytest.fixture(scope="module")
def path(paths):
    return paths["default"]


@pytest.fixture(scope="module")
def files(vortex_file, paths, table):
    """The same rows as each kind of file, and as several files of which some are empty."""
    cuts = [0, 0, 1, 70_001, 70_001, 271_000, ROWS, ROWS]
    parts = [table.slice(start, stop - start) for start, stop in itertools.pairwise(cuts)]
    sources = {**paths, "several": [vortex_file(part) for part in parts]}
    return {name: eddy.open(source) for name, source in sources.items()}


@pytest.fixture(scope="module")
def truths(table):
    return {
        where: np.asarray(truth(table).fill_null(False), bool) for where, truth in FILTERS.items()
    }


def random_range(rng, longest):
    """Often one that ends or starts where a block, a zone or a chunk does."""
    step = int(rng.choice([1, 1, 1024, 8192, 65_536]))
    start = max(0, int(rng.integers(ROWS)) // step * step - int(rng.choice([0, 1, longest // 2])))
    return range(start, min(ROWS, start + int(rng.integers(1, longest + 1))))


def random_rows(rng):
    """What to pass for rows, and the positions that it stands for."""
    kind = rng.integers(5)
    if kind == 0:
        return None, np.arange(ROWS)
    if kind <= 2:
        within = random_range(rng, int(rng.choice([50, 3_000, ROWS])))
        rows = rng.integers(within.start, within.stop, rng.choice([1, 7, 300, 5_000, 70_000]))
        rows = np.sort(rows) if kind == 1 else rows
        return rows, rows
    lengths = rng.choice([1, 3, 1_000, 2_100, 40_000], rng.integers(1, 9))
    ranges = [random_range(rng, int(longest)) for longest in lengths]
    ranges += ranges[: rng.integers(3)]
    if kind == 3:
        ranges.sort(key=lambda part: part.start)
    return ranges, np.concatenate([np.arange(part.start, part.stop) for part in ranges])


def random_query(rng, truths):
    """Arguments for a scan, and the positions that it must give."""
    where = list(FILTERS)[rng.integers(len(FILTERS))] if rng.random() < 0.7 else None
    rows, positions = random_rows(rng)
    query = {"where": where, "rows": rows, "threads": int(rng.choice([1, 2, 5]))}
    kept = truths[where].copy()
    if rng.random() < 0.4:
        some = rng.choice(positions, rng.choice([1, 40, 3_000]))
        query["deleted"] = np.concatenate([some, positions[:3], random_range(rng, 9_000)])
        kept[query["deleted"]] = False
    return query, positions[kept[positions]]


def check_random_rows(file, table, truths, rng):
    query, positions = random_query(rng, truths)
    if rng.random() < 0.4:
        query["limit"] = int(rng.choice([0, 1, 33, 1_024, 20_000, len(positions)]))
        positions = positions[: query["limit"]]
    query["dictionaries"] = bool(rng.random() < 0.3)
    query["strings"] = "view" if rng.random() < 0.3 else "plain"
    names = rng.choice(table.column_names, 3, replace=False).tolist()
    scan = file.scan(", ".join([*names, "at", "id + small AS total"]), row_index="at", **query)
    taken = table.select([*names]).take(positions)
    taken = taken.append_column("at", pa.array(positions, pa.uint64()))
    total = pa.array(positions + table["small"].to_numpy()[positions])
    assert_same(scan, taken.append_column("total", total))


@pytest.mark.parametrize("name", [*MODES, "several"])
def test_rows_filters_limits_and_deletes_combine(files, table, truths, name):
    for seed in range(int(os.environ.get("EDDY_ROUNDS", "70"))):
        check_random_rows(files[name], table, truths, np.random.default_rng([seed, len(name)]))


@pytest.mark.parametrize("name", [*MODES, "several"])
def test_aggregates_count_each_row_as_often_as_it_is_asked_for(files, table, truths, name):
    select = "count(*), count(price), sum(small), min(tag), max(pair.a), sum(at)"
    columns = table.select(["price", "small", "tag", "pair"])
    for seed in range(25):
        query, positions = random_query(np.random.default_rng([seed, len(name)]), truths)
        taken = columns.take(positions)
        found = pa.table(files[name].scan(select, row_index="at", limit=1, **query))
        assert [column[0].as_py() for column in found.columns] == [
            len(positions),
            pc.count(taken["price"]).as_py(),
            pc.sum(taken["small"]).as_py(),
            pc.min(taken["tag"]).as_py(),
            pc.max(pc.struct_field(taken["pair"], "a")).as_py(),
            int(positions.sum()) if len(positions) > 0 else None,
        ], seed


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_rows_past_the_limit_do_not_fail(files, threads):
    file = files["default"]
    select = "1000000 / (140000 - id) AS share"
    assert pa.table(file.scan(select, limit=140_000, threads=threads)).num_rows == 140_000
    assert pa.table(file.scan(select, "small >= 0", limit=9, threads=threads)).num_rows == 9
    assert pa.table(file.scan(select, deleted=[140_000], threads=threads)).num_rows == ROWS - 1
    with pytest.raises(ZeroDivisionError, match="row 140000"):
        list(file.scan(select, limit=140_001, threads=threads))


@pytest.mark.parametrize("name", ["default", "preview"])
def test_dictionaries_are_kept_on_request(files, table, name):
    names = ["kind", "tag", "noise"]
    found = pa.table(files[name].scan(names, dictionaries=True))
    assert [pa.types.is_dictionary(field.type) for field in found.schema] == [True, True, False]
    assert len(found["kind"].chunk(0).dictionary) == 9
    assert len(found["tag"].chunk(0).dictionary) > 2**16  # More than one stored dictionary holds.
    assert_same(found, table.select(names))
    assert pa.table(files[name].scan(names, limit=1)).schema.field("kind").type == pa.string()


def counters_of(path, select=None, where=None, **query):
    scan = eddy.open(path).scan(select, where, threads=1, **query)
    pa.table(scan)
    return scan.counters()


def test_statistics_answer_without_reading_data(path):
    assert counters_of(path, "count(*), count(price), min(small), max(id)")["bytes_read"] == 0
    assert counters_of(path, None, "small = 100 OR id < 0")["bytes_read"] == 0


def test_a_filter_on_a_sorted_column_reads_only_the_segments_that_can_match(path):
    whole = counters_of(path, "noise")
    assert whole["segments_read"] >= 3
    narrow = counters_of(path, "noise", "id BETWEEN 200000 AND 200100")
    assert narrow["segments_read"] <= 2  # One for each column.
    assert narrow["zones_skipped"] == narrow["zones_checked"] - 1 == ROWS // 8192
    assert narrow["bytes_read"] < whole["bytes_read"] / 20


@pytest.mark.parametrize("name", ["noise", "price", "text", "tag", "items", "pair"])
def test_a_point_read_reads_a_small_part_of_its_segments(path, name):
    point = counters_of(path, name, rows=[200_000])
    assert point["bytes_read"] < counters_of(path, name)["bytes_read"] / 10
    assert point["values_decoded"] < 10_000


def test_a_limit_ends_the_reading(path):
    assert counters_of(path, limit=10)["bytes_read"] < path.stat().st_size / 20


def test_many_threads_query_one_open_file(path, table, truths):
    file = eddy.open(path)

    def query(seed):
        check_random_rows(file, table, truths, np.random.default_rng(seed))

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert len(list(pool.map(query, range(48)))) == 48


@pytest.mark.parametrize("rows", [range(2_000), [300_000, 5, 5]])
def test_a_batch_outlives_its_scan_and_file(path, table, tmp_path, rows):
    copy = shutil.copy(path, tmp_path / "copy.vortex")
    with eddy.open(copy) as file:
        batch = next(iter(file.scan(rows=rows, strings="view", dictionaries=True, threads=2)))
    gc.collect()
    os.truncate(copy, 0)
    pa.table(eddy.open(path))  # Writes over whatever has gone back to the pool.
    assert_same(pa.Table.from_struct_array(pa.array(batch)), table.take(list(rows)))


def test_released_batches_return_their_memory_to_the_pool(path):
    def read():
        for _ in pa.RecordBatchReader.from_stream(eddy.open(path).scan(threads=1)):
            pass

    # The first pass may find the pool so full of other sizes that it starts afresh.
    read()
    read()
    _, warm = work_of(read)
    assert warm["buffers_allocated"] == 0
    assert warm["buffers_reused"] > 100


@pytest.mark.parametrize("threads", [1, 3])
def test_a_file_that_shrinks_while_open_gives_an_error(path, tmp_path, threads):
    copy = shutil.copy(path, tmp_path / "copy.vortex")
    file = eddy.open(copy)
    under_way = iter(file.scan(threads=threads))
    next(under_way)
    os.truncate(copy, 100)
    for batches in (under_way, file.scan(threads=threads), file.scan(rows=[9, 200_000])):
        with pytest.raises(OSError, match="copy.vortex has shrunk"):
            list(batches)
    shutil.copyfile(path, copy)
    with pytest.raises(OSError, match="copy.vortex has changed since it was opened"):
        list(file.scan("id, text", threads=threads))
    assert pa.table(eddy.open(copy).scan("id, text", threads=threads)).num_rows == ROWS


@pytest.mark.parametrize("kind", ["bytes", "vector", "list", "struct"])
def test_wide_rows_come_in_short_batches(vortex_file, kind):
    count, width = 8_192, 1_024
    noise = np.random.default_rng(8).integers(0, 256, count * width, np.uint8)
    offsets = np.arange(count + 1, dtype=np.int32) * width
    blobs = pa.Array.from_buffers(pa.binary(), count, [None, *map(pa.py_buffer, (offsets, noise))])
    columns = {
        "bytes": blobs,
        "vector": pa.FixedSizeListArray.from_arrays(noise % 2, width),
        "list": pa.ListArray.from_arrays(offsets, noise),
        "struct": pa.StructArray.from_arrays([blobs], ["blob"]),
    }
    lengths = [
        len(batch) for batch in eddy.open(vortex_file(pa.table({"a": columns[kind]}))).scan()
    ]
    assert sum(lengths) == count
    assert max(lengths) * width <= 4 << 20
