"""Random SQL predicates with their truth by pyarrow, and a table that is hard on statistics."""

import decimal
import functools
import math
import operator
import random

import eddy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from support import assert_same

ZONE_ROWS = 8192
COMPARISONS = {
    "=": (pc.equal, operator.eq),
    "<>": (pc.not_equal, operator.ne),
    "<": (pc.less, operator.lt),
    "<=": (pc.less_equal, operator.le),
    ">": (pc.greater, operator.gt),
    ">=": (pc.greater_equal, operator.ge),
}

# Writers cut the bounds of strings to 64 bytes, and some strings have no upper bound that short.
STEM = "m" * 62
FLOATS = [-math.inf, -2.5, -0.0, 0.0, 1.0, 2.5, 1e30, math.inf, math.nan, -math.nan]
TEXTS = ["", "a", "a%", "m", STEM, STEM + "mm", STEM + "mma", STEM + "mmz", STEM + "mn"]
TEXTS += [STEM + "m東京", STEM + "m\x7f!", STEM + "🌊", "z", "\U0010ffff" * 17, "\U0010ffff" * 18]
BINARIES = [b"", b"\0", b"\0" * 70, b"a", b"a" + b"\xff" * 70, b"b", b"\xff" * 64, b"\xff" * 70]
CENTS = [decimal.Decimal(n).scaleb(-2) for n in (-99999, -1, 0, 1, 250, 251, 99999)]
CHOICES = {
    "i8": pa.array([-128, -1, 0, 1, 2, 3, 127], pa.int8()),
    "i64": pa.array([-(2**63), -7, 0, 5, 6, 2**40, 2**63 - 1]),
    "u64": pa.array([0, 1, 2, 2**63 - 1, 2**63, 2**64 - 1], pa.uint64()),
    "f32": pa.array(FLOATS, pa.float32()),
    "f64": pa.array(FLOATS),
    "flag": pa.array([False, True]),
    "text": pa.array(TEXTS),
    "bytes": pa.array(BINARIES),
    "cents": pa.array(CENTS, pa.decimal128(7, 2)),
    "day": pa.array([-400, -1, 0, 1, 19_000, 19_001], pa.date32()),
    "stamp": pa.array([-1, 0, 1, 86_400_000_000, 1_700_000_000_000_001], pa.timestamp("us")),
}


def awkward_column(rng, choices, rows):
    """Each zone holds one to three of the choices, and no nulls, one, many or nothing else."""
    picks, nulls = [], []
    for _ in range(0, rows, ZONE_ROWS):
        few = (rng.integers(len(choices)) + np.arange(rng.integers(1, 4))) % len(choices)
        zone = rng.choice(few, ZONE_ROWS)
        if rng.random() < 0.3:
            zone[rng.choice([0, ZONE_ROWS - 1])] = rng.integers(len(choices))
        picks.append(zone)
        nulls.append(rng.random(ZONE_ROWS) < rng.choice([0, 0, 0, 1 / ZONE_ROWS, 0.4, 1]))
    return choices.take(pa.array(np.concatenate(picks), mask=np.concatenate(nulls))[:rows])


def awkward_table(seed, rows=12 * ZONE_ROWS + 77):
    rng = np.random.default_rng(seed)
    columns = {name: awkward_column(rng, choices, rows) for name, choices in CHOICES.items()}
    columns["sorted"] = pa.array(np.arange(rows) // 3)
    # The null rows of the struct hide values that would match.
    fields = {name: awkward_column(rng, CHOICES[name], rows) for name in ("i8", "f64", "text")}
    is_null = awkward_column(rng, CHOICES["flag"], rows).is_null()
    columns["parent"] = pa.StructArray.from_arrays(
        list(fields.values()), list(fields), mask=is_null
    )
    return pa.table(columns)


def literal(scalar):
    if pa.types.is_temporal(scalar.type):
        return f"'{scalar.cast(pa.string())}'"
    value = scalar.as_py()
    if isinstance(value, float):
        return f"{value:.17e}".replace("inf", "Infinity")
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    return f"{value:f}" if isinstance(value, decimal.Decimal) else str(value)


def compare(column, symbol, scalar):
    """As SQL does it: every NaN equals every other, and is greatest."""
    on_arrays, on_values = COMPARISONS[symbol]
    if not pa.types.is_floating(column.type):
        return on_arrays(column, scalar)
    if math.isnan(scalar.as_py()):
        return on_arrays(pc.is_nan(column), True)
    return pc.if_else(pc.is_nan(column), on_values(1, 0), on_arrays(column, scalar))


def is_comparable(arrow_type):
    is_odd = isinstance(arrow_type, pa.BaseExtensionType) or pa.types.is_nested(arrow_type)
    has_zone = getattr(arrow_type, "tz", None) is not None
    return not is_odd and not has_zone and arrow_type not in (pa.null(), pa.float16())


def comparable_columns(table):
    """The flat columns and fields, by their names in SQL."""
    flat = table.flatten().flatten()
    return {
        name: flat[name].combine_chunks()
        for name in flat.column_names
        if is_comparable(flat[name].type)
    }


class Predicates:
    """Makes conditions on the flat columns and fields of a table, as (SQL text, booleans)."""

    def __init__(self, table, seed):
        self.random = random.Random(seed)
        self.columns = comparable_columns(table)
        self.codes_of = functools.cache(lambda name: self.columns[name].dictionary_encode())

    def make(self, depth):
        if depth == 0 or self.random.random() < 0.25:
            return self.test_of(self.random.choice(list(self.columns)))
        text, truth = self.make(depth - 1)
        word = self.random.choice(["AND", "AND", "OR", "OR", "NOT", "IS NOT TRUE", "IS NULL"])
        if word == "NOT":
            return f"NOT ({text})", pc.invert(truth)
        if word.startswith("IS"):
            is_so = truth.is_null() if word == "IS NULL" else pc.invert(truth.fill_null(False))
            return f"({text}) {word}", is_so
        other_text, other = self.make(depth - 1)
        combine = pc.and_kleene if word == "AND" else pc.or_kleene
        return f"({text}) {word} ({other_text})", combine(truth, other)

    def test_of(self, name):
        column = self.columns[name]
        kinds = [self.compared, self.compared, self.between, self.listed, self.null_test]
        if pa.types.is_string(column.type):
            kinds += [self.like, self.like]
        if pa.types.is_boolean(column.type):
            kinds.append(lambda name, column: (name, column))
        kind = self.random.choice(kinds) if column.null_count < len(column) else self.null_test
        text, truth = kind(name, column)
        return (f"NOT ({text})", pc.invert(truth)) if self.random.random() < 0.3 else (text, truth)

    def pick(self, name):
        """A value of the column, or one beside it."""
        field = name.split(".")[-1]
        values = CHOICES[field] if field in CHOICES else self.codes_of(name).dictionary
        scalar = values[self.random.randrange(len(values))]
        is_string = pa.types.is_string(scalar.type) or pa.types.is_binary(scalar.type)
        if is_string and self.random.random() < 0.3:
            return pa.scalar(scalar.as_py()[: self.random.choice([1, 5, 63, 64])], scalar.type)
        return scalar

    def compared(self, name, column):
        symbol, scalar = self.random.choice(list(COMPARISONS)), self.pick(name)
        return f"{name} {symbol} {literal(scalar)}", compare(column, symbol, scalar)

    def between(self, name, column):
        low, high = self.pick(name), self.pick(name)
        truth = pc.and_(compare(column, ">=", low), compare(column, "<=", high))
        return f"{name} BETWEEN {literal(low)} AND {literal(high)}", truth

    def listed(self, name, column):
        members = [self.pick(name) for _ in range(self.random.randint(1, 4))]
        texts = [literal(member) for member in members]
        truth = compare(column, "=", members[0])
        for member in members[1:]:
            truth = pc.or_(truth, compare(column, "=", member))
        if self.random.random() < 0.15:
            texts.insert(self.random.randint(0, len(texts)), "NULL")
            truth = pc.or_kleene(truth, pa.scalar(None, pa.bool_()))
        return f"{name} IN ({', '.join(texts)})", truth

    def null_test(self, name, column):
        return f"{name} IS NULL", column.is_null()

    def like(self, name, column):
        text = self.pick(name).as_py()[:70].replace("%", r"\%").replace("_", r"\_")
        shape = self.random.choice(["{}%", "{}%", "{}", "{}_%", "%{}", "{}%z"])
        pattern = pa.scalar(shape.format(text))
        codes = self.codes_of(name)
        truth = pc.match_like(codes.dictionary, pattern.as_py()).take(codes.indices)
        return f"{name} LIKE {literal(pattern)}", truth


def check_predicates(source, table, seed, count, unpruned_every=1):
    """Checks random filters with and without pruning. Returns how many zones were skipped."""
    file = eddy.open(source)
    predicates = Predicates(table, seed)
    skipped = 0
    for index in range(count):
        where, truth = predicates.make(depth=index % 3)
        expected = pc.indices_nonzero(truth)
        for pruning in (False, True) if index % unpruned_every == 0 else (True,):
            scan = file.scan("position", where, row_index="position", pruning=pruning, threads=1)
            found = pa.table(scan).column(0).combine_chunks()
            assert found.equals(expected), f"{len(found)}, not {len(expected)}: {pruning=} {where}"
            assert pruning or scan.counters()["zones_skipped"] == 0
            skipped += scan.counters()["zones_skipped"]
        if index % 8 == 0 and table.num_rows > 0:
            check_filtered_rows(file, table, where, truth, predicates.random)
    return skipped


def check_filtered_rows(file, table, where, truth, rng):
    """Checks a few columns under a filter, in a range and in rows from all over."""
    names = rng.sample(table.column_names, min(3, table.num_columns))
    start = rng.randrange(table.num_rows)
    within = range(start, min(start + 20_000, table.num_rows))
    for rows in (within, rng.choices(range(table.num_rows), k=rng.choice([5, 500]))):
        positions = pa.arange(rows.start, rows.stop) if rows is within else pa.array(rows)
        expected = table.select(names).take(positions.filter(truth.take(positions)))
        assert_same(file.scan(names, where, rows=rows), expected)


def check_summaries(source, table):
    """Checks the aggregates that statistics may answer."""
    file = eddy.open(source)
    for name, column in comparable_columns(table).items():
        found = pa.table(file.scan(f"min({name}), max({name}), count({name})"))
        bounds = pc.min_max(column)
        assert found.column(2).to_pylist() == [len(column) - column.null_count], name
        if not pa.types.is_floating(column.type):
            assert_same(found.column(0), pa.repeat(bounds["min"], 1))
            assert_same(found.column(1), pa.repeat(bounds["max"], 1))
            continue
        greatest = math.nan if pc.any(pc.is_nan(column)).as_py() else bounds["max"].as_py()
        actual = [found.column(index)[0].as_py() for index in (0, 1)]
        np.testing.assert_array_equal(actual, [bounds["min"].as_py(), greatest], name)
