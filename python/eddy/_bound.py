"""A value to compare with that may change while a scan runs."""

from __future__ import annotations

from typing import Any, NoReturn

from . import _core
from ._build import build
from ._dtype import TypeLike, to_dtype
from ._read import from_scalar

COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")  # In the order of the C API's eddy_comparison.


class Bound:
    """The right side of a comparison such as `col("price") > bound`, for finding the top N rows.

    While it has no value every row passes, even a null one. Any thread may set it, but a scan works
    ahead of its reader: only tighten it, and check the rows that arrive.
    """

    __slots__ = ("_dtype", "_handle")

    def __init__(self, dtype: TypeLike) -> None:
        self._dtype = to_dtype(dtype).with_nullable(True)
        self._handle = _core.bound_new(self._dtype._handle)

    @property
    def value(self) -> Any:
        """Setting it to None takes the value away."""
        scalar = _core.bound_get(self._handle)
        return None if scalar is None else from_scalar(scalar)

    @value.setter
    def value(self, value: Any) -> None:
        _core.bound_set(self._handle, _core.array_get(build([value], self._dtype._handle), 0))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Bound cannot be pickled, since a copy would not follow its changes")

    def __repr__(self) -> str:
        return f"<eddy.Bound of {self._dtype}, now {self.value}>"
