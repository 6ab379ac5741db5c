"""A table of awkward values, and random filters on it as each host spells them."""

import datetime as dt
import functools
import math
import operator
import random
import zoneinfo
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

ROWS = 384
ZONE_ROWS = 16

_PARIS = zoneinfo.ZoneInfo("Europe/Paris")
_FLOATS = [-math.inf, -2.5, -0.0, 0.0, 0.1, 1.0, 2.5, 1e30, math.inf, math.nan, -math.nan]
_WORDS = ["", "a", "a%", "a'b", "ab", "b_", "B", "é", "a long string that is not inlined"]
_MOMENTS = [
    dt.datetime(1969, 12, 31, 23, 59, 59),
    dt.datetime(1970, 1, 1),
    dt.datetime(2024, 3, 31, 0, 59, 59, 999000),
    dt.datetime(2024, 3, 31, 1),
    dt.datetime(2024, 3, 31, 1, 0, 0, 1000),
]

# Each column's type, its values in order, and more values that only filters have.
COLUMNS = {
    "i8": (pa.int8(), [-128, -1, 0, 1, 5, 127], [2, 300, 2.5]),
    "i64": (pa.int64(), [-(2**63), -7, 0, 2**53, 2**53 + 1, 2**63 - 1], [3]),
    "u32": (pa.uint32(), [0, 1, 9, 2**32 - 1], [-1, 4, 0.5]),
    "f32": (pa.float32(), _FLOATS, [1, 0]),
    "f64": (pa.float64(), _FLOATS, [1, 0, 1e300]),
    "flag": (pa.bool_(), [False, True], []),
    "text": (pa.string(), _WORDS, ["aa", "%", "') OR true --"]),
    "word": (pa.dictionary(pa.int8(), pa.string()), _WORDS, ["aa"]),
    "blob": (pa.binary(), [b"", b"\0", b"a", b"\xff"], [b"b"]),
    "price": (
        pa.decimal128(9, 2),
        [Decimal("-1.50"), Decimal("0.00"), Decimal("0.05"), Decimal("1.00")],
        [Decimal("0.055"), Decimal("7"), 1],
    ),
    "day": (
        pa.date32(),
        [dt.date(1, 1, 1), dt.date(1969, 12, 31), dt.date(2024, 2, 29)],
        [dt.date(2000, 1, 1)],
    ),
    "clock": (pa.time64("us"), [dt.time(0), dt.time(12, 0, 0, 5), dt.time(23, 59)], [dt.time(1)]),
    "naive": (pa.timestamp("us"), _MOMENTS, [dt.datetime(2000, 1, 1)]),
    "zoned": (
        pa.timestamp("ms", "Europe/Paris"),
        [moment.replace(tzinfo=dt.UTC).astimezone(_PARIS) for moment in _MOMENTS],
        [dt.datetime(2024, 3, 31, 3, 0, 0, 500, _PARIS)],
    ),
    "point.x": (pa.int32(), [-1, 0, 3], [2]),
    "point.y": (pa.float64(), _FLOATS, [1]),
}
_OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def make_table(seed=1):
    """Most zones have only a few values, so that statistics decide many of them."""
    rng = random.Random(seed)

    def column(type, values):
        rows = []
        while len(rows) < ROWS:
            few = rng.sample([*values, None], rng.randint(1, 3))
            rows += rng.choices(few, k=ZONE_ROWS)
        return pa.array(rows, type)

    columns = {name: column(type, values) for name, (type, values, _) in COLUMNS.items()}
    fields = [columns.pop("point.x"), columns.pop("point.y")]
    nulls = pa.array([rng.random() < 0.1 for _ in range(ROWS)])
    point = pa.StructArray.from_arrays(fields, ["x", "y"], mask=nulls)
    return pa.table({"id": pa.array(range(ROWS), pa.int32()), **columns, "point": point})


def random_filter(rng, host, depth=2):
    if depth > 0 and rng.random() < 0.6:
        name = rng.choice(["both", "both", "either", "negate"])
        count = 1 if name == "negate" else 2
        return getattr(host, name)(*(random_filter(rng, host, depth - 1) for _ in range(count)))
    name = rng.choice([*COLUMNS, "f32", "f64", "f64", "text"])
    type, values, others = COLUMNS[name]
    column = host.column(name)
    kind = rng.random()
    if kind < 0.5:
        value = rng.choice([*values, *others])
        return host.compare(rng.choice(list(_OPERATORS)), column, value, type)
    if kind < 0.75:
        return host.is_in(column, rng.choices([*values, None], k=rng.randint(1, 4)), type)
    if kind < 0.82:
        return host.is_null(column)
    if kind < 0.88:
        return host.between(column, rng.choice(values), rng.choice(values), type)
    if name == "text":
        return host.text(rng.randrange(4), column, rng.choice([*values, *others]))
    if pa.types.is_floating(type):
        return host.is_nan(column)
    return host.arithmetic(rng.randrange(3))


class Sql:
    both = staticmethod("({} AND {})".format)
    either = staticmethod("({} OR {})".format)
    negate = staticmethod("(NOT {})".format)
    is_null = staticmethod("({} IS NULL)".format)
    is_nan = staticmethod("isnan({})".format)
    arithmetic = staticmethod("(id % 3 = {})".format)
    column = staticmethod(str)

    def compare(self, name, column, value, type):
        return f"({column} {name} {self._literal(value, type)})"

    def is_in(self, column, values, type):
        return f"({column} IN ({', '.join(self._literal(value, type) for value in values)}))"

    def between(self, column, low, high, type):
        return f"({column} BETWEEN {self._literal(low, type)} AND {self._literal(high, type)})"

    def text(self, form, column, value):
        function = ["starts_with", "ends_with", "contains", "like_escape"][form]
        escape = ", '!'" if function == "like_escape" else ""
        return f"{function}({column}, {self._literal(value, None)}{escape})"

    def _literal(self, value, type):
        if value is None:
            return "NULL"
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        if isinstance(value, bytes):
            return "'" + "".join(f"\\x{byte:02x}" for byte in value) + "'::BLOB"
        if isinstance(value, float):
            is_narrow = type == pa.float32()
            return f"'{value}'::{'FLOAT' if is_narrow else 'DOUBLE'}"
        if isinstance(value, dt.datetime):
            return f"{'TIMESTAMPTZ' if value.tzinfo else 'TIMESTAMP'} '{value}'"
        if isinstance(value, (dt.date, dt.time)):
            return f"{'DATE' if isinstance(value, dt.date) else 'TIME'} '{value}'"
        return f"({value})"


class Operators:
    both = staticmethod(operator.and_)
    either = staticmethod(operator.or_)
    negate = staticmethod(operator.invert)

    def is_null(self, column):
        return column.is_null()

    def is_nan(self, column):
        return column.is_nan()


class Arrow(Operators):
    def column(self, name):
        return pc.field(*name.split("."))

    def compare(self, name, column, value, type):
        return _OPERATORS[name](column, value)

    def is_in(self, column, values, type):
        items = pa.array(values, type.value_type if pa.types.is_dictionary(type) else type)
        return pc.is_in(column, items, skip_nulls=len(values) == 3)

    def between(self, column, low, high, type):
        return pc.less_equal(pc.scalar(low), column) & (column <= high)

    def text(self, form, column, value):
        function = [pc.starts_with, pc.ends_with, pc.match_substring, pc.match_like][form]
        return function(column, value)

    def is_nan(self, column):
        return column.is_nan() & column.is_null(nan_is_null=True)

    def arithmetic(self, number):
        return pc.bit_wise_and(pc.field("id"), pc.scalar(3)) == number


class Polars(Operators):
    def column(self, name):
        first, *fields = name.split(".")
        return functools.reduce(lambda expr, f: expr.struct.field(f), fields, pl.col(first))

    def compare(self, name, column, value, type):
        if name == "<>" and isinstance(value, (int, str)):
            return column.ne_missing(value)
        return _OPERATORS[name](column, value)

    def is_in(self, column, values, type):
        items = pa.array(values, type.value_type if pa.types.is_dictionary(type) else type)
        return column.is_in(pl.Series(items).implode(), nulls_equal=len(values) == 3)

    def between(self, column, low, high, type):
        closed = ["both", "left", "right", "none"][len(repr(low)) % 4]
        return column.is_between(pl.lit(low), pl.lit(high), closed)

    def text(self, form, column, value):
        if form < 2:
            return column.str.starts_with(value) if form == 0 else column.str.ends_with(value)
        return column.str.contains(value, literal=True) if form == 2 else column.str.contains("^a.")

    def arithmetic(self, number):
        return pl.col("id") % 3 == number
