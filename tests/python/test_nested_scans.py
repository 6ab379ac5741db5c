"""Nested columns of many rows, under each pattern of nulls and of rows kept, against pyarrow."""

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

ROWS = 5000


def nulls(random, count, share):
    """Scattered ones, and a stretch that covers whole blocks."""
    mask = random.random(count) < share
    mask[count // 4 : count // 2] |= share > 0
    return pa.array(mask)


def lists(random, count, longest, make, share):
    # Null lists keep their elements, which must be left out.
    sizes = random.integers(0, longest + 1, count)
    offsets = np.concatenate([[0], np.cumsum(sizes)]).astype("int32")
    return pa.ListArray.from_arrays(offsets, make(offsets[-1]), mask=nulls(random, count, share))


def column(kind, share):
    random = np.random.default_rng(1)

    def numbers(count):
        return pa.array(random.integers(-1000, 1000, count), mask=random.random(count) < share)

    def structs(count):
        texts = pa.array(random.choice(["a", "a string of some length"], count))
        fields = [numbers(count), texts, pa.array(random.random(count) < 0.5)]
        return pa.StructArray.from_arrays(fields, "abc", mask=nulls(random, count, share))

    if kind == "struct":
        return structs(ROWS)
    if kind == "vector":
        bytes_ = pa.array(random.integers(0, 256, ROWS * 7).astype("uint8"))
        return pa.FixedSizeListArray.from_arrays(bytes_, 7, mask=nulls(random, ROWS, share))
    makers = {
        "list": numbers,
        "list of structs": structs,
        "list of lists": lambda count: lists(random, count, 2, numbers, share),
    }
    return lists(random, ROWS, 5, makers[kind], share)


def write(path, values):
    table = pa.table({"key": np.random.default_rng(2).integers(0, 1000, ROWS), "value": values})
    eddy.write(table, path)
    return table


@pytest.mark.parametrize("share", [0, 0.2])
@pytest.mark.parametrize("kind", ["struct", "vector", "list", "list of structs", "list of lists"])
@pytest.mark.parametrize("file_count", [1, 2])
def test_filters_keep_the_right_rows(tmp_path, kind, share, file_count):
    paths = [tmp_path / f"{number}.vortex" for number in range(file_count)]
    table = pa.concat_tables(write(path, column(kind, share)) for path in paths)
    values = table["value"].combine_chunks()
    for bound in (1000, 999, 500, 60, 5):
        kept = pc.less(table["key"].combine_chunks(), bound)
        expected = values.filter(kept)
        by_filter = pa.table(eddy.open(paths).scan("value", f"key < {bound}"))["value"]
        by_rows = pa.table(eddy.open(paths).scan(rows=np.flatnonzero(kept).tolist()))["value"]
        in_memory = pa.array(eddy.array(values).filter(eddy.array(kept)))
        for found in (by_filter.combine_chunks(), by_rows.combine_chunks(), in_memory):
            found.validate(full=True)
            assert found.equals(expected)


@pytest.mark.parametrize("share", [0, 0.2])
@pytest.mark.parametrize("element", [pa.int64(), pa.float32(), pa.float64()])
def test_functions_of_short_lists(tmp_path, element, share):
    table = write(tmp_path / "a.vortex", column("list", share).cast(pa.list_(element)))
    select = "list_sum(value) AS total, list_contains(value, 7) AS has, len(value) AS size"
    for bound in (1000, 500):
        found = pa.table(eddy.open(tmp_path / "a.vortex").scan(select, f"key < {bound}"))
        rows = table.filter(pc.less(table["key"], bound))["value"].to_pylist()
        numbers = [[item for item in row or [] if item is not None] for row in rows]
        assert found["total"].to_pylist() == [sum(row) if row else None for row in numbers]
        assert found["has"].to_pylist() == [None if row is None else 7 in row for row in rows]
        assert found["size"].to_pylist() == [None if row is None else len(row) for row in rows]
