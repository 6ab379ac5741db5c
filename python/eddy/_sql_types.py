"""Types as SQL spells them, for the parts of the library that take them as text."""

from __future__ import annotations

from . import _core
from ._dtype import DType, TypeLike, to_dtype

# Other types without children print as SQL spells them.
_NAMES = {
    "time(us)": "TIME",
    "time(ns)": "TIME_NS",
    "timestamp(s)": "TIMESTAMP_S",
    "timestamp(ms)": "TIMESTAMP_MS",
    "timestamp(us)": "TIMESTAMP",
    "timestamp(ns)": "TIMESTAMP_NS",
    "timestamp(us, UTC)": "TIMESTAMPTZ",
    "duration(us)": "INTERVAL",
}


def sql_name(dtype: TypeLike) -> str:
    """Names go through a DType too, since "int8" and "float" mean other types in SQL."""
    return _spell(to_dtype(dtype).with_nullable(False))


def _spell(dtype: DType) -> str:
    text, element = str(dtype), dtype.element
    if dtype.kind == "struct":
        fields = (f"{_quoted(name)} {sql_name(field)}" for name, field in dtype.fields)
        return f"STRUCT({', '.join(fields)})"
    if element is not None and dtype.kind == "map":
        return f"MAP({', '.join(sql_name(field.dtype) for field in element.fields)})"
    if element is not None and dtype.kind == "list":
        return f"{sql_name(element)}[]"
    if element is not None and dtype.kind == "fixed_size_list":
        size = text.removesuffix(")").rpartition(" ")[2]
        return f"{sql_name(element)}[{size}]"
    name = _NAMES.get(text, text)
    try:
        if DType(_core.dtype_parse(name)) == dtype:
            return name
    except ValueError:
        pass
    raise TypeError(f"only a type that SQL has a name for will do here, and {dtype} has none")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
