"""Python's values to literals, and scalars to Python's values."""

from __future__ import annotations

import datetime as dt
import decimal
from typing import Any

from . import _core
from ._dtype import Kind, Parts

# The C API's eddy_temporal and eddy_time_unit.
_DATE, _TIME, _TIMESTAMP, _DURATION = range(1, 5)
_NANOSECONDS, _MICROSECONDS, _MILLISECONDS, _SECONDS, _DAYS = range(5)
_NANOSECONDS_IN = (1, 10**3, 10**6, 10**9, 86_400 * 10**9)

_EPOCH = dt.datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=dt.UTC)
_MAX_DIGITS = 76


def to_literal(value: Any, beside: _core.ArrayHandle) -> _core.LiteralHandle:
    """A literal for `value`, which is about to meet the array `beside`."""
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return _decimal_literal(decimal.Decimal(value))
    if value is None or isinstance(value, (int, float, str, bytes)):
        return _core.literal(value)
    if isinstance(value, decimal.Decimal):
        return _decimal_literal(value)
    if isinstance(value, (dt.date, dt.time, dt.timedelta)):
        return _temporal_literal(value, beside)
    if isinstance(value, (bytearray, memoryview)):
        return _core.literal(bytes(value))
    if hasattr(value, "as_py"):  # A pyarrow scalar.
        return to_literal(value.as_py(), beside)
    if getattr(value, "shape", None) == () and value.dtype.kind in "biuf":  # A NumPy number.
        return to_literal(float(value) if value.dtype.kind == "f" else value.item(), beside)
    raise TypeError(f"cannot combine an array with a value of type {type(value).__name__}")


def _decimal_literal(value: decimal.Decimal) -> _core.LiteralHandle:
    sign, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise ValueError(f"a decimal must be finite, not {value}")
    scale = max(-exponent, 0)
    precision = max(len(digits) + max(exponent, 0), scale)
    if precision > _MAX_DIGITS:
        raise OverflowError(f"a number can have {_MAX_DIGITS} digits, not {precision}")
    unscaled = int(decimal.Decimal((sign, digits, max(exponent, 0))))
    return _core.decimal_literal(unscaled.to_bytes(32, "little", signed=True), precision, scale)


def _temporal_literal(
    value: dt.date | dt.time | dt.timedelta, beside: _core.ArrayHandle
) -> _core.LiteralHandle:
    if isinstance(value, dt.datetime):
        if value.utcoffset() is None:
            return _span_literal(value - _EPOCH, _TIMESTAMP)
        # An instant is the same in every zone, so it may as well take the array's.
        zone = Parts.of(_core.array_dtype(beside)).zone or "UTC"
        return _span_literal(value - _EPOCH_UTC, _TIMESTAMP, zone)
    if isinstance(value, dt.date):
        return _core.temporal_literal((value - _EPOCH.date()).days, _DATE, _DAYS, "")
    if isinstance(value, dt.time):
        if value.tzinfo is not None:
            raise ValueError("a time of day cannot have a time zone")
        return _span_literal(dt.datetime.combine(_EPOCH, value) - _EPOCH, _TIME)
    return _span_literal(value, _DURATION)


def _span_literal(span: dt.timedelta, temporal: int, zone: str = "") -> _core.LiteralHandle:
    microseconds = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    if nanoseconds := getattr(span, "nanoseconds", 0):  # pandas has them.
        ticks = microseconds * 1000 + nanoseconds
        return _core.temporal_literal(ticks, temporal, _NANOSECONDS, zone)
    return _core.temporal_literal(microseconds, temporal, _MICROSECONDS, zone)


def from_scalar(scalar: _core.ScalarHandle) -> Any:
    """The Python value that pyarrow would give, except that nanoseconds are dropped."""
    dtype, stored = _core.scalar_parts(scalar)
    if stored is None:
        return None
    parts = Parts.of(dtype)
    if parts.temporal:
        return _from_ticks(stored, parts)
    if parts.storage_kind == Kind.DECIMAL:
        # From text, since arithmetic would round to the decimal context's precision.
        return decimal.Decimal(f"{int.from_bytes(stored, 'little', signed=True)}E{-parts.scale}")
    if not isinstance(stored, list):
        return stored
    items = [from_scalar(item) for item in stored]
    if parts.extension_id == "vortex.uuid":
        import uuid  # Slow to import, and seldom needed.

        return uuid.UUID(bytes=bytes(items))
    if parts.storage_kind == Kind.STRUCT:
        names = [name for name, _ in _core.dtype_fields(dtype)]
        return dict(zip(names, items, strict=True))
    if parts.storage_kind == Kind.MAP:
        return [tuple(entry.values()) for entry in items]
    return items[0] if parts.storage_kind in (Kind.VARIANT, Kind.UNION) else items


def _from_ticks(ticks: int, parts: Parts) -> dt.date | dt.time | dt.timedelta:
    span = dt.timedelta(microseconds=ticks * _NANOSECONDS_IN[parts.unit] // 1000)
    if parts.temporal == _DURATION:
        return span
    if parts.temporal == _DATE:
        return (_EPOCH + span).date()
    if parts.temporal == _TIME:
        return (_EPOCH + span).time()
    return (_EPOCH_UTC + span).astimezone(_time_zone(parts.zone)) if parts.zone else _EPOCH + span


def _time_zone(name: str) -> dt.tzinfo | None:
    if name == "UTC":
        return dt.UTC
    if name.startswith(("+", "-")):
        return dt.time.fromisoformat(f"00:00{name}").tzinfo
    import zoneinfo  # Slow to import, and seldom needed.

    return zoneinfo.ZoneInfo(name)
