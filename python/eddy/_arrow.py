"""Arrow's PyCapsule interface, from the consumer's side."""

from __future__ import annotations

import functools
import sys
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from . import _core


class ArrowArrayExportable(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class ArrowStreamExportable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowSchemaExportable(Protocol):
    def __arrow_c_schema__(self) -> object: ...


ArrowData: TypeAlias = ArrowArrayExportable | ArrowStreamExportable
Strings: TypeAlias = Literal["plain", "view"] | None

_STRINGS = {None: 0, "plain": 1, "view": 2}


class Batch:
    """The capsules of a schema and an array, for one consumer."""

    __slots__ = ("_capsules",)

    def __init__(self, capsules: tuple[object, object]) -> None:
        self._capsules = capsules

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._capsules


class ArrowField(NamedTuple):
    """A field of the Arrow C data interface. Its metadata is keys and values in turn."""

    format: str
    name: str
    metadata: list[bytes]
    children: list[ArrowField]
    dictionary: ArrowField | None

    @staticmethod
    def of(schema: Any) -> ArrowField:
        return _to_field(_core.describe_schema(schema.__arrow_c_schema__()))

    def has_format(self, *formats: str) -> bool:
        """Whether it or anything within it has one of these."""
        within = self.children if self.dictionary is None else [self.dictionary]
        return self.format in formats or any(field.has_format(*formats) for field in within)


def _to_field(parts: tuple[Any, ...]) -> ArrowField:
    format, name, metadata, children, dictionary = parts
    values = None if dictionary is None else _to_field(dictionary)
    return ArrowField(format, name, metadata, list(map(_to_field, children)), values)


def is_instance(data: object, module: str, name: str) -> bool:
    """Imports nothing: an object of a library's class shows that the library is loaded."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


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


@functools.cache
def strings_code(strings: Strings) -> int:
    """The C API's eddy_strings."""
    if strings not in _STRINGS:
        raise ValueError(f'strings must be "plain", "view" or None, not {strings!r}')
    return _STRINGS[strings]
