"""Reads files with whatever release of Vortex is installed. It needs only that and pyarrow.

As a script it takes a folder, and for each NAME.vortex compares the rows with NAME.arrow, and those
that pass random filters with what pyarrow gives.
"""

import operator
import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import vortex
from support import assert_same
from vortex import expr

COMPARISONS = [
    (operator.eq, pc.equal),
    (operator.eq, pc.equal),
    (operator.ne, pc.not_equal),
    (operator.lt, pc.less),
    (operator.le, pc.less_equal),
    (operator.gt, pc.greater),
    (operator.ge, pc.greater_equal),
]


def read(path, columns=None, where=None):
    return vortex.open(str(path)).to_arrow(columns, expr=where).read_all()


def literal_type(type):
    """Vortex's dtype for a column that every release can compare with a literal, or None."""
    if pa.types.is_string(type) or pa.types.is_large_string(type):
        return vortex.utf8(nullable=True)
    if pa.types.is_binary(type):
        return vortex.binary(nullable=True)
    if pa.types.is_signed_integer(type):
        return vortex.int_(type.bit_width, nullable=True)
    if pa.types.is_unsigned_integer(type):
        return vortex.uint(type.bit_width, nullable=True)
    return vortex.float_(64, nullable=True) if type == pa.float64() else None


def is_filterable(column):
    """Vortex orders NaN and the two zeros otherwise than pyarrow does."""
    if literal_type(column.type) is None or column.null_count == len(column):
        return False
    if not pa.types.is_floating(column.type):
        return True
    return not pc.any(pc.or_(pc.is_nan(column), pc.equal(column, 0))).as_py()


def random_test(rng, table, name):
    values = table[name].drop_null()
    value = values[rng.randrange(len(values))].as_py()
    if isinstance(value, str | bytes) and rng.random() < 0.2:
        value = value[: len(value) // 2]
    if isinstance(value, int):
        value = min(value, 2**63 - 1)  # Its Python binding takes no more.
    theirs, ours = rng.choice(COMPARISONS)
    where = theirs(expr.column(name), expr.literal(literal_type(values.type), value))
    return where, ours(table[name], pa.scalar(value, values.type))


def check_filters(path, table, count):
    """Each of the first filters is on another column, so enough of them leave none out."""
    rng = random.Random(path.name)
    names = [name for name in table.column_names if is_filterable(table[name])]
    rng.shuffle(names)
    for index in range(count if names else 0):
        name = names[index % len(names)]
        where, truth = random_test(rng, table, name)
        # Release 0.36 gets an empty range on one column wrong, in its own files too.
        other_name = rng.choice(names)
        if index % 3 == 2 and other_name != name:
            other_where, other = random_test(rng, table, other_name)
            both = rng.random() < 0.5
            where = where & other_where if both else where | other_where
            truth = (pc.and_kleene if both else pc.or_kleene)(truth, other)
        shown = sorted({name, names[0]})
        try:
            assert_same(read(path, shown, where), table.select(shown).filter(truth))
        except BaseException as error:
            error.add_note(f"{path}: {str(where)[:900]}")
            raise


if __name__ == "__main__":
    for file in sorted(Path(sys.argv[1]).glob("*.vortex")):
        print(file.name, flush=True)
        twin = pa.ipc.open_file(file.with_suffix(".arrow")).read_all()
        assert_same(read(file), twin)
        check_filters(file, twin, 60)
