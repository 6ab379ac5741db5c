"""Short text for values and arrays, for a person to read."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from . import _core
from ._read import to_list

_MAX_VALUE = 60
_ROWS_AT_EACH_END = 5


def show_value(value: Any) -> str:
    if isinstance(value, (str, bytes)):
        text = repr(value[:_MAX_VALUE])
    elif isinstance(value, dict):
        text = "{" + _show_all(f"{key!r}: {show_value(item)}" for key, item in value.items()) + "}"
    elif isinstance(value, (list, tuple)):
        text = f"[{_show_all(map(show_value, value))}]"
    else:
        text = str(value)
    return text if len(text) <= _MAX_VALUE else text[: _MAX_VALUE - 3] + "..."


def _show_all(items: Iterable[str]) -> str:
    return ", ".join(itertools.islice(items, _MAX_VALUE // len(", ")))


def show_rows(array: _core.ArrayHandle) -> str:
    """Computes only the rows at the two ends, and does not raise if they fail."""

    def shown(start: int, stop: int) -> Iterable[str]:
        return map(show_value, to_list(_core.array_slice(array, start, stop)))

    length = _core.array_length(array)
    try:
        if length <= 2 * _ROWS_AT_EACH_END:
            rows = list(shown(0, length))
        else:
            rows = [*shown(0, _ROWS_AT_EACH_END), "...", *shown(length - _ROWS_AT_EACH_END, length)]
    except (ArithmeticError, LookupError, ValueError) as error:
        return f"{type(error).__name__}: {error}"
    return f"[{', '.join(rows)}]"
