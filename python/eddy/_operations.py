"""The operators and methods that arrays and expressions share. Each is a call by its SQL name."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import Any, Generic, NoReturn, Self, TypeAlias, TypeVar

from ._arrow import ArrowData
from ._bound import Bound
from ._dtype import TypeLike
from ._namespaces import HasNamespaces
from ._read import to_exact_list
from ._sql_types import sql_name
from ._values import NumpyLike, Value, import_column, is_column

Operand: TypeAlias = (
    "Operations[Any] | Bound | ArrowData | NumpyLike | Value | Iterable[Any] | Mapping[str, Any]"
)
Total = TypeVar("Total")  # What an aggregate gives.


class Operations(HasNamespaces, Generic[Total]):
    """Operands are converted to a common type as in SQL, and a null operand gives null."""

    __slots__ = ()
    __pandas_priority__ = 5000  # Makes a Series on the left defer to the operators here.

    def _aggregate(self, name: str) -> Total:
        raise NotImplementedError

    def cast(self, dtype: TypeLike) -> Self:
        """SQL's CAST, which rounds and converts text. A value that does not fit is an error."""
        raise NotImplementedError

    # Nulls and choices.

    def is_null(self) -> Self:
        return self._call("is null", self)

    def is_not_null(self) -> Self:
        return self._call("is not null", self)

    def is_nan(self) -> Self:
        """Null where the row is."""
        return self._call("isnan", self)

    def is_distinct_from(self, other: Operand) -> Self:
        """As `!=`, but null equals null and nothing else, so the result is never null."""
        return self._call("is distinct from", self, other)

    def is_not_distinct_from(self, other: Operand) -> Self:
        return self._call("is not distinct from", self, other)

    def fill_null(self, value: Operand) -> Self:
        """`value` in place of each null."""
        return self._call("coalesce", self, value)

    def null_if(self, value: Operand) -> Self:
        """Null in place of each row that equals `value`."""
        return self._call("nullif", self, value)

    def between(self, low: Operand, high: Operand) -> Self:
        """SQL's BETWEEN, which includes both ends."""
        return self._call("between", self, low, high)

    def is_in(self, items: Iterable[Any] | ArrowData) -> Self:
        """SQL's IN: a row that matches nothing is null if an item is."""
        if isinstance(items, (str, bytes)):
            raise TypeError("is_in() takes a list of values, not one value")
        if is_column(items) or not isinstance(items, Iterable):
            items = to_exact_list(import_column(items, None))
        return self._call("in", self, *map(self._one_value, items))

    def abs(self) -> Self:
        return self._call("abs", self)

    def round(self, decimals: int = 0) -> Self:
        """To so many digits after the point, or before it if negative. Halves go away from zero."""
        return self._call("round", self, operator.index(decimals))

    def floor(self) -> Self:
        """Like ceil(), it gives f64 for an integer, as SQL does."""
        return self._call("floor", self)

    def ceil(self) -> Self:
        return self._call("ceil", self)

    def sqrt(self) -> Self:
        """As f64. A negative number gives NaN."""
        return self._call("sqrt", self)

    def storage(self) -> Self:
        """What an extension type is stored as, such as the days of a date."""
        return self._call("storage", self)

    def variant_get(self, path: str, dtype: TypeLike | None = None) -> Self:
        """What lies at a path such as "a.b[0]" in each variant, as a variant or as `dtype`."""
        return self._call("variant_get", self, path, *([] if dtype is None else [sql_name(dtype)]))

    # Aggregates. They skip nulls, and NaN is the greatest value.

    def count(self) -> Total:
        """How many rows are not null."""
        return self._aggregate("count")

    def count_distinct(self) -> Total:
        """How many different values there are, without null."""
        return self._aggregate("count_distinct")

    def null_count(self) -> Total:
        return self._aggregate("null_count")

    def nan_count(self) -> Total:
        return self._aggregate("nan_count")

    def sum(self) -> Total:
        """Exact for integers and decimals. Like the next five, it is null if no row has a value."""
        return self._aggregate("sum")

    def mean(self) -> Total:
        return self._aggregate("mean")

    def min(self) -> Total:
        return self._aggregate("min")

    def max(self) -> Total:
        return self._aggregate("max")

    def first(self) -> Total:
        """The first value that is not null."""
        return self._aggregate("first")

    def last(self) -> Total:
        """The last value that is not null."""
        return self._aggregate("last")

    def is_constant(self) -> Total:
        """Whether there are rows, and all are equal or all are null."""
        return self._aggregate("is_constant")

    def is_sorted(self) -> Total:
        """Whether the rows ascend, with nulls first."""
        return self._aggregate("is_sorted")

    # Operators.

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"an eddy.{type(self).__name__} is neither true nor false: use &, | and ~ for and, or"
            " and not, and between() for a < x < b"
        )

    def __eq__(self, other: Operand) -> Self:  # type: ignore[override]
        return self._call("=", self, other)

    def __ne__(self, other: Operand) -> Self:  # type: ignore[override]
        return self._call("<>", self, other)

    def __lt__(self, other: Operand) -> Self:
        return self._call("<", self, other)

    def __le__(self, other: Operand) -> Self:
        return self._call("<=", self, other)

    def __gt__(self, other: Operand) -> Self:
        return self._call(">", self, other)

    def __ge__(self, other: Operand) -> Self:
        return self._call(">=", self, other)

    def __add__(self, other: Operand) -> Self:
        return self._call("+", self, other)

    def __radd__(self, other: Operand) -> Self:
        return self._call("+", other, self)

    def __sub__(self, other: Operand) -> Self:
        return self._call("-", self, other)

    def __rsub__(self, other: Operand) -> Self:
        return self._call("-", other, self)

    def __mul__(self, other: Operand) -> Self:
        return self._call("*", self, other)

    def __rmul__(self, other: Operand) -> Self:
        return self._call("*", other, self)

    def __truediv__(self, other: Operand) -> Self:
        """Integers divide as in Vortex: the result is an integer, truncated toward zero."""
        return self._call("/", self, other)

    def __rtruediv__(self, other: Operand) -> Self:
        return self._call("/", other, self)

    def __floordiv__(self, other: Operand) -> Self:
        """The quotient's whole part. It truncates toward zero, as in SQL and Python's Decimal."""
        return (self / other)._whole_part()

    def __rfloordiv__(self, other: Operand) -> Self:
        return self.__rtruediv__(other)._whole_part()

    def __mod__(self, other: Operand) -> Self:
        """The remainder, which has the dividend's sign."""
        return self._call("%", self, other)

    def __rmod__(self, other: Operand) -> Self:
        return self._call("%", other, self)

    def __divmod__(self, other: Operand) -> tuple[Self, Self]:
        return self // other, self % other

    def __rdivmod__(self, other: Operand) -> tuple[Self, Self]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    def __pow__(self, exponent: int) -> Self:
        """Repeated multiplication, so the exponent must be one positive integer."""
        exponent = operator.index(exponent)
        if exponent < 1:
            raise ValueError(f"an exponent must be at least 1, not {exponent}")
        power = +self
        for bit in f"{exponent:b}"[1:]:
            power = power * power * self if bit == "1" else power * power
        return power

    def __neg__(self) -> Self:
        return self._call("-", self)

    def __pos__(self) -> Self:
        return self._call("+", self)

    def __abs__(self) -> Self:
        return self._call("abs", self)

    def __round__(self, ndigits: int = 0) -> Self:
        return self.round(ndigits)

    def __and__(self, other: Operand) -> Self:
        return self._call("and", self, other)

    def __rand__(self, other: Operand) -> Self:
        return self._call("and", other, self)

    def __or__(self, other: Operand) -> Self:
        return self._call("or", self, other)

    def __ror__(self, other: Operand) -> Self:
        return self._call("or", other, self)

    def __xor__(self, other: Operand) -> Self:
        return (self | other) & ~(self & other)

    def __rxor__(self, other: Operand) -> Self:
        return self ^ other

    def __invert__(self) -> Self:
        return self._call("not", self)

    def _whole_part(self) -> Self:
        fraction = self % 1
        # An infinity has a remainder of NaN, which is greater than any number.
        return self._call("case", fraction < 1, self - fraction, self)
