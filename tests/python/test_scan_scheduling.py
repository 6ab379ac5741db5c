"""How a scan orders and divides its work, which must never show in its result."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import eddy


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
