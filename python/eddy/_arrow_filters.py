"""pyarrow's expressions as our filters, by pyarrow's rules. DuckDB's are written in those too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ._arrow import ArrowField
from ._expr import lit
from ._pushdown import (
    MIRRORED,
    Column,
    Condition,
    Filter,
    UntranslatableError,
    all_of,
    any_of,
    choose,
    exact_values,
    split,
)

_COMPARISONS = {
    "equal": "=",
    "not_equal": "<>",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
_MATCHES = {"starts_with": "starts_with", "ends_with": "ends_with", "match_substring": "contains"}
_NULL_MATCHES_NULL, _NULL_MATCHES_NOTHING = 0, 1  # SetLookupOptions::NullMatchingBehavior.
_EXACT_IN_ANY_FLOAT = 1 << 24


class Reference(NamedTuple):
    path: tuple[str, ...]


class Literal(NamedTuple):
    array: Any  # Of one row.


class Call(NamedTuple):
    name: str
    arguments: list[Node]
    options: list[Any]  # A struct scalar, if there are any.


Node = Reference | Literal | Call


class Parsed(NamedTuple):
    root: Node
    columns: set[str]


def parse(expression: Any) -> Parsed | None:
    """None if pyarrow cannot serialize it, as when it names a column by position.

    Its pickle is an IPC file: the literals are columns, and the tree is the schema's metadata.
    """
    try:
        file = pa.ipc.open_file(expression.__reduce__()[1][0])
        literals = file.get_batch(0)
    except pa.ArrowException:
        return None
    items = iter(item.decode() for item in ArrowField.of(file.schema).metadata)
    entries = zip(items, items, strict=True)
    open_calls = [Call("", [], [])]
    columns = set()
    for key, value in entries:
        current = open_calls[-1]
        if key == "call":
            open_calls.append(Call(value, [], []))
            current.arguments.append(open_calls[-1])
        elif key == "end":
            open_calls.pop()
        elif key == "literal":
            current.arguments.append(Literal(literals.column(int(value))))
        elif key == "options":
            current.options.append(literals.column(int(value))[0])
        elif key in ("field_ref", "nested_field_ref"):
            is_nested = key != "field_ref"
            steps = [next(entries) for _ in range(int(value))] if is_nested else [(key, value)]
            if any(kind != "field_ref" for kind, _ in steps):
                return None
            current.arguments.append(Reference(tuple(name for _, name in steps)))
            columns.add(steps[0][1])
        else:
            return None
    return Parsed(open_calls[0].arguments[0], columns)


def push_down(parsed: Parsed | None, table: ArrowField) -> tuple[Filter, bool]:
    """A filter that every row of the result passes, and whether no other row does."""
    if parsed is None:
        return True, False
    return split(parsed.root, _conjuncts, _Translator(table).condition)


def _conjuncts(node: Node) -> Sequence[Node]:
    return node.arguments if isinstance(node, Call) and node.name in ("and_kleene", "and") else ()


class _Translator:
    def __init__(self, table: ArrowField) -> None:
        self._table = table

    def condition(self, node: Node) -> Condition:
        match node:
            case Literal():
                return Condition.constant(_value(node))
            case Reference():
                return self._column(node).is_true()
            case Call("and_kleene", [left, right]):
                return self.condition(left) & self.condition(right)
            case Call("or_kleene", [left, right]):
                return self.condition(left) | self.condition(right)
            case Call("invert", [operand]):
                return ~self.condition(operand)
            case Call("if_else", [first, second, third]):
                test = self.condition(first)
                return choose(test.true, self.condition(second), test.false, self.condition(third))
            case Call("is_valid", [operand]):
                return ~self._column(operand).is_null()
            case Call("is_null", [operand], options):
                return _is_null(self._column(operand), _option(options, "nan_is_null"))
            case Call("is_nan", [operand]):
                return self._column(operand).is_nan()
            case Call("is_in", [operand], [options]):
                return _is_in(self._column(operand), options)
            case Call(name, [operand], [options]) if name in _MATCHES:
                if not _option([options], "ignore_case"):
                    return self._column(operand).matches(_MATCHES[name], options["pattern"].as_py())
            case Call(name, [left, right]) if name in _COMPARISONS:
                return self._comparison(_COMPARISONS[name], left, right)
        raise UntranslatableError

    def _column(self, node: Node) -> Column:
        if not isinstance(node, Reference):
            raise UntranslatableError
        return Column(self._table, node.path)

    def _comparison(self, operator: str, left: Node, right: Node) -> Condition:
        if isinstance(left, Literal):
            operator, left, right = MIRRORED[operator], right, left
        column = self._column(left)
        if isinstance(right, Literal):
            return _compare(column, operator, _value(right))
        if column.is_float:
            raise UntranslatableError
        return column.compare_columns(operator, self._column(right))


def _value(literal: Literal) -> Any:
    return exact_values(literal.array)[0]


def _option(options: list[Any], name: str) -> bool:
    return bool(options and options[0][name].as_py())


def _is_null(column: Column, nan_is_null: bool) -> Condition:
    if not nan_is_null:
        return column.is_null()
    if column.format == "e" or column.is_dictionary:
        raise UntranslatableError
    return column.is_null() | column.is_nan() if column.is_float else column.is_null()


def _compare(column: Column, operator: str, value: Any) -> Condition:
    if value is None:
        return Condition.constant(None)
    is_small = type(value) in (int, float) and abs(value) < _EXACT_IN_ANY_FLOAT
    if column.is_integer and is_small:
        return column.compare_to(operator, lit(value))
    if not column.is_float:
        return column.compare(operator, value)
    if not is_small and type(value) is not float:
        raise UntranslatableError
    # NaN is neither equal to anything, nor less, nor greater.
    if math.isnan(value):
        never = Condition(False, column.expr.is_not_null())
        return ~never if operator == "<>" else never
    try:
        ordered = column.compare(operator, float(value))
    except UntranslatableError:  # It lies between two values of a float32, so pyarrow widens.
        ordered = column.compare_to(operator, lit(value, "float64"))
    if operator not in (">", ">="):
        return ordered
    nan = column.is_nan()
    return Condition(all_of(ordered.true, nan.false), any_of(ordered.false, nan.true))


def _is_in(column: Column, options: Any) -> Condition:
    behavior = options["null_matching_behavior"].as_py()
    if behavior not in (_NULL_MATCHES_NULL, _NULL_MATCHES_NOTHING):
        raise UntranslatableError
    values = exact_values(options["value_set"].values)
    if column.is_float:
        # pyarrow looks floats up by their bits, which our comparisons cannot see.
        floats = [value for value in values if isinstance(value, float)]
        signs_of_zero = {math.copysign(1, value) for value in floats if value == 0}
        if len(signs_of_zero) == 1 or any(map(math.isnan, floats)):
            raise UntranslatableError
    return column.is_in_or_null(values, behavior == _NULL_MATCHES_NULL and None in values)
