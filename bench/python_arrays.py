#!/usr/bin/env python3
"""Times operators on Python arrays beside Vortex and pyarrow.compute, on one core.

Each column has 262,144 rows, a tenth of them null. A timed call applies one operator and ends with
a plain pyarrow array, and all results must be equal. Arithmetic is checked, and logic is
three-valued. A figure is the best of --runs interleaved runs, in microseconds.

In a compressed row Eddy and Vortex each work on what their own compressor made of the columns.
pyarrow has no such arrays, so it is given the plain ones, and has nothing to decode. It counts as a
peer all the same: the ratio is the faster peer's time over Eddy's. Vortex's time is that of its
faster form, an operator or an expression that was built beforehand.
"""

import argparse
import datetime as dt
import functools
import operator
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import vortex
import vortex.expr

from markdown_table import Table
from race import Calls, race

ROWS = 262_144
NULL_SHARE = 0.1
OPERATORS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "<": (operator.lt, pc.less),
    "=": (operator.eq, pc.equal),
    "+": (operator.add, pc.add_checked),
    "*": (operator.mul, pc.multiply_checked),
    "/": (operator.truediv, pc.divide_checked),
    "AND": (operator.and_, pc.and_kleene),
    "OR": (operator.or_, pc.or_kleene),
}


class Columns(NamedTuple):
    """Two columns of one type, a constant for them, and the operators to time."""

    name: str
    table: pa.Table
    constant: Any
    operators: str


class Row(NamedTuple):
    family: str
    storage: str
    work: str
    calls: Calls


def make_columns() -> Iterator[Columns]:
    random = np.random.default_rng(1)

    def pair(arrow_type: pa.DataType, make: Callable[[], Any]) -> pa.Table:
        def column() -> pa.Array:
            return pa.array(make(), mask=random.random(ROWS) < NULL_SHARE).cast(arrow_type)

        return pa.table({"a": column(), "b": column()})

    def integers(low: int, high: int, dtype: Any = np.int64) -> Callable[[], Any]:
        return lambda: random.integers(low, high, ROWS, dtype)

    def prices() -> Any:
        return random.integers(1, 100_000, ROWS) / 100

    words = np.array([f"{word} {n}" for word in ("air", "rail", "regular mail") for n in range(20)])
    days = pair(pa.date32(), integers(8_000, 10_500, np.int32))
    yield Columns("i16", pair(pa.int16(), integers(1, 150)), 75, "< = + *")
    yield Columns("i32", pair(pa.int32(), integers(1, 30_000)), 15_000, "< = + * /")
    yield Columns("i64", pair(pa.int64(), integers(1, 1_000_000)), 500_000, "< = + * /")
    yield Columns("f64", pair(pa.float64(), prices), 500.25, "< = + * /")
    yield Columns("decimal", pair(pa.decimal128(15, 2), prices), Decimal("500.25"), "< = +")
    yield Columns("date", days, dt.date(1995, 6, 1), "< =")
    yield Columns("text", pair(pa.string(), lambda: random.choice(words, ROWS)), "rail 7", "< =")
    yield Columns("bool", pair(pa.bool_(), lambda: random.random(ROWS) < 0.5), None, "AND OR")


class Operands:
    """One pair of columns, as each library holds it."""

    def __init__(self, columns: Columns, is_compressed: bool) -> None:
        self.arrow = [column.chunk(0) for column in columns.table.columns]
        self.eddy = [eddy.array(column) for column in self.arrow]
        self.vortex_table = vortex.array(pa.StructArray.from_arrays(self.arrow, ["a", "b"]))
        if is_compressed:
            self.eddy = [column.compress() for column in self.eddy]
            self.vortex_table = vortex.compress(self.vortex_table)
        self.vortex = [self.vortex_table.field(name) for name in "ab"]

    def with_column(self, symbol: str) -> Calls:
        apply, kernel = OPERATORS[symbol]
        expr = apply(vortex.expr.column("a"), vortex.expr.column("b"))
        calls: Calls = {
            "pyarrow": functools.partial(kernel, *self.arrow),
            "vortex expression": lambda: self.vortex_table.apply(expr).to_arrow_array(),
            "eddy": lambda: pa.array(apply(*self.eddy)),
        }
        if symbol in "<=":
            calls["vortex operator"] = lambda: apply(*self.vortex).to_arrow_array()
        return calls

    def with_constant(self, symbol: str, constant: Any) -> Calls:
        apply, kernel = OPERATORS[symbol]
        scalar = pa.scalar(constant, self.arrow[0].type)
        expr = apply(vortex.expr.root(), vortex.expr.literal(self.vortex[0].dtype, constant))
        return {
            "pyarrow": functools.partial(kernel, self.arrow[0], scalar),
            "vortex": lambda: self.vortex[0].apply(expr).to_arrow_array(),
            "eddy": lambda: pa.array(apply(self.eddy[0], constant)),
        }

    def negated(self) -> Calls:
        expr = vortex.expr.not_(vortex.expr.root())
        return {
            "pyarrow": functools.partial(pc.invert, self.arrow[0]),
            "vortex": lambda: self.vortex[0].apply(expr).to_arrow_array(),
            "eddy": lambda: pa.array(~self.eddy[0]),
        }

    def joined_comparisons(self, symbol: str, constant: Any) -> Calls:
        """Three-valued logic as it is mostly met: `a < c AND b < c`."""
        join, kernel = OPERATORS[symbol]
        scalar = pa.scalar(constant, self.arrow[0].type)
        literal = vortex.expr.literal(self.vortex[0].dtype, constant)
        expr = join(vortex.expr.column("a") < literal, vortex.expr.column("b") < literal)
        return {
            "pyarrow": lambda: kernel(*(pc.less(column, scalar) for column in self.arrow)),
            "vortex": lambda: self.vortex_table.apply(expr).to_arrow_array(),
            "eddy": lambda: pa.array(join(self.eddy[0] < constant, self.eddy[1] < constant)),
        }


def make_rows(columns: Columns, storage: str) -> Iterator[Row]:
    operands = Operands(columns, storage == "compressed")
    name, constant = columns.name, columns.constant
    for symbol in columns.operators.split():
        family = "logic" if name == "bool" else "comparison" if symbol in "<=" else "arithmetic"
        yield Row(family, storage, f"{name}: a {symbol} b", operands.with_column(symbol))
        if constant is not None:
            calls = operands.with_constant(symbol, constant)
            yield Row(family, storage, f"{name}: a {symbol} constant", calls)
    if name == "bool":
        yield Row("logic", storage, "bool: NOT a", operands.negated())
    if name in ("i32", "f64"):
        for symbol in ("AND", "OR"):
            calls = operands.joined_comparisons(symbol, constant)
            yield Row("logic", storage, f"{name}: a < constant {symbol} b < constant", calls)


def check(row: Row) -> None:
    results = {name: call() for name, call in row.calls.items()}
    expected = results["pyarrow"]
    # A narrower type would be less work, though Vortex is free to choose its own.
    if results["eddy"].type != expected.type:
        sys.exit(f"{row.work}: Eddy gives {results['eddy'].type}, and pyarrow {expected.type}")
    for name, result in results.items():
        if not result.cast(expected.type).equals(expected):
            sys.exit(f"{row.storage} {row.work}: the result of {name} differs from pyarrow's")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", help='only rows with all of these, such as "plain i32"')
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    vortex.set_worker_threads(0)  # The calling thread works.
    pa.set_cpu_count(1)

    table = Table(["Storage", "Work", "pyarrow", "Vortex", "Eddy", "Ratio"], [10, 36])
    ratios: dict[str, list[float]] = {}
    all_columns = list(make_columns())
    for storage in ("plain", "compressed"):
        for row in (row for columns in all_columns for row in make_rows(columns, storage)):
            if not all(word in f"{row.family} {storage} {row.work}" for word in options.words):
                continue
            check(row)
            best = race(row.calls, options.runs)
            ratio = min(best["pyarrow"], best["vortex"]) / best["eddy"]
            for group in ("all", storage, row.family):
                ratios.setdefault(group, []).append(ratio)
            times = [f"{best[library] * 1000:.1f}" for library in ("pyarrow", "vortex", "eddy")]
            table.add(storage, row.work.replace("*", "\\*"), *times, f"{ratio:.2f}")

    print(f"\nThe faster peer / Eddy ({eddy.isa()}), as a geometric mean:\n")
    for group, found in ratios.items():
        mean = statistics.geometric_mean(found)
        print(f"- {group}: {mean:.2f}x over {len(found)} rows (worst {min(found):.2f}x)")


if __name__ == "__main__":
    main()
