"""Whatever can be written, as a schema and the Arrow data to append."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from . import _core
from ._array import Array, Column, array
from ._arrow import ArrowData, ArrowSchemaExportable, Batch, is_arrow, is_instance
from ._table import Table

# A lazy or compressed array is computed this many rows at a time.
_SLICE_ROWS = 1 << 17


class LazyFrame(Protocol):
    def collect_schema(self) -> Any: ...


class Dataset(Protocol):
    def to_batches(self) -> Any: ...


Data: TypeAlias = ArrowData | LazyFrame | Dataset | Mapping[str, Column] | Iterable[ArrowData]


class Parts(NamedTuple):
    """The schema must be asked for, if at all, before the parts are read."""

    schema: Callable[[], ArrowSchemaExportable]
    parts: Iterable[ArrowData]


def to_parts(data: Any) -> Parts:
    """Python iterates wherever it can, since exceptions lose their classes in an Arrow stream."""
    if isinstance(data, Table):
        return Parts(lambda: data.schema, data._arrow_batches())
    if isinstance(data, Mapping):
        data = array(data)
    if isinstance(data, Array):
        starts = range(0, max(len(data), 1), _SLICE_ROWS)
        slices = (data[start : start + _SLICE_ROWS] for start in starts)
        return Parts(lambda: _Schema(data[:1].__arrow_c_array__()[0]), slices)
    if is_instance(data, "pandas", "Series"):
        data = data.to_frame("value" if data.name is None else data.name)
    if is_instance(data, "pandas", "DataFrame"):
        data = _from_pandas(data)
    if is_instance(data, "polars", "LazyFrame"):
        return _from_lazy_frame(data)
    if is_instance(data, "pyarrow.dataset", "Dataset"):
        return Parts(lambda: data.schema, data.to_batches())
    if is_instance(data, "pyarrow.dataset", "Scanner"):
        data = data.to_reader()
    if is_instance(data, "pyarrow", "RecordBatchReader"):
        return Parts(lambda: data.schema, data)
    if hasattr(data, "__arrow_c_stream__"):
        stream = _Stream(data.__arrow_c_stream__())
        return Parts(lambda: _Schema(_core.stream_schema(stream.capsule)), [stream])
    if is_arrow(data):
        schema, rows = data.__arrow_c_array__()
        return Parts(lambda: _Schema(schema), [Batch((schema, rows))])
    if isinstance(data, Iterable) and not isinstance(data, (str, bytes)):
        return _from_iterable(data)
    raise _not_arrow(data)


def _from_pandas(frame: Any) -> Any:
    """Row numbers are left out. Any other index is stored, even a range, so rows keep labels."""
    import pyarrow as pa

    index = frame.index
    is_range = is_instance(index, "pandas", "RangeIndex")
    is_numbering = is_range and (index.start, index.step, index.name) == (0, 1, None)
    return pa.Table.from_pandas(frame, preserve_index=None if is_numbering else True)


def _from_lazy_frame(frame: Any) -> Parts:
    import polars as pl

    def parts() -> Iterable[ArrowData]:
        yield from frame.collect_batches()

    return Parts(lambda: to_parts(pl.DataFrame(schema=frame.collect_schema())).schema(), parts())


def _from_iterable(batches: Iterable[Any]) -> Parts:
    def parts_of(batch: object) -> Parts:
        if not is_arrow(batch):
            raise _not_arrow(batch)
        return to_parts(batch)

    def no_schema() -> ArrowSchemaExportable:
        raise ValueError("a file takes its schema from the first batch, and there is none")

    rest = map(parts_of, batches)
    first = next(rest, Parts(no_schema, []))
    return Parts(first.schema, itertools.chain(first.parts, (p for r in rest for p in r.parts)))


class _Schema:
    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __arrow_c_schema__(self) -> object:
        return self.capsule


class _Stream:
    """A stream that has been asked for, which some sources allow only once."""

    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.capsule


def _not_arrow(data: object) -> TypeError:
    return TypeError(
        "expected Arrow data (an object with __arrow_c_stream__ or __arrow_c_array__, such as"
        f" pyarrow.table() makes), a frame, a dict of columns, or an iterable of batches, not"
        f" {type(data).__name__}"
    )
