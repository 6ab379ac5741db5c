"""Arrays: plain data, compressed data and work not yet done."""

from __future__ import annotations

import datetime as dt
import decimal
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import EllipsisType
from typing import Any, Literal, SupportsIndex, TypeAlias, Unpack, overload

from . import _core, _numpy, _pickling
from ._aggregates import Aggregate, AggregateOptions
from ._arrow import ArrowData, Strings, is_arrow, strings_code
from ._bound import Bound
from ._dtype import DType, Kind, Parts, TypeLike, find_field, to_dtype
from ._expr import Expr, Form, output_handles, to_expr, to_outputs
from ._node import Node, range_array
from ._operations import Operations
from ._read import from_scalar, to_list
from ._record import Record
from ._rows import Rows, to_positions
from ._show import show_rows
from ._values import HoldsArray, NumpyLike, import_column, is_column, to_literal

Column: TypeAlias = ArrowData | NumpyLike | Iterable[Any] | Expr
ValidityKind: TypeAlias = Literal["non_nullable", "all_valid", "all_invalid", "array"]

# The C API's eddy_validity_kind.
_VALIDITY_KINDS: tuple[ValidityKind, ...] = ("non_nullable", "all_valid", "all_invalid", "array")
_ROWS_PER_STEP = 4096  # Of an iteration.
_MAX_DTYPE_TEXT = 200
_SIMPLE_VALUES = frozenset((int, float, str, bool, bytes, decimal.Decimal, dt.date, dt.datetime))


def array(data: Column | Mapping[str, Column], dtype: TypeLike | None = None) -> Array:
    """An array of Arrow data, a NumPy array, a list of values, or a dict of such columns.

    Memory is shared wherever its layout allows, so it must not be changed afterwards. A table
    becomes an array of structs. With a `dtype`, Python's values must be of it, and other data is
    cast to it lazily.
    """
    wanted = None if dtype is None else to_dtype(dtype)
    if isinstance(data, Array):
        made = data
    elif isinstance(data, Expr):
        made = Array(_core.expr_apply(data._handle, None))
    elif isinstance(data, Mapping):
        made = _pack([(name, array(column)) for name, column in data.items()])
    else:
        made = Array(import_column(data, None if wanted is None else wanted._handle))
    if wanted is None or made.dtype == wanted:
        return made
    return Array(_core.array_cast(made.cast(wanted)._handle, wanted._handle))


def concatenate(arrays: Iterable[Column]) -> Array:
    """The rows of arrays of one type, one after another. Nothing is copied or computed."""
    return Array(_core.array_concatenate(tuple(array(chunk)._handle for chunk in arrays)))


def restore_array(saved: bytes | Node) -> Array:
    return Array(_pickling.restore(saved))


def _pack(fields: list[tuple[str, Array]]) -> Array:
    names = tuple(name for name, _ in fields)
    handles = tuple(field._handle for _, field in fields)
    return Array(_core.array_pack(names, handles, len(fields[0][1]) if fields else 0))


def _list_depth(of: DType) -> int:
    return 0 if of.element is None or of.kind == "extension" else 1 + _list_depth(of.element)


class Validity(Record):
    """What is known of an array's nulls without computing anything."""

    kind: ValidityKind
    array: Array | None
    """For the kind "array", booleans that are true where a row is not null. They may be lazy."""


class Array(HoldsArray, Operations[Any]):
    """An immutable column. `eddy.array()` makes one.

    Operators, functions, slices, `take` and `mask` are lazy: they check types and compute nothing.
    Operands are converted to a common type as in SQL, and a null operand gives a null result.
    """

    __slots__ = ()
    __array_priority__ = 1000  # Makes a NumPy operand on the left defer to the operators here.

    @property
    def dtype(self) -> DType:
        """The type of each row."""
        return DType(_core.array_dtype(self._handle))

    @property
    def encoding(self) -> str:
        """The id of the outermost encoding or lazy function, such as "vortex.primitive"."""
        return _core.array_encoding(self._handle)

    @property
    def validity(self) -> Validity:
        """What is known of the nulls without computing anything."""
        kind = _VALIDITY_KINDS[_core.array_validity_kind(self._handle)]
        valid = Array(_core.array_validity(self._handle)) if kind == "array" else None
        return Validity(kind, valid)

    def tree(self) -> str:
        """The tree of encodings and pending work, a line for each node."""
        return _core.array_tree(self._handle)

    def compute(self, *, strings: Strings = None) -> Array:
        """Does all the pending work, and gives a plain array."""
        return Array(_core.array_compute(self._handle, strings_code(strings)))

    def compress(self, *, compact: bool = False) -> Array:
        """Computes the rows and encodes them as a file would. `compact` adds pco and zstd."""
        return Array(_core.array_compress(self._handle, compact))

    def copy(self) -> Array:
        """The same rows in memory of their own. Pending work is done, and encodings are kept."""
        return restore_array(_pickling.save(self._handle))

    def cast(self, dtype: TypeLike) -> Array:
        cast = _core.expr_cast(_core.expr_array(self._handle), to_dtype(dtype)._handle)
        return Array(_core.expr_apply(cast, None))

    # Choosing rows and columns.

    def take(self, indices: Rows) -> Array:
        """The rows at `indices`. A null index gives null; one out of range fails when computed."""
        if is_arrow(indices):
            handle = import_column(indices, None)
        elif isinstance(indices, list) and any(index is None for index in indices):
            handle = array(indices, "i64")._handle
        else:
            positions = to_positions(indices, len(self))
            handle = Node.of_numbers("l", positions, len(positions) // 8).to_array()
        return Array(_core.array_take(self._handle, handle))

    def filter(self, condition: Column) -> Array:
        """The rows where `condition` is true. It is computed now, since it settles the length."""
        return Array(_core.array_filter(self._handle, self._condition(condition)))

    def mask(self, condition: Column) -> Array:
        """This array where `condition` is true, and null elsewhere."""
        return Array(_core.array_mask(self._handle, self._condition(condition)))

    def apply(self, expr: Expr) -> Array:
        """The expression, lazily, with this array's fields as its columns."""
        if not isinstance(expr, Expr):
            raise TypeError(f"expected an Expr, as eddy.sql() gives, not {type(expr).__name__}")
        return Array(_core.expr_apply(expr._handle, self._handle))

    def select(self, /, *items: str | Expr, **named: str | Expr) -> Array:
        """Structs of these fields and expressions, lazily; or of these aggregates, in one row."""
        outputs = to_outputs(items) if items or not named else []
        outputs += to_outputs(named) if named else []
        return Array(_core.expr_select(output_handles(outputs), self._handle))

    # Aggregates, beyond those that expressions have too.

    def aggregate(self, name: str, **options: Unpack[AggregateOptions]) -> Any:
        """Any aggregate by its name, as a Python value."""
        return from_scalar(_core.array_aggregate(self._handle, Aggregate.named(name, **options)))

    def null_count(self) -> int:
        """Counts nulls exactly, computing only what the validity needs."""
        return _core.array_null_count(self._handle)

    def any(self) -> bool:
        """Whether some row is true."""
        return (self | False).max() is True

    def all(self) -> bool:
        """Whether no row is false."""
        return (self & True).min() is not False

    # Values.

    def to_pylist(self) -> list[Any]:
        """The values that pyarrow would give, except that nanoseconds are dropped."""
        return to_list(self._handle)

    def to_arrow(self) -> Any:
        """Computes the rows, as a `pyarrow.Array`."""
        import pyarrow as pa

        return pa.array(self)

    def to_numpy(
        self, *, null_value: Any = None, zero_copy_only: bool = False, writable: bool = False
    ) -> Any:
        """Computes the rows. Numbers and times with no null come as a read-only view of those.

        Fixed-size lists add a dimension, and what NumPy has no dtype for comes as objects. Nulls
        become `null_value`, or else NaN (which makes integers f64), NaT or None.
        """
        result = _numpy.to_numpy(self._handle, null_value)
        if zero_copy_only and (result.flags.writeable or writable):
            raise ValueError(f"this array of {self.dtype} cannot go to NumPy without a copy")
        return result.copy() if writable and not result.flags.writeable else result

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        result = self.to_numpy(zero_copy_only=copy is False, writable=bool(copy))
        if dtype is None or result.dtype == dtype:
            return result
        if copy is False:
            raise ValueError(f"this array of {self.dtype} cannot become {dtype} without a copy")
        return result.astype(dtype)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any, keywords: dict[str, Any]
    ) -> Any:
        """Or else numpy.sum() and the like would call the methods here with NumPy's options."""
        return function(*_in_numpy(arguments), **{k: _in_numpy(v) for k, v in keywords.items()})

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _core.export_array(self._handle, 0)

    def __len__(self) -> int:
        return _core.array_length(self._handle)

    @overload
    def __getitem__(self, key: slice | str | EllipsisType | Column) -> Array: ...
    @overload
    def __getitem__(self, key: SupportsIndex) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        """One row as a Python value; rows by a slice, positions or booleans; or fields by name."""
        if isinstance(key, str):
            return self._field(key)
        if key is ...:
            return self
        length = len(self)
        if isinstance(key, slice):
            start, stop, step = key.indices(length)
            if step == 1:
                return Array(_core.array_slice(self._handle, start, max(start, stop)))
            return Array(_core.array_take(self._handle, range_array(range(start, stop, step))))
        if isinstance(key, Expr):
            return self.filter(key)
        if isinstance(key, list) and key and all(isinstance(name, str) for name in key):
            return self.struct.select(*key)
        if isinstance(key, (list, range)) or is_column(key):
            return self._rows_at(array(key))
        if isinstance(key, (bool, tuple)):
            raise TypeError(f"an array cannot be indexed by a {type(key).__name__}")
        row = operator.index(key)
        self._check_rows(row)
        return from_scalar(_core.array_get(self._handle, row % length))

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _ROWS_PER_STEP):
            yield from self[start : start + _ROWS_PER_STEP].to_pylist()

    def __reversed__(self) -> Iterator[Any]:
        for stop in range(len(self), 0, -_ROWS_PER_STEP):
            yield from reversed(self[max(stop - _ROWS_PER_STEP, 0) : stop].to_pylist())

    def __contains__(self, value: Any) -> bool:
        """Whether a row equals `value`. Null equals None, and other types equal nothing."""
        if value is None:
            return self.null_count() > 0
        if isinstance(value, str) and Parts.of(self.dtype._handle).storage_kind != Kind.UTF8:
            return False  # SQL would read it as a value of this type.
        try:
            matches = self._call("=", self, self._one_value(value))
        except (TypeError, ValueError):
            return False
        return matches.any()

    def __copy__(self) -> Array:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_array, (_pickling.save(self._handle),)

    def __repr__(self) -> str:
        description = f"{self.dtype}"
        if len(description) > _MAX_DTYPE_TEXT:
            description = description[:_MAX_DTYPE_TEXT] + "..."
        header = f"<eddy.Array {description}, {len(self)} rows, {self.encoding}>"
        return f"{header}\n{show_rows(self._handle)}"

    def _field(self, name: str) -> Array:
        if self.dtype.kind != "struct":
            return self._call("subscript", self, name)
        return Array(_core.array_field(self._handle, find_field(self.dtype.fields, name)))

    def _check_rows(self, *rows: int) -> None:
        for row in rows:
            if not -len(self) <= row < len(self):
                raise IndexError(f"row {row} is out of range for {len(self)} rows")

    def _rows_at(self, key: Array) -> Array:
        """As in NumPy, positions are checked now, and negative ones count from the end."""
        kind = key.dtype.kind
        if kind == "bool":
            if len(key) != len(self):
                raise IndexError(f"{len(key)} booleans cannot index {len(self)} rows")
            return self.filter(key)
        if kind != "null" and not Parts.of(key.dtype._handle).is_integer:
            raise TypeError(f"an array is indexed by integers or booleans, not by {key.dtype}")
        key = (key.cast("i64") if kind == "null" else key).compute()
        low, high = key.min(), key.max()
        if low is not None:
            self._check_rows(low, high)
            if low < 0:
                key = key._call("case", key >= 0, key, key.cast("i64") + len(self))
        return self.take(key)

    def _condition(self, mask: Column) -> _core.ArrayHandle:
        if isinstance(mask, Expr) and mask._reads_columns:
            return self.apply(mask)._handle
        if isinstance(mask, Expr):
            no_columns = _core.array_pack((), (), len(self))
            return _core.expr_apply(mask._handle, no_columns)
        return array(mask, bool if isinstance(mask, (list, tuple)) else None)._handle

    def _aggregate(self, name: str) -> Any:
        return self.aggregate(name)

    def _call(self, name: str, *operands: Any) -> Array:
        if type(operands[-1]) is Bound:
            return array(Expr(Form.ARRAY, self)._call(name, *operands))
        # On a small array each Python call costs as much as the work, so this makes few.
        handles = []
        for value in operands:
            handles.append(value._handle if type(value) is Array else self._operand(value))
        result = object.__new__(Array)
        result._handle = _core.call(name, tuple(handles))
        return result

    def _inner(self, name: str, *operands: Any) -> Expr:
        given = (array(o) if isinstance(o, (list, tuple, range)) else o for o in operands)
        return Expr(Form.CALL, name, tuple(map(to_expr, given)))

    def _one_value(self, value: Any) -> Any:
        return Expr(Form.LITERAL, value) if isinstance(value, (list, tuple, range)) else value

    def _operand(self, value: Any) -> Any:
        """A list is a column, unless it nests no deeper than one of this array's rows."""
        if type(value) in _SIMPLE_VALUES:
            return to_literal(value)
        if isinstance(value, (Array, Expr)):
            return value._handle
        if not isinstance(value, (list, tuple, range)) and not is_column(value):
            return to_literal(value)
        column = array(value)
        if not is_arrow(value) and _list_depth(column.dtype) < _list_depth(self.dtype):
            return to_literal(value)
        return column._handle


def _in_numpy(value: Any) -> Any:
    if isinstance(value, Array):
        return value.to_numpy()
    return type(value)(map(_in_numpy, value)) if type(value) in (list, tuple) else value
