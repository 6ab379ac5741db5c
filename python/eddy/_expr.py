"""Expressions: computations on columns that are only named so far. Nothing here recurses."""

from __future__ import annotations

import copy
import enum
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._bound import COMPARISONS, Bound
from ._build import plain
from ._dtype import TypeLike, to_dtype
from ._operations import Operand, Operations
from ._show import show_value
from ._values import is_column, to_literal

Selection: TypeAlias = "Expr | Iterable[str | Expr] | Mapping[str, str | Expr]"
Outputs: TypeAlias = "list[tuple[str, str | Expr]]"  # Each column's name, and what it is made from.

_MAX_TEXT = 1000
_INFIX = {
    *("=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "||", "and", "or"),
    *("like", "not like", "ilike", "not ilike", "is distinct from", "is not distinct from"),
}


class Form(enum.Enum):
    """The kinds of node, and what each has as its detail."""

    COLUMN = "column"  # A name.
    LITERAL = "literal"  # A value.
    SQL = "sql"  # Text.
    ARRAY = "array"  # An Array.
    CAST = "cast"  # A DType.
    CALL = "call"  # A name.
    DYNAMIC = "dynamic"  # A comparison and a Bound.


class Step(NamedTuple):
    """A node in a pickle. Its arguments are the positions of earlier steps."""

    form: Form
    detail: Any
    arguments: tuple[int, ...]


class Expr(Operations["Expr"]):
    """An immutable expression. `eddy.col()`, `eddy.lit()` and `eddy.sql()` start one.

    It has the operators and methods of an array. Text among its operands is a value, never SQL or a
    column's name. Types are checked when it meets its columns, in a scan or an array of structs.
    """

    __slots__ = ("_alias", "_arguments", "_detail", "_form", "_handle", "_reads_columns")
    __array_ufunc__ = None  # Makes a NumPy operand on the left defer to the operators here.
    __iter__ = None  # Python would otherwise iterate by index, for ever.

    def __init__(self, form: Form, detail: Any, arguments: tuple[Expr, ...] = ()) -> None:
        self._form = form
        self._detail = detail
        self._arguments = arguments
        self._alias: str | None = None
        self._handle: _core.ExprHandle = _make(form, detail, tuple(a._handle for a in arguments))
        self._reads_columns: bool = form in (Form.COLUMN, Form.SQL) or any(
            argument._reads_columns for argument in arguments
        )

    @property
    def name(self) -> str:
        """What it is called in a result: its alias, or its column's name, or else its text."""
        if self._alias is not None:
            return self._alias
        return self._detail if self._form in (Form.COLUMN, Form.SQL) else self._text()

    def alias(self, name: str) -> Expr:
        """The same expression, with a name for its column in a result."""
        if not isinstance(name, str):
            raise TypeError(f"a name must be text, not {type(name).__name__}")
        named = Expr(self._form, self._detail, self._arguments)
        named._alias = name
        return named

    def cast(self, dtype: TypeLike) -> Expr:
        return Expr(Form.CAST, to_dtype(dtype), (self,))

    def mask(self, condition: Operand) -> Expr:
        """This where `condition` is true, and null elsewhere."""
        return self._call("case", condition, self, None)

    def __getitem__(self, key: str | int) -> Expr:
        """A struct's field, or a list's element counted from 0."""
        return self._call("subscript", self, key) if isinstance(key, str) else self.list.get(key)

    def __repr__(self) -> str:
        alias = "" if self._alias is None else f" AS {_quoted(self._alias)}"
        return f"<eddy.Expr {self._text()}{alias}>"

    def __reduce__(self) -> tuple[Any, ...]:
        steps: list[Step] = []
        positions: dict[int, int] = {}
        waiting = [self]
        while waiting:
            node = waiting[-1]
            if missing := [a for a in node._arguments if id(a) not in positions]:
                waiting += missing
            elif id(waiting.pop()) not in positions:
                positions[id(node)] = len(steps)
                arguments = tuple(positions[id(argument)] for argument in node._arguments)
                steps.append(Step(node._form, node._detail, arguments))
        return restore_expr, (steps, self._alias)

    def _call(self, name: str, *operands: Any) -> Expr:
        if isinstance(operands[-1], Bound) and name in COMPARISONS:
            return Expr(Form.DYNAMIC, (name, operands[-1]), (to_expr(operands[0]),))
        return Expr(Form.CALL, name, tuple(map(to_expr, operands)))

    def _aggregate(self, name: str) -> Expr:
        # SQL's first and last do not skip nulls.
        return self._call(f"{name}_non_null" if name in ("first", "last") else name, self)

    def _text(self) -> str:
        """Much like SQL, but for reading only, and cut short."""
        text = ""
        waiting = self._pieces()[::-1]
        while waiting and len(text) <= _MAX_TEXT:
            piece = waiting.pop()
            if isinstance(piece, str):
                text += piece
            else:
                waiting += piece._pieces()[::-1]
        return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "..."

    def _pieces(self) -> list[str | Expr]:
        detail, arguments = self._detail, self._arguments
        if self._form is Form.COLUMN:
            return [_quoted(detail)]
        if self._form is Form.LITERAL:
            return [show_value(detail)]
        if self._form is Form.SQL:
            return [detail]
        if self._form is Form.ARRAY:
            return [f"<{len(detail)} rows of {detail.dtype}>"]
        if self._form is Form.CAST:
            return ["CAST(", arguments[0], f" AS {str(detail).removesuffix('?')})"]
        if self._form is Form.DYNAMIC:
            return ["(", arguments[0], f" {detail[0]} {detail[1]!r})"]
        if detail == "case":
            pieces: list[str | Expr] = ["CASE"]
            for index, argument in enumerate(arguments):
                word = "THEN" if index % 2 else "WHEN" if index + 1 < len(arguments) else "ELSE"
                pieces += [f" {word} ", argument]
            return [*pieces, " END"]
        if not self._is_operator():
            return [f"{detail}(", *_joined([[argument] for argument in arguments], ", "), ")"]
        first, *rest = (["(", a, ")"] if a._is_operator() else [a] for a in arguments)
        if detail == "in":
            return [*first, " IN (", *_joined(rest, ", "), ")"]
        if detail == "between":
            return [*first, " BETWEEN ", *_joined(rest, " AND ")]
        if rest:
            return _joined([first, *rest], f" {detail.upper()} ")
        if detail.startswith("is "):
            return [*first, f" {detail.upper()}"]
        return ["NOT " if detail == "not" else detail, *first]

    def _is_operator(self) -> bool:
        if self._form is not Form.CALL:
            return self._form is Form.SQL
        return self._detail in _INFIX or self._detail.split()[0] in ("is", "not", "in", "between")


def _joined(groups: list[Any], separator: str) -> list[str | Expr]:
    return [piece for group in groups for piece in (separator, *group)][1:]


def _quoted(name: str) -> str:
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'


def _make(form: Form, detail: Any, arguments: tuple[_core.ExprHandle, ...]) -> _core.ExprHandle:
    match form:
        case Form.COLUMN:
            return _core.expr_column(detail)
        case Form.LITERAL:
            return to_literal(detail)
        case Form.SQL:
            return _core.expr_parse(detail)
        case Form.ARRAY:
            return _core.expr_array(detail._handle)
        case Form.CAST:
            return _core.expr_cast(arguments[0], detail._handle)
        case Form.DYNAMIC:
            name, bound = detail
            return _core.bound_compare(arguments[0], COMPARISONS.index(name), bound._handle)
        case Form.CALL:
            return _core.expr_call(detail, arguments)


def restore_expr(steps: list[Step], alias: str | None) -> Expr:
    nodes: list[Expr] = []
    for form, detail, arguments in steps:
        nodes.append(Expr(form, detail, tuple(nodes[index] for index in arguments)))
    nodes[-1]._alias = alias
    return nodes[-1]


def to_expr(operand: Any) -> Expr:
    if isinstance(operand, Expr):
        return operand
    if is_column(operand):
        from ._array import array  # That module is built on this one.

        return Expr(Form.ARRAY, array(operand))
    return lit(operand)


def to_outputs(selection: Selection) -> Outputs:
    """Text is a column's exact name. It stays text, since a wide table has thousands."""
    if isinstance(selection, Expr):
        return [(selection.name, selection)]
    if isinstance(selection, Mapping):
        outputs = list(selection.items())
    else:
        outputs = [(item.name if isinstance(item, Expr) else item, item) for item in selection]
    for _, item in outputs:
        if not isinstance(item, (str, Expr)):
            raise TypeError(
                f"expected a column's name as text, or an Expr, not {type(item).__name__}"
            )
    if not outputs:
        raise ValueError("select names no column")
    return outputs


def output_handles(outputs: Outputs) -> tuple[tuple[str, _core.ExprHandle], ...]:
    return tuple(
        (name, _core.expr_column(item) if isinstance(item, str) else item._handle)
        for name, item in outputs
    )


def col(name: str, *fields: str) -> Expr:
    """A column by its exact name, or a field of the structs in it."""
    expr = Expr(Form.COLUMN, name)
    for field in fields:
        expr = expr.struct.field(field)
    return expr.alias(".".join((name, *fields))) if fields else expr


def lit(value: Any, dtype: TypeLike | None = None) -> Expr:
    """One value. Without a dtype it takes that of what it meets, where that is exact."""
    literal = Expr(Form.LITERAL, copy.deepcopy(plain(value)))  # A list might be changed later.
    return literal if dtype is None else literal.cast(dtype)


def sql(text: str) -> Expr:
    """Parses one expression of SQL."""
    return Expr(Form.SQL, text)
