"""SQL's functions of numbers and times, and its casts, against DuckDB and zoneinfo."""

import datetime as dt
import math
import random
import uuid
import zoneinfo
from decimal import Decimal

import duckdb
import eddy
import pyarrow as pa
import pyarrow.compute as pc
import pytest

ROWS = 1300
ZONES = ["Europe/Paris", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]
EPOCH = dt.datetime(1970, 1, 1)
SECOND = 10**6
PARTS = [
    "microsecond",
    "millisecond",
    "second",
    "minute",
    "hour",
    "day",
    "week",
    "month",
    "quarter",
    "year",
    "decade",
    "century",
    "millennium",
    "isoyear",
    "dayofweek",
    "isodow",
    "dayofyear",
    "yearweek",
    "era",
    "epoch",
]
PERIODS = PARTS[: PARTS.index("isoyear") + 1]


def seconds_around_changes(name, years):
    """Instants every ten minutes through the days on which a zone's clocks change."""
    zone = zoneinfo.ZoneInfo(name)
    found = []
    for year in years:
        start = int(dt.datetime(year, 1, 1, tzinfo=dt.UTC).timestamp())
        for day in range(start, start + 366 * 86400, 86400):
            before, after = (dt.datetime.fromtimestamp(at, zone) for at in (day, day + 86400))
            if before.utcoffset() != after.utcoffset():
                found += range(day - 86400, day + 2 * 86400, 600)
    return found


def make_table(zone):
    rng = random.Random(1)
    changes = seconds_around_changes(zone, [1985, 2023, 2050])
    micros = [rng.randrange(-2 * 10**15, 4 * 10**15) for _ in range(400)]
    micros += [0, -1, *(at * SECOND for at in rng.sample(changes, min(len(changes), 600)))]
    ends = [dt.date(year, month, 1) for year in (1900, 2000, 2021, 2024) for month in range(1, 13)]
    days = [(end - EPOCH.date()).days + step for end in ends for step in range(-4, 4)]
    floats = [0.0, -0.0, 1.5, -5.5, 2.0, 1e18, math.nan]
    columns = {
        "n": (pa.int32(), range(-40, 40)),
        "m": (pa.int64(), [*range(-9, 9), 2**63 - 1, -(2**63) + 1, 2**40]),
        "u": (pa.uint64(), [0, 1, 7, 2**63, 2**64 - 1]),
        "f": (pa.float64(), floats),
        "price": (pa.decimal128(9, 2), [Decimal(n) / 100 for n in range(-999, 999, 37)]),
        "p": (pa.bool_(), [True, False]),
        "d": (pa.date32(), days + rng.sample(range(-700_000, 2_900_000), 200)),
        "e": (pa.date32(), days),
        "far": (pa.date32(), [*range(-720_300, -718_700, 9), -(2**31) + 9, 2**31 - 9, 2**28]),
        "clock": (pa.time64("us"), [at % (86400 * SECOND) for at in micros]),
        "secs": (pa.timestamp("s"), [at // SECOND for at in micros]),
        "at_us": (pa.timestamp("us"), micros),
        "at_ns": (pa.timestamp("ns"), [at * 1000 for at in micros]),
        "zoned": (pa.timestamp("us", zone), micros),
        "s": (pa.string(), ["", "plain", r"a\x00b", r"a long text with \xFF in it"]),
        "bytes": (pa.binary(), [b"", b"a'\"\\", b"\x00\xff" * 9, bytes(range(16))]),
        "key": (pa.uuid(), [uuid.UUID(int=rng.getrandbits(128)).bytes for _ in range(300)]),
    }
    arrays = {
        name: pa.array(
            [None if rng.random() < 0.1 else rng.choice(values) for _ in range(ROWS)], of
        )
        for name, (of, values) in columns.items()
    }
    return pa.table({"id": pa.array(range(ROWS), pa.int32()), **arrays})


def values_of(column):
    """Python values that are equal if the SQL values are, whatever their widths and units."""
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        scale = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[kind.unit]
        counts = column.cast(pa.int64()).to_pylist()
        return [None if count is None else count * scale for count in counts]
    if pa.types.is_date32(kind):
        return [("date", count) for count in column.cast(pa.int32()).to_pylist()]
    if pa.types.is_floating(kind):
        return ["nan" if value != value else value for value in column.to_pylist()]
    return column.to_pylist()


class Pair:
    """The same rows in Eddy and in DuckDB, whose session is in the zone of the zoned column."""

    def __init__(self, path, zone):
        table = make_table(zone)
        eddy.write(table, path)
        self.file = eddy.open(path)
        self.duck = duckdb.connect(config={"threads": 1})
        self.duck.execute(f"SET TimeZone = '{zone}'; SET integer_division = true")
        self.duck.register("source", table)
        self.duck.execute("CREATE TABLE data AS FROM source")

    def check(self, text, duckdb_text=None):
        """Compares an expression as a column, and if it is boolean, as a filter too."""
        theirs = pa.table(self.duck.sql(f"SELECT {duckdb_text or text} FROM data")).column(0)
        ours = pa.table(self.file.scan(select=text)).column(0)
        assert pa.types.is_timestamp(ours.type) == pa.types.is_timestamp(theirs.type), text
        pairs = enumerate(zip(values_of(ours), values_of(theirs), strict=True))
        assert not [(row, pair) for row, pair in pairs if pair[0] != pair[1]][:3], text
        if pa.types.is_boolean(theirs.type):
            for where, wanted in [(text, True), (f"NOT ({text})", False)]:
                kept = pa.table(self.file.scan(select="id", where=where)).column(0).to_pylist()
                expected = [row for row, value in enumerate(theirs.to_pylist()) if value is wanted]
                assert kept == expected, where


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return Pair(tmp_path_factory.mktemp("times") / "t.vortex", ZONES[0])


SAME_AS_DUCKDB = r"""
n % 7
n % -7
mod(m, 1000003)
m / -3
m % nullif(n, 0)
m / nullif(n, 0)
u % 10
price % 0.7
price % 3
f % 2
(-2147483648)::INTEGER % -1
abs(n) + abs(price)
abs(m)
abs(f)
isnan(f)
isnan(n)
coalesce(n, m, 5)
coalesce(NULL, price, n)
ifnull(s, 'none')
coalesce(e, DATE '2000-01-01')
coalesce(p, n > 0)
coalesce(n, 0) IS NULL
coalesce(key, '00000000-0000-0000-0000-000000000001'::UUID)::VARCHAR
nullif(n, 2.0)
nullif(s, 'plain')
if(p, n, price)
if(n <> 0, 100 / n, 0)
d + n
n + d
d - n
d - e
e + clock
e + INTERVAL 1 MONTH
e - INTERVAL 1 YEAR
e + to_months(n)
e + to_months(n)::INTERVAL
e + INTERVAL (n) WEEK
e + INTERVAL 90 MINUTE
INTERVAL 1 DAY + at_us
at_us + INTERVAL '1 year 2 months 3 days 4 hours'
at_us - to_years(n)
secs + to_seconds(price)
secs - to_milliseconds(n)
at_ns + to_days(n)
at_us + (INTERVAL 1 MONTH + INTERVAL 1 HOUR) * n
at_us + -to_days(n)
at_us + INTERVAL 1 HOUR * 1.5
at_us + if(p, INTERVAL 1 MONTH, INTERVAL 1 HOUR)
at_us + (secs - at_us)
clock + to_hours(n)
clock - INTERVAL '1 day 90 minutes'
clock + to_days(n)
(at_us - secs)::VARCHAR
(at_us - e)::VARCHAR
(to_months(n) + INTERVAL 2 DAY - to_minutes(n))::VARCHAR
to_months(n) + to_days(n) + to_hours(n)
day(at_us - secs)
hour(at_us - secs)
millisecond(at_us - secs)
epoch(at_us - secs)
at_us - secs > INTERVAL 100 MONTH
at_us - secs > to_years(n)
to_days(n) < INTERVAL 1 MONTH
to_days(n) IN (INTERVAL 1 MONTH, INTERVAL 48 HOUR)
nanosecond(at_ns)
minute(clock)
microsecond(clock)
epoch(clock)
EXTRACT(DOY FROM e)
date_part('Months', secs)
e < DATE '1999-12-31' + INTERVAL 2 MONTH
year(d) = 2000
year(at_us) <> 2023
century(far) <= -1
date_trunc('month', at_us) = DATE '2023-03-01'
date_trunc('hour', secs) > TIMESTAMP '2023-03-26 01:30:00'
e + 30 >= DATE '2000-03-01'
e + INTERVAL 1 MONTH = DATE '2000-02-29'
at_us + INTERVAL 1 MONTH < TIMESTAMP '2023-04-26 01:30:00'
at_us - INTERVAL 3 HOUR < TIMESTAMP '2023-03-26 01:30:00'
at_us::DATE = DATE '2023-10-29'
at_us::TIMESTAMP_S <= TIMESTAMP '1970-01-01'
price::INTEGER >= 3
n::TINYINT BETWEEN -3 AND 7
at_us::TIME
at_us::TIMESTAMP_MS
at_us::VARCHAR::TIMESTAMP
e::VARCHAR::DATE
zoned::VARCHAR::TIMESTAMPTZ
p::DOUBLE
p::INTEGER
s::BLOB
bytes::VARCHAR
bytes::VARCHAR::BLOB
key::VARCHAR
key::BLOB
key::VARCHAR::UUID = key
key::BLOB::UUID::VARCHAR
""".strip().splitlines()


def test_functions_operators_and_casts(pair):
    for text in SAME_AS_DUCKDB:
        pair.check(text)
    pair.check("at_us + INTERVAL 1 HOUR / 7", "at_us + to_microseconds(3600000000 / 7)")


@pytest.mark.parametrize("column", ["d", "at_us", "secs"])
def test_parts_and_periods(pair, column):
    for part in PARTS:
        pair.check(f"date_part('{part}', {column})")
    for period in PERIODS:
        pair.check(f"date_trunc('{period}', {column})")


def test_parts_of_distant_dates(pair):
    for part in PARTS[PARTS.index("day") : -1]:
        pair.check(f"{part}(far)")


@pytest.mark.parametrize("zone", ZONES)
def test_a_zone_acts_as_duckdbs_session_zone_does(tmp_path, zone):
    pair = Pair(tmp_path / "t.vortex", zone)
    for part in ["minute", "hour", "day", "dayofweek", "week", "year", "timezone"]:
        pair.check(f"date_part('{part}', zoned)")
    for period in ["minute", "day", "month", "year"]:
        pair.check(f"date_trunc('{period}', zoned)")
    for target in ["DATE", "TIMESTAMP", "VARCHAR"]:
        pair.check(f"zoned::{target}")
    pair.check("zoned::TIME", "zoned::TIMESTAMP::TIME")
    for interval in ["1 DAY", "1 MONTH", "5 HOUR"]:
        pair.check(f"zoned + INTERVAL {interval}")
        pair.check(f"zoned - INTERVAL {interval}")
    pair.check(f"at_us AT TIME ZONE '{zone}'")
    pair.check(
        f"(at_us AT TIME ZONE '{zone}')::TIMESTAMP", f"timezone('UTC', timezone('{zone}', at_us))"
    )
    pair.check("zoned AT TIME ZONE 'America/St_Johns'")


def evaluate(tmp_path, column, text):
    eddy.write(pa.table({"x": column}), tmp_path / "x.vortex")
    return pa.table(eddy.open(tmp_path / "x.vortex").scan(select=text)).column(0)


@pytest.mark.parametrize("name", [*ZONES[:3], "America/Havana"])
def test_policies_for_repeated_and_skipped_times(tmp_path, name):
    zone = zoneinfo.ZoneInfo(name)
    readings = seconds_around_changes(name, [2023, 2222])
    column = pa.array(readings, pa.timestamp("s"))
    naive = [EPOCH + dt.timedelta(seconds=reading) for reading in readings]
    folds = [[int(at.replace(tzinfo=zone, fold=f).timestamp()) for f in (0, 1)] for at in naive]
    choices = {"earliest": min, "latest": max, "null": lambda both: None}
    for repeated, skipped in [("earliest", "latest"), ("latest", "null"), ("null", "earliest")]:
        text = f"replace_time_zone(x, '{name}', '{repeated}', '{skipped}')"
        expected = [
            a if a == b else choices[repeated if a < b else skipped]((a, b)) for a, b in folds
        ]
        actual = evaluate(tmp_path, column, text)
        assert actual.type == pa.timestamp("s", name)
        assert actual.cast(pa.int64()).to_pylist() == expected
        nulls = evaluate(tmp_path, column, f"{text} IS NULL").to_pylist()
        assert nulls == [value is None for value in expected]
    for policies, cause in [("'raise', 'null'", "twice"), ("'null', 'raise'", "skip")]:
        with pytest.raises(Exception, match=cause):
            evaluate(tmp_path, column, f"replace_time_zone(x, '{name}', {policies})")

    # Each hour starts at or before its rows, also when the clocks show it twice.
    zoned = f"convert_time_zone(x, '{name}')"
    since = evaluate(tmp_path, column, f"epoch({zoned} - date_trunc('hour', {zoned}))").to_pylist()
    longest = 5400 if name == "Australia/Lord_Howe" else 3600  # Its clocks go back 30 minutes.
    assert (min(since), max(since)) == (0, longest - 600)
    shown = evaluate(tmp_path, column, f"replace_time_zone({zoned}, NULL)").to_pylist()
    assert shown == [dt.datetime.fromtimestamp(at, zone).replace(tzinfo=None) for at in readings]


def test_roundings_of_a_change_of_unit(tmp_path):
    counts = [-2500, -1501, -1500, -1499, -500, -1, 0, 499, 500, 1500, 2000]
    column = pa.array(counts, pa.timestamp("ms"))
    rules = {
        "floor": lambda n: n // 1000,
        "truncate": lambda n: abs(n) // 1000 * (1 if n > 0 else -1),
        "nearest": lambda n: (abs(n) + 500) // 1000 * (1 if n > 0 else -1),
    }
    for rounding, rule in rules.items():
        actual = evaluate(tmp_path, column, f"change_time_unit(x, 's', '{rounding}')")
        assert actual.type == pa.timestamp("s")
        assert actual.cast(pa.int64()).to_pylist() == [rule(n) for n in counts]
    with pytest.raises(Exception, match="drop digits"):
        evaluate(tmp_path, column, "change_time_unit(x, 's')")
    exact = evaluate(tmp_path, column, "change_time_unit(change_time_unit(x, 'ns'), 'ms') = x")
    assert pc.all(exact).as_py()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n % (n - n)", "division by zero"),
        ("abs(m - 1)", "overflow in abs"),
        ("far + 100", "overflow"),
        ("far + INTERVAL 1 DAY", "overflow"),
        ("e + to_months(m)", "interval is too long"),
        ("d + e", "does not apply to"),
        ("e + 1.5", "does not apply to"),
        ("year(clock)", "year needs a date or a timestamp"),
        ("date_part('yeer', e)", "did you mean"),
        ("date_part(s, e)", "as a text literal"),
        ("date_trunc('dow', e)", "not a period"),
        ("at_us AT TIME ZONE 'Mars/Olympus'", "Mars/Olympus"),
        ("change_time_unit(at_us, 's', 'up')", "not one of 'exact', "),
        ("s::UUID", "not a UUID"),
        ("bytes::UUID", "16 bytes"),
        ("coalesce(n, e)", "cannot choose between"),
    ],
)
def test_mistakes_name_their_cause(pair, text, message):
    with pytest.raises(Exception, match=message):
        pa.table(pair.file.scan(select=text))


@pytest.mark.parametrize("arrow_type", [pa.date32(), pa.date64()])
def test_a_cast_of_dates_is_compared_by_value(vortex_file, arrow_type):
    days = [dt.date(1999, 12, 31), dt.date(2024, 1, 15), None, dt.date(2024, 3, 1)]
    file = eddy.open(vortex_file(pa.table({"d": pa.array(days, arrow_type)})))
    found = pa.table(file.scan(where="CAST(d AS TIMESTAMP_NS) > '2024-01-15 12:00'"))
    assert found["d"].to_pylist() == days[-1:]


@pytest.mark.parametrize("comparison", ["<", ">", "=", "<>"])
def test_a_restated_test_still_fails_where_its_cast_does(vortex_file, comparison):
    file = eddy.open(vortex_file(pa.table({"d": [dt.date(2024, 1, 15), dt.date(9999, 1, 1)]})))
    where = f"d::TIMESTAMP_NS {comparison} '2024-01-15'"
    with pytest.raises(Exception, match="overflow"):
        pa.table(file.scan(where=where))
    guarded = pa.table(file.scan(where=f"year(d) < 3000 AND {where}"))
    assert guarded.num_rows == (comparison == "=")


def test_functions_that_keep_order_prune(tmp_path):
    days = pa.array([row // 20 for row in range(200_000)], pa.int32()).cast(pa.date32())
    eddy.write(pa.table({"d": days}), tmp_path / "d.vortex")

    # One zone is left to test, and no function runs on any row.
    for where in [
        "d < DATE '1971-01-01'",
        "d < DATE '1970-01-01' + INTERVAL 1 YEAR",
        "year(d) = 1970",
        "d::TIMESTAMP_NS <= '1970-12-31 12:00'",
        "NOT date_trunc('quarter', d) >= '1971-01-01'",
        "d + INTERVAL 1 MONTH < DATE '1971-02-01'",
        "d - 365 < DATE '1970-01-01'",
    ]:
        scan = eddy.open(tmp_path / "d.vortex").scan(where=where, threads=1)
        assert pa.table(scan).num_rows == 365 * 20, where
        assert scan.counters()["zones_skipped"] >= len(days) // 8192, where
        assert scan.counters()["values_computed"] == 0, where
