"""The functions of one family of types: `x.str`, `x.dt`, `x.list` and `x.struct`."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, SupportsIndex, TypeAlias, TypeVar

from ._numpy import is_numpy

if TYPE_CHECKING:
    from ._operations import Operand

Owner = TypeVar("Owner", bound="HasNamespaces")
ClockPolicy: TypeAlias = Literal["raise", "earliest", "latest", "null"]


class HasNamespaces:
    """Kept apart, since the names of these properties would hide those of built-in classes."""

    __slots__ = ()

    def _call(self, name: str, *operands: Any) -> Self:
        raise NotImplementedError

    def _inner(self, name: str, *operands: Any) -> Any:
        """An operand for _call(): a call whose own operands may all be single values."""
        return self._call(name, *operands)

    def _one_value(self, value: Any) -> Any:
        """An operand in which a list is one value, and not a column."""
        return value

    @property
    def dt(self) -> Times[Self]:
        """The functions of dates, times and timestamps."""
        return Times(self)

    @property
    def list(self) -> Lists[Self]:
        """The functions of lists."""
        return Lists(self)

    @property
    def struct(self) -> Structs[Self]:
        """The functions of structs."""
        return Structs(self)

    @property
    def str(self) -> Strings[Self]:
        """The functions of text."""
        return Strings(self)


class Namespace(Generic[Owner]):
    __slots__ = ("_owner",)

    def __init__(self, owner: Owner) -> None:
        self._owner = owner

    def _call(self, name: str, *others: Any) -> Owner:
        return self._owner._call(name, self._owner, *others)

    def _from_one(self, index: Operand) -> Any:
        """A position as SQL counts it. Those from the end are the same in Python."""
        if isinstance(index, SupportsIndex) and getattr(index, "ndim", 0) == 0:
            position = operator.index(index)
            return position + (position >= 0)
        call = self._owner._inner
        wide = call("case", True, index, 2**62)  # So that adding one cannot overflow.
        return call("case", call("<", wide, 0), wide, call("+", wide, 1))


class Strings(Namespace[Owner]):
    """Functions of text. Lengths and positions count code points."""

    __slots__ = ()

    def length(self) -> Owner:
        return self._call("length")

    def byte_length(self) -> Owner:
        """Of text or binary."""
        return self._call("byte_length")

    def lower(self) -> Owner:
        return self._call("lower")

    def upper(self) -> Owner:
        return self._call("upper")

    def like(self, pattern: Operand) -> Owner:
        """SQL's LIKE: `%` matches any text, `_` one character, and a backslash escapes."""
        return self._call("like", pattern)

    def ilike(self, pattern: Operand) -> Owner:
        """As like(), in any case."""
        return self._call("ilike", pattern)

    def starts_with(self, prefix: Operand) -> Owner:
        return self._call("starts_with", prefix)

    def ends_with(self, suffix: Operand) -> Owner:
        return self._call("ends_with", suffix)

    def contains(self, part: Operand) -> Owner:
        """`part` is plain text, not a pattern."""
        return self._call("contains", part)

    def find(self, part: Operand) -> Owner:
        """As Python's str.find(): the first position, from 0, or else -1."""
        return self._owner._call("-", self._call("strpos", part), 1)

    def slice(self, start: Operand, length: Operand = None) -> Owner:
        """At most `length` code points from `start`, which counts from 0 or back from -1."""
        lengths = [] if length is None else [length]
        return self._call("substring", self._from_one(start), *lengths)

    def trim(self, characters: Operand = None) -> Owner:
        """Without any of `characters` at its ends. By default spaces, but not tabs or line ends."""
        return self._trim("trim", characters)

    def ltrim(self, characters: Operand = None) -> Owner:
        """As trim(), at the start alone."""
        return self._trim("ltrim", characters)

    def rtrim(self, characters: Operand = None) -> Owner:
        """As trim(), at the end alone."""
        return self._trim("rtrim", characters)

    def replace(self, old: Operand, new: Operand) -> Owner:
        """`new` in place of each `old`, which is plain text, not a pattern."""
        return self._call("replace", old, new)

    def concat(self, *others: Operand) -> Owner:
        """SQL's `||`: each row, followed by that of each of the others."""
        joined = self._owner
        for other in others:
            joined = joined._call("||", joined, other)
        return joined

    def json_to_variant(self) -> Owner:
        return self._call("json_to_variant")

    def _trim(self, name: str, characters: Operand) -> Owner:
        return self._call(name) if characters is None else self._call(name, characters)


class Times(Namespace[Owner]):
    """Functions of dates, times and timestamps. One with a zone is read on that zone's clocks."""

    __slots__ = ()

    def part(self, name: str) -> Owner:
        """SQL's date_part, such as "year", "isodow" or "epoch"."""
        return self._owner._call("date_part", name, self._owner)

    def year(self) -> Owner:
        return self.part("year")

    def quarter(self) -> Owner:
        return self.part("quarter")

    def month(self) -> Owner:
        return self.part("month")

    def week(self) -> Owner:
        """ISO 8601's."""
        return self.part("week")

    def iso_year(self) -> Owner:
        """The year that week() belongs to."""
        return self.part("isoyear")

    def day(self) -> Owner:
        return self.part("day")

    def day_of_year(self) -> Owner:
        return self.part("doy")

    def iso_weekday(self) -> Owner:
        """From 1 for Monday."""
        return self.part("isodow")

    def hour(self) -> Owner:
        return self.part("hour")

    def minute(self) -> Owner:
        return self.part("minute")

    def second(self) -> Owner:
        return self.part("second")

    def epoch(self) -> Owner:
        """Seconds since 1970, with their fraction."""
        return self.part("epoch")

    def date(self) -> Owner:
        return self._call("timestamp_to_date")

    def time(self) -> Owner:
        return self._call("timestamp_to_time")

    def truncate(self, period: str) -> Owner:
        """SQL's date_trunc: the start of each row's "month", "day", "hour" or the like."""
        return self._owner._call("date_trunc", period, self._owner)

    def add(
        self,
        *,
        years: Operand = None,
        months: Operand = None,
        weeks: Operand = None,
        days: Operand = None,
        hours: Operand = None,
        minutes: Operand = None,
        seconds: Operand = None,
        milliseconds: Operand = None,
        microseconds: Operand = None,
    ) -> Owner:
        """Adds SQL's intervals, in this order. Days and longer ones keep the time on the clock."""
        counts = {
            "to_years": years,
            "to_months": months,
            "to_weeks": weeks,
            "to_days": days,
            "to_hours": hours,
            "to_minutes": minutes,
            "to_seconds": seconds,
            "to_milliseconds": milliseconds,
            "to_microseconds": microseconds,
        }
        moved = self._owner
        for name, count in counts.items():
            if count is not None:
                moved = moved._call("+", moved, moved._inner(name, count))
        return moved

    def convert_time_zone(self, zone: str) -> Owner:
        """The same instants in another zone."""
        return self._call("convert_time_zone", zone)

    def replace_time_zone(
        self, zone: str | None, *, repeated: ClockPolicy = "raise", skipped: ClockPolicy = "raise"
    ) -> Owner:
        """The same clock readings in another zone, or in none."""
        return self._call("replace_time_zone", zone, repeated, skipped)

    def change_unit(
        self,
        unit: Literal["s", "ms", "us", "ns"],
        *,
        rounding: Literal["exact", "truncate", "floor", "nearest"] = "exact",
    ) -> Owner:
        return self._call("change_time_unit", unit, rounding)


class Lists(Namespace[Owner]):
    """Functions of each row's list."""

    __slots__ = ()

    def length(self) -> Owner:
        return self._call("list_length")

    def get(self, index: Operand) -> Owner:
        """The element at `index`, from 0 or back from -1, or null if the list is too short."""
        return self._call("list_extract", self._from_one(index))

    def contains(self, value: Operand) -> Owner:
        return self._call("list_contains", self._owner._one_value(value))

    def sum(self) -> Owner:
        return self._call("list_sum")

    def l2_norm(self) -> Owner:
        """Like the next two, for fixed-size lists of floats."""
        return self._call("l2_norm")

    def inner_product(self, other: Operand) -> Owner:
        return self._call("inner_product", _vector(other))

    def cosine_similarity(self, other: Operand) -> Owner:
        return self._call("cosine_similarity", _vector(other))

    def __getitem__(self, index: Operand) -> Owner:
        return self.get(index)

    __iter__ = None  # Python would otherwise iterate by index, for ever.


def _vector(operand: Any) -> Any:
    """One dimension of NumPy's is one vector, and not a column."""
    return operand.tolist() if is_numpy(operand) and operand.ndim == 1 else operand


class Structs(Namespace[Owner]):
    """Functions of structs."""

    __slots__ = ()

    def field(self, name: str) -> Owner:
        return self._call("struct_extract", name)

    def select(self, *names: str) -> Owner:
        """These fields, in this order."""
        return self._call("struct_select", *names)

    def drop(self, *names: str) -> Owner:
        return self._call("struct_drop", *names)

    def concat(self, *others: Operand) -> Owner:
        """These fields, and then those of each of the others."""
        return self._call("struct_concat", *others)
