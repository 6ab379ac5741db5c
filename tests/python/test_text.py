"""The functions of text in SQL, against DuckDB and against plain Python."""

import random
import re

import duckdb
import eddy
import pyarrow as pa
import pytest

ROWS = 3000
PIECES = [*"abkKsSz%_\\! .", "ab", "Sales", "google", "GOOGLE", "http://www.example.com/"]
WIDE_PIECES = [*"éÉßİσΣςж日😀", "\u212a", "\u017f", "\u00a0"]
# Unicode's one-to-one folding of the letters above, where it is not their lower case.
FOLDED = {"İ": "İ", "ς": "σ", "\u017f": "s"}


def random_text(rng, most):
    pieces = PIECES + WIDE_PIECES * (rng.random() < 0.4)
    return "".join(rng.choices(pieces, k=rng.randrange(most)))


@pytest.fixture(scope="module")
def table():
    rng = random.Random(6)

    def column(make):
        return [None if rng.random() < 0.1 else make() for _ in range(ROWS)]

    few = [random_text(rng, 6) for _ in range(12)]
    pattern_pieces = [*"%%%%_abKs!\\éΣ"]
    return pa.table(
        {
            "id": range(ROWS),
            "s": column(lambda: random_text(rng, rng.choice([4, 12, 40]))),
            "t": column(lambda: random_text(rng, 3)),
            "few": column(lambda: rng.choice(few)),
            "pattern": column(lambda: "".join(rng.choices(pattern_pieces, k=rng.randrange(5)))),
            "bytes": column(lambda: rng.randbytes(rng.randrange(20))),
            "n": pa.array(column(lambda: rng.randrange(-20, 20)), pa.int8()),
            "m": column(lambda: rng.randrange(-20, 20)),
        }
    )


@pytest.fixture(scope="module", params=["default", "compact", "ours"])
def file(request, table, vortex_file, tmp_path_factory):
    if request.param != "ours":
        return eddy.open(vortex_file(table, compact=request.param == "compact"))
    path = tmp_path_factory.mktemp("text") / "text.vortex"
    eddy.write(table, path)
    return eddy.open(path)


@pytest.fixture(scope="module")
def duck(table):
    connection = duckdb.connect(config={"threads": 1})
    connection.register("source", table)
    connection.execute("CREATE TABLE data AS FROM source")
    return connection


def check(file, text, expected):
    """As a column, for a few rows only, and if it is boolean, as a filter."""

    def column(**options):
        return pa.table(file.scan(**options)).column(0).to_pylist()

    assert column(select=text) == expected, text
    rows = [2999, 7, 1024, 7, 1023]
    assert column(select=text, rows=rows) == [expected[row] for row in rows], text
    assert column(select=text, where="id / 3 * 3 = id") == expected[::3], text
    if any(value is True for value in expected):
        kept = [row for row, value in enumerate(expected) if value]
        assert column(select="id", where=text) == kept, text


EXPRESSIONS = r"""
length(s)
len(few) + char_length(t)
strlen(s)
strlen(few) + strlen(s || t)
strlen(s) > 20
octet_length(bytes)
CASE WHEN length(s) > 9 THEN strlen(s) END
lower(s)
upper(s)
upper(few) || lower(few)
strpos(s, t)
strpos(s, 'google') + instr(s, '')
position(t || 'a' IN s) = 1
starts_with(s, t)
starts_with(s, 'http://www.')
prefix(s, '%') OR prefix(few, '\')
ends_with(s, t)
suffix(s, '_')
contains(s, t)
contains(s, 'google')
NOT contains(s, '%')
contains(s, '')
contains('http://www.example.com/ab', t)
contains(s, NULL)
substring(s, n)
substring(s, n, m)
substr(s, 3, 15)
substring(s FROM 2 FOR m)
substring(s FROM -14)
substring(few FOR 2)
left(s, n)
right(s, n)
trim(s)
ltrim(s, 'abé')
rtrim(s, t)
replace(s, 'a', t)
replace(s, t, '<>')
s || t
t || few || '-' || t
t || n || '/' || m + 1
s || NULL
bytes || bytes
bytes || 'a'::BLOB
concat(t, NULL, n, few)
s || 'a' LIKE '%b' || 'a'
s LIKE '%!%%' ESCAPE '!'
s NOT LIKE '%\_%' ESCAPE ''
s LIKE '%a%%_' ESCAPE 'a'
s LIKE pattern || '%%' ESCAPE '!'
s ILIKE '%GOOGLE!_%' ESCAPE '!' AND n > 0
s LIKE 'a%' ESCAPE NULL
s < t
s >= few
s || t <= s || few
lower(s) = s
t <> few
s BETWEEN 'ab' AND 'http://www.example.com/b'
""".strip().splitlines()


def test_functions_mean_what_they_do_in_duckdb(file, duck):
    for text in EXPRESSIONS:
        check(file, text, [row[0] for row in duck.sql(f"SELECT {text} FROM data").fetchall()])


def like(text, pattern, ignores_case):
    if text is None or pattern is None:
        return None
    if ignores_case:
        text, pattern = ("".join(FOLDED.get(c, c.lower()) for c in s) for s in (text, pattern))
    tokens = re.findall(r"\\?.", pattern)
    regex = "".join({"%": ".*", "_": "."}.get(token, re.escape(token[-1])) for token in tokens)
    return re.fullmatch(regex, text) is not None


PATTERNS = [
    *["%google%", "%GoOgLe", "%sales%", "k%", "%K", "%S_S%", "_b%", "HTTP://%.COM/%", "AB%"],
    *["%É%", "%ς%", "%ß%", "%ss%", "%İ%", "%i%", "%\u212a%", "%a%B%z%"],
    *["", "%", "_", "A", "%\\%%", "%\\"],
]


def test_like_and_ilike_against_regular_expressions(file, table):
    texts = table["s"].to_pylist()
    for pattern in PATTERNS:
        check(file, f"s ILIKE '{pattern}'", [like(text, pattern, True) for text in texts])
    pairs = list(zip(texts, table["pattern"].to_pylist(), strict=True))
    check(file, "s LIKE pattern", [like(*pair, False) for pair in pairs])
    check(file, "s LIKE '%é_%' ESCAPE 'é'", [like(text, r"%\_%", False) for text in texts])
    matches = [like(*pair, True) for pair in pairs]
    check(file, "s NOT ILIKE pattern", [None if match is None else not match for match in matches])


def test_case_of_every_code_point_is_as_in_duckdb(vortex_file):
    # Georgian Mtavruli, of Unicode 11, is the newest block with case that is compared.
    points = [*range(1, 0x250), *range(0x370, 0x2C00), *range(0xFB00, 0xFB18), 0x10400, 0x1E900]
    table = pa.table({"c": [chr(point) for point in points]})
    expected = duckdb.from_arrow(table).project("lower(c), upper(c)").fetchall()
    actual = pa.table(eddy.open(vortex_file(table)).scan(select="lower(c), upper(c)"))
    assert list(zip(*actual.to_pydict().values(), strict=True)) == expected


def test_a_prefix_skips_zones(vortex_file):
    file = eddy.open(vortex_file(pa.table({"s": [f"{row:06d}_" for row in range(50_000)]})))
    scan = file.scan(where="starts_with(s, '04999')")
    assert pa.table(scan).num_rows == 10
    assert scan.counters()["zones_skipped"] == scan.counters()["zones_checked"] - 1 > 0


def test_tests_with_constants_run_on_a_dictionary(vortex_file):
    words = ["Ångström", "a rather long word", "KELVIN", "x"]
    rng = random.Random(1)
    column = rng.choices(words, k=40_000)
    file = eddy.open(vortex_file(pa.table({"s": column})))
    for text in ["s ILIKE '%kel%'", "contains(s, 'ELV')", "ends_with(s, 'N')"]:
        scan = file.scan(select="count(*)", where=text)
        assert pa.table(scan).column(0).to_pylist() == [column.count("KELVIN")]
        # The codes are tested, as integers; no string is made for a row.
        assert scan.counters()["values_decoded"] < len(column) / 10, text
