"""The three ways of reading a file that every sample must survive."""

import eddy
import numpy as np
import pyarrow as pa
from support import assert_same


def check_whole(file, expected):
    assert len(file) == expected.num_rows
    names = expected.column_names
    select = None if names == file.schema.names else names
    assert_same(file.scan(select, threads=1), expected)
    assert_same(file.scan(select, threads=3, strings="view"), expected)
    assert_same(file.scan(select, dictionaries=True), expected)


def check_slices(file, expected, rng):
    count = expected.num_rows
    for longest in (1, 70, 2_000, count):
        start = int(rng.integers(count))
        stop = min(count, start + int(rng.integers(1, longest + 1)))
        scan = file.scan(expected.column_names, rows=range(start, stop))
        assert_same(scan, expected.slice(start, stop - start))


def check_rows(file, expected, rng):
    count = expected.num_rows
    sparse = rng.integers(count, size=9)
    shuffled = np.append(rng.integers(count, size=400), [count - 1, 0, 0])
    dense = np.flatnonzero(rng.random(min(count, 20_000)) < 0.6)
    for rows in (np.sort(sparse), shuffled, dense):
        scan = file.scan(expected.column_names, rows=rows)
        assert_same(scan, expected.take(pa.array(rows)))


def check_file(path, expected):
    """Reads the columns of `expected` whole, in random slices and by random rows."""
    file = eddy.open(path)
    if expected.num_columns == 0:
        assert len(file) == pa.table(file).num_rows == expected.num_rows
        return
    check_whole(file, expected)
    if expected.num_rows > 0:
        rng = np.random.default_rng(list(f"{path.parent.name}/{path.name}".encode()))
        check_slices(file, expected, rng)
        check_rows(file, expected, rng)
