"""Writing files, counting work, and comparing results strictly."""

import io
import os
from pathlib import Path

import eddy
import pyarrow as pa
import pyarrow.compute as pc
import vortex.io

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("EDDY_SHARED", ROOT.parent / "shared"))
PREVIEW_EDITION = "preview2026.11.0"

_BITS = {16: pa.uint16(), 32: pa.uint32(), 64: pa.uint64()}


def write_vortex(table, path, *, compact=False, edition=None):
    """Writes a pyarrow table, or a Vortex array, with the installed Vortex. Returns `path`."""
    choices = vortex.io.VortexWriteOptions
    options = choices.compact() if compact else choices.default()
    if edition is not None:
        options = options.with_edition(edition)
    options.write(table, str(path))
    return path


def to_bytes(data, **options):
    """The contents of a file that Eddy writes."""
    file = io.BytesIO()
    eddy.write(data, file, **options)
    return file.getvalue()


def work_of(function):
    """The function's result, and by how much it has raised each counter."""
    before = eddy.counters()
    result = function()
    return result, {name: count - before[name] for name, count in eddy.counters().items()}


def is_sound(column):
    """Some early files hold what Arrow has since forbidden, such as dates with a time of day."""
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def fields_of(record):
    """The values of one of Eddy's results, such as statistics, in order."""
    return tuple(vars(record).values())


def assert_same(actual, expected):
    """Asserts that two tables, or two arrays, have the same names, types, nulls and values.

    Floats must match bit for bit. Only Arrow's layout may differ: chunks, dictionaries, runs, the
    large and view forms of strings and lists, a decimal's width, and nullability flags. `actual`
    may be an Eddy scan or array, and must pass Arrow's full validation.
    """
    if isinstance(expected, pa.Table | pa.RecordBatch):
        actual = pa.table(actual)
        actual.validate(full=True)
        assert actual.column_names == expected.column_names
        assert actual.num_rows == expected.num_rows
        for index, name in enumerate(expected.column_names):
            _compare(actual.column(index), expected.column(index), name)
        return
    if not isinstance(actual, pa.Array | pa.ChunkedArray):
        actual = pa.array(actual)
    actual.validate(full=True)
    _compare(actual, expected, "array")


def _plain(array):
    if isinstance(array, pa.ChunkedArray):
        if isinstance(array.type, pa.DictionaryType | pa.RunEndEncodedType):
            return pa.concat_arrays([_plain(part) for part in array.chunks or [_whole(array)]])
        array = _whole(array)
    if pa.types.is_dictionary(array.type):
        return _plain(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(array.type):
        return _plain(pc.run_end_decode(array))
    if pa.types.is_string(array.type) or pa.types.is_string_view(array.type):
        return array.cast(pa.large_string())
    if pa.types.is_binary(array.type) or pa.types.is_binary_view(array.type):
        return array.cast(pa.large_binary())
    if pa.types.is_decimal(array.type):
        return array.cast(pa.decimal256(array.type.precision, array.type.scale))
    return array


def _whole(chunked):
    return pa.concat_arrays(chunked.chunks) if chunked.chunks else pa.nulls(0, chunked.type)


def _shape(arrow_type):
    """What must match at one level of a type."""
    if isinstance(arrow_type, pa.BaseExtensionType):
        return "extension", arrow_type.extension_name
    if pa.types.is_struct(arrow_type):
        return "struct", [field.name for field in arrow_type]
    if pa.types.is_map(arrow_type):
        return "map", None
    if pa.types.is_fixed_size_list(arrow_type):
        return "list", arrow_type.list_size
    if hasattr(arrow_type, "value_field"):
        return "list", None
    return "flat", arrow_type


def _compare(actual, expected, place):
    actual, expected = _plain(actual), _plain(expected)
    kind, _ = shape = _shape(expected.type)
    assert _shape(actual.type) == shape, f"{place}: type {actual.type}, not {expected.type}"
    assert len(actual) == len(expected), f"{place}: {len(actual)} rows, not {len(expected)}"
    if kind == "flat":
        _compare_flat(actual, expected, place)
    elif kind == "extension":
        _compare(actual.storage, expected.storage, place)
    elif kind == "struct":
        _compare_flat(actual.is_valid(), expected.is_valid(), f"{place} (validity)")
        fields = zip(expected.type, actual.flatten(), expected.flatten(), strict=True)
        for field, ours, theirs in fields:
            _compare(ours, theirs, f"{place}.{field.name}")
    else:
        ours, theirs = _as_list(actual), _as_list(expected)
        lengths = [pc.list_value_length(lists).cast(pa.int64()) for lists in (ours, theirs)]
        _compare_flat(*lengths, f"{place} (lengths)")
        _compare(ours.flatten(), theirs.flatten(), f"{place}[]")


def _as_list(array):
    if not pa.types.is_map(array.type):
        return array
    entry = pa.struct([("key", array.type.key_type), ("value", array.type.item_type)])
    entries = pa.StructArray.from_arrays(array.values.flatten(), fields=list(entry))
    validity, offsets = array.buffers()[:2]
    return pa.Array.from_buffers(
        pa.list_(entry), len(array), [validity, offsets], offset=array.offset, children=[entries]
    )


def _compare_flat(actual, expected, place):
    ours, theirs = actual, expected
    if pa.types.is_floating(expected.type):
        bits = _BITS[expected.type.bit_width]
        ours, theirs = actual.view(bits), expected.view(bits)
    if ours.equals(theirs):
        return
    row = next(i for i in range(len(theirs)) if not ours.slice(i, 1).equals(theirs.slice(i, 1)))
    raise AssertionError(f"{place}, row {row}: {actual[row]!r}, not {expected[row]!r}")
