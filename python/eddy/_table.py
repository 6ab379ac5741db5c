"""What files, scans and tables of text have in common."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from ._array import Array
from ._arrow import ArrowArrayExportable, ArrowField
from ._schema import Schema
from ._show import show_value

_ROWS_SHOWN = 10
_COLUMNS_SHOWN = 50
_LONGEST_CELL = 60


class Table:
    """Rows under a schema, which can be read any number of times."""

    __slots__ = ()

    @property
    def schema(self) -> Schema:
        raise NotImplementedError

    def to_arrow(self) -> Any:
        """Reads all the rows into a `pyarrow.Table`."""
        import pyarrow as pa

        batches = list(map(pa.record_batch, self._arrow_batches()))
        return pa.Table.from_batches(batches, None if batches else pa.schema(self.schema))

    def to_pandas(self, **options: Any) -> Any:
        """Reads all the rows into a frame. The options are those of `pyarrow.Table.to_pandas()`.

        A frame that was written gets its index and its dtypes back.
        """
        return self._with_plain_strings().to_arrow().to_pandas(**options)

    def _arrow_batches(self) -> Iterator[ArrowArrayExportable]:
        raise NotImplementedError

    def _first_rows(self, count: int) -> tuple[Iterable[Array], str]:
        """Batches that are cheap to get, and a note if they may not be the first `count` rows."""
        raise NotImplementedError

    def _with_plain_strings(self) -> Table:
        """pandas cannot sort, group or mask Arrow's views."""
        return self

    def _has_views(self) -> bool:
        return ArrowField.of(self.schema).has_format("vu", "vz")

    def _show(self, title: str) -> str:
        """HTML for a notebook. It shows an error in the rows, and does not raise it."""
        fields = list(self.schema)[:_COLUMNS_SHOWN]
        rows: list[list[str]] = []
        try:
            batches, note = self._first_rows(_ROWS_SHOWN)
            for batch in batches:
                columns = (batch[:_ROWS_SHOWN][field.name].to_pylist() for field in fields)
                rows += [list(map(_cell, row)) for row in zip(*columns, strict=True)]
                if len(rows) >= _ROWS_SHOWN:
                    break
        except (ArithmeticError, LookupError, OSError, ValueError) as error:
            note = f"{type(error).__name__}: {error}"
        if len(self.schema) > len(fields):
            title += f", of which the first {len(fields)} are shown"
        head = _row("th", (field.name for field in fields))
        head += _row("td", (_cell(str(field.dtype)) for field in fields))
        body = "".join(_row("td", row) for row in itertools.islice(rows, _ROWS_SHOWN))
        return (
            # The classes keep Jupyter from reading text between dollar signs as TeX.
            f'<div class="tex2jax_ignore mathjax_ignore">{_element("p", title)}'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
            f"{_element('p', note) if note else ''}</div>"
        )


def _cell(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, str) and value.isprintable() and value != "null":
        return value if len(value) <= _LONGEST_CELL else value[: _LONGEST_CELL - 3] + "..."
    return show_value(value)


def _element(tag: str, text: str) -> str:
    import html  # Slow to import, and seldom needed.

    return f"<{tag}>{html.escape(text)}</{tag}>"


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"
