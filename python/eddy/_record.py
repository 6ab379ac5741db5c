"""Results that are only named values."""

from __future__ import annotations

from typing import Any, NoReturn, dataclass_transform


@dataclass_transform()
class Record:
    """A frozen dataclass in effect, without the time that importing `dataclasses` takes.

    Unlike a named tuple, it can gain a field without breaking the code that uses it.
    """

    def __init__(self, *values: Any) -> None:
        vars(self).update(zip(type(self).__annotations__, values, strict=True))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"an eddy.{type(self).__name__} cannot be changed")

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"
