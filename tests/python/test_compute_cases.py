"""Small computations of the kinds that have hurt the users of Vortex."""

import datetime as dt
from decimal import Decimal

import eddy
import pyarrow as pa
import pytest


def select(path, text, where=None):
    return pa.table(eddy.open(path).scan(select=text, where=where))[0].to_pylist()


def test_a_null_struct_hides_a_value_that_does_not_fit(vortex_file):
    fields = [pa.array([1, 300], pa.int32())]
    boxes = pa.StructArray.from_arrays(fields, ["a"], mask=pa.array([False, True]))
    path = vortex_file(pa.table({"box": boxes}))
    assert select(path, "box::STRUCT(a TINYINT)") == [{"a": 1}, None]


def test_a_constant_struct_is_cast_by_name(vortex_file):
    path = vortex_file(pa.table({"box": [{"a": 1, "b": 2}] * 3}))
    for struct in ("box", "{'a': 1, 'b': 2}"):
        rows = select(path, f"{struct}::STRUCT(b INT, a INT)")
        assert [list(row.items()) for row in rows] == [[("b", 2), ("a", 1)]] * 3


def test_an_escaped_percent_sign_on_compressed_text():
    texts = [f"discount number {row} is 50{'%' if row % 3 else ' x'}" for row in range(3000)]
    compressed = eddy.array(pa.array(texts)).compress()
    assert compressed.encoding in ("vortex.fsst", "vortex.onpair")
    assert pa.array(compressed.str.like("%\\%")).to_pylist() == [
        text.endswith("%") for text in texts
    ]


def test_a_lazy_take_past_the_end_names_the_index_and_the_length():
    with pytest.raises(IndexError, match=r"\b5\b.*\b2\b"):
        pa.array(eddy.array(pa.array([10, 20])).take(eddy.array(pa.array([5]))))


def test_items_after_a_null_in_a_long_list_still_match(vortex_file):
    moments = [dt.datetime(2024, 1, 1) + dt.timedelta(hours=hour) for hour in range(41)]
    path = vortex_file(pa.table({"n": range(41), "t": moments}))
    literals = {"n": [str(n) for n in range(40)], "t": [f"TIMESTAMP '{t}'" for t in moments[:40]]}
    for column, items in literals.items():
        for place in range(41):
            listed = ", ".join([*items[:place], "NULL", *items[place:]])
            assert select(path, f"{column} IN ({listed})") == [True] * 40 + [None]


@pytest.mark.parametrize("text", ["-123.45", "-0.05", "-7", "0.005"])
def test_a_decimal_reaches_python_with_its_sign_and_scale(text):
    scale = len(text.partition(".")[2])
    array = eddy.array(pa.array([Decimal(text)], pa.decimal128(9, scale)))
    assert [str(value) for value in (array[0], *array)] == [text, text]
