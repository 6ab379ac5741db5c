"""The columns of a table, by name and by position."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from . import _core
from ._dtype import DType, Field, find_field


class Schema:
    """The columns of a file or a scan. `pyarrow.schema()` converts it."""

    __slots__ = ("_export", "_fields")

    def __init__(self, dtype: _core.DTypeHandle, export: Callable[[], object]) -> None:
        self._fields = DType(dtype).fields
        self._export = export

    @property
    def names(self) -> list[str]:
        """The columns' names, in order."""
        return [field.name for field in self._fields]

    def __arrow_c_schema__(self) -> object:
        return self._export()

    def __len__(self) -> int:
        return len(self._fields)

    def __iter__(self) -> Iterator[Field]:
        return iter(self._fields)

    def __contains__(self, item: object) -> bool:
        return item in (self.names if isinstance(item, str) else self._fields)

    def __getitem__(self, key: int | str) -> Field:
        """A column, by its position or its name."""
        return self._fields[find_field(self._fields, key) if isinstance(key, str) else key]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Schema):
            return NotImplemented
        return self._fields == other._fields

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {dtype}" for name, dtype in self._fields)
