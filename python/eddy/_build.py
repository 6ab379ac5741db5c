"""Arrays from lists of Python's values, without pyarrow."""

from __future__ import annotations

import array
import datetime as dt
import decimal
import itertools
import operator
import struct
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core
from ._node import NULLABLE, NUMBER_CODES, Node, list_of, struct_of
from ._numpy import from_numpy, is_numpy
from ._read import to_exact_list
from ._time import DATE, TIMESTAMP, Ticks, parse_format

MAX_DIGITS = 76
_MAX_DEPTH = 64
_PLAIN_CLASSES = {type(None), bool, int, float, str, bytes, decimal.Decimal, list, dict, Ticks}
_CONVERSIONS: list[tuple[Any, Callable[[Any], Any]]] = [
    (int, int),
    (float, float),
    (str, str.__str__),  # Of an enum, str() would give the name.
    ((bytes, bytearray, memoryview), bytes),
    ((list, tuple, range, set, frozenset), list),
    (Mapping, dict),
]


def build(values: list[Any], dtype: _core.DTypeHandle | None = None) -> _core.ArrayHandle:
    """Without a dtype, one is found that holds all the values."""
    values = _all_plain(values)
    node = _infer(values, 0) if dtype is None else Node.of_dtype(dtype)
    if node.has_variant:
        raise TypeError("variants cannot be made from Python's values: use json_to_variant()")
    return _fill(node, values).to_array()


def plain(value: Any) -> Any:
    """The same value as one of a few classes, if any of them can stand for it."""
    if type(value) in _PLAIN_CLASSES:
        return value
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, (dt.date, dt.time, dt.timedelta)):
        return Ticks.of(value)
    if is_numpy(value, "generic") or is_numpy(value):
        return _from_numpy(value)
    if hasattr(value, "as_py"):
        return plain(value.as_py())
    if hasattr(value, "to_pylist"):
        return value.to_pylist()
    for classes, make in _CONVERSIONS:
        if isinstance(value, classes):
            return make(value)
    return value


def _from_numpy(value: Any) -> Any:
    if value.dtype.kind not in "mM":
        return value.tolist()
    if value.ndim > 0:
        return list(value)
    return to_exact_list(from_numpy(value.reshape(1)).to_array())[0]


def _all_plain(values: Iterable[Any]) -> list[Any]:
    values = values if isinstance(values, list) else list(values)
    return values if set(map(type, values)) <= _PLAIN_CLASSES else list(map(plain, values))


def split_decimal(value: decimal.Decimal | int) -> tuple[int, int, int]:
    """The unscaled value, and the least precision and the scale that show all of its digits."""
    sign, digits, exponent = decimal.Decimal(value).as_tuple()
    if not isinstance(exponent, int):
        raise ValueError(f"a decimal must be finite, not {value}")
    scale = max(-exponent, 0)
    precision = max(len(digits) + max(exponent, 0), scale)
    if precision > MAX_DIGITS:
        raise OverflowError(f"a number can have {MAX_DIGITS} digits, not {precision}")
    return int(decimal.Decimal((sign, digits, max(exponent, 0)))), precision, scale


def _class_names(classes: Iterable[type]) -> str:
    names = ("a date or time" if found is Ticks else found.__name__ for found in classes)
    return " and ".join(sorted(names))


def _infer(values: list[Any], depth: int) -> Node:
    if depth > _MAX_DEPTH:
        raise ValueError(f"values can nest {_MAX_DEPTH} deep")
    present = [value for value in values if value is not None]
    classes = set(map(type, present))
    if not classes:
        return Node("n")
    if classes == {int}:
        low, high = min(present), max(present)
        if low >= -(2**63) and high < 2**63:
            return Node("l")
        return Node("L") if low >= 0 and high < 2**64 else _infer_decimal(present)
    if classes <= {int, float}:
        return Node("g")
    if classes <= {int, decimal.Decimal}:
        return _infer_decimal(present)
    if len(classes) > 1:
        raise TypeError(f"no one type holds {_class_names(classes)}")
    (found,) = classes
    if found is list:
        return list_of(_infer(_all_plain(itertools.chain.from_iterable(present)), depth + 1))
    if found is dict:
        names = dict.fromkeys(itertools.chain.from_iterable(present))
        columns = {name: _all_plain(row.get(name) for row in present) for name in names}
        return struct_of({name: _infer(column, depth + 1) for name, column in columns.items()})
    if found is Ticks:
        return _infer_temporal(present)
    if found in (bool, str, bytes):
        return Node({bool: "b", str: "u", bytes: "z"}[found])
    if _is_uuid(present[0]):
        return Node.of_dtype(_core.dtype_parse("UUID"))._replace(flags=NULLABLE)
    raise TypeError(f"Eddy has no type for values of the class {found.__name__}")


def _is_uuid(value: object) -> bool:
    return "uuid" in sys.modules and isinstance(value, sys.modules["uuid"].UUID)


def _infer_decimal(values: list[Any]) -> Node:
    shapes = {split_decimal(value)[1:] for value in values}
    scale = max(scale for _, scale in shapes)
    precision = max(digits - fraction for digits, fraction in shapes) + scale
    if precision > MAX_DIGITS:
        raise OverflowError(f"a number can have {MAX_DIGITS} digits, not {precision}")
    return Node(f"d:{precision},{scale}" + (",256" if precision > 38 else ""))


def _infer_temporal(values: list[Ticks]) -> Node:
    """The finest unit, and the first zone. Dates may stand among timestamps."""
    model = max(values, key=lambda value: value.temporal == TIMESTAMP)
    unit = min(value.unit for value in values if value.temporal == model.temporal)
    return Node(Ticks(0, model.temporal, unit, model.zone).format)


def _expect(node: Node, values: list[Any], *classes: type) -> None:
    if others := set(map(type, values)) - {type(None), *classes}:
        dtype = _core.dtype_text(node.to_dtype())
        raise TypeError(f"{dtype} cannot hold {_class_names(others)}")


def _expect_no_nulls(node: Node, values: Iterable[Any]) -> None:
    if not node.flags & NULLABLE and any(value is None for value in values):
        raise ValueError(
            f"{_core.dtype_text(node.to_dtype())} is not nullable, so cannot hold None"
        )


def _fill(node: Node, values: list[Any]) -> Node:
    """Gives a type its rows, which are plain."""
    if node.format == "n":
        _expect(node, values)
        return node._replace(length=len(values))
    flags = bytes([value is not None for value in values])
    validity = _core.pack_bits(flags) if 0 in flags else b""
    node = (_fill_nested if node.format.startswith("+") else _fill_flat)(node, values)
    return node._replace(length=len(values), buffers=(validity, *node.buffers))


def _fill_flat(node: Node, values: list[Any]) -> Node:
    format = node.format
    if format in "uz":
        _expect(node, values, str if format == "u" else bytes)
        if format == "u":
            values = [text and text.encode() for text in values]
        return _with_offsets(node, values, b"".join(filter(None, values)))
    data: Any
    if format == "b":
        _expect(node, values, bool)
        data = _core.pack_bits(bytes(map(bool, values)))
    elif format.startswith("d"):
        data = _pack_decimals(node, values)
    elif format.startswith("w"):
        values = [value.bytes if _is_uuid(value) else value for value in values]
        _expect(node, values, bytes)
        _expect_size(values, *node.parameters)
        data = b"".join(value or bytes(*node.parameters) for value in values)
    else:
        data = _pack_numbers(node, values)
    return node._replace(buffers=(data,))


def _pack_numbers(node: Node, values: list[Any]) -> Any:
    if node.format not in NUMBER_CODES:
        values = _counts(node, values)
    elif node.format in "efg":
        _expect(node, values, int, float, decimal.Decimal)
    else:
        _expect(node, values, int)
    numbers = [0 if value is None else value for value in values]
    try:
        if node.format in "ef":  # Unlike the module array, it refuses what would be infinite.
            return struct.pack(f"<{len(numbers)}{node.code}", *map(float, numbers))
        return array.array(node.code, numbers)
    except OverflowError:
        raise OverflowError(f"a value does not fit {_core.dtype_text(node.to_dtype())}") from None


def _counts(node: Node, values: list[Any]) -> list[Any]:
    """An integer is a count of the type's unit."""
    _expect(node, values, int, Ticks)
    temporal, unit, zone = parse_format(node.format)
    kinds = (DATE, TIMESTAMP) if temporal == TIMESTAMP else (temporal,)
    for value in values:
        if type(value) is Ticks and (value.temporal not in kinds or (value.zone and not zone)):
            raise TypeError(f"{_core.dtype_text(node.to_dtype())} cannot hold {value}")
    return [value.count_in(unit) if type(value) is Ticks else value for value in values]


def _pack_decimals(node: Node, values: list[Any]) -> bytes:
    _expect(node, values, int, decimal.Decimal)
    precision, scale, *_ = node.parameters
    size, limit = node.decimal_size, 10**precision
    packed = []
    for value in values:
        unscaled, _, own_scale = split_decimal(value or 0)
        shift = scale - own_scale
        unscaled, rest = divmod(unscaled * 10 ** max(shift, 0), 10 ** max(-shift, 0))
        if rest or abs(unscaled) >= limit:
            error = ValueError if rest else OverflowError
            raise error(f"{value} does not fit decimal({precision},{scale})")
        packed.append(unscaled.to_bytes(size, "little", signed=True))
    return b"".join(packed)


def _with_offsets(node: Node, values: list[Any], *later_buffers: bytes) -> Node:
    offsets = list(itertools.accumulate([len(v) if v else 0 for v in values], initial=0))
    if offsets[-1] >= 2**31:
        node = node._replace(format=node.format.upper())  # Arrow's large form.
    return node._replace(buffers=(array.array(node.code, offsets), *later_buffers))


def _expect_size(values: list[Any], size: int) -> None:
    for value in values:
        if value is not None and len(value) != size:
            raise ValueError(f"expected {size} items in each value, not {len(value)}")


def _fill_nested(node: Node, values: list[Any]) -> Node:
    if node.format == "+s":
        return _fill_struct(node, values)
    if node.format.startswith("+u"):
        raise TypeError("unions cannot be made from Python's values")
    if node.format == "+m":
        values = [list(value.items()) if type(value) is dict else value for value in values]
    _expect(node, values, list)
    (element,) = node.children
    items = _all_plain(itertools.chain.from_iterable(filter(None, values)))
    _expect_no_nulls(element, items)
    if node.format.startswith("+w"):
        (size,) = node.parameters
        _expect_size(values, size)
        rows = ([None] * size if value is None else value for value in values)
        items = _all_plain(itertools.chain.from_iterable(rows))
    else:
        node = _with_offsets(node, values)
    return node._replace(children=(_fill(element, items),))


def _fill_struct(node: Node, values: list[Any]) -> Node:
    """A row is a dict, in which a missing field is null, or the fields in their order."""
    _expect(node, values, dict, list)
    names = [child.name for child in node.children]
    _expect_size([value for value in values if type(value) is list], len(names))
    rows = [dict(zip(names, v, strict=True)) if type(v) is list else v for v in values]
    if unknown := set(itertools.chain.from_iterable(filter(None, rows))) - set(names):
        raise ValueError(f"the struct has no field {unknown.pop()!r}")
    present = list(map(operator.is_not, rows, itertools.repeat(None)))
    children = []
    for child in node.children:
        column = _all_plain([row.get(child.name) if row else None for row in rows])
        _expect_no_nulls(child, itertools.compress(column, present))
        children.append(_fill(child, column))
    return node._replace(children=tuple(children))
