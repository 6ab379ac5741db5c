"""What a release has made public keeps working. surface.txt may gain lines, and lines arguments."""

import inspect
from pathlib import Path

import eddy
import pytest

import surface

RECORDED = Path(__file__).with_name("surface.txt").read_text().splitlines()


def by_name(lines):
    return {line.partition("(")[0]: line for line in lines}


def signature_of(line):
    _, opening, rest = line.partition("(")
    return inspect.signature(eval(f"lambda {rest[:-1]}: None")) if opening else None


def is_compatible(old_line, new_line):
    """Whether every call that fitted the old signature means the same with the new."""
    old, new = signature_of(old_line), signature_of(new_line)
    if old is None or new is None:
        return old is new

    def positional(signature):
        return [p for p in signature.parameters.values() if p.kind <= p.VAR_POSITIONAL]

    added = [p for name, p in new.parameters.items() if name not in old.parameters]
    return (
        positional(new)[: len(positional(old))] == positional(old)
        and all(new.parameters.get(name) == p for name, p in old.parameters.items())
        and all(p.default is not p.empty or p.kind == p.VAR_KEYWORD for p in added)
    )


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("f(a, b=1, *, c=2)", True),
        ("f(a, b=1, d=0, *, e=0, c=2)", True),
        ("f(a, d=0, b=1, *, c=2)", False),
        ("f(a, *, b=1, c=2)", False),
        ("f(a, b=1, *, c=3)", False),
        ("f(a, b=1, *, c=2, d)", False),
        ("f(x, b=1, *, c=2)", False),
        ("f(a, b=1)", False),
        ("f", False),
    ],
)
def test_what_counts_as_compatible(new, expected):
    assert is_compatible("f(a, b=1, *, c=2)", new) is expected


def test_nothing_is_lost_or_changed():
    present = by_name(surface.lines())
    for name, line in by_name(RECORDED).items():
        assert name in present, f"{name} is gone"
        assert is_compatible(line, present[name]), f"{line} has become {present[name]}"


def test_nothing_is_public_by_accident():
    unrecorded = set(surface.lines()) - set(RECORDED)
    assert not unrecorded, "hide these, or add them to surface.txt to keep them for good"
    assert {name for name in dir(eddy) if name[0] != "_"} - {"ray"} == set(eddy.__all__)


@pytest.mark.parametrize(
    ("kind", "maker"), [(eddy.Array, "array"), (eddy.DType, "dtype"), (eddy.File, "open")]
)
def test_calling_a_class_names_the_function_to_use(kind, maker):
    with pytest.raises(TypeError, match=rf"eddy\.{maker}\(\)"):
        kind("i32")
