"""What the translators of other libraries' filters share.

A condition becomes two filters: one passes the rows where the host finds it true, and one those
where it finds it false. So each host's rules for nulls and NaN are settled at the leaves, and what
the scan gets is ANDs and ORs of plain comparisons, by which it can skip zones.
"""

from __future__ import annotations

import decimal
import functools
import math
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from . import _core
from ._arrow import ArrowField, import_arrow
from ._expr import Expr, Form, col, lit
from ._read import to_exact_list
from ._time import DURATION, Ticks, parse_format

Filter: TypeAlias = Expr | bool
Node = TypeVar("Node")

_OPPOSITE = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

# The class of the values of each of Arrow's formats, but for decimals and times.
_CLASSES: dict[str, type] = {
    "b": bool,
    **dict.fromkeys("cCsSiIlL", int),
    **dict.fromkeys("fg", float),
    **dict.fromkeys(("u", "U", "vu"), str),
    **dict.fromkeys(("z", "Z", "vz"), bytes),
}


class UntranslatableError(Exception):
    """No filter of ours is known to give exactly the host's rows."""


def call(name: str, *operands: Expr) -> Expr:
    return Expr(Form.CALL, name, operands)


def all_of(*filters: Filter) -> Filter:
    return _join("and", filters, deciding=False)


def any_of(*filters: Filter) -> Filter:
    return _join("or", filters, deciding=True)


def _join(name: str, filters: Sequence[Filter], deciding: bool) -> Filter:
    if any(filter is deciding for filter in filters):
        return deciding
    rest = [filter for filter in filters if isinstance(filter, Expr)]
    if len(rest) > 1:
        return call(name, *rest)
    return rest[0] if rest else not deciding


class Condition(NamedTuple):
    """A row that passes neither filter is one where the condition is null."""

    true: Filter
    false: Filter

    @staticmethod
    def of(expr: Expr) -> Condition:
        return Condition(expr, ~expr)

    @staticmethod
    def constant(value: object) -> Condition:
        if value is not None and not isinstance(value, bool):
            raise UntranslatableError
        return Condition(value is True, value is False)

    def __invert__(self) -> Condition:
        return Condition(self.false, self.true)

    def __and__(self, other: Condition) -> Condition:
        return Condition(all_of(self.true, other.true), any_of(self.false, other.false))

    def __or__(self, other: Condition) -> Condition:
        return Condition(any_of(self.true, other.true), all_of(self.false, other.false))


def choose(first: Filter, if_first: Condition, second: Filter, if_second: Condition) -> Condition:
    """One condition or the other, by two filters that no row passes both of."""
    return Condition(
        any_of(all_of(first, if_first.true), all_of(second, if_second.true)),
        any_of(all_of(first, if_first.false), all_of(second, if_second.false)),
    )


class Column:
    """A column or a field of structs, and the Arrow type that the host sees it as."""

    def __init__(self, table: ArrowField, path: Sequence[str]) -> None:
        field = table
        for name in path:
            found = [child for child in field.children if child.name == name]
            if field.format != "+s" or len(found) != 1 or _is_extension(found[0]):
                raise UntranslatableError
            (field,) = found
        self.expr = col(*path)
        self.is_dictionary = field.dictionary is not None
        if field.format == "+r":
            field = field.children[1]
        field = field.dictionary or field
        # A union's rows are null in some hosts where they are not in others.
        if field.format.startswith("+u") or _is_extension(field):
            raise UntranslatableError
        self.format = field.format

    @property
    def is_float(self) -> bool:
        return _CLASSES.get(self.format) is float

    @property
    def is_integer(self) -> bool:
        return _CLASSES.get(self.format) is int

    @property
    def is_decimal(self) -> bool:
        return self.format.startswith("d:")

    @property
    def is_temporal(self) -> bool:
        """Hosts disagree on a date in milliseconds, which may hold part of a day."""
        return self.format[:2] in ("tt", "ts", "tD") or self.format == "tdD"

    def is_null(self) -> Condition:
        return Condition(self.expr.is_null(), self.expr.is_not_null())

    def is_true(self) -> Condition:
        return self.compare("=", True)

    def is_nan(self) -> Condition:
        if not self.is_float:
            raise UntranslatableError
        return self.compare(">", math.inf)

    def compare(self, operator: str, value: object) -> Condition:
        """By our rules, in which NaN is greatest and the zeros are equal."""
        return self.compare_to(operator, self._literal(value))

    def compare_to(self, operator: str, other: Expr) -> Condition:
        return Condition(
            call(operator, self.expr, other), call(_OPPOSITE[operator], self.expr, other)
        )

    def compare_columns(self, operator: str, other: Column) -> Condition:
        is_flat = self.format in _CLASSES or self.is_decimal or self.is_temporal
        if self.format != other.format or not is_flat:
            raise UntranslatableError
        return self.compare_to(operator, other.expr)

    def is_in(self, values: Iterable[object]) -> Condition:
        """Null for a null row. Null values match nothing."""
        literals = [self._literal(value) for value in values if value is not None]
        if not literals:
            return Condition(False, self.expr.is_not_null())
        return Condition.of(call("in", self.expr, *literals))

    def is_in_or_null(self, values: Iterable[object], null_matches: bool) -> Condition:
        """Never null."""
        found, null = self.is_in(values), self.expr.is_null()
        if null_matches:
            return Condition(any_of(found.true, null), found.false)
        return Condition(found.true, any_of(found.false, null))

    def matches(self, function: str, text: object) -> Condition:
        """`starts_with`, `ends_with` or `contains`."""
        if not isinstance(text, str):
            raise UntranslatableError
        return Condition.of(call(function, self.expr, self._literal(text)))

    def _literal(self, value: object) -> Expr:
        """Takes only values that every host compares exactly with this column's."""
        if isinstance(value, Ticks) and self.is_temporal:
            temporal, unit, zone = parse_format(self.format)
            if temporal == value.temporal == DURATION:
                if unit == value.unit:  # A file stores only the count.
                    return lit(value.count)
            elif temporal == value.temporal and bool(zone) == bool(value.zone):
                return lit(Ticks(value.count, temporal, value.unit, zone))
        elif self._holds(value):
            return lit(value)
        raise UntranslatableError

    def _holds(self, value: object) -> bool:
        if self.is_decimal:
            return type(value) in (int, decimal.Decimal)
        if self.format == "f" and isinstance(value, float):
            return to_float32(value) == value
        return type(value) is _CLASSES.get(self.format)


def _is_extension(field: ArrowField) -> bool:
    return b"ARROW:extension:name" in field.metadata[::2]


def to_float32(value: float) -> float:
    try:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    except OverflowError:
        raise UntranslatableError from None


def exact_values(data: object) -> list[Any]:
    """The values of Arrow data, with no loss."""
    try:
        return to_exact_list(import_arrow(data))
    except (_core.UnsupportedError, TypeError, ValueError, OverflowError):
        raise UntranslatableError from None


def split(
    root: Node, conjuncts: Callable[[Node], Sequence[Node]], translate: Callable[[Node], Condition]
) -> tuple[Filter, bool]:
    """A filter of the conjuncts that translate, and whether that is all of them."""
    taken: list[Filter] = []
    is_whole = True
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if parts := conjuncts(node):
            waiting += reversed(parts)
            continue
        try:
            taken.append(translate(node).true)
        except (UntranslatableError, RecursionError):
            is_whole = False
    return all_of(*taken), is_whole


def to_where(filter: Filter) -> Expr | None:
    if isinstance(filter, Expr):
        return filter
    return None if filter else lit(False)


def in_default_layout(name: str) -> Expr:
    """Only a bare column comes out in the Arrow layout that it was written from."""
    return call("coalesce", col(name), lit(None))


def conjunction(conditions: Iterable[Condition]) -> Condition:
    return functools.reduce(Condition.__and__, conditions, Condition.constant(True))
