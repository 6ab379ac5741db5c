"""Seeded tables of random nested Arrow types, and their rows as plain Python values."""

import decimal
import random
import struct

import pyarrow as pa

TEXTS = [pa.string(), pa.large_string(), pa.string_view()]
BINARIES = [pa.binary(), pa.large_binary(), pa.binary_view()]
INTEGERS = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)]
DECIMALS = [pa.decimal32(7, 2), pa.decimal64(15, 0), pa.decimal64(3, 1), pa.decimal128(30, 4)]
DECIMALS += [pa.decimal128(5, 2), pa.decimal256(12, 3), pa.decimal256(60, 10)]
TIMES = [pa.date32(), pa.time32("ms"), pa.time64("us"), pa.timestamp("ns"), pa.duration("s")]
TIMES += [pa.timestamp("ms", "Asia/Tokyo"), pa.duration("ns")]
OTHERS = [pa.bool_(), pa.float16(), pa.float32(), pa.float64(), pa.binary(3), pa.binary(20)]
OTHERS += [pa.month_day_nano_interval(), pa.uuid(), pa.json_(), pa.bool8()]
FLAT = TEXTS + BINARIES + INTEGERS + DECIMALS + TIMES + OTHERS
LISTS = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]
WORDS = [
    "",
    "a",
    "naïve",
    "東京",
    "twelve bytes",
    "thirteen byte",
    "a text that is a good deal longer",
]
UNSIGNED = {16: pa.uint16(), 32: pa.uint32(), 64: pa.uint64()}


def random_field(rng, name, depth, nullable=None):
    metadata = {"note": rng.choice(WORDS)} if rng.random() < 0.15 else None
    nullable = rng.random() < 0.7 if nullable is None else nullable
    return pa.field(name, random_type(rng, depth), nullable, metadata)


def random_type(rng, depth):
    kind = rng.choice(["flat", "flat", "list", "fixed", "struct", "map", "dictionary", "runs"])
    if depth == 0 or kind == "flat":
        return rng.choice(FLAT)
    if kind == "list":
        return rng.choice(LISTS)(random_field(rng, rng.choice(["item", "element"]), depth - 1))
    if kind == "fixed":
        return pa.list_(random_field(rng, "xy", depth - 1), rng.randint(1, 3))
    if kind == "struct":
        return pa.struct([random_field(rng, f"f{i}", depth - 1) for i in range(rng.randint(1, 3))])
    if kind == "map":
        key = pa.field("key", rng.choice(TEXTS + INTEGERS), nullable=False)
        return pa.map_(key, random_field(rng, "value", depth - 1, nullable=True))
    values = rng.choice([t for t in FLAT if not isinstance(t, pa.BaseExtensionType)])
    if kind == "runs":
        return pa.run_end_encoded(rng.choice([pa.int32(), pa.int64()]), values)
    return pa.dictionary(rng.choice(INTEGERS), values, ordered=rng.random() < 0.5)


def random_value(rng, type):
    """For a float it is the bits, and for a time the count."""
    if type in TEXTS:
        return rng.choice(WORDS) + rng.choice(["", str(rng.randrange(1000))])
    if type in BINARIES:
        return rng.randbytes(rng.choice([0, 2, 12, 13, 30]))
    if pa.types.is_fixed_size_binary(type):
        return rng.randbytes(type.byte_width)
    if pa.types.is_boolean(type):
        return rng.random() < 0.5
    if pa.types.is_interval(type):
        return rng.randint(-99, 99), rng.randint(-99, 99), rng.getrandbits(62)
    if pa.types.is_decimal(type):
        top = 10 ** rng.choice([2, type.precision]) - 1
        return decimal.Decimal(f"{rng.randint(-top, top)}e{-type.scale}")
    if pa.types.is_temporal(type):
        return rng.randrange(80_000) * rng.choice([1, 1000] if type != pa.date32() else [1])
    value = rng.getrandbits(rng.choice([3, type.bit_width]))
    return value - (1 << type.bit_width - 1) if pa.types.is_signed_integer(type) else value


def random_flat(rng, type, nulls):
    pool = [random_value(rng, type) for _ in range(rng.choice([1, 4, 60, len(nulls) + 1]))]
    stay, value, values = rng.choice([0, 0, 0.95]), pool[0], []
    for is_null in nulls:
        value = value if rng.random() < stay else rng.choice(pool)
        values.append(None if is_null else value)
    if pa.types.is_floating(type):
        return pa.array(values, UNSIGNED[type.bit_width]).view(type)
    return pa.array(values, type)


def random_nulls(rng, nullable, count):
    share = rng.choice([0, 0.02, 0.3, 0.3, 0.97, 1]) if nullable else 0
    return [rng.random() < share for _ in range(count)]


def random_array(rng, field, count):
    type, nulls = field.type, random_nulls(rng, field.nullable, count)
    valid = pa.array([not is_null for is_null in nulls], pa.bool_()).buffers()[1]
    valid = valid if any(nulls) else None
    if isinstance(type, pa.JsonType):
        return type.wrap_array(pa.array([None if n else "[1]" for n in nulls], pa.string()))
    if isinstance(type, pa.BaseExtensionType):
        return type.wrap_array(random_flat(rng, type.storage_type, nulls))
    if pa.types.is_dictionary(type):
        values = random_flat(rng, type.value_type, [False] * 20)
        codes = pa.array([None if n else rng.randrange(20) for n in nulls], type.index_type)
        return pa.DictionaryArray.from_arrays(codes, values, ordered=type.ordered)
    if pa.types.is_run_end_encoded(type):
        ends = sorted({rng.randint(1, count) for _ in range(count // 4)} | {count} - {0})
        values = random_flat(rng, type.value_type, nulls[: len(ends)])
        return pa.RunEndEncodedArray.from_arrays(pa.array(ends, type.run_end_type), values, type)
    if pa.types.is_struct(type):
        children = [random_array(rng, child, count) for child in type]
        return pa.Array.from_buffers(type, count, [valid], children=children)
    if pa.types.is_fixed_size_list(type):
        child = random_array(rng, type.value_field, count * type.list_size)
        return pa.Array.from_buffers(type, count, [valid], children=[child])
    return (
        random_ranges(rng, type, count, valid) if type.num_fields else random_flat(rng, type, nulls)
    )


def random_ranges(rng, type, count, valid):
    """A null row may hide elements, and views overlap in any order."""
    is_large = pa.types.is_large_list(type) or pa.types.is_large_list_view(type)
    sizes = [rng.choice([0, 1, 1, 3]) for _ in range(count)]
    parts = [[0]]
    for size in sizes:
        parts[0].append(parts[0][-1] + size)
    total = parts[0][-1]
    if pa.types.is_list_view(type) or pa.types.is_large_list_view(type):
        parts = [[rng.randint(0, total - size) for size in sizes], sizes]
    buffers = [pa.array(p, pa.int64() if is_large else pa.int32()).buffers()[1] for p in parts]
    child = random_array(rng, type.field(0), total)
    return pa.Array.from_buffers(type, count, [valid, *buffers], children=[child])


def random_table(seed):
    rng = random.Random(seed)
    count = rng.choice([0, 1, 40, 300, 1100, 2100])
    fields = [random_field(rng, f"c{i}", rng.randint(0, 3)) for i in range(5)]
    schema = pa.schema(fields, {"seed": str(seed)} if seed % 2 else None)
    table = pa.table([random_array(rng, field, count + 3) for field in fields], schema)
    return table.slice(3)


def rows_of(array):
    """The same for every layout, and for a type and the one that stands in for it in a file."""
    type = array.type
    if isinstance(array, pa.ChunkedArray):
        return [row for chunk in array.chunks for row in rows_of(chunk)]
    if isinstance(type, pa.BaseExtensionType):
        return rows_of(array.storage)
    if pa.types.is_dictionary(type):
        values = rows_of(array.dictionary)
        return [None if code is None else values[code] for code in array.indices.to_pylist()]
    if pa.types.is_run_end_encoded(type):
        rows = []
        for end, value in zip(array.run_ends.to_pylist(), rows_of(array.values), strict=True):
            rows += [value] * (end - len(rows))
        return rows[array.offset : array.offset + len(array)]
    if pa.types.is_interval(type):
        return [row and struct.pack("<iiq", *row) for row in array.to_pylist()]
    if pa.types.is_floating(type) or pa.types.is_temporal(type):
        signed = pa.int32() if type.bit_width == 32 else pa.int64()
        return array.view(pa.int16() if type.bit_width == 16 else signed).to_pylist()
    if not type.num_fields:
        return array.to_pylist()
    rows = zip(_nested_rows(array), array.is_valid().to_pylist(), strict=True)
    return [row if is_valid else None for row, is_valid in rows]


def _nested_rows(array):
    type = array.type
    if pa.types.is_struct(type):
        return list(zip(*(rows_of(array.field(i)) for i in range(type.num_fields)), strict=True))
    values = rows_of(array.values)
    if pa.types.is_fixed_size_list(type):
        starts = [(array.offset + row) * type.list_size for row in range(len(array))]
        return [values[start : start + type.list_size] for start in starts]
    starts = _offsets(array) if len(array) > 0 else []
    if hasattr(array, "sizes"):
        sizes = _offsets(array, 2) if len(array) > 0 else []
        return [values[at : at + size] for at, size in zip(starts, sizes, strict=True)]
    return [values[starts[row] : starts[row + 1]] for row in range(len(array))]


def _offsets(array, index=1):
    count = len(array) + (not hasattr(array, "sizes"))
    buffers = [None, array.buffers()[index]]
    return pa.Array.from_buffers(array.offsets.type, count, buffers, 0, array.offset).to_pylist()


def assert_same_rows(actual, expected):
    assert actual.column_names == expected.column_names
    for name in expected.column_names:
        ours, theirs = rows_of(actual[name]), rows_of(expected[name])
        assert len(ours) == len(theirs), name
        for row, (left, right) in enumerate(zip(ours, theirs, strict=True)):
            assert left == right, f"{name}, row {row}: {expected[name].type}"
