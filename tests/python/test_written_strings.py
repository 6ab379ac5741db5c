"""Vortex filters FSST and OnPair by comparing codes, so we must parse exactly as it does."""

import random

import eddy
import pyarrow as pa
import pytest

vortex = pytest.importorskip("vortex")


def make_values(kind, count):
    rng = random.Random(count)
    if kind == "text":
        words = ["".join(rng.choices("abcdeé日 ", k=rng.randint(1, 9))) for _ in range(150)]
        empty = ""
    else:
        alphabet = [0] * 200 + [255] * 50 + list(range(256))
        words = [bytes(rng.choices(alphabet, k=rng.randint(1, 9))) for _ in range(150)]
        empty = b""
    # Cutting rows short leaves parts of tokens at their ends.
    rows = [empty.join(rng.choices(words, k=7))[: rng.randint(0, 40)] for _ in range(count)]
    return [None if rng.random() < 0.05 else row for row in rows]


@pytest.mark.parametrize("kind", ["text", "binary"])
@pytest.mark.parametrize(
    ("count", "options", "encoding"),
    [
        (600, {}, b"vortex.fsst"),
        (5000, {}, b"vortex.onpair"),
        (5000, {"oldest_reader": "0.36"}, b"vortex.fsst"),
        (150, {"compact": True}, b"vortex.zstd"),
    ],
)
def test_vortex_finds_every_equal_row(tmp_path, kind, count, options, encoding):
    values = make_values(kind, count)
    path = tmp_path / "strings.vortex"
    eddy.write(pa.table({"s": values, "row": range(count)}), path, **options)
    assert encoding in path.read_bytes()

    file = vortex.open(str(path))
    assert file.to_arrow().read_all()["s"].to_pylist() == values
    for wanted in [value for value in values[:: count // 50] if value is not None]:
        found = file.to_arrow(["row"], expr=vortex.expr.column("s") == wanted).read_all()
        assert found["row"].to_pylist() == [
            row for row, value in enumerate(values) if value == wanted
        ]
