"""Logical types, and the many ways to spell them."""

from __future__ import annotations

import builtins
import datetime as dt
import enum
import operator
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._node import Node, list_of, struct_of

TypeLike: TypeAlias = Any
"""A DType, a name, a class, a type of Arrow or NumPy, `[element]` or `{"field": type}`."""

CAPSULE: type = type(_core.dtype_parse("bool"))  # The class of every handle.

_LAST_INTEGER_PTYPE = 7

# Arrow's formats for classes, and for the names that Python's libraries use otherwise than SQL.
_FORMATS: dict[object, str] = {
    bool: "b",
    int: "l",
    float: "g",
    str: "u",
    bytes: "z",
    type(None): "n",
    dt.date: "tdD",
    dt.time: "ttu",
    dt.datetime: "tsu:",
    dt.timedelta: "tDu",
    "int": "l",
    "int8": "c",
    "float": "g",
    "float16": "e",
    "float32": "f",
    "float64": "g",
    "str": "u",
    "bytes": "z",
    "null": "n",
}


class Kind(enum.IntEnum):
    """The C API's eddy_kind."""

    NULL = 1
    BOOL = 2
    PRIMITIVE = 3
    DECIMAL = 4
    UTF8 = 5
    BINARY = 6
    STRUCT = 7
    LIST = 8
    EXTENSION = 9
    FIXED_SIZE_LIST = 10
    VARIANT = 11
    UNION = 12
    MAP = 13


class Parts(NamedTuple):
    """What the C API's getters say of a dtype. Those that do not apply are zero or empty."""

    kind: int
    storage_kind: int
    nullable: bool
    ptype: int
    scale: int
    extension_id: str
    temporal: int
    unit: int
    zone: str

    @staticmethod
    def of(dtype: _core.DTypeHandle) -> Parts:
        return Parts(*_core.dtype_parts(dtype))

    @property
    def is_integer(self) -> bool:
        return self.kind == Kind.PRIMITIVE and self.ptype <= _LAST_INTEGER_PTYPE


class DType:
    """A logical type. `eddy.dtype()` makes one.

    It prints as, say, `list(decimal(15,2)?)`, where `?` means nullable.
    """

    __slots__ = ("_handle",)

    def __init__(self, handle: _core.DTypeHandle, /) -> None:
        if type(handle) is not CAPSULE:
            raise TypeError("a DType is made by eddy.dtype(), and not by its class")
        self._handle = handle

    @property
    def kind(self) -> str:
        """Such as "bool", "primitive", "decimal", "utf8", "struct", "list" or "extension"."""
        return Kind(Parts.of(self._handle).kind).name.lower()

    @property
    def nullable(self) -> bool:
        """Whether a value may be null."""
        return Parts.of(self._handle).nullable

    @property
    def fields(self) -> list[Field]:
        """The fields of a struct or the alternatives of a union; for other types, none."""
        return [Field(name, DType(dtype)) for name, dtype in _core.dtype_fields(self._handle)]

    @property
    def element(self) -> DType | None:
        """The type of a list's elements or a map's entries; for other types, None."""
        element = _core.dtype_element(self._handle)
        return None if element is None else DType(element)

    def with_nullable(self, nullable: bool) -> DType:
        """The same type, nullable or not. Its fields and elements stay as they are."""
        return DType(_core.dtype_with_nullable(self._handle, nullable))

    def __arrow_c_schema__(self) -> object:
        return _core.export_dtype(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_dtype, (Node.of_dtype(self._handle),)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DType):
            return NotImplemented
        return _core.dtype_equal(self._handle, other._handle)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return _core.dtype_text(self._handle)

    def __repr__(self) -> str:
        return f"<eddy.DType {self}>"


def restore_dtype(node: Node) -> DType:
    return DType(node.to_dtype())


def dtype(type: TypeLike, /) -> DType:
    """The DType that `type` stands for. It is nullable, unless it is a DType or field that is not.

    It may be a name of Eddy, SQL or NumPy ("i32", "DECIMAL(15, 2)", "float32"), a class such as
    `int` or `datetime.date`, a type of Arrow or NumPy, `[element]` for a list, `(element, size)`
    for a fixed-size list, or `{"field": type}` for a struct.
    """
    if isinstance(type, DType):
        return type
    if isinstance(type, (str, builtins.type)) and type in _FORMATS:
        node = Node(_FORMATS[type])
    elif isinstance(type, str):
        return DType(_core.dtype_parse(type.removesuffix("?"))).with_nullable(True)
    elif hasattr(type, "__arrow_c_schema__"):
        return DType(_core.import_dtype(type.__arrow_c_schema__()))
    elif isinstance(type, list) and len(type) == 1:
        node = list_of(_node_of(type[0]))
    elif isinstance(type, tuple) and len(type) == 2:
        node = list_of(_node_of(type[0]), operator.index(type[1]))
    elif isinstance(type, dict):
        node = struct_of({name: _node_of(field) for name, field in type.items()})
    else:
        from ._numpy import type_of  # That module is built on this one.

        node = type_of(type)
    return DType(node.to_dtype())


to_dtype = dtype  # For functions that have an argument of that name.


def _node_of(type: TypeLike) -> Node:
    return Node.of_dtype(dtype(type)._handle)


class Field(NamedTuple):
    """A column, or a field of a struct."""

    name: str
    dtype: DType


def find_field(fields: list[Field], name: str) -> int:
    """The position of the first field of that name."""
    for index, field in enumerate(fields):
        if field.name == name:
            return index
    raise KeyError(name)
