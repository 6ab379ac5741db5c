"""Random expressions against Vortex's own, where the two have the same rules.

So no float is a NaN or a zero, and no row fails: Vortex orders those floats differently, and also
fails in rows that nobody wants.
"""

import random

import pyarrow as pa
import pytest
import vortex
import vortex.expr as ve

from random_queries import WORDS, check_query, make_table, quoted, seeds, write_files

COLUMNS = {
    "int": ["id", "packed", "offset", "runs", "rare", "holes"],
    "float": ["cents", "levels"],
    "bool": ["flag", "phase"],
    "text": ["word", "sentence"],
    "list": ["numbers"],
    "struct": ["point"],
}
PATTERNS = ["%", "a%", "%b", "%a b%", "_", "%é%", "_b%a", "%\\%", "a\\_b", "%\\", ""]
COMPARISONS = {
    "=": ve.eq,
    "<>": ve.not_eq,
    "<": ve.lt,
    "<=": ve.lt_eq,
    ">": ve.gt,
    ">=": ve.gt_eq,
}
I64 = vortex.int_(64, nullable=True)
F64 = vortex.float_(64, nullable=True)

# The kind of the result, Eddy's text, Vortex's expression, and the kinds of the arguments.
FORMS = [
    ("int", "({} + {})", ve.add, "int int"),
    ("int", "({} - {})", ve.sub, "int int"),
    ("int", "({} * {})", ve.mul, "int small"),
    ("int", "({} / {})", ve.div, "int divisor"),
    ("int", "coalesce({}, {})", ve.fill_null, "int small"),
    ("int", "byte_length({})::BIGINT", lambda x: ve.cast(ve.byte_length(x), I64), "text"),
    ("int", "list_length({})::BIGINT", lambda x: ve.cast(ve.list_length(x), I64), "list"),
    ("int", "list_sum({})", ve.list_sum, "list"),
    ("int", "({}).x", lambda x: ve.get_item("x", x), "struct"),
    ("int", "({})::BIGINT", lambda x: ve.cast(x, I64), "bool"),
    ("float", "({} * {})", ve.mul, "float float"),
    ("float", "({} / {})", ve.div, "float float"),
    ("float", "({} * 2 + 1)::DOUBLE", lambda x: ve.cast(x * 2 + 1, F64), "int"),
    ("text", "({}).label", lambda x: ve.get_item("label", x), "struct"),
    ("text", "coalesce({}, {})", ve.fill_null, "text word"),
    ("bool", "({} AND {})", ve.and_, "bool bool"),
    ("bool", "({} OR {})", ve.or_, "bool bool"),
    ("bool", "(NOT {})", ve.not_, "bool"),
    ("bool", "({} BETWEEN {} AND {})", ve.between, "int small int"),
    ("bool", "({} IN ({}))", ve.in_list, "int items"),
    ("bool", "({} LIKE {})", ve.like, "text pattern"),
    ("bool", "({} NOT LIKE {})", ve.not_like, "text pattern"),
    ("bool", "({} ILIKE {})", ve.ilike, "text pattern"),
    ("bool", "({} LIKE {})", ve.like, "text text"),
    ("bool", "list_contains({}, {})", ve.list_contains, "list small"),
]
for sign, compare in COMPARISONS.items():
    for kinds in ["int int", "int small", "float float", "text word", "bool bool", "list list"]:
        FORMS.append(("bool", f"({{}} {sign} {{}})", compare, kinds))
for kind in COLUMNS:
    FORMS += [
        ("bool", "({} IS NULL)", ve.is_null, kind),
        (kind, "if({}, {}, {})", ve.zip_, f"bool {kind} {kind}"),
        (kind, "(CASE WHEN {} THEN {} END)", lambda c, x: ve.case_when([(c, x)]), f"bool {kind}"),
    ]


def draw_literal(rng, kind):
    if kind == "items":
        items = [rng.randint(-9, 9) for _ in range(rng.randint(1, 5))]
        return ", ".join(map(str, items)), items
    if kind in ("word", "pattern"):
        text = rng.choice(WORDS if kind == "word" else PATTERNS)
        return quoted(text), text
    number = rng.randint(-9, 9) if kind == "small" else rng.choice([-3, -1, 2, 7])
    return f"({number})", number


def draw(rng, kind, depth):
    """Gives the text and the expression."""
    if kind not in COLUMNS:
        return draw_literal(rng, kind)
    if depth == 0 or rng.random() < 0.25:
        name = rng.choice(COLUMNS[kind])
        return f'"{name}"', ve.column(name)
    return apply(rng, rng.choice([form for form in FORMS if form[0] == kind]), depth - 1)


def apply(rng, form, depth):
    _, text, function, kinds = form
    texts, expressions = zip(*(draw(rng, kind, depth) for kind in kinds.split()), strict=True)
    return text.format(*texts), function(*expressions)


@pytest.fixture(scope="module")
def table():
    return make_table([])


def test_expressions_agree_with_vortex(table, tmp_path):
    files = list(write_files(table, tmp_path).items())
    theirs = vortex.array(table.to_struct_array().combine_chunks())
    for seed in seeds(3 * len(FORMS)):
        rng = random.Random(seed)
        text, expression = apply(rng, FORMS[seed % len(FORMS)], rng.randint(0, 3))
        name, file = rng.choice(files)
        expected = pa.chunked_array([theirs.apply(expression).to_arrow_array()])
        check_query(file, text, expected, f"seed {seed}, {name}: {text}")
