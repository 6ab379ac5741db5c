"""The Arrow schema and the user's pairs come back as they went in."""

import ctypes
import io
import random
import subprocess

import eddy
import numpy as np
import pyarrow as pa
import pytest
import vortex

import vortex_reads
from random_tables import assert_same_rows, random_table, rows_of


def written(data, **options):
    buffer = io.BytesIO()
    eddy.write(data, buffer, **options)
    return buffer.getvalue()


def read(source, *arguments, **options):
    table = pa.table(eddy.open(source).scan(*arguments, **options))
    table.validate(full=True)
    return table


def test_a_schema_that_the_dtype_describes_takes_no_room():
    plain = {"n": [1], "s": ["a"], "l": [[1.5]], "d": pa.array([1], pa.decimal128(25, 2))}
    plain |= {"u": pa.array([bytes(16)], pa.uuid()), "t": pa.array([1], pa.timestamp("us", "UTC"))}
    assert b"eddy.arrow" not in written(pa.table(plain))
    large = written(pa.table(plain | {"s": pa.array(["a"], pa.large_string())}))
    assert b"eddy.arrow" in large
    assert len(large) - len(written(pa.table(plain))) <= 96


def test_only_bare_columns_keep_their_fields():
    field = pa.field("wait", pa.duration("ms"), metadata={"unit": "short"})
    schema = pa.schema([field, ("name", pa.large_string())], {"made": "here"})
    data = written(pa.table([[5, None], ["a", "b"]], schema))
    renamed = pa.schema([schema[1], field.with_name("w")], schema.metadata)
    assert read(data, "NAME, wait AS w").schema.equals(renamed, check_metadata=True)
    computed = read(data, "wait + 1 AS later, name", "wait > 4")
    assert computed.schema.types == [pa.int64(), pa.large_string()]
    assert computed.schema.metadata is None
    assert computed.to_pydict() == {"later": [6], "name": ["a"]}
    assert read(data, "max(wait)").column(0).to_pylist() == [5]


def test_the_strings_option_overrides_at_any_depth():
    def schema(text, binary):
        nested = pa.large_list(pa.struct([("s", text)]))
        return pa.schema({"b": binary, "l": nested, "d": pa.dictionary(pa.int8(), text)})

    rows = {"b": [b"x"], "l": [[{"s": "y"}]], "d": ["z"]}
    data = written(pa.table(rows, schema(pa.large_string(), pa.binary_view())))
    assert read(data, strings="plain").schema == schema(pa.string(), pa.binary())
    assert read(data, strings="view").schema == schema(pa.string_view(), pa.binary_view())
    assert read(data, strings="view").to_pydict() == rows


@pytest.mark.parametrize("ordered", [False, True])
def test_a_dictionary_keeps_its_values_and_their_order(ordered):
    codes = pa.array(np.random.default_rng(1).integers(1, 4, 300_000), pa.uint8())
    values = pa.array(["never", "low", "middle", "high"])
    table = pa.table({"level": pa.DictionaryArray.from_arrays(codes, values, ordered=ordered)})
    data = written(table)
    assert read(data).equals(table)
    assert read(data, where="level = 'high'", limit=1).column(0).chunk(0).dictionary == values


def test_rows_under_a_null_add_nothing_to_a_dictionary():
    levels = pa.DictionaryArray.from_arrays([1, 0, 0, 1], ["low", "high"], ordered=True)
    pairs = pa.FixedSizeListArray.from_arrays(levels, 2)
    column = pa.StructArray.from_arrays([pairs], ["pair"], mask=pa.array([False, True]))
    result = read(written(pa.table({"c": column}))).column(0).chunk(0)
    assert result.to_pylist() == [{"pair": ["high", "low"]}, None]
    assert result.field(0).values.dictionary.to_pylist() == ["low", "high"]


def test_a_large_ordered_dictionary_keeps_its_order():
    values = pa.array([f"value {i}" for i in range(50_000, 0, -1)])
    column = pa.DictionaryArray.from_arrays(pa.array([49_999, 7, None]), values, ordered=True)
    assert read(written(pa.table({"c": column}))).column(0).chunk(0).equals(column)


@pytest.mark.parametrize("threads", [1, 3])
def test_batches_are_cut_to_what_narrow_indices_and_run_ends_reach(threads):
    def batch(number):
        words = pa.array([f"{number}-{i}" for i in range(100)])
        codes = pa.array(np.arange(20_000) % 100, pa.int8())
        ends = pa.array([5, 20_000], pa.int16())
        return pa.record_batch(
            {
                "d": pa.DictionaryArray.from_arrays(codes, words),
                "r": pa.RunEndEncodedArray.from_arrays(ends, pa.array([None, number])),
                "kept": words.take(pa.array(np.arange(20_000) % 7)),
            }
        )

    table = pa.Table.from_batches([batch(number) for number in range(4)])
    data = written(table)
    for columns in (["d", "kept"], ["r"]):
        result = read(data, columns, threads=threads, dictionaries=True)
        assert result.schema[0] == table.schema.field(columns[0])
        assert_same_rows(result, table.select(columns))


def test_an_order_that_cannot_be_kept_is_not_claimed():
    def batch(start):
        words = pa.array([str(start + i) for i in range(100)])
        codes = pa.array([99], pa.int8())
        return pa.record_batch({"d": pa.DictionaryArray.from_arrays(codes, words, ordered=True)})

    result = read(written(pa.Table.from_batches([batch(0), batch(100)])))
    assert result.schema.types == [pa.dictionary(pa.int8(), pa.string())]
    assert result["d"].to_pylist() == ["99", "199"]


class Schema(ctypes.Structure):
    pass


Schema._fields_ = [
    *((name, ctypes.c_char_p) for name in ("format", "name", "metadata")),
    *((name, ctypes.c_int64) for name in ("flags", "n_children")),
    ("children", ctypes.POINTER(ctypes.POINTER(Schema))),
]


def names_in(exporter):
    def walk(schema):
        return [schema.name, *(walk(schema.children[i][0]) for i in range(schema.n_children))]

    capsule = exporter.__arrow_c_schema__()
    get = ctypes.PYFUNCTYPE(ctypes.POINTER(Schema), ctypes.py_object, ctypes.c_char_p)
    return walk(get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_schema")[0])


@pytest.mark.parametrize("oldest_reader", [None, "0.36"])
def test_a_map_keeps_its_names_and_its_order(oldest_reader):
    type = pa.map_(pa.field("k", pa.string(), False), pa.field("v", pa.int8()), keys_sorted=True)
    table = pa.table({"m": pa.array([[("a", 1), ("b", None)], None], type)})
    data = written(table, oldest_reader=oldest_reader)
    assert names_in(eddy.open(data).schema) == [b"", [b"m", [b"entries", [b"k"], [b"v"]]]]
    assert read(data).schema.types[0].keys_sorted
    assert_same_rows(read(data), table)


@pytest.mark.parametrize("oldest_reader", [None, "0.36"])
def test_types_that_vortex_lacks_are_stored_as_ones_that_it_has(tmp_path, oldest_reader):
    table = pa.table(
        {
            "fixed": pa.array([b"abc", None], pa.binary(3)),
            "empty": pa.array([b"", None], pa.binary(0)),
            "duration": pa.array([-5, None], pa.duration("us")),
            "interval": pa.array([(1, 2, 3), None], pa.month_day_nano_interval()),
            "opaque": pa.opaque(pa.int16(), "a", "b").wrap_array(pa.array([7, None], pa.int16())),
            "zoned": pa.array([7, None], pa.timestamp("ms", "Asia/Tokyo")),
            "uuid": pa.array([b"0123456789abcdef", None], pa.uuid()),
            "json": pa.array(["[1]", None], pa.json_()),
        }
    )
    path = tmp_path / "types.vortex"
    eddy.write(table, path, oldest_reader=oldest_reader)
    assert read(path).equals(table, check_metadata=True)
    stored = [str(field.dtype) for field in eddy.open(path).schema]
    assert stored[:5] == ["binary?", "binary?", "i64?", "binary?", "i16?"]
    assert ("Tokyo" in stored[5]) == (oldest_reader is None)
    assert (stored[6:] == ["binary?", "utf8?"]) == (oldest_reader is not None)
    assert_same_rows(vortex_reads.read(path), table)


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]), {}),
        (pa.UnionArray.from_dense(pa.array([0], "i1"), pa.array([0], "i4"), [pa.array([1])]), {}),
        (pa.array([[1, 2]], pa.list_(pa.int8(), 2)), {"oldest_reader": "0.36"}),
        (pa.array([1], pa.timestamp("s", "Nowhere/Land")), {}),
    ],
)
def test_what_cannot_be_stored_is_refused_before_any_byte(column, options):
    buffer = io.BytesIO()
    with pytest.raises(eddy.UnsupportedError, match='"awkward"'):
        eddy.write(pa.table({"fine": [1], "awkward": column}), buffer, **options)
    assert buffer.getvalue() == b""


def test_several_files():
    def file(type, value, **metadata):
        return written(pa.table({"c": pa.array([value], type)}, metadata=metadata or None))

    large, other = file(pa.large_string(), "a", k="v"), written(pa.table({"other": [1]}))
    assert read([large, large]).schema.equals(read(large).schema, check_metadata=True)
    assert read([other, large]).schema.field("c").type == pa.large_string()
    mixed = read([large, file(pa.string_view(), "b")])
    assert (mixed.schema.types, mixed.schema.metadata) == ([pa.string()], None)

    coded = pa.dictionary(pa.int8(), pa.string())
    assert read([file(coded, "a"), file(coded, "b")])["c"] == pa.chunked_array([["a", "b"]], coded)
    for type in (pa.duration("ms"), pa.int64()):
        with pytest.raises(TypeError, match='"c": it has different Arrow types'):
            read([file(pa.duration("s"), 1), file(type, 1)])


@pytest.mark.parametrize("values", [[1, None], ["a", None], [[1], None]])
def test_an_array_is_one_column(values):
    column = pa.array(values, pa.large_string() if "a" in values else None)
    result = eddy.write(column, buffer := io.BytesIO())
    assert result.statistics["value"].null_count == 1
    assert read(buffer.getvalue()).equals(pa.table({"value": column}))


def test_a_record_that_does_not_fit_is_an_error():
    def with_format(column, old, new):
        data = written(pa.table({"c": column}), checksums=False)
        assert data.count(old) == 1
        return data.replace(old, new)

    for new in (b"\n\x03ttu", b"\n\x03w:8", b"\n\x03+vl"):
        with pytest.raises(eddy.FormatError, match="recorded Arrow schema"):
            read(with_format(pa.array([1], pa.duration("s")), b"\n\x03tDs", new))
    with pytest.raises(ValueError, match="3 bytes has a type that takes 9"):
        read(with_format(pa.array([b"abc"], pa.binary(3)), b"w:3", b"w:9"))
    newer = with_format(pa.array([1], pa.duration("s")), b"\x08\x01\x1a", b"\x08\x02\x1a")
    assert read(newer).schema.types == [pa.int64()]


def test_a_damaged_record_never_gives_a_bad_array():
    rng, outcomes = random.Random(3), set()
    for seed in range(1, 24, 2):
        data = written(random_table(seed).slice(0, 20), checksums=False)
        start = data.rindex(b"\x04\0\0\0seed") - 8
        for _ in range(60):
            damaged = bytearray(data)
            place = min(start + rng.randrange(150), len(data) - 1)
            damaged[place] = rng.choice([rng.randrange(256), *b"uUzZvlLcsi+:19\0\1\2"])
            try:
                result = pa.table(eddy.open(bytes(damaged)))
            except (ValueError, TypeError, OSError, NotImplementedError):
                outcomes.add("refused")
            else:
                result.validate(full=True)
                outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_any_number_of_pairs(tmp_path):
    pairs = {f"key {i}": bytes([i, 0, 255]) * i for i in range(40)}
    pairs |= {"": b"empty", "k" * 500: b"long", "eddy.arrow": b"mine", "東京": b""}
    path = tmp_path / "pairs.vortex"
    table = pa.table({"s": pa.array(["a"], pa.large_string())})
    eddy.write(table, path, metadata=pairs | {"text": "é"})
    assert eddy.open(path).metadata == pairs | {"text": "é".encode()}
    assert read(path).equals(table)
    assert len(vortex.open(str(path))) == 1
    other = written(table, metadata={"key 39": pairs["key 39"], "key 1": "differs"})
    assert eddy.open([path, other]).metadata == {"key 39": pairs["key 39"]}
    assert eddy.open(written(table)).metadata == {}
    with pytest.raises(TypeError, match="metadata must be text or bytes"):
        written(table, metadata={"n": 1})


@pytest.mark.parametrize("seed", [3, 5, 7])
def test_convert_keeps_the_schema_and_the_pairs(command, tmp_path, seed):
    table, path = random_table(seed), tmp_path / "file.vortex"
    eddy.write(table, path, metadata={f"k{i}": "v" for i in range(20)})
    before = read(path).schema
    subprocess.run([command, "convert", path, path, "--compact", "--no-sync"], check=True)
    assert read(path).schema.equals(before, check_metadata=True)
    assert [rows_of(column) for column in read(path).columns] == list(map(rows_of, table.columns))
    assert eddy.open(path).metadata == {f"k{i}": b"v" for i in range(20)}
    assert list(tmp_path.iterdir()) == [path]
