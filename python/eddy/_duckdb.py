"""What DuckDB 2.0 asks of a source of its own, which is more than it asks of a dataset.

It gets the row count for its plans, and sends filters that it keeps from pyarrow, such as `>` on
floats. The interface is private, so any other release of DuckDB is served as a dataset.
"""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Sequence
from typing import Any

from ._arrow import ArrowField
from ._pushdown import Column, Condition, UntranslatableError, conjunction
from ._scanner import Rows, Scanner
from ._time import MICROSECONDS, NANOSECONDS, TIMESTAMP, Ticks, parse_format

_OPERATORS = {"=": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


def source_class() -> type | None:
    """The class that DuckDB knows its sources by, if a release that we know is loaded."""
    if not str(getattr(sys.modules.get("duckdb"), "__version__", "")).startswith("2.0."):
        return None
    return getattr(sys.modules.get("duckdb._sources"), "ArrowScanSource", None)


class DuckDBSource:
    """The methods of that class."""

    schema_is_stable = True
    _rows: Rows

    @property
    def obj(self) -> DuckDBSource:
        return self

    def __arrow_c_schema__(self) -> object:
        return self._rows.schema.__arrow_c_schema__()

    def rows(self) -> int | None:
        return len(self._rows.file) if self._rows.filter is None else None

    def accepts(self, predicate: Any) -> bool:
        try:
            _translate(predicate, self._rows.layout.fields)
        except (UntranslatableError, RecursionError):
            return False
        return True

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Any]) -> tuple[object, bool]:
        names = self._rows.schema.names
        chosen = None if columns is None else [names[index] for index in columns]
        condition = conjunction(_translate(node, self._rows.layout.fields) for node in filters)
        scanner = Scanner(self._rows, chosen, where=condition.true)
        return scanner.__arrow_c_stream__(), chosen is not None


def _translate(node: Any, table: ArrowField) -> Condition:
    """DuckDB's rules are ours."""
    match type(node).__name__, getattr(node, "op", None):
        case "Binary", "AND":
            return _translate(node.left, table) & _translate(node.right, table)
        case "Binary", "OR":
            return _translate(node.left, table) | _translate(node.right, table)
        case "Binary", operator if operator in _OPERATORS:
            column = _column(node.left, table)
            return column.compare(_OPERATORS[operator], _value(node.right, column))
        case "Unary", "NOT":
            return ~_translate(node.operand, table)
        case "Postfix", "IS NULL":
            return _column(node.operand, table).is_null()
        case "Postfix", "IS NOT NULL":
            return ~_column(node.operand, table).is_null()
        case "In", None:
            column = _column(node.operand, table)
            return column.is_in([_value(item, column) for item in node.values])
    raise UntranslatableError


def _column(node: Any, table: ArrowField) -> Column:
    if type(node).__name__ != "Col":
        raise UntranslatableError
    return Column(table, node.parts)


def _value(node: Any, column: Column) -> object:
    """A constant has the type that DuckDB reads the column as, which may drop nanoseconds."""
    nodes = sys.modules["duckdb._sources.nodes"]
    if not isinstance(node, nodes.Lit) or not nodes.exact_value(node):
        raise UntranslatableError
    if column.is_temporal and parse_format(column.format)[1] == NANOSECONDS:
        raise UntranslatableError
    if node.type == "TIMESTAMP WITH TIME ZONE":
        return Ticks(node.value, TIMESTAMP, MICROSECONDS, "UTC")
    return Ticks.of(node.value) if isinstance(node.value, (dt.date, dt.time)) else node.value
