"""Arrays: plain data, compressed data and work not yet done."""

from __future__ import annotations

import datetime as dt
import decimal
import operator
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, NoReturn, SupportsIndex, TypeAlias, overload

from . import _core
from ._arrow import ArrowData, Strings, import_arrow, is_arrow, strings_code
from ._dtype import DType, find_field
from ._rows import Rows, to_positions
from ._values import from_scalar, to_literal

Value: TypeAlias = (
    bool | int | float | str | bytes | decimal.Decimal | dt.date | dt.time | dt.timedelta | None
)
Operand: TypeAlias = ArrowData | Value
ValidityKind: TypeAlias = Literal["non_nullable", "all_valid", "all_invalid", "array"]

# The C API's eddy_validity_kind and eddy_aggregation.
_VALIDITY_KINDS: tuple[ValidityKind, ...] = ("non_nullable", "all_valid", "all_invalid", "array")
_COUNT, _SUM, _MIN, _MAX, _MEAN = range(5)


def array(data: ArrowData) -> Array:
    """Wraps Arrow data without copying it. A table becomes an array of structs."""
    return data if isinstance(data, Array) else Array(import_arrow(data))


class Validity(NamedTuple):
    """What is known of an array's nulls without computing anything."""

    kind: ValidityKind
    array: Array | None
    """For the kind "array", booleans that are true where a row is not null. They may be lazy."""


class Array:
    """An immutable column. `eddy.array()` makes one.

    Operators, slices, `take` and `mask` are lazy: they check types and compute nothing. Operands
    are converted to a common type as in SQL, and a null operand gives a null result.
    """

    __slots__ = ("_handle",)
    __array_ufunc__ = None  # Makes a NumPy number on the left defer to the operators here.

    def __init__(self, handle: _core.ArrayHandle) -> None:
        self._handle = handle

    @property
    def dtype(self) -> DType:
        return DType(_core.array_dtype(self._handle))

    @property
    def encoding(self) -> str:
        """The id of the outermost encoding or lazy function, such as "vortex.primitive"."""
        return _core.array_encoding(self._handle)

    @property
    def validity(self) -> Validity:
        kind = _VALIDITY_KINDS[_core.array_validity_kind(self._handle)]
        valid = Array(_core.array_validity(self._handle)) if kind == "array" else None
        return Validity(kind, valid)

    def tree(self) -> str:
        """The tree of encodings and pending work, a line for each node."""
        return _core.array_tree(self._handle)

    def null_count(self) -> int:
        """Counts nulls exactly, computing only what the validity needs."""
        return _core.array_null_count(self._handle)

    def compute(self, strings: Strings = None) -> Array:
        """Does all the pending work, and gives a plain array."""
        return Array(_core.array_compute(self._handle, strings_code(strings)))

    def compress(self, compact: bool = False) -> Array:
        """Computes the rows and encodes them as a file would. `compact` adds pco and zstd."""
        return Array(_core.array_compress(self._handle, compact))

    def take(self, indices: Rows) -> Array:
        """The rows at `indices`. A null index gives null; one out of range fails when computed."""
        if is_arrow(indices):
            handle = self._operand(indices)
        else:
            handle = _core.import_integers(to_positions(indices, len(self)), 8, True)
        return Array(_core.array_take(self._handle, handle))

    def filter(self, mask: ArrowData) -> Array:
        """The rows where `mask` is true. It is computed now, since it settles the length."""
        return Array(_core.array_filter(self._handle, array(mask)._handle))

    def mask(self, mask: ArrowData) -> Array:
        """This array where `mask` is true, and null elsewhere."""
        return Array(_core.array_mask(self._handle, array(mask)._handle))

    def is_null(self) -> Array:
        return self._call("is null", self)

    def is_not_null(self) -> Array:
        return ~self.is_null()

    def between(self, low: Operand, high: Operand) -> Array:
        """SQL's BETWEEN, which includes both ends."""
        return self._call("between", self, low, high)

    def is_in(self, items: Iterable[Value]) -> Array:
        """SQL's IN: a row that matches nothing is null if an item is None."""
        if isinstance(items, (str, bytes)):
            raise TypeError("is_in() takes a list of values, not one value")
        return self._call("in", self, *items)

    def like(self, pattern: str | ArrowData) -> Array:
        """SQL's LIKE: `%` matches any text, `_` one character, and a backslash escapes."""
        return self._call("like", self, pattern)

    def count(self) -> int:
        """How many rows are not null."""
        return int(self._aggregate(_COUNT))

    def sum(self) -> Any:
        """The total, exact for integers and decimals. Like the next three, None if all is null."""
        return self._aggregate(_SUM)

    def min(self) -> Any:
        return self._aggregate(_MIN)

    def max(self) -> Any:
        return self._aggregate(_MAX)

    def mean(self) -> Any:
        return self._aggregate(_MEAN)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _core.export_array(self._handle)

    def __len__(self) -> int:
        return _core.array_length(self._handle)

    @overload
    def __getitem__(self, key: slice | str) -> Array: ...
    @overload
    def __getitem__(self, key: SupportsIndex) -> Any: ...
    def __getitem__(self, key: slice | str | SupportsIndex) -> Any:
        """A lazy slice, a struct's field by name, or one row as a Python value."""
        if isinstance(key, str):
            return Array(_core.array_field(self._handle, find_field(self.dtype.fields, key)))
        length = len(self)
        if isinstance(key, slice):
            start, stop, step = key.indices(length)
            if step != 1:
                return self.take(key)
            return Array(_core.array_slice(self._handle, start, max(start, stop)))
        row = operator.index(key)
        if not -length <= row < length:
            raise IndexError(f"row {row} is out of range for {length} rows")
        return from_scalar(_core.array_get(self._handle, row % length))

    def __iter__(self) -> Iterator[Any]:
        computed = self.compute()._handle
        return (from_scalar(_core.array_get(computed, row)) for row in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise TypeError("an array is neither true nor false: use &, | and ~ for and, or and not")

    def __repr__(self) -> str:
        return f"<eddy.Array {self.dtype}, {len(self)} rows, {self.encoding}>"

    def __eq__(self, other: Operand) -> Array:  # type: ignore[override]
        return self._binary("=", other)

    def __ne__(self, other: Operand) -> Array:  # type: ignore[override]
        return self._binary("<>", other)

    def __lt__(self, other: Operand) -> Array:
        return self._binary("<", other)

    def __le__(self, other: Operand) -> Array:
        return self._binary("<=", other)

    def __gt__(self, other: Operand) -> Array:
        return self._binary(">", other)

    def __ge__(self, other: Operand) -> Array:
        return self._binary(">=", other)

    def __add__(self, other: Operand) -> Array:
        return self._binary("+", other)

    def __radd__(self, other: Operand) -> Array:
        return self._call("+", other, self)

    def __sub__(self, other: Operand) -> Array:
        return self._binary("-", other)

    def __rsub__(self, other: Operand) -> Array:
        return self._call("-", other, self)

    def __mul__(self, other: Operand) -> Array:
        return self._binary("*", other)

    def __rmul__(self, other: Operand) -> Array:
        return self._call("*", other, self)

    def __truediv__(self, other: Operand) -> Array:
        """Integers divide as in Vortex: the result is an integer, truncated toward zero."""
        return self._binary("/", other)

    def __rtruediv__(self, other: Operand) -> Array:
        return self._call("/", other, self)

    def __neg__(self) -> Array:
        return self._call("-", self)

    def __and__(self, other: Operand) -> Array:
        return self._binary("and", other)

    def __rand__(self, other: Operand) -> Array:
        return self._call("and", other, self)

    def __or__(self, other: Operand) -> Array:
        return self._binary("or", other)

    def __ror__(self, other: Operand) -> Array:
        return self._call("or", other, self)

    def __invert__(self) -> Array:
        return self._call("not", self)

    def _aggregate(self, aggregation: int) -> Any:
        return from_scalar(_core.array_aggregate(self._handle, aggregation))

    def _binary(self, name: str, other: Operand) -> Array:
        return Array(_core.call(name, (self._handle, self._operand(other))))

    def _call(self, name: str, *operands: Operand) -> Array:
        return Array(_core.call(name, tuple(map(self._operand, operands))))

    def _operand(self, value: object) -> Any:
        if isinstance(value, Array):
            return value._handle
        return import_arrow(value) if is_arrow(value) else to_literal(value, self._handle)
