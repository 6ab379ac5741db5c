"""Python's values as literals, and its many kinds of columns as arrays."""

from __future__ import annotations

import datetime as dt
import decimal
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from . import _core
from ._arrow import import_arrow, is_arrow
from ._build import build, plain, split_decimal
from ._dtype import CAPSULE
from ._node import Node, number_format, range_array
from ._numpy import from_numpy, has_fixed_width, is_numpy, type_of
from ._time import Ticks

Value: TypeAlias = (
    bool | int | float | str | bytes | decimal.Decimal | dt.date | dt.time | dt.timedelta | None
)


class NumpyLike(Protocol):
    def __array__(self) -> Any: ...


class HoldsArray:
    """What the modules beneath Array need to know of one."""

    __slots__ = ("_handle",)

    def __init__(self, handle: _core.ArrayHandle, /) -> None:
        if type(handle) is not CAPSULE:
            raise TypeError("an Array is made by eddy.array(), and not by its class")
        self._handle = handle


def to_literal(value: Any) -> _core.ExprHandle:
    found = type(value)
    if found is float or found is str or (found is int and -(2**63) <= value < 2**63):
        return _core.literal(value)
    value = plain(value)
    found = type(value)
    if found is decimal.Decimal or (found is int and not -(2**63) <= value < 2**63):
        unscaled, precision, scale = split_decimal(value)
        return _core.decimal_literal(unscaled.to_bytes(32, "little", signed=True), precision, scale)
    if value is None or found in (int, float, str, bool, bytes):
        return _core.literal(value)
    if found is Ticks:
        return _core.temporal_literal(value.count, value.temporal, value.unit, value.zone)
    return _core.scalar_literal(_core.array_get(build([value]), 0))


def is_column(data: object) -> bool:
    """Whether this can only be meant as many rows. A list might also be one value."""
    return is_arrow(data) or (hasattr(data, "__array__") and getattr(data, "ndim", 0) > 0)


def import_column(data: Any, dtype: _core.DTypeHandle | None) -> _core.ArrayHandle:
    """Python's values are given the dtype. What has a type of its own keeps that."""
    if isinstance(data, HoldsArray):
        return data._handle
    if is_arrow(data):
        try:
            return import_arrow(data)
        except ImportError:  # pandas exports by way of pyarrow.
            if not hasattr(data, "__array__"):
                raise
    if is_column(data):
        if not is_numpy(data):
            if not is_numpy(data.dtype, "dtype"):  # One of pandas' own, which has nulls or a zone.
                missing = data.isna() if hasattr(data, "isna") else [False] * len(data)
                rows = zip(data, missing, strict=True)
                return build([None if is_null else value for value, is_null in rows], dtype)
            data = data.__array__()
        if has_fixed_width(data.dtype):
            return from_numpy(data).to_array()
        if data.dtype.names is not None:
            data = [dict(zip(data.dtype.names, row, strict=True)) for row in data.tolist()]
            return build(data, dtype)
        if dtype is None and data.ndim == 1 and data.dtype.kind != "O":
            dtype = type_of(data.dtype).to_dtype()
        return build(data.tolist(), dtype)
    if isinstance(data, range):
        return range_array(data)
    is_one_value = isinstance(data, (str, bytes, bytearray, Mapping)) or is_numpy(data)
    if is_one_value or not isinstance(data, Iterable):
        raise TypeError(
            "expected a list of values, a NumPy array or Arrow data (an object with"
            f" __arrow_c_array__ or __arrow_c_stream__), not {type(data).__name__}"
        )
    numbers = None if isinstance(data, (list, tuple)) else import_numbers(data)
    return build(list(data), dtype) if numbers is None else numbers


def import_numbers(data: Any) -> _core.ArrayHandle | None:
    """Reads anything with the buffer protocol that holds native numbers in one dimension."""
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        return None
    format = number_format(view.format, view.itemsize)
    if view.ndim != 1 or format is None:
        return None
    return Node.of_numbers(format, view if view.contiguous else bytes(view), len(view)).to_array()
