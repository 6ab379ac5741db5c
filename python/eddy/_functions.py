"""Functions of several operands. Given arrays they give an array, and otherwise an expression."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

from ._aggregates import is_aggregate
from ._array import Column, array
from ._expr import Expr, Form, col, sql, to_expr
from ._operations import Operand
from ._values import is_column


def call(name: str, *operands: Operand) -> Any:
    """Any operator, function or aggregate by its SQL name, such as `call("date_part", "dow", x)`.

    The result is a lazy Array, or an aggregate's value, if an operand is an array and none names a
    column. Otherwise it is an Expr.
    """
    columns = [index for index, operand in enumerate(operands) if is_column(operand)]
    if not columns or any(isinstance(o, Expr) and o._reads_columns for o in operands):
        return Expr(Form.CALL, name.lower(), tuple(map(to_expr, operands)))
    place = columns[0]
    first = array(cast("Column", operands[place]))
    if is_aggregate(name.lower()) and place == 0:
        total = Expr(Form.CALL, name.lower(), (col("x"), *map(to_expr, operands[1:])))
        return array({"x": first}).select(total=total)["total"][0]
    return first._call(name, *operands[:place], first, *operands[place + 1 :])


def where(condition: Operand, if_true: Operand, if_false: Operand) -> Any:
    """Chooses row by row, and computes only what it chooses. A null condition counts as false."""
    return call("case", condition, if_true, if_false)


def coalesce(*operands: Operand) -> Any:
    """In each row, the first operand that is not null."""
    return call("coalesce", *operands)


def list_value(*elements: Operand) -> Any:
    """In each row, a list of the operands."""
    return call("list_value", *elements)


def struct(fields: Mapping[str, Operand] | None = None, /, **more: Operand) -> Any:
    """In each row, a struct of the operands."""
    pairs = {**(fields or {}), **more}.items()
    return call("struct_pack", *(item for pair in pairs for item in pair))


def count() -> Expr:
    """The aggregate `count(*)`."""
    return sql("count(*)")


def when(condition: Operand) -> When:
    """Starts SQL's CASE: `when(a).then(x).when(b).then(y).otherwise(z)`."""
    return When((condition,))


class When:
    """A condition that waits for its value."""

    __slots__ = ("_operands",)

    def __init__(self, operands: tuple[Operand, ...]) -> None:
        self._operands = operands

    def then(self, value: Operand) -> Then:
        return Then((*self._operands, value))


class Then(Expr):
    """A CASE so far. As it stands, it is an expression that is null where no condition is true."""

    __slots__ = ("_operands",)

    def __init__(self, operands: tuple[Operand, ...]) -> None:
        super().__init__(Form.CALL, "case", tuple(map(to_expr, operands)))
        self._operands = operands

    def when(self, condition: Operand) -> When:
        return When((*self._operands, condition))

    def otherwise(self, value: Operand) -> Any:
        return call("case", *self._operands, value)
