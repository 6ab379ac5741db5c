"""Arrow's PyCapsule interface, from the consumer's side."""

from __future__ import annotations

from typing import Any, Literal, Protocol, TypeAlias

from . import _core


class ArrowArrayExportable(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class ArrowStreamExportable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


ArrowData: TypeAlias = ArrowArrayExportable | ArrowStreamExportable
Strings: TypeAlias = Literal["plain", "view"] | None

_STRINGS = {None: 0, "plain": 1, "view": 2}


def is_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_array__") or hasattr(data, "__arrow_c_stream__")


def import_arrow(data: object) -> _core.ArrayHandle:
    if hasattr(data, "__arrow_c_array__"):
        return _core.import_array(*data.__arrow_c_array__())
    if hasattr(data, "__arrow_c_stream__"):
        return _core.import_stream(data.__arrow_c_stream__())
    raise TypeError(
        "expected Arrow data (an object with __arrow_c_array__ or __arrow_c_stream__, such as"
        f" pyarrow.array() makes), not {type(data).__name__}"
    )


def strings_code(strings: Strings) -> int:
    """The C API's eddy_strings."""
    if strings not in _STRINGS:
        raise ValueError(f'strings must be "plain", "view" or None, not {strings!r}')
    return _STRINGS[strings]
