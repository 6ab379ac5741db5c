"""Work that must not be done, as shown by the counters, and work that must stay linear."""

import concurrent.futures
import subprocess
import sys

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from support import assert_same

WORK = ("steps_run", "values_decoded", "values_tested")


def work_done():
    counters = eddy.counters()
    return {name: counters[name] for name in WORK}


def test_building_a_mask_evaluates_nothing_and_shares_buffers():
    values, other = pa.array(np.arange(50_000)), pa.array(np.arange(50_000) % 10)
    x, y = eddy.array(values), eddy.array(other)
    before = work_done()
    masked = x.mask(y < 5)
    assert (masked.encoding, masked.validity.kind) == ("vortex.primitive", "array")
    assert masked.validity.array.encoding != "vortex.bool"
    assert work_done() == before
    result = pa.array(masked)
    assert work_done() != before
    assert result.buffers()[1].address == values.buffers()[1].address
    assert_same(result, pc.if_else(pc.less(other, 5), values, None))


def test_an_array_with_nulls_keeps_a_lazy_mask():
    x = eddy.array(pa.array([1, None, 3]))
    masked = x.mask(x > 1)
    assert masked.encoding == "vortex.mask"
    assert list(masked) == [None, None, 3]


def columns_with_nulls(count):
    rng = np.random.default_rng(5)
    table = pa.table(
        {
            name: pa.array(rng.integers(0, 4000, count), mask=rng.random(count) < 0.1)
            for name in "abc"
        }
    )
    return table, pc.add(pc.multiply(table["a"], table["b"]), table["c"]).null_count


def test_null_count_in_memory_decodes_no_value():
    table, expected = columns_with_nulls(10_000)
    a, b, c = map(eddy.array, table.columns)
    before = eddy.counters()["values_decoded"]
    assert (a * b + c).null_count() == expected
    assert eddy.counters()["values_decoded"] == before


def test_null_count_of_compressed_columns_decodes_no_value(vortex_file):
    table, expected = columns_with_nulls(10_000)
    path = vortex_file(table)
    assert path.stat().st_size < table.nbytes / 3
    file = eddy.open(path)
    nulls = file.scan("(a * b + c) IS NULL")
    assert pc.sum(pa.table(nulls).column(0)).as_py() == expected
    assert nulls.counters()["values_decoded"] == 0
    values = file.scan("a * b + c")
    assert pa.table(values).column(0).null_count == expected
    assert values.counters()["values_decoded"] > 0


def test_a_filter_on_a_sorted_column_reads_only_what_can_match(vortex_file):
    rng = np.random.default_rng(6)
    count = 2_000_000
    table = pa.table({"key": np.cumsum(rng.integers(1, 99, count)), "noise": rng.random(count)})
    path = vortex_file(table)
    where = f"key = {table['key'][1_234_567]}"
    pruned = eddy.open(path).scan(where=where)
    unpruned = eddy.open(path).scan(where=where, pruning=False)
    assert_same(pruned, table.slice(1_234_567, 1))
    assert_same(unpruned, table.slice(1_234_567, 1))
    assert pruned.counters()["segments_read"] <= 2  # One for each column.
    assert unpruned.counters()["segments_read"] > 4
    assert pruned.counters()["bytes_read"] < path.stat().st_size / 8


def run_chain(depth):
    """Builds, computes and frees a chain of AND and OR. Returns how many steps it ran."""
    rng = np.random.default_rng(depth)
    sources = [pa.array(rng.random(200) < 0.5, mask=rng.random(200) < 0.3) for _ in range(7)]
    arrays = [eddy.array(source) for source in sources]
    before = work_done()
    chain, expected = arrays[0], sources[0]
    for i in range(1, depth):
        chain = chain & arrays[i % 7] if i % 2 else chain | arrays[i % 7]
        expected = (pc.and_kleene if i % 2 else pc.or_kleene)(expected, sources[i % 7])
    validity = chain.validity
    assert validity.kind == "array"
    assert chain.tree()
    assert work_done() == before
    assert_same(validity.array, expected.is_valid())
    assert_same(chain, expected)
    assert chain.null_count() == expected.null_count > 0
    return work_done()["steps_run"] - before["steps_run"]


def test_a_deep_chain_takes_linear_work_on_a_small_stack():
    # In a process of its own, since a stack overflow would end this one.
    subprocess.run([sys.executable, __file__], check=True, timeout=300)


if __name__ == "__main__":
    import threading

    threading.stack_size(256 * 1024)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        short, long = pool.map(run_chain, (10_000, 100_000))
    assert long <= 11 * short


def test_a_test_of_a_choice_goes_down_to_its_columns(tmp_path):
    rows = np.arange(65_536)
    values = pa.array(rows // 512 * 7919, mask=rows // 1024 == 5)
    runs = eddy.array(values).compress()
    path = tmp_path / "choices.vortex"
    eddy.write(pa.table({"x": values}), path)
    for fill in (0, 2_000_000):
        expected = pc.greater(values.fill_null(fill), 1_000_000)
        before = eddy.counters()
        assert_same(pa.array(runs.fill_null(fill) > 1_000_000), expected)
        assert eddy.counters()["values_tested"] - before["values_tested"] < 2048
        found = eddy.open(path).scan(where=f"coalesce(x, {fill}) > 1000000")
        assert_same(pa.table(found), pa.table({"x": values.filter(expected)}))
        assert eddy.counters()["zones_skipped"] > before["zones_skipped"]


def test_a_set_is_found_in_a_sequence_without_its_values():
    for values in (np.arange(-90, 30_000, 3), np.arange(30_000, -90, -3)):
        members = [-93, -90, -87, 0, 1, 2, 2979, 2982, 29_997, 30_000, 30_003, 2**63 - 1]
        sequence = eddy.array(values).compress()
        assert sequence.encoding == "vortex.sequence"
        found = np.isin(values, members)
        picked = [30, 5, 0, len(values) - 1, 30]
        before = work_done()
        assert_same(pa.array(sequence[7:].is_in(members)), pa.array(found[7:]))
        assert_same(pa.array(~sequence.is_in(members)), pa.array(~found))
        assert work_done()["values_decoded"] == before["values_decoded"]
        assert_same(pa.array(sequence.take(picked).is_in(members)), pa.array(found[picked]))


def test_a_fill_keeps_the_type_of_vectors():
    vectors = pa.array([[1, 2], None], pa.list_(pa.float32(), 2))
    filled = pa.array(eddy.array(vectors).fill_null([0.5, 0]))
    assert_same(filled, pa.array([[1, 2], [0.5, 0]], vectors.type))
