"""To and from NumPy, which is imported only when it is asked for or is in use already."""

from __future__ import annotations

import math
import sys
from typing import Any

from . import _core
from ._node import NUMBER_CODES, Node, list_of, number_format, struct_of
from ._read import read_rows, to_list

# Arrow's temporal formats that NumPy has, without their zones.
_TEMPORAL_DTYPES = {
    "tdD": "datetime64[D]",
    "tdm": "datetime64[ms]",
    **{f"ts{unit[0]}": f"datetime64[{unit}]" for unit in ("s", "ms", "us", "ns")},
    **{f"tD{unit[0]}": f"timedelta64[{unit}]" for unit in ("s", "ms", "us", "ns")},
}
_STRING_FORMATS = {"U": "u", "T": "u", "S": "z"}


def is_numpy(data: object, class_name: str = "ndarray") -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(data, getattr(numpy, class_name))


def has_fixed_width(dtype: Any) -> bool:
    """Whether from_numpy() takes this dtype. Others go by way of Python's values."""
    if dtype.names is not None:
        return all(has_fixed_width(dtype[name].base) for name in dtype.names)
    return dtype.kind not in "OSUT"


def type_of(spelling: Any) -> Node:
    """The type for a NumPy dtype, or a class such as numpy.int8."""
    numpy = sys.modules.get("numpy")
    is_class = numpy and isinstance(spelling, type) and issubclass(spelling, numpy.generic)
    if numpy is None or not (is_class or is_numpy(spelling, "dtype")):
        raise TypeError(f"{spelling!r} is not a type")
    empty = numpy.empty(0, spelling)
    format = _STRING_FORMATS.get(empty.dtype.kind)
    return from_numpy(empty) if format is None else Node(format)


def from_numpy(data: Any) -> Node:
    """Shares the memory of contiguous numbers and times. Masked values and NaT are null."""
    import numpy as np

    length = len(data)
    if not hasattr(data, "mask"):
        data = np.asarray(data)  # A matrix would keep its two dimensions.
    if data.ndim > 1:
        elements = from_numpy(data.reshape(length * data.shape[1], *data.shape[2:]))
        return list_of(elements, data.shape[1])._replace(length=length, buffers=(b"",))
    if data.dtype.names is not None:
        fields = {name: from_numpy(data[name]) for name in data.dtype.names}
        return struct_of(fields)._replace(length=length, buffers=(b"",))
    nulls = data.mask if hasattr(data, "mask") and data.mask.ndim else None
    values = np.ascontiguousarray(data, data.dtype.newbyteorder("="))
    format: str | None
    if values.dtype.kind in "mM":
        nulls = np.isnat(values) if nulls is None else nulls | np.isnat(values)
        format, values = _ticks_of(values, nulls)
    elif values.dtype.kind == "b":
        format, values = "b", _core.pack_bits(values)
    elif (format := number_format(values.dtype.char, values.itemsize)) is None:
        raise TypeError(f"Eddy has no type for NumPy's {data.dtype}")
    validity = _core.pack_bits(~nulls) if nulls is not None and nulls.any() else b""
    return Node(format, length=length, buffers=(validity, values))


def _ticks_of(values: Any, nulls: Any) -> tuple[str, Any]:
    import numpy as np

    unit, _ = np.datetime_data(values.dtype)
    is_instant = values.dtype.kind == "M"
    if is_instant and unit in ("Y", "M", "W", "D"):
        days = np.where(nulls, 0, values.astype("datetime64[D]").view(np.int64))
        if (days != days.astype(np.int32)).any():
            raise OverflowError("a date is too far from 1970")
        return "tdD", days.astype(np.int32)
    if unit in ("Y", "M", "ps", "fs", "as"):
        raise TypeError(f"Eddy has no type for NumPy's {values.dtype}")
    unit = unit if unit in ("ms", "us", "ns") else "s"
    ticks = values.astype(f"{values.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    return f"ts{unit[0]}:" if is_instant else f"tD{unit[0]}", ticks


def to_numpy(array: _core.ArrayHandle, null_value: Any) -> Any:
    """The result is read-only if, and only if, it shares the memory of the computed array."""
    if Node.of_dtype(_core.array_dtype(array)).has_variant:
        return _objects(to_list(array), null_value)
    node = Node.of_array(array)
    return _rows(node, 0, node.length, null_value)


def _rows(node: Node, start: int, count: int, null_value: Any) -> Any:
    import numpy as np

    first = node.offset + start
    if node.format.startswith("+w"):
        (size,) = node.parameters
        elements = _rows(node.children[0], first * size, count * size, null_value)
        values = elements.reshape(count, size, *elements.shape[1:])
    elif node.format == "b":
        values = np.frombuffer(_core.unpack_bits(node.buffers[1], first, first + count), np.bool_)
    elif node.format in NUMBER_CODES or node.format[:3] in _TEMPORAL_DTYPES:
        dtype = NUMBER_CODES.get(node.format) or _TEMPORAL_DTYPES[node.format[:3]]
        values = np.frombuffer(node.buffers[1], node.code)[first : first + count]
        values = values.astype(dtype) if node.format == "tdD" else values.view(np.dtype(dtype).str)
    else:
        return _objects(read_rows(node, start, count), null_value)
    valid = node.valid_rows(start, count)
    if valid is None:
        return values
    return _filled(values, ~np.frombuffer(valid, np.bool_), null_value)


def _filled(values: Any, nulls: Any, null_value: Any) -> Any:
    import numpy as np

    dtype, kind = values.dtype, values.dtype.kind
    if null_value is None:
        null_value = "NaT" if kind in "mM" else None if kind in "bO" else math.nan
        dtype = np.float64 if kind in "iu" else object if kind == "b" else dtype
    elif kind in "biu" and isinstance(null_value, (int, float, np.number)):
        dtype = np.result_type(dtype, null_value)
    filled = values.astype(dtype)
    filled[nulls] = null_value
    return filled


def _objects(values: list[Any], null_value: Any) -> Any:
    import numpy as np

    filled = (null_value if value is None else value for value in values)
    return np.fromiter(filled, object, len(values))
