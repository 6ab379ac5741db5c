"""Arrow import and export, and nested arrays, against pyarrow."""

import datetime as dt
import gc
import random
import uuid
from decimal import Decimal

import eddy
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import assert_same

ROWS = 2500  # More than two blocks.


def value_of(kind, rng, nullable=True):
    """A random Python value of an Arrow type."""
    types = pa.types
    if types.is_null(kind) or (nullable and rng.random() < 0.2):
        return None
    if types.is_struct(kind):
        return {field.name: value_of(field.type, rng, field.nullable) for field in kind}
    if types.is_map(kind):
        return [
            (value_of(kind.key_type, rng, False), value_of(kind.item_type, rng))
            for _ in range(rng.randrange(4))
        ]
    if hasattr(kind, "value_field"):
        size = getattr(kind, "list_size", rng.choice([0, 1, 2, 3, 3, 70]))
        return [value_of(kind.value_type, rng, kind.value_field.nullable) for _ in range(size)]
    if types.is_boolean(kind):
        return rng.random() < 0.5
    if types.is_decimal(kind):
        return Decimal(rng.randrange(-99999, 99999)).scaleb(-kind.scale)
    if types.is_floating(kind):
        return rng.randrange(-400, 400) / 4
    if types.is_date(kind):
        return dt.date(1960, 1, 1) + dt.timedelta(rng.randrange(30000))
    if types.is_integer(kind) or types.is_temporal(kind):
        return rng.randrange(100)
    return f"é{rng.random()}".ljust(90, "x")[: rng.choice([0, 3, 11, 12, 13, 30, 63, 90])]


def sample(kind, rows=ROWS, nulls=True):
    rng = random.Random(str(kind))
    return pa.array([value_of(kind, rng, nulls) for _ in range(rows)], kind)


def required(name, kind):
    return pa.field(name, kind, nullable=False)


TYPES = [
    pa.null(),
    pa.bool_(),
    *(pa.int8(), pa.int64(), pa.uint16(), pa.uint32(), pa.float16(), pa.float64()),
    *(pa.decimal128(15, 2), pa.decimal256(50, 3)),
    *(pa.date32(), pa.date64(), pa.time32("s"), pa.time64("ns"), pa.duration("ms")),
    *(pa.timestamp("us"), pa.timestamp("ns", "Europe/Paris")),
    *(pa.string(), pa.large_string(), pa.string_view()),
    *(pa.binary(), pa.large_binary(), pa.binary_view()),
    *(pa.list_(pa.int32()), pa.large_list(pa.string()), pa.list_(pa.null())),
    *(pa.list_view(pa.bool_()), pa.large_list_view(pa.float32())),
    *(pa.list_(pa.int16(), 3), pa.list_(required("item", pa.string()), 2), pa.list_(pa.int8(), 0)),
    pa.struct([]),
    pa.struct([("a", pa.int32()), required("b", pa.string()), required("c", pa.bool_())]),
    pa.struct(
        [required("s", pa.struct([required("f", pa.list_(pa.int8(), 2)), ("n", pa.null())]))]
    ),
    pa.list_(pa.struct([("a", pa.list_(pa.int8(), 2)), ("d", pa.decimal128(7, 2))])),
    pa.map_(pa.string(), pa.list_(pa.int8())),
    pa.map_(pa.int32(), pa.string(), keys_sorted=True),
]
every_type = pytest.mark.parametrize("kind", TYPES, ids=str)


def exported(array):
    result = pa.array(array)
    result.validate(full=True)
    return result


def addresses(array):
    return [buffer.address for buffer in array.buffers() if buffer is not None and buffer.size]


def assert_rows(actual, source, rows):
    """`rows` are positions in `source`, or None for a null."""
    values = source.to_pylist()
    assert exported(actual).to_pylist() == [None if row is None else values[row] for row in rows]


@every_type
def test_a_round_trip_keeps_the_type_and_the_buffers(kind):
    source = sample(kind)
    result = exported(eddy.array(source))
    assert result.type == kind
    assert result.equals(source)
    assert set(addresses(result)) <= set(addresses(source))
    assert result.null_count == source.null_count


@every_type
def test_slices_made_by_either_side(kind):
    source = sample(kind, 300)
    for start, stop in [(0, 0), (300, 300), (3, 4), (8, 200), (13, 300)]:
        for sliced in (eddy.array(source[start:stop]), eddy.array(source)[start:stop]):
            result = exported(sliced)
            assert result.type == kind
            assert result.equals(source[start:stop])


@pytest.mark.parametrize("kind", [pa.bool_(), pa.int32(), pa.string(), pa.list_(pa.int8())])
def test_a_slice_that_starts_within_a_byte_is_not_copied(kind):
    source = sample(kind, 100)
    assert addresses(exported(eddy.array(source[13:]))) == addresses(source)
    assert addresses(exported(eddy.array(source)[13:])) == addresses(source)


@every_type
def test_filter_take_and_mask(kind):
    source = sample(kind)
    rng = random.Random(1)
    array = eddy.array(source[5:])
    for share in (0.02, 0.98):
        keep = [rng.random() < share for _ in range(ROWS - 5)]
        assert_rows(array.filter(pa.array(keep)), source, [i + 5 for i, k in enumerate(keep) if k])
    assert_rows(
        array.mask(pa.array(keep)), source, [i + 5 if k else None for i, k in enumerate(keep)]
    )

    chunks = eddy.array(pa.chunked_array([source[:700], source[700:701], source[701:]]))
    rows = [None if rng.random() < 0.1 else rng.randrange(ROWS) for _ in range(1100)]
    assert_rows(chunks.take(pa.array(rows)), source, rows)
    assert_same(chunks, source)


@every_type
def test_a_lazy_mask_shares_the_values(kind):
    source = sample(kind, 200, nulls=False)
    masked = eddy.array(source).mask(eddy.array(pa.array(range(200))) < 150)
    assert_rows(masked, source, [*range(150), *[None] * 50])
    assert set(addresses(source)) <= set(addresses(pa.array(masked)))


@pytest.mark.parametrize("strings", ["plain", "view"])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_the_form_of_strings_can_be_chosen_at_any_depth(kind, strings):
    source = sample(pa.large_list(kind), 200)
    result = exported(eddy.array(source).compute(strings=strings))
    assert result.type == pa.list_(pa.string() if strings == "plain" else pa.string_view())
    assert result.to_pylist() == source.to_pylist()


def test_a_few_views_do_not_pin_a_large_heap():
    source = pa.array([f"{row:0100}" for row in range(20_000)], pa.string_view())
    result = exported(eddy.array(source).take([5, 19_999]))
    assert result.type == pa.string_view()
    assert result.to_pylist() == [f"{5:0100}", f"{19_999:0100}"]
    assert result.get_total_buffer_size() < 1000


def test_plain_strings_past_two_gibibytes_name_the_remedy():
    repeated = eddy.array(pa.array(["x" * 2**20])).take([0] * 2049)
    with pytest.raises(Exception, match="ask for string views"):
        pa.array(repeated)
    assert len(pa.array(repeated.compute(strings="view"))) == 2049


@pytest.mark.parametrize("kind", [pa.decimal32(7, 2), pa.decimal64(15, 2), pa.decimal256(20, 2)])
def test_decimals_leave_in_the_width_that_their_precision_needs(kind):
    source = sample(kind, 100)[3:]
    result = exported(eddy.array(source))
    assert result.type == pa.decimal128(kind.precision, kind.scale)
    assert result.to_pylist() == source.to_pylist()


@pytest.mark.parametrize("kind", [pa.bool_(), pa.int32(), pa.string(), pa.list_(pa.int8())])
def test_dictionaries_and_runs_give_their_values(kind):
    values = sample(kind, 40)
    codes = sample(pa.int8()).cast(pa.int16())
    codes = pc.divide(codes, pa.scalar(3, pa.int16()))
    dictionary = pa.DictionaryArray.from_arrays(codes, values)[7:]
    assert eddy.array(dictionary).encoding == "vortex.dict"
    assert exported(eddy.array(dictionary)).equals(values.take(codes[7:]))

    runs = pa.RunEndEncodedArray.from_arrays(pa.array(range(50, 2001, 50), pa.int16()), values)
    assert eddy.array(runs).encoding == "vortex.runend"
    assert_rows(eddy.array(runs[77:]), values, [row // 50 for row in range(77, 2000)])


def as_column(array, **metadata):
    field = pa.field(
        "x", array.type, metadata={f"ARROW:extension:{k}": v for k, v in metadata.items()}
    )
    return pa.record_batch([array], schema=pa.schema([field]))


def test_uuid_and_json():
    ids = pa.array(
        [uuid.UUID(int=row**9).bytes if row % 3 else None for row in range(50)], pa.uuid()
    )
    texts = pa.array(["{}", None, "[1, 2]"] * 10, pa.json_())
    for source in (ids, texts):
        result = exported(eddy.array(source[1:]))
        assert result.equals(source[1:])
        assert addresses(result) == addresses(source)
        assert exported(eddy.array(source).take([8, 0, 1, 8])).equals(source.take([8, 0, 1, 8]))


@pytest.mark.parametrize("kind", [pa.string(), pa.timestamp("s"), pa.list_(pa.int8())])
def test_an_unknown_extension_keeps_its_name_and_metadata(kind):
    batch = as_column(sample(kind, 20), name="our.own", metadata=b"\x00\xff")
    result = pa.record_batch(eddy.array(batch).take([3, 1]))
    assert result.equals(batch.take([3, 1]), check_metadata=True)


def test_misaligned_buffers_are_copied():
    values = pa.array(range(100), pa.int64())
    shifted = pa.py_buffer(b"x" + values.buffers()[1].to_pybytes()).slice(1)
    result = exported(eddy.array(pa.Array.from_buffers(pa.int64(), 90, [None, shifted], offset=10)))
    assert result.equals(values[10:])
    assert result.buffers()[1].address % 8 == 0


def test_imported_memory_is_released_with_the_last_user():
    gc.collect()
    before = pa.total_allocated_bytes()
    column = pa.record_batch(eddy.array(as_column(pa.array(range(10_000))))).column(0)
    assert pa.total_allocated_bytes() > before
    assert column[9_999].as_py() == 9_999
    del column
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (pa.array([b"abc"], pa.binary(3)), "fixed-size binary"),
        (pa.array([(1, 2, 3)], pa.month_day_nano_interval()), "interval"),
        (
            pa.UnionArray.from_dense(
                pa.array([0], "int8"), pa.array([0], "int32"), [pa.array([1])]
            ),
            "dense union",
        ),
    ],
)
def test_types_that_vortex_lacks_are_refused_by_name(source, name):
    with pytest.raises(Exception, match=f'field "x".*{name}'):
        eddy.array(as_column(source))


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view(), pa.dictionary("int8", "string")])
def test_nulls_in_a_non_nullable_field_must_lie_under_a_null(kind):
    fields = [required("a", kind)]
    child = pa.array(["x", None], kind)
    with pytest.raises(Exception, match='non-nullable Arrow field "a" has nulls'):
        eddy.array(pa.StructArray.from_arrays([child], fields=fields))
    hidden = pa.StructArray.from_arrays([child], fields=fields, mask=pa.array([False, True]))
    assert exported(eddy.array(hidden)).to_pylist() == [{"a": "x"}, None]


def test_sparse_unions():
    tags = pa.array([(5, 9, 9)[row % 3] for row in range(60)], pa.int8())
    children = [sample(pa.int32(), 60), sample(pa.string(), 60)]
    source = pa.UnionArray.from_sparse(tags, children, ["n", "s"], [5, 9])
    assert exported(eddy.array(source[7:])).equals(source[7:])
    rows = [4, None, 0, 59, 4]
    assert_rows(eddy.array(source).take(pa.array(rows)), source, rows)


@pytest.mark.parametrize("kind", [pa.bool_(), pa.int64(), pa.string(), pa.list_(pa.int8())])
def test_a_field_of_any_array_of_structs(kind):
    source = sample(pa.struct([("a", kind), required("b", kind)]))
    rng = random.Random(2)
    rows = [rng.randrange(ROWS) for _ in range(1500)]
    chunks = pa.chunked_array([source[start : start + 125] for start in range(0, ROWS, 125)])
    cases = [
        (eddy.array(source), source),
        (eddy.array(source)[9:], source[9:]),
        (eddy.array(chunks), source),
        (eddy.array(chunks).take(rows), source.take(rows)),
    ]
    for structs, expected in cases:
        for name, field in zip("ab", expected.flatten(), strict=True):
            assert_same(structs[name], field)
            assert structs[name].null_count() == field.null_count
            if kind == pa.int64():
                assert_same(structs[name] < 40, pc.less(field, 40))


def test_arrows_own_integration_files(shared):
    compared = 0
    for path in sorted((shared / "data" / "arrow").glob("*/*.stream")):
        for batch in pa.ipc.open_stream(path):
            for index, field in enumerate(batch.schema):
                column = batch.select([index])
                try:
                    imported = eddy.array(column)
                except Exception as error:
                    assert "has no Vortex type" in str(error), f"{path}: {field}"
                    continue
                # Some of the files hold values that Arrow's own full validation rejects.
                rows = list(range(len(batch)))[::-2]
                for ours, theirs in [(imported, column), (imported.take(rows), None)]:
                    result = pa.record_batch(ours)
                    result.validate()
                    expected = theirs or pa.concat_batches(
                        [column[:0], *(column[r : r + 1] for r in rows)]
                    )
                    assert_column(result.column(0), expected.column(0), f"{path}: {field}")
                compared += 1
    assert compared > 1000


def assert_column(actual, expected, place):
    if actual.type == expected.type:
        assert actual.equals(expected), place
    else:
        assert actual.to_pylist() == expected.to_pylist(), place


@pytest.mark.parametrize("compact", [False, True])
def test_nested_columns_that_vortex_wrote(compact, vortex_file):
    kinds = [kind for kind in TYPES if kind.num_fields > 0]
    table = pa.table({f"c{i}": sample(kind, 1200) for i, kind in enumerate(kinds)})
    file = eddy.open(vortex_file(table, compact=compact))
    rows = [1199, 0, 600, 601, 0]
    picked = pa.concat_tables([table.slice(row, 1) for row in rows])
    for strings in ("plain", "view"):
        assert_same(file.scan(strings=strings), table)
        assert_same(file.scan(strings=strings, rows=rows), picked)
