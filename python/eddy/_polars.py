"""Files as lazy frames of Polars, and its predicates as our filters, by its rules."""

from __future__ import annotations

import decimal
import functools
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from ._arrow import ArrowField
from ._expr import col
from ._file import File
from ._pushdown import (
    MIRRORED,
    Column,
    Condition,
    Filter,
    UntranslatableError,
    any_of,
    choose,
    exact_values,
    in_default_layout,
    split,
    to_float32,
    to_where,
)
from ._scan import Scan
from ._time import (
    DATE,
    DAYS,
    DURATION,
    MICROSECONDS,
    MILLISECONDS,
    NANOSECONDS,
    TIME,
    TIMESTAMP,
    Ticks,
    parse_format,
)

_COMPARISONS = {"Eq": "=", "NotEq": "<>", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_BOUNDS = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}
_UNITS = {"Nanoseconds": NANOSECONDS, "Microseconds": MICROSECONDS, "Milliseconds": MILLISECONDS}
_PLAIN_SCALARS = {"Boolean", "String", *(f"{u}Int{n}" for u in ("", "U") for n in (8, 16, 32, 64))}
_LAYOUTS_POLARS_LACKS = ("+r", "+vl", "+vL")


def to_lazy_frame(file: File) -> Any:
    source = _Source(file)
    return register_io_source(source.read, schema=source.schema)


class _Source:
    def __init__(self, file: File) -> None:
        self._file = file
        self._fields = ArrowField.of(file.schema)
        columns = self._fields.children
        self._changed = {c.name for c in columns if c.has_format(*_LAYOUTS_POLARS_LACKS)}
        self.schema = pl.DataFrame(self._scan(file.schema.names, limit=0)).schema

    def read(
        self, columns: list[str] | None, predicate: Any, n_rows: int | None, batch_size: int | None
    ) -> Iterator[Any]:
        """`columns` has those of the predicate, and `n_rows` counts rows before it."""
        where, is_whole = (True, True) if predicate is None else self._push_down(predicate)
        names = list(self.schema) if columns is None else columns
        rows = None if n_rows is None else slice(n_rows)
        scan = self._scan(names or list(self.schema)[:1], where=to_where(where), rows=rows)
        for batch in scan._arrow_batches():
            frame = pl.DataFrame(batch)
            yield frame if is_whole else frame.filter(predicate)

    def _scan(self, names: Iterable[str], **options: Any) -> Scan:
        select = {n: in_default_layout(n) if n in self._changed else col(n) for n in names}
        return self._file.scan(select, strings="view", **options)

    def _push_down(self, predicate: Any) -> tuple[Filter, bool]:
        try:
            root = json.loads(predicate.meta.serialize(format="json"))
        except Exception:  # It may hold a Python function, whose pickling can raise anything.
            return True, False
        return split(root, _conjuncts, self._condition)

    def _condition(self, node: Any) -> Condition:
        match node:
            case {"Literal": _}:
                return Condition.constant(_value(node))
            case {"BinaryExpr": {"left": left, "op": str(operator), "right": right}}:
                return self._binary(operator, left, right)
            case {"Ternary": {"predicate": first, "truthy": second, "falsy": third}}:
                test = self._condition(first)
                if not _is_null_test(first):  # Polars takes the second branch for a null too.
                    raise UntranslatableError
                return choose(
                    test.true, self._condition(second), test.false, self._condition(third)
                )
            case {"Function": {"input": operands, "function": {"Boolean": function}}}:
                return self._boolean(function, operands)
            case {"Function": {"input": [text, pattern], "function": {"StringExpr": function}}}:
                return self._column(text).matches(_text_function(function), _value(pattern))
        return self._column(node).is_true()

    def _binary(self, operator: str, left: Any, right: Any) -> Condition:
        if operator in ("And", "LogicalAnd"):
            return self._condition(left) & self._condition(right)
        if operator in ("Or", "LogicalOr"):
            return self._condition(left) | self._condition(right)
        if operator in _COMPARISONS:
            return self._compare(_COMPARISONS[operator], left, right)
        if operator not in ("EqValidity", "NotEqValidity"):
            raise UntranslatableError
        null = self._column(left).is_null()
        if _value(right) is None:
            same = null
        else:
            equal = self._compare("=", left, right)
            same = Condition(equal.true, any_of(equal.false, null.true))
        return same if operator == "EqValidity" else ~same

    def _boolean(self, function: Any, operands: list[Any]) -> Condition:
        match function, operands:
            case "Not", [operand]:
                return ~self._condition(operand)
            case "IsNull", [operand]:
                return self._column(operand).is_null()
            case "IsNotNull", [operand]:
                return ~self._column(operand).is_null()
            case "IsNan", [operand]:
                return self._column(operand).is_nan()
            case "IsNotNan", [operand]:
                return ~self._column(operand).is_nan()
            case "AllHorizontal", [_, *_]:
                return functools.reduce(Condition.__and__, map(self._condition, operands))
            case "AnyHorizontal", [_, *_]:
                return functools.reduce(Condition.__or__, map(self._condition, operands))
            case {"IsBetween": {"closed": closed}}, [operand, low, high] if closed in _BOUNDS:
                above, below = _BOUNDS[closed]
                return self._compare(above, operand, low) & self._compare(below, operand, high)
            case {"IsIn": {"nulls_equal": bool(nulls_equal)}}, [operand, items]:
                column = self._column(operand)
                values = [_in_own_unit(column, value) for value in _items(items)]
                if nulls_equal:
                    return column.is_in_or_null(values, None in values)
                return column.is_in(values)
        raise UntranslatableError

    def _compare(self, operator: str, left: Any, right: Any) -> Condition:
        if "Literal" in left:
            operator, left, right = MIRRORED[operator], right, left
        column = self._column(left)
        other = None if "Literal" in right else self._column(right)
        # An Enum is ordered as its categories are, not as text.
        if operator not in ("=", "<>") and any(c and c.is_dictionary for c in (column, other)):
            raise UntranslatableError
        if other is not None:
            return column.compare_columns(operator, other)
        if (value := _value(right)) is None:
            return Condition.constant(None)
        return column.compare(operator, _in_own_unit(column, value))

    def _column(self, node: Any) -> Column:
        fields: list[str] = []
        while True:
            match node:
                case {"Column": str(name)}:
                    return Column(self._fields, [name, *fields])
                case {
                    "Function": {
                        "input": [inner],
                        "function": {"StructExpr": {"FieldByName": str(name)}},
                    }
                }:
                    node = inner
                    fields.insert(0, name)
                case _:
                    raise UntranslatableError


def _conjuncts(node: Any) -> Sequence[Any]:
    match node:
        case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
            return left, right
    return ()


def _is_null_test(node: Any) -> bool:
    match node:
        case {"Function": {"function": {"Boolean": "IsNull" | "IsNotNull"}}}:
            return True
    return False


def _text_function(function: Any) -> str:
    match function:
        case "StartsWith":
            return "starts_with"
        case "EndsWith":
            return "ends_with"
        case {"Contains": {"literal": True}}:
            return "contains"
    raise UntranslatableError


def _in_own_unit(column: Column, value: object) -> object:
    """Between timestamps of two units, Polars may round to the coarser."""
    if isinstance(value, Ticks) and value.temporal == TIMESTAMP and column.is_temporal:
        unit = min(parse_format(column.format)[1], MILLISECONDS)  # Polars has no seconds.
        if value.unit != unit:
            raise UntranslatableError
    return value


def _scalar(node: Any) -> Any:
    match node:
        case {"Literal": {"Scalar": dict(scalar)}} if len(scalar) == 1:
            return next(iter(scalar.items()))
    raise UntranslatableError


def _value(node: Any) -> object:
    """NaN and the infinities are all written as null, so they match no case here."""
    match _scalar(node):
        case "Null", _:
            return None
        case kind, bool(value) | int(value) | str(value) if kind in _PLAIN_SCALARS:
            return value
        case "Float64", float(number):
            return number
        case "Float32", float(number):
            return to_float32(number)
        case "Binary", list(octets):
            return bytes(octets)
        case "Decimal", [int(unscaled), int(), int(scale)]:
            return decimal.Decimal(f"{unscaled}E{-scale}")
        case "Date", int(days):
            return Ticks(days, DATE, DAYS)
        case "Time", int(count):
            return Ticks(count, TIME, NANOSECONDS)
        case "Datetime", [int(count), str(unit), zone] if unit in _UNITS:
            return Ticks(count, TIMESTAMP, _UNITS[unit], "UTC" if zone else "")
        case "Duration", [int(count), str(unit)] if unit in _UNITS:
            return Ticks(count, DURATION, _UNITS[unit])
    raise UntranslatableError


def _items(node: Any) -> list[Any]:
    """A list is written as an Arrow IPC stream."""
    match _scalar(node):
        case "List", list(octets):
            return exact_values(pl.read_ipc_stream(io.BytesIO(bytes(octets))).to_series())
    raise UntranslatableError
