"""Dates, times and durations, between Python's classes and counts of a unit."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from typing import Any, NamedTuple

# The C API's eddy_temporal and eddy_time_unit, and their letters in Arrow's formats.
DATE, TIME, TIMESTAMP, DURATION = range(1, 5)
NANOSECONDS, MICROSECONDS, MILLISECONDS, SECONDS, DAYS = range(5)
_TEMPORAL_LETTERS = " dtsD"
_UNIT_LETTERS = "numsD"
_NANOSECONDS_IN = (1, 10**3, 10**6, 10**9, 86_400 * 10**9)

_EPOCH = dt.datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=dt.UTC)


class Interval(NamedTuple):
    """A value of SQL's INTERVAL, like pyarrow's MonthDayNano."""

    months: int
    days: int
    nanoseconds: int


class Ticks:
    """A value of any temporal type, exactly: Python's own classes hold no nanoseconds."""

    # Not a dataclass, which would make the package slower to import.
    __slots__ = ("count", "temporal", "unit", "zone")

    def __init__(self, count: int, temporal: int, unit: int, zone: str = "") -> None:
        self.count = count
        self.temporal = temporal
        self.unit = unit
        self.zone = zone

    def __reduce__(self) -> tuple[type[Ticks], tuple[int, int, int, str]]:
        return Ticks, (self.count, self.temporal, self.unit, self.zone)

    def __repr__(self) -> str:
        return f"Ticks({self.count}, {self.format!r})"

    @staticmethod
    def of(value: dt.date | dt.time | dt.timedelta) -> Ticks:
        if isinstance(value, dt.datetime):
            if value.utcoffset() is None:
                return _of_span(value - _EPOCH, TIMESTAMP)
            return _of_span(value - _EPOCH_UTC, TIMESTAMP, _zone_name(value))
        if isinstance(value, dt.date):
            return Ticks((value - _EPOCH.date()).days, DATE, DAYS)
        if isinstance(value, dt.time):
            if value.tzinfo is not None:
                raise ValueError("a time of day cannot have a time zone")
            return _of_span(dt.datetime.combine(_EPOCH, value) - _EPOCH, TIME)
        return _of_span(value, DURATION)

    @property
    def format(self) -> str:
        zone = f":{self.zone}" if self.temporal == TIMESTAMP else ""
        return f"t{_TEMPORAL_LETTERS[self.temporal]}{_UNIT_LETTERS[self.unit]}{zone}"

    def count_in(self, unit: int) -> int:
        count, rest = divmod(self.count * _NANOSECONDS_IN[self.unit], _NANOSECONDS_IN[unit])
        if rest:
            raise ValueError(f"{self} is too fine for the unit of its type")
        return count

    def __str__(self) -> str:
        try:
            return str(converter(self.temporal, self.unit, self.zone)(self.count))
        except OverflowError:
            return repr(self)


def parse_format(format: str) -> tuple[int, int, str]:
    """The kind, unit and zone of one of Arrow's temporal formats."""
    return _TEMPORAL_LETTERS.index(format[1]), _UNIT_LETTERS.index(format[2]), format[4:]


def converter(temporal: int, unit: int, zone: str) -> Callable[[int], Any]:
    """A function from a count to Python's value, which drops nanoseconds."""
    nanoseconds = _NANOSECONDS_IN[unit]

    def span(count: int) -> dt.timedelta:
        return dt.timedelta(0, 0, count * nanoseconds // 1000)

    if temporal == DURATION:
        return span
    if temporal == DATE:
        return lambda count: (_EPOCH + span(count)).date()
    if temporal == TIME:
        return lambda count: (_EPOCH + span(count)).time()
    if not zone:
        return lambda count: _EPOCH + span(count)
    found = _time_zone(zone)
    return lambda count: (_EPOCH_UTC + span(count)).astimezone(found)


def _of_span(span: dt.timedelta, temporal: int, zone: str = "") -> Ticks:
    microseconds = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    if nanoseconds := getattr(span, "nanoseconds", 0):  # pandas has them.
        return Ticks(microseconds * 1000 + nanoseconds, temporal, NANOSECONDS, zone)
    return Ticks(microseconds, temporal, MICROSECONDS, zone)


def _zone_name(value: dt.datetime) -> str:
    """An instant is the same in every zone, so UTC serves for one that has no name."""
    if name := getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None):
        return str(name)
    offset = value.strftime("%z")
    is_named = isinstance(value.tzinfo, dt.timezone) and len(offset) == len("+0530")
    return f"{offset[:3]}:{offset[3:]}" if is_named and value.utcoffset() else "UTC"


def _time_zone(name: str) -> dt.tzinfo | None:
    if name == "UTC":
        return dt.UTC
    if name.startswith(("+", "-")):
        return dt.time.fromisoformat(f"00:00{name}").tzinfo
    import zoneinfo  # Slow to import, and seldom needed.

    return zoneinfo.ZoneInfo(name)
