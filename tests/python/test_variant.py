"""Variants, shredded or not, against what Vortex reads back from its own files."""

import datetime as dt
from decimal import Decimal

import eddy
import pyarrow as pa
import pytest
import vortex

NAMES = bytes([1, 2, 0, 1, 2]) + b"ab"
SEVEN = bytes([3 << 2, 7])
TEXT = bytes([1 << 2 | 1]) + b"x"
OBJECT_B = bytes([2, 1, 1, 0, 2]) + SEVEN  # {"b": 7}


def group(typed):
    return pa.struct([("value", pa.binary()), ("typed_value", typed)])


def variants(rows, typed=None):
    fields = [pa.field("metadata", pa.binary(), nullable=False), pa.field("value", pa.binary())]
    if typed is not None:
        fields.append(pa.field("typed_value", typed))
    array = pa.array([row and {"metadata": NAMES, **row} for row in rows], pa.struct(fields))
    field = pa.field("v", array.type, metadata={"ARROW:extension:name": "arrow.parquet.variant"})
    return pa.table([array], schema=pa.schema([field]))


def leaf(kind, value):
    return variants([{"typed_value": value}, None, {"value": TEXT}] * 700, kind)


def object_of(**fields):
    return pa.struct([pa.field(name, group(kind), False) for name, kind in fields.items()])


TABLES = {
    "unshredded": variants([{"value": SEVEN}, None, {"value": b"\0"}, {"value": OBJECT_B}]),
    "bool": leaf(pa.bool_(), True),
    "int16": leaf(pa.int16(), -300),
    "float32": leaf(pa.float32(), 1.5),
    "float64": leaf(pa.float64(), -2.25),
    "decimal": leaf(pa.decimal128(30, 2), Decimal("-12.34")),
    "date": leaf(pa.date32(), dt.date(2024, 2, 29)),
    "time": leaf(pa.time64("us"), dt.time(1, 2, 3)),
    "local": leaf(pa.timestamp("ns"), 123),
    "instant": leaf(pa.timestamp("us", "UTC"), 123),
    "short text": leaf(pa.string(), "hello"),
    "long text": leaf(pa.string(), "x" * 64),
    "binary": leaf(pa.binary(), b"\xff"),
    "object": variants(
        [
            {"typed_value": {"a": {"typed_value": 5}}},
            None,
            {"value": TEXT},
            {"typed_value": {"a": {"value": TEXT}}, "value": OBJECT_B},
            {"typed_value": {"a": {}}},
        ],
        object_of(a=pa.int32()),
    ),
    "nested object": variants(
        [{"typed_value": {"b": {"typed_value": {"a": {"typed_value": "x" * 300}}}}}, None],
        object_of(b=object_of(a=pa.string())),
    ),
    "array": variants(
        [{"typed_value": [{"typed_value": 5}, {"value": TEXT}]}, {"typed_value": []}],
        pa.list_(pa.field("element", group(pa.int8()), False)),
    ),
}


def rows_of(table):
    table.validate(full=True)
    assert table.schema.field(0).metadata[b"ARROW:extension:name"] == b"arrow.parquet.variant"
    return table.column(0).to_pylist()


@pytest.mark.parametrize("name", TABLES)
def test_shredded_values_are_merged_as_vortex_merges_them(name, vortex_file):
    table = TABLES[name]
    path = vortex_file(table)
    expected = rows_of(vortex.open(str(path)).to_arrow().read_all())
    assert rows_of(pa.table(pa.record_batch(eddy.array(table)))) == expected
    assert rows_of(pa.table(eddy.open(path).scan())) == expected
    assert rows_of(pa.table(eddy.open(path).scan(rows=[1, 0, 1]))) == [
        expected[i] for i in (1, 0, 1)
    ]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (OBJECT_B[:-1], "cut short"),
        (bytes([2, 1, 9, 0, 2]) + SEVEN, "name 9 of 2"),
        (bytes([3, 2, 0, 0, 2]) + SEVEN, "overlap"),
        (bytes([40 << 2]), "unknown type 40"),
    ],
)
def test_damaged_variants_are_named(value, message):
    with pytest.raises(Exception, match=message):
        eddy.array(variants([{"value": value}]))["v"][0]
