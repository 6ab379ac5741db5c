"""Functions of nested values in scans, against DuckDB, NumPy and plain Python."""

import datetime as dt
import json
import math
import operator
import random
from decimal import Decimal

import duckdb
import eddy
import numpy as np
import pyarrow as pa
import pytest
import vortex

from test_variant import OBJECT_B, SEVEN, TEXT, object_of, variants

ROWS = 2500
WORDS = ["", "a", "ab", "é", "a long text that is not inline"]
BOX = pa.struct({"a": pa.int32(), "b": pa.string()})


def make_table():
    rng = random.Random(6)

    def maybe(make):
        return lambda: None if rng.random() < 0.15 else make()

    def one_of(values):
        return maybe(lambda: rng.choice(values))

    def list_of(make, sizes=(0, 1, 1, 2, 3, 5)):
        return maybe(lambda: [make() for _ in range(rng.choice(sizes))])

    small, word = one_of(range(-2, 4)), one_of(WORDS)
    box = maybe(lambda: {"a": small(), "b": word()})
    days = [dt.date(2024, 1, day) for day in (1, 2, 3)]
    columns = {
        "n": (pa.int32(), small),
        "s": (pa.string(), word),
        "ints": (pa.list_(pa.int32()), list_of(small)),
        "others": (pa.list_(pa.int64()), list_of(small)),
        "long": (pa.list_(pa.int16()), list_of(one_of(range(900)), [2] * 150 + [70, 1024, 2100])),
        "floats": (pa.list_(pa.float32()), list_of(one_of([0.0, -0.0, 0.1, 2.5, math.nan]))),
        "prices": (pa.list_(pa.decimal128(9, 2)), list_of(one_of([Decimal("-1.25"), Decimal(7)]))),
        "flags": (pa.list_(pa.bool_()), list_of(one_of([True, False]))),
        "days": (pa.list_(pa.date32()), list_of(one_of(days))),
        "words": (pa.list_(pa.string()), list_of(word)),
        "pair": (pa.list_(pa.int32(), 2), list_of(small, [2])),
        "grid": (pa.list_(pa.list_(pa.int32())), list_of(list_of(small, [0, 1, 2]))),
        "box": (BOX, box),
        "other_box": (BOX, box),
        "boxes": (pa.list_(BOX), list_of(box)),
        "dict": (
            pa.map_(pa.string(), pa.int32()),
            maybe(lambda: [(key, small()) for key in rng.sample(WORDS, rng.randrange(3))]),
        ),
    }
    made = {
        name: pa.array([make() for _ in range(ROWS)], kind)
        for name, (kind, make) in columns.items()
    }
    return pa.table({"id": range(ROWS), **made})


TABLE = make_table()


def written(table, directory, name="t.vortex"):
    eddy.write(table, directory / name)
    return eddy.open(directory / name)


@pytest.fixture(scope="module")
def files(tmp_path_factory, vortex_file):
    return [written(TABLE, tmp_path_factory.mktemp("nested")), eddy.open(vortex_file(TABLE))]


@pytest.fixture(scope="module")
def database():
    connection = duckdb.connect(config={"threads": 1})
    connection.register("arrow_rows", TABLE)
    connection.execute("CREATE TABLE t AS FROM arrow_rows")
    return connection


def select(file, text, **options):
    return pa.table(file.scan(select=f"{text} AS x", **options))["x"].to_pylist()


def assert_rows(actual, expected):
    # NaN is not equal to itself.
    assert actual == expected or repr(actual) == repr(expected)


@pytest.mark.parametrize(
    "text",
    [
        *(f"len({name})" for name in ["ints", "long", "pair", "grid"]),
        "cardinality(dict)",
        *(f"list_sum({name})" for name in ["ints", "long", "floats", "prices", "pair", "grid[1]"]),
        "list_sum(flags)",
        "list_sum(ints) IS NULL",
        "list_contains(ints, 2)",
        "list_contains(ints, 2.5)",
        "list_contains(ints, n)",
        "list_contains(others, n)",
        "list_contains(long, 77)",
        "list_contains(long, id)",
        "list_contains(floats, 'nan'::FLOAT)",
        "list_contains(floats, 0)",
        "list_contains(words, 'ab')",
        "list_contains(words, s)",
        "list_contains(days, DATE '2024-01-02')",
        "list_contains(flags, true)",
        "list_contains([1, NULL, 3], n)",
        "list_contains([], n)",
        "list_contains(ints, NULL)",
        "list_contains(grid, [1])",
        "list_contains(boxes, {'a': 1, 'b': 'a'})",
        *(f"ints[{index}]" for index in [1, 2, 0, -1, -3, 9, "n", "NULL"]),
        "long[id]",
        "words[n]",
        "words[1] LIKE 'a%'",
        "ints[1] > 0",
        "ints[2] IS NULL",
        "pair[-1]",
        "grid[2]",
        "grid[1][n]",
        "boxes[1]",
        "boxes[-1].b",
        "box['a']",
        "dict['a'] = 1 AND list_sum(ints) > 2 OR boxes[1].a < 0",
        "coalesce(ints[1], list_sum(pair), -9)",
        "dict['ab']",
        "dict[s]",
        "[n, 1, NULL]",
        "[s, 'x'][n]",
        "[ints, others, []]",
        "[box, other_box]",
        "[n > 0, true]",
        "{'p': n + 1, 'q': words}",
        "struct_concat(box, {'c': s})",
        "ints::BIGINT[]",
        "ints::VARCHAR[]",
        "grid::DOUBLE[][]",
        "pair::TINYINT[2]",
        "pair::INTEGER[]",
        "box::STRUCT(b VARCHAR, a DOUBLE)",
        "boxes::STRUCT(a TINYINT, z DATE)[]",
        "dict::MAP(VARCHAR, BIGINT)",
        "CASE WHEN len(ints) = 2 THEN ints::INTEGER[2] END",
        "CASE WHEN len(long) = 2 AND long[1] < 99 AND long[2] < 99 THEN long::TINYINT[] END",
        "CASE WHEN n > 0 THEN ints WHEN n < 0 THEN others ELSE [7] END",
        "CASE WHEN n > 0 THEN box ELSE other_box END",
        "(CASE WHEN n > 0 THEN ints ELSE grid[1] END)[1]",
        "list_sum(CASE WHEN n > 0 THEN ints ELSE grid[1] END)",
        "CASE WHEN n <> 0 THEN [6 % n] END",
        "ints IS DISTINCT FROM others",
        "box IS NOT DISTINCT FROM other_box",
        "floats IS NOT DISTINCT FROM [0, 'nan'::FLOAT]",
    ],
)
def test_functions_agree_with_duckdb(text, files, database):
    rows = database.sql(f"SELECT {text} AS x FROM t ORDER BY id").to_arrow_table()
    expected = rows["x"].to_pylist()
    for file in files:
        assert_rows(select(file, text, threads=2), expected)
    assert_rows(select(files[0], text, where="id % 3 = 0"), expected[::3])
    if rows["x"].type == pa.bool_():
        assert select(files[0], "id", where=text) == [row for row in range(ROWS) if expected[row]]
    picked = [2400, 3, 3, 1030]
    assert_rows(select(files[1], text, rows=picked), [expected[row] for row in picked])


def sort_key(value):
    """Inside nested values null comes first, and NaN last."""
    if value is None:
        return (0,)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return (1, [sort_key(item) for item in value])
    return (2,) if value != value else (1, value)


@pytest.mark.parametrize(
    ("left", "right", "constant"),
    [
        ("ints", "others", None),
        ("box", "other_box", None),
        ("pair", "ints", None),
        ("ints", "[1, NULL]", [1, None]),
        ("ints", "[]", []),
        ("ints", "[1.5]", [1.5]),
        ("pair", "[1, 2]", [1, 2]),
        ("floats", "[0.1]", [float(np.float32(0.1))]),
        ("days", "['2024-01-02']", [dt.date(2024, 1, 2)]),
        ("grid", "[[1], []]", [[1], []]),
        ("words", "['a']", ["a"]),
        ("box", "{'b': 'a', 'a': 1}", {"a": 1, "b": "a"}),
        ("dict", "dict", None),
    ],
)
def test_comparisons_put_inner_nulls_first(left, right, constant, files):
    rights = TABLE[right].to_pylist() if constant is None else [constant] * ROWS
    keys = [
        None if a is None or b is None else (sort_key(a), sort_key(b))
        for a, b in zip(TABLE[left].to_pylist(), rights, strict=True)
    ]
    signs = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le}
    for sign, test in (signs | {">": operator.gt, ">=": operator.ge}).items():
        expected = [pair and test(*pair) for pair in keys]
        assert select(files[0], f"{left} {sign} {right}") == expected
        kept = [row for row in range(ROWS) if expected[row]]
        assert select(files[1], "id", where=f"{left} {sign} {right}") == kept


def test_between_and_in(files):
    lists = TABLE["ints"].to_pylist()
    members = [[3], [1, None], [], [-1, 2], [3], [0]]
    for text, test in {
        "ints BETWEEN [0] AND [2, 0]": lambda x: sort_key([0]) <= sort_key(x) <= sort_key([2, 0]),
        "ints IN ([3], [1, NULL], [], [-1, 2], [3], [0])": lambda x: x in members,
        "ints IN ([3], NULL)": lambda x: x == [3] or None,
    }.items():
        assert select(files[0], text) == [None if x is None else test(x) for x in lists]


def test_selecting_and_dropping_fields_keeps_the_nulls(files):
    boxes = TABLE["box"].to_pylist()
    firsts = [items[0] if items else None for items in TABLE["boxes"].to_pylist()]
    for file in files:
        assert select(file, "struct_drop(box, 'A')") == [x and {"b": x["b"]} for x in boxes]
        swapped = select(file, "struct_select(boxes[1], 'b', 'a')")
        assert swapped == firsts
        assert {tuple(x) for x in swapped if x} == {("b", "a")}


def test_a_test_of_the_storage_prunes_rightly(tmp_path):
    days = pa.array(range(50_000), pa.int32()).cast(pa.date32())
    file = written(pa.table({"day": days}), tmp_path)
    assert select(file, "storage(day)", where="storage(day) > 49997") == [49998, 49999]


def test_threads_share_a_long_scan(tmp_path):
    lists = [[row % 7] * (row % 4) for row in range(100_000)] * 3
    file = written(pa.table({"v": pa.array(lists, pa.list_(pa.int16()))}), tmp_path)
    expected = [sum(x) + x[-1] for x in lists if 3 in x]
    text = "list_sum(v::BIGINT[]) + v[-1]"
    assert select(file, text, where="list_contains(v, 3)", threads=4) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("long::TINYINT[]", "overflow in cast"),
        ("ints::INTEGER[2]", "cannot cast a list of"),
        ("list_sum([9223372036854775807, id])", "overflow in list_sum"),
        ("list_sum(words)", "list of numbers"),
        ("list_length(n)", "needs a list"),
        ("ints = words", "cannot compare"),
        ("ints['a']", "must be an integer"),
        ("n[1]", "a subscript needs"),
        ("{'a': 1, 'A': 2}", "two fields"),
        ("struct_drop(box, 'c')", 'no field "c"'),
        ("l2_norm(floats)", "fixed size"),
        ("inner_product(pair, [1, 2, 3])", "differ in size"),
        ("json_to_variant(s)", "bad JSON"),
        ("variant_get(json_to_variant('1'), 'a..b')", "not a path"),
        ("json_to_variant('1') = json_to_variant('1')", "variants have no order"),
    ],
)
def test_mistakes_are_named(text, message, files):
    with pytest.raises(Exception, match=message):
        select(files[0], text)


@pytest.mark.parametrize(
    ("kind", "size"), [(np.float16, 19), (np.float32, 3), (np.float32, 1100), (np.float64, 70)]
)
def test_vectors_agree_with_numpy(kind, size, tmp_path):
    rng = np.random.default_rng(size)
    rows = 1200 if size < 100 else 60
    left, right = rng.normal(size=(2, rows, size)).astype(kind)
    absent = rng.random(rows) < 0.1
    columns = {
        "u": pa.FixedSizeListArray.from_arrays(left.ravel(), size, mask=pa.array(absent)),
        "v": pa.FixedSizeListArray.from_arrays(right.ravel(), size),
    }
    file = written(pa.table(columns), tmp_path)
    u, v = left.astype(np.float64), right.astype(np.float64)
    u[absent] = np.nan
    query = "[" + ", ".join(f"{x:.17e}" for x in v[0]) + "]"
    norms = np.linalg.norm(u, axis=1)
    for text, expected in {
        "l2_norm(u)": norms,
        "inner_product(u, v)": (u * v).sum(axis=1),
        f"inner_product({query}, u)": u @ v[0],
        "cosine_similarity(v, u)": (u * v).sum(axis=1) / norms / np.linalg.norm(v, axis=1),
        f"cosine_similarity(u, {query})": u @ v[0] / norms / np.linalg.norm(v[0]),
    }.items():
        actual = select(file, text)
        assert [x is None for x in actual] == list(absent)
        tolerance = size * np.finfo(np.float64 if kind == np.float64 else np.float32).eps
        np.testing.assert_allclose(np.array(actual, float), expected, tolerance, tolerance)


def test_a_null_element_makes_a_vector_null(files):
    pairs = TABLE["pair"].to_pylist()
    expected = [None if x is None or None in x else 3.0 * x[0] - x[1] for x in pairs]
    assert select(files[0], "inner_product(pair, [3, -1])") == expected


def random_json(rng, depth=0):
    choice = rng.randrange(4 if depth < 3 else 2)
    if choice == 2:
        return [random_json(rng, depth + 1) for _ in range(rng.randrange(4))]
    if choice == 3:
        names = rng.sample(["a", "b", 'c "d"', "é"], rng.randrange(4))
        return {name: random_json(rng, depth + 1) for name in names}
    return rng.choice([None, True, False, 0, -129, 70000, -(2**63), 2.5, "\n😀", "x" * 70, *WORDS])


def as_integer(value, bits):
    if not isinstance(value, int | float):
        return None
    return int(value) if -(2 ** (bits - 1)) <= value < 2 ** (bits - 1) else None


def test_json_becomes_variants_that_paths_lead_into(tmp_path):
    rng = random.Random(1)
    documents = [random_json(rng) for _ in range(1500)]
    documents.append({f"name {number}": number for number in range(300)} | {"a": 1})
    texts = [
        json.dumps(x, ensure_ascii=i % 2, indent=i % 3 or None) for i, x in enumerate(documents)
    ]
    file = written(pa.table({"j": texts}), tmp_path)
    parsed = next(iter(file.scan(select="json_to_variant(j) AS v")))["v"]
    assert [parsed[row] for row in range(0, len(parsed), 10)] == documents[: len(parsed) : 10]
    stored = written(file.scan(select="json_to_variant(j) AS v"), tmp_path, "v.vortex")
    assert len(vortex.open(str(tmp_path / "v.vortex")).to_arrow().read_all()) == len(documents)

    missing = object()

    def follow(value, steps):
        for step in steps:
            if isinstance(step, int):
                value = value[step] if isinstance(value, list) and step < len(value) else missing
            else:
                value = value.get(step, missing) if isinstance(value, dict) else missing
        return value

    casts = {
        "BIGINT": lambda x: as_integer(x, 64),
        "TINYINT": lambda x: as_integer(x, 8),
        "DOUBLE": lambda x: float(x) if isinstance(x, int | float) else None,
        "BOOLEAN": lambda x: x if isinstance(x, bool) else None,
        "VARCHAR": lambda x: x if isinstance(x, str) else None,
        "SMALLINT[]": lambda x: [as_integer(y, 16) for y in x] if isinstance(x, list) else None,
        "STRUCT(a INT)": lambda x: {"a": as_integer(x.get("a"), 32)} if type(x) is dict else None,
    }
    paths = {"$": [], "a": ["a"], "$[1].b": [1, "b"], r'$."c \"d\""[0]': ['c "d"', 0]}
    for path, steps in (paths | {"name 299": ["name 299"]}).items():
        found = [follow(document, steps) for document in documents]
        for source, variant in (file, "json_to_variant(j)"), (stored, "v"):
            get = f"variant_get({variant}, '{path}'"
            assert select(source, f"{get}) IS NULL") == [x is missing for x in found]
            for name, cast in casts.items():
                assert select(source, f"{get}, '{name}')") == [cast(x) for x in found]
    expected = [as_integer(follow(document, [1, 'c "d"']), 64) for document in documents]
    assert select(stored, """variant_get(v[2]['c "d"'], '', 'BIGINT')""") == expected


def test_shredded_values_come_before_the_bytes(vortex_file):
    rows = [
        {"typed_value": {"a": {"typed_value": 5}}},
        None,
        {"value": TEXT},
        {"typed_value": {"a": {"value": SEVEN}}, "value": OBJECT_B},
        {"typed_value": {"a": {"value": TEXT}}},
        {"typed_value": {"a": {}}},
    ]
    file = eddy.open(vortex_file(variants(rows * 400, object_of(a=pa.int32()))))
    for text, expected in {
        "'a', 'INTEGER'": [5, None, None, 7, None, None],
        "'a', 'DOUBLE'": [5, None, None, 7, None, None],
        "'a', 'TINYINT'": [5, None, None, 7, None, None],
        "'a', 'VARCHAR'": [None, None, None, None, "x", None],
        "'b', 'BIGINT'": [None, None, None, 7, None, None],
    }.items():
        assert select(file, f"variant_get(v, {text})") == expected * 400
    assert select(file, "count(*)", where="variant_get(v, 'a', 'INTEGER') > 5") == [400]


def test_a_shredded_path_leaves_the_bytes_unread(vortex_file):
    damaged = {"typed_value": {"a": {"typed_value": 5}}, "value": OBJECT_B[:-1]}
    file = eddy.open(vortex_file(variants([damaged] * 3, object_of(a=pa.int32()))))
    assert select(file, "variant_get(v, 'a', 'BIGINT')") == [5] * 3
    assert select(file, "variant_get(v['a'], '$', 'BIGINT')") == [5] * 3
    with pytest.raises(Exception, match="cut short"):
        select(file, "variant_get(v, 'b', 'BIGINT')")


def moved_columns():
    tags = pa.array([0, 1, 1] * 400, pa.int8())
    members = [TABLE[name].chunk(0)[:1200] for name in ("n", "words")]
    shredded = [{"typed_value": {"a": {"typed_value": 5}}}, None, {"value": TEXT}] * 400
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(2400).reshape(1200, 2))
    plain = {
        "union": pa.UnionArray.from_sparse(tags, members),
        "uuid": pa.array([bytes([row % 256] * 16) for row in range(1200)], pa.uuid()),
        "tensor": tensors,
        "view": pa.array(TABLE["ints"].to_pylist()[:1200], pa.list_view(pa.int32())),
        "no fields": pa.array([{}, None] * 600, pa.struct([])),
        "no elements": pa.array([[], None] * 600, pa.list_(pa.int8(), 0)),
    } | {name: TABLE[name].chunk(0)[:1200] for name in ("pair", "grid", "boxes", "box", "dict")}
    tables = {name: pa.table({"v": column}) for name, column in plain.items()}
    return tables | {"variant": variants(shredded, object_of(a=pa.int32()))}


MOVED = moved_columns()


@pytest.mark.parametrize("name", MOVED)
def test_rows_of_every_nested_type_can_be_moved(name, tmp_path):
    def values(array):
        return pa.array(array).to_pylist()

    plain = eddy.array(MOVED[name])["v"]
    rows = values(plain)
    if name != "variant":
        assert rows == MOVED[name]["v"].to_pylist()
    halves = pa.concat_tables([MOVED[name][:700], MOVED[name][700:]])
    keep = [row % 3 != 1 for row in range(1200)]
    picked = [1199, 0, None, 700, 699, 0]
    for array in plain, plain.compress(), eddy.array(halves)["v"]:
        assert values(array[690:1100]) == rows[690:1100]
        assert values(array.filter(pa.array(keep))) == [x for i, x in enumerate(rows) if keep[i]]
        assert values(array.take(pa.array(picked))) == [
            None if i is None else rows[i] for i in picked
        ]
        assert values(array.mask(pa.array(keep))) == [
            x if k else None for x, k in zip(rows, keep, strict=True)
        ]
        assert array[701] == plain[701:702].compute()[0]
    if name == "union":
        return
    table = MOVED[name].append_column("keep", pa.array(keep))
    table = table.append_column(table.field("v").with_name("w"), table["v"].take([0] * 1200))
    file = written(table, tmp_path)
    chosen = [x if k else rows[0] for x, k in zip(rows, keep, strict=True)]
    assert select(file, "CASE WHEN keep THEN v ELSE w END") == chosen
    assert select(file, "coalesce(v, w)") == [rows[0] if x is None else x for x in rows]
