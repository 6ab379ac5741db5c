"""SQL text on files that Vortex wrote, against DuckDB on the same rows."""

import datetime as dt
import math
import random
import re
import uuid
from decimal import Decimal
from fractions import Fraction

import duckdb
import eddy
import pyarrow as pa
import pytest

ROWS = 1500
INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
DECIMALS = ["price", "rate"]
INSTANTS = ["day", "seconds", "millis", "micros", "zoned"]
COMPARISONS = ["=", "==", "<>", "!=", "<", "<=", ">", ">="]
FLOATS = [0.0, -0.0, 0.1, 1.0, -2.5, 7.0, 1e10, math.inf, -math.inf, math.nan]
WORDS = ["", "a", "ab", "abc", "A", "50%", "50 x", "it's", "é", "a long text that is not inline"]
UUIDS = [uuid.UUID(int=number) for number in (0, 1, 2**64, 2**127 - 1, 2**127, 2**128 - 1)]
MOMENTS = [
    dt.datetime(1969, 12, 31, 23, 59, 59),
    dt.datetime(1970, 1, 1),
    dt.datetime(2024, 1, 15),
    dt.datetime(2024, 1, 15, 12),
    dt.datetime(2024, 3, 1, 0, 0, 1),
]


def integer_column(name):
    bits = int(name[1:])
    low = 0 if name[0] == "u" else -(2 ** (bits - 1))
    small = [value for value in (-3, -2, -1, 0, 1, 2, 3, 7, 24, 100) if value >= low]
    arrow_type = pa.type_for_alias(("uint" if name[0] == "u" else "int") + name[1:])
    return arrow_type, [*small, low, low + 1, low + 2**bits - 2, low + 2**bits - 1]


def make_table():
    fine = [*MOMENTS, dt.datetime(2024, 1, 15, 12, 0, 0, 500_000)]
    last = dt.datetime(9999, 12, 31, 23, 59, 59)
    prices = ["0", "0.05", "-0.05", "2.5", "24", "-123.45", "9999999.99"]
    columns = {name: integer_column(name) for name in INTEGERS} | {
        "n": (pa.int32(), range(-5, 6)),
        "m": (pa.int64(), range(-40, 40)),
        "f32": (pa.float32(), FLOATS),
        "f64": (pa.float64(), FLOATS),
        "price": (pa.decimal128(9, 2), [Decimal(text) for text in prices]),
        "rate": (pa.decimal128(20, 4), [Decimal(text) for text in [*prices, "0.0501"]]),
        "p": (pa.bool_(), [True, False]),
        "q": (pa.bool_(), [True, False]),
        "s": (pa.string(), WORDS),
        "t": (pa.string(), WORDS),
        "bytes": (pa.binary(), [b"", b"a", b"\x00", b"\xff\x00", b"ab" * 10]),
        "day": (pa.date32(), [moment.date() for moment in [*MOMENTS, last]]),
        "clock": (pa.time64("us"), [moment.time() for moment in fine]),
        "seconds": (pa.timestamp("s"), [*MOMENTS, last]),
        "millis": (pa.timestamp("ms"), fine),
        "micros": (pa.timestamp("us"), [*fine, last]),
        "nanos": (pa.timestamp("ns"), fine),
        "zoned": (pa.timestamp("us", "Europe/Paris"), fine),
        "key": (pa.uuid(), [value.bytes for value in UUIDS]),
        "other_key": (pa.uuid(), [value.bytes for value in UUIDS]),
        "box": (
            pa.struct({"a": pa.int32(), "inner": pa.struct({"b": pa.string()})}),
            [{"a": 1, "inner": {"b": "x"}}, {"a": None, "inner": {"b": None}}, {"a": 2}],
        ),
        "sepal.length": (pa.float64(), [1.5, 2.5]),
    }
    rng = random.Random(1)
    arrays = {
        name: pa.array(rng.choices([*values, None], k=ROWS), arrow_type)
        for name, (arrow_type, values) in columns.items()
    }
    return pa.table({"id": pa.array(range(ROWS), pa.int32()), **arrays})


def values_of(column):
    """Python values that are equal if the SQL values are, whatever their widths and units."""
    if pa.types.is_timestamp(column.type):
        scale = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[column.type.unit]
        ticks = column.cast(pa.int64()).to_pylist()
        return [None if value is None else value * scale for value in ticks]
    if pa.types.is_floating(column.type):
        return ["nan" if value != value else value for value in column.to_pylist()]
    return column.to_pylist()


class Pair:
    """The same rows in Eddy and in DuckDB."""

    def __init__(self, path, table):
        self.file = eddy.open(path)
        self.duck = duckdb.connect(config={"threads": 1})
        self.duck.execute("SET TimeZone = 'UTC'; SET integer_division = true")
        self.duck.register("source", table)
        self.duck.execute("CREATE TABLE data AS FROM source")

    def ours(self, select, where=None):
        return pa.table(self.file.scan(select=select, where=where))

    def theirs(self, select):
        return pa.table(self.duck.sql(f"SELECT {select}\nFROM data"))

    def check(self, text, duckdb_text=None):
        """Compares an expression as a column, and if it is boolean, as a filter too."""
        expected = self.theirs(duckdb_text or text).column(0)
        actual = self.ours(text).column(0)
        for row, pair in enumerate(zip(values_of(actual), values_of(expected), strict=True)):
            assert pair[0] == pair[1], f"{text}, row {row}"
        if pa.types.is_boolean(expected.type):
            kept = [row for row, value in enumerate(expected.to_pylist()) if value]
            assert self.ours("id", text).column(0).to_pylist() == kept, text


@pytest.fixture(scope="module")
def table():
    return make_table()


@pytest.fixture(scope="module", params=["default", "compact"])
def pair(request, table, vortex_file):
    return Pair(vortex_file(table, compact=request.param == "compact"), table)


@pytest.fixture
def query(vortex_file):
    """A function that writes columns, and gives the first column of a scan of them."""

    def run(columns, select="*", where=None):
        scan = eddy.open(vortex_file(pa.table(columns))).scan(select=select, where=where)
        return pa.table(scan).column(0).to_pylist()

    return run


EXPRESSIONS = r"""
I32 < 2.5
"U8" < 300
u8 > -1 AND i8 <> 1000
u64 = 18446744073709551615 OR i64 = -9223372036854775808
u64 > i64
i64 < 100000000000000000000000
price BETWEEN 0.06 - 0.01 AND 2 * 12
price = 5e-2
price < rate
f32 = 0.1
f32 = 0.1::DOUBLE
f64 >= 'NaN'::DOUBLE
f64 = 0 AND f32 > '-inf'
f32 < f64
p = 1
n = '3'
n IN (1, 2.0, 2.5, 3000000000)
n NOT IN (1, NULL)
n IN (m, 3, price)
f64 IN (0, 0.1, 'nan')
s IN ('a', 'é', t)
s NOT LIKE '%b_'
s LIKE t
s >= 'it''s'
bytes = X'FF00' OR bytes = BLOB '\x00' OR bytes = 'a'
bytes > 'a\x00'::BLOB
day >= DATE '2024-01-15'
day = '2024-01-15 10:00'
day < TIMESTAMP '2024-01-15 12:00'
day = micros
seconds < millis
seconds >= TIMESTAMP '2024-01-15 12:00:00.5'
nanos = '2024-01-15T12:00:00.5'
zoned = TIMESTAMPTZ '2024-01-15 13:00:00+01'
zoned = '2024-01-15 13:00:00 Europe/Paris'
zoned > '2024-01-15 12:00:00'
zoned < micros
zoned = day
zoned >= seconds::TIMESTAMPTZ
clock > TIME '12:00' OR clock = '00:00:01'
key = '80000000-0000-0000-0000-000000000000'
key < UUID '80000000-0000-0000-0000-000000000000'
key IN ('00000000-0000-0000-0000-000000000001', NULL)
key >= other_key
NOT p OR q AND NULL
p IS NOT TRUE AND q IS FALSE
n + 1 IS NULL
n IS DISTINCT FROM m
s IS NOT DISTINCT FROM 'a'
n IS DISTINCT FROM NULL
n NOT BETWEEN NULL AND 2
-n * m + 1 -- a comment
u8 + i8
u64 + i64
u64 - -1
CASE WHEN n <> 0 THEN m / n END
CASE WHEN i8 <> 0 THEN u64 / i8 END
rate * (1 - price) * 2
price + rate - n
-price
i32 * 1.5
CASE WHEN rate <> 0 THEN price / rate END
f32 * 1.5
f64 + n - price
CASE WHEN n <> 0 THEN 10 / n ELSE 0 END
CASE WHEN n > 100 THEN 1 / 0 ELSE 1 END
CASE n WHEN 1 THEN 'one' WHEN 2 THEN s END
CASE WHEN p THEN price WHEN q THEN n ELSE 0.125 END
CASE WHEN p THEN day WHEN q THEN '2000-01-01' ELSE micros END
CASE WHEN p THEN NULL END IS NULL
CAST(price AS INTEGER)
rate::DECIMAL(12, 1)
(m * 5e-1)::BIGINT
n::BOOLEAN
p::INT + 1
i64::VARCHAR
price::TEXT
m::VARCHAR::SMALLINT
micros::DATE
micros::TIME
day::TIMESTAMP
day::VARCHAR
box.a + 1
box.inner.b = 'x'
(box).inner IS NULL
"sepal.length" > 2
DATE '2024-02-29'
NULL + 1
"""


@pytest.mark.parametrize("text", EXPRESSIONS.strip().splitlines())
def test_expression_means_what_it_does_in_duckdb(pair, text):
    pair.check(text)


def test_aggregates_and_their_names(pair):
    select = (
        "count(*), count(s), sum(i32), sum(price * n) AS total, min(s), max(day), avg(m), "
        "avg(price) mean_price, max(f64), min(rate), sum(1)"
    )
    ours, theirs = pair.ours(select), pair.theirs(select)
    assert ours.column_names[:4] == ["count(*)", "count(s)", "sum(i32)", "total"]
    for actual, expected in zip(ours.columns, theirs.columns, strict=True):
        (value,) = values_of(expected)
        assert values_of(actual) == [pytest.approx(value) if isinstance(value, float) else value]


class Generator:
    """Random expressions that cannot fail, and that the two engines are meant to agree on."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, *options):
        chosen = self.rng.choice(options)
        return chosen() if callable(chosen) else chosen

    def exact_literal(self):
        edge = self.pick(0, 1, 2, 24, 2**7, 2**8, 2**15, 2**16, 2**31, 2**32, 2**63, 2**64)
        whole = self.pick(1, -1) * edge + self.pick(-1, 0, 0, 1)
        return f"{whole}{self.pick('', '', '', '.0', '.5', '.05', '.0501')}"

    def small(self, depth):
        """An integer or decimal that is far from overflow."""
        if depth == 0:
            return self.pick("n", "m", "m", "box.a", "price", "3", "-2", "1.5")
        left, right = self.small(depth - 1), self.small(0)
        return self.pick(
            f"({left} + {right})",
            f"({right} - {left})",
            f"({left} * {self.pick('n', '2', '-0.5')})",
            f"-({left})",
            f"CAST({left} AS BIGINT)",
            f"CASE WHEN n <> 0 THEN m / n ELSE {left} END",
            lambda: f"CASE WHEN {self.condition(depth - 1)} THEN {left} ELSE {right} END",
            lambda: f"CASE n WHEN 1 THEN {left} WHEN m THEN {right} END",
        )

    def instant_literal(self):
        moment = self.pick(*MOMENTS)
        fraction = self.pick("", "", ".5", ".000001")
        return self.pick(f"DATE '{moment.date()}'", f"TIMESTAMP '{moment}{fraction}'")

    def family(self, depth):
        """A way to make subjects, and one to make the things that they are compared with."""

        def exact():
            return self.pick(*INTEGERS, *DECIMALS, lambda: self.small(depth))

        def word():
            return "'" + self.pick(*WORDS).replace("'", "''") + "'"

        def floating():
            return self.pick("0", "0.1", "-2.5", "7", "1e10", "'nan'", "'-inf'")

        families = [
            (exact, lambda: self.pick(exact, self.exact_literal, self.exact_literal)),
            (exact, self.exact_literal),
            (lambda: self.pick("f64", "-f64", "(f64 * n)"), lambda: self.pick(floating, "f32")),
            (lambda: "f32", lambda: self.pick("0", "0.1", "-2.5", "7", "'nan'")),
            (lambda: self.pick("s", "box.inner.b"), lambda: self.pick(word, word, "t")),
            (lambda: "bytes", lambda: self.pick("X''", "X'00'", "X'61'", "X'ff'")),
            (lambda: self.pick(*INSTANTS), lambda: self.pick(self.instant_literal, "micros")),
            (lambda: "nanos", self.instant_literal),
            (lambda: "clock", lambda: f"TIME '{self.pick(*MOMENTS).time()}'"),
            (lambda: "key", lambda: f"'{self.pick(*UUIDS)}'"),
            (lambda: self.pick("p", "q"), lambda: self.pick("TRUE", "FALSE", "q")),
        ]
        return self.rng.choice(families)

    def test(self, depth):
        subject, make_other = self.family(depth)
        negation = self.pick("", "NOT ")

        def other():
            return "NULL" if self.rng.random() < 0.05 else make_other()

        def items():
            return ", ".join(other() for _ in range(self.rng.randint(1, 5)))

        return self.pick(
            lambda: f"{subject()} {self.pick(*COMPARISONS)} {other()}",
            lambda: f"{subject()} {self.pick(*COMPARISONS)} {other()}",
            lambda: f"{other()} {self.pick(*COMPARISONS)} {subject()}",
            lambda: f"{subject()} {negation}BETWEEN {other()} AND {other()}",
            lambda: f"{subject()} {negation}IN ({items()})",
            lambda: f"{subject()} IS {negation}NULL",
            lambda: f"({subject()} IS {negation}DISTINCT FROM {other()})",
            lambda: f"s {negation}LIKE '{self.pick('a%', '%b%', '_', '%', '50_x', '%e')}'",
        )

    def condition(self, depth):
        if depth == 0:
            return self.test(0)
        left, right = self.condition(depth - 1), self.test(depth)
        return self.pick(
            f"{left} AND {right}",
            f"{right} AND ({left})",
            f"{left} OR {right}",
            f"NOT ({left})",
            f"({left}) IS {self.pick('TRUE', 'NOT TRUE', 'FALSE', 'NULL')}",
            f"CASE WHEN {right} THEN {left} ELSE p END",
        )


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_agree_with_duckdb(pair, seed):
    generator = Generator(seed)
    for _ in range(40):
        pair.check(generator.condition(generator.rng.randint(0, 3)))
    for _ in range(10):
        pair.check(generator.small(3))


@pytest.mark.parametrize("name", ["i8", "u8", "i64", "u64", "price"])
def test_comparisons_with_literals_are_exact(pair, table, name):
    """Doubles and 76 digits are beyond what DuckDB compares exactly, so fractions judge these."""
    values = table[name].to_pylist()
    tiny = "0." + "0" * 70 + "1"
    for literal in ["9223372036854775808e0", "-1e300", "1e-300", tiny, f"-{tiny}", "9" * 76]:
        bound = Fraction(float(literal)) if "e" in literal else Fraction(literal)
        result = pair.ours(f"{name} < {literal}, {name} >= {literal}, {name} = {literal}")
        expected = [
            (None,) * 3 if value is None else (value < bound, value >= bound, value == bound)
            for value in values
        ]
        assert list(zip(*(c.to_pylist() for c in result.columns), strict=True)) == expected


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("i8 + 1", OverflowError),
        ("-i64", OverflowError),
        ("u8 - 1", OverflowError),
        ("i32::TINYINT", OverflowError),
        ("2147483647 + 1", OverflowError),
        ("m / n", ZeroDivisionError),
        ("1 / 0", ZeroDivisionError),
    ],
)
def test_a_wanted_row_that_fails_is_an_error(pair, text, error):
    with pytest.raises(error):
        list(pair.file.scan(select=text))
    assert pair.ours(text, "id < 0").num_rows == 0


def test_a_guard_keeps_a_division_from_failing(pair):
    pair.check("n <> 0 AND m / n > 1", "n <> 0 AND TRY(m / n) > 1")


def test_a_mistake_is_pointed_at(pair):
    message = 'there is no column "prise"; did you mean "price"?\n  n < prise\n      ^'
    with pytest.raises(ValueError, match=re.escape(message)):
        pair.file.scan(where="n < prise")


def test_bare_words_for_special_floats_and_dotted_names(pair):
    pair.check("f64 = NaN OR f32 = -Infinity", "f64 = 'nan' OR f32 = '-inf'")
    pair.check("sepal.length * 2", '"sepal.length" * 2')


def test_nan_is_greatest_and_zeros_are_equal(query):
    columns = {"id": [0, 1, 2, 3], "x": [1.0, 2.0, math.nan, math.nan]}
    assert query(columns, where="x >= NaN") == [2, 3]
    assert query(columns, where="x > 5") == [2, 3]
    columns = {"id": [0, 1, 2], "f": [0.0, -0.0, -math.nan]}
    assert query(columns, where="f = 0") == [0, 1]
    assert query(columns, where="f < 0") == []


def test_a_backslash_escapes_in_like(query):
    columns = {"s": [f"sale of {i} at 50{end}" for i in range(2000) for end in ("%", " x")]}
    assert query(columns, where=r"s LIKE '%\%'") == columns["s"][::2]


@pytest.mark.parametrize("arrow_type", [pa.date32(), pa.date64()])
def test_a_date_cast_to_a_timestamp_is_converted(query, arrow_type):
    dates = [dt.date(1999, 12, 31), dt.date(2024, 1, 15), None, dt.date(2024, 3, 1)]
    where = "CAST(d AS TIMESTAMP_NS) > '2024-01-15 12:00'"
    assert query({"d": pa.array(dates, arrow_type)}, where=where) == [dates[3]]


def test_in_lists_with_nulls(query):
    columns = {"x": [1, 2, None]}
    assert query(columns, "x IN (1, NULL)") == [True, None, None]
    assert query(columns, where="x NOT IN (1, NULL)") == []
    assert query(columns, where="x IN ()") == []


def test_long_in_lists(pair):
    decimals = ", ".join(f"{Decimal(i) / 100}" for i in range(10_000))
    pair.check(f"price IN ({decimals})", "price BETWEEN 0 AND 99.99")
    for name, items in [("m", [*map(str, range(20))]), ("micros", [f"'{m}'" for m in MOMENTS])]:
        for place in range(len(items) + 1):
            pair.check(f"{name} IN ({', '.join([*items[:place], 'NULL', *items[place:]])})")


def test_a_null_struct_hides_its_fields(query):
    field = pa.field("b", pa.int32(), nullable=False)
    hidden = pa.StructArray.from_arrays(
        [pa.array([1, 2], pa.int32())], fields=[field], mask=pa.array([False, True])
    )
    columns = {"id": [0, 1], "a": hidden}
    assert query(columns, where="is_null(a.b)") == [1]
    assert query(columns, where="a.b = 2") == []


def test_aggregates_at_the_edges(query):
    nulls = {"x": pa.array([None, None], pa.int64())}
    results = [query(nulls, f"{name}(x)") for name in ("sum", "avg", "min", "count")]
    assert results == [[None], [None], [None], [0]]
    assert query({"x": [2**63 - 1, 1, -5]}, "sum(x)") == [2**63 - 5]


def test_a_chain_of_100_000_terms(query):
    where = " OR ".join(f"x = {3 * i} AND y" for i in range(50_000))
    columns = {"x": [0, 1, 149_997, 6], "y": [True, True, True, None]}
    assert query(columns, where=where) == [0, 149_997]
    assert query(columns, "x" + " + 1" * 100_000) == [x + 100_000 for x in columns["x"]]
