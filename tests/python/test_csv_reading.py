"""CSV through `eddy convert`: real files against DuckDB, and our own as people save them."""

import csv
import datetime
import io
import subprocess
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
import vortex
from support import SHARED, assert_same

FILES = sorted(path.name for path in (SHARED / "data" / "tables").glob("*.csv"))


def month_first(name):
    return f"strptime({name}, '%m/%d/%Y %H:%M')"


# Where Eddy differs on purpose: SQL that gives its values from the text that DuckDB reads.
DIFFERENCES = {
    # DuckDB leaves numbers with grouped thousands, such as "68,641.00", as text.
    "medicare.csv": {
        "Total Discharges": lambda name: f"replace({name}, ',', '')::BIGINT",
        "Total Payment": lambda name: f"replace({name}, ',', '')::DOUBLE",
    },
    # As a double, -.7009012320399926 comes back with another last digit.
    "nba_raptor.csv": {
        "raptor_box_defense": lambda name: f"{name}::DECIMAL(38, 16)",
        "predator_offense": lambda name: f"{name}::DECIMAL(18, 16)",
    },
    # DuckDB does not know timestamps without seconds, such as 3/14/2025 1:20.
    "nyc_311.csv": dict.fromkeys(
        ("Created Date", "Closed Date", "Resolution Action Updated Date"), month_first
    ),
}
# R wrote these, with NA for a missing number. Unless it is told, DuckDB makes such columns text.
NULL_IS_NA = ("nyc_weather.csv", "survey_wide.csv")


@pytest.fixture
def convert(command, tmp_path):
    def run(source, *flags):
        target = tmp_path / "table.vortex"
        subprocess.run([command, "convert", source, target, "--no-sync", *flags], check=True)
        return vortex.open(str(target)).to_arrow().read_all()

    return run


def read_with_duckdb(path):
    differences = DIFFERENCES.get(path.name, {})
    options = ", nullstr = ['', 'NA']" if path.name in NULL_IS_NA else ""
    if differences:
        options += f", types = {dict.fromkeys(differences, 'VARCHAR')}"
    quoted = {f'"{name}"': sql for name, sql in differences.items()}
    changes = ", ".join(f"{sql(name)} AS {name}" for name, sql in quoted.items())
    columns = f"* REPLACE ({changes})" if changes else "*"
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET TimeZone = 'UTC'")
    query = f"SELECT {columns} FROM read_csv('{path}', sample_size = -1{options})"
    return pa.table(connection.sql(query))


@pytest.mark.parametrize("name", FILES)
def test_real_files_have_duckdbs_values_and_survive_text(name, shared, convert, command, tmp_path):
    path = shared / "data" / "tables" / name
    table = convert(path)
    assert_same(table, read_with_duckdb(path))
    again = tmp_path / "again.csv"
    subprocess.run([command, "convert", tmp_path / "table.vortex", again, "--no-sync"], check=True)
    assert_same(convert(again), table)


TABLE = pa.table(
    {
        "id": [1, 2, 3],
        "name": ["Zoë; Ann", 'Al "B", Jr', "two\nlines"],
        "zip": ["08001", "10115", None],
        "country": ["DE", "NA", "US"],
        "day": [datetime.date(2024, 1, 31), datetime.date(1999, 2, 3), None],
        "amount": [1234.5, None, -0.25],
        "account": pa.array([Decimal(10**25 + 1), None, Decimal(7)], pa.decimal128(38, 0)),
        "paid": [True, False, None],
    }
)


def saved(*, delimiter=",", end="\n", encoding="utf-8", title="", mark=".", day="%Y-%m-%d"):
    def spell(value):
        if isinstance(value, float):
            return f"{value:,}".translate(str.maketrans(".,", ",." if mark == "," else ".,"))
        return value.strftime(day) if isinstance(value, datetime.date) else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\r\n")
    rows = [TABLE.column_names, *([spell(v) for v in row.values()] for row in TABLE.to_pylist())]
    writer.writerows(rows)
    return (title + text.getvalue().replace("\r\n", end)).encode(encoding)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"end": "\r"},
        {"delimiter": "|", "end": "\n\n", "day": "%d %b %Y"},
        {"end": "\r\n", "encoding": "utf-8-sig", "day": "%m/%d/%Y"},
        {"delimiter": ";", "end": "\r\n", "encoding": "cp1252", "mark": ",", "day": "%d.%m.%Y"},
        {"delimiter": "\t", "end": "\r\n", "encoding": "utf-16"},
        {"delimiter": ";", "title": "sep=;\n"},
        {"title": "Customers, by day,,,,,,\n,,,,,,,\n"},
    ],
    ids=str,
)
def test_the_ways_people_save_a_table(form, convert, tmp_path):
    path = tmp_path / "saved.csv"
    path.write_bytes(saved(**form))
    assert_same(convert(path), TABLE)


def test_the_last_row_widens_columns_and_changes_the_encoding(convert, tmp_path):
    path = tmp_path / "long.csv"
    rows = 150_000
    body = "".join(f"{row},{row},x\n" for row in range(rows))
    path.write_bytes(f"a,b,c\n{body}0.5,007,é\n".encode("cp1252"))
    expected = {
        "a": [*map(float, range(rows)), 0.5],
        "b": [*map(str, range(rows)), "007"],
        "c": ["x"] * rows + ["é"],
    }
    assert_same(convert(path), pa.table(expected))


@pytest.mark.parametrize(
    ("text", "flags", "value"),
    [
        ("a,b\n01/02/2024,1\n", ["--date-order", "dmy"], datetime.date(2024, 2, 1)),
        ("a;b\n1.234;1\n", ["--decimal-mark", ","], 1234),
        ("a,b\n1\n", ["--pad-rows"], 1),
        ('a,b\n"x,1\n', ["--no-quote"], '"x'),
    ],
)
def test_a_refusal_names_the_line_and_a_flag_that_works(
    text, flags, value, convert, command, tmp_path
):
    path, target = tmp_path / "doubt.csv", tmp_path / "refused.vortex"
    path.write_text(text)
    refusal = subprocess.run([command, "convert", path, target], capture_output=True, text=True)
    assert refusal.returncode != 0
    assert "line 2" in refusal.stderr
    assert " ".join(flags) in refusal.stderr
    assert not target.exists()
    assert convert(path, *flags)["a"].to_pylist() == [value]


TYPED_TEXT = ["1,5", "1,234", "-1,234.50", "1.234,5", "Jan 1, 2024", "May 5, 2024 9:30 PM", " 1,5"]


@pytest.mark.parametrize("ending", ["csv", "tsv"])
@pytest.mark.parametrize(
    "columns",
    [
        *({"text": [text, None, text], "n": [1.5, 2.5, 3.5]} for text in TYPED_TEXT),
        {"no": [1], "unit price": ["1,5"]},
        {"only": ["1,5", "2,5"]},
        {"x": ["1,5", "2,5"], "y": ["Jan 1, 2024", "Feb 2, 2024"]},
        {"blank first": ["", " ", None, "1,5"], "row number": [1, 2, 3, 4]},
        {"price, net": ["1,5"], "2024": ["12"], "the day": [datetime.date.min], "n": [1]},
        {"n": range(3000), "late": [None] * 2999 + ["1,5"]},
        {"n": range(3000), "late": [None] * 500 + ["1,5"] * 2500},
        {"n": range(3000), "late": [None] * 2999 + ["12"], "code": ["12"] * 3000},
    ],
    ids=lambda columns: "-".join(f"{name}={values[-1]}" for name, values in columns.items()),
)
def test_text_that_looks_typed_survives(columns, ending, convert, command, vortex_file, tmp_path):
    table, path = pa.table(columns), tmp_path / f"out.{ending}"
    subprocess.run([command, "convert", vortex_file(table), path, "--no-sync"], check=True)
    assert_same(convert(path), table)
    with path.open(newline="") as text:
        names, *rows = csv.reader(text, delimiter="," if ending == "csv" else "\t")
    assert names == list(columns)
    assert rows[-1] == [str(values[-1]) for values in columns.values()]


@pytest.mark.parametrize(
    "text",
    [
        'id,paid\n1,"1,234.5"\n',
        '"id","paid"\n"1","1,234.5"\n',
        '"id","paid"\n1,"1,234.5"\n',
        '"row id",paid\n1,"1,234.5"\n',
        '"name",paid\n"Ann","1,234.5"\n',
    ],
)
def test_other_programs_quotes_do_not_make_text(text, convert, tmp_path):
    (tmp_path / "in.csv").write_text(text)
    assert convert(tmp_path / "in.csv")["paid"].to_pylist() == [1234.5]
