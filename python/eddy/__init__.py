"""Compressed columnar arrays, lazy compute over them, and the Vortex file format.

Data enters and leaves through Arrow's PyCapsule interface, so pyarrow, Polars, DuckDB and pandas
can all be used with it, and none of them is needed.
"""

import atexit as _atexit

from . import _core
from ._accumulator import Accumulator
from ._array import Array, Validity, array, concatenate
from ._bound import Bound
from ._core import FormatError, UnsupportedError
from ._dtype import DType, Field, dtype
from ._expr import Expr, col, lit, sql
from ._file import File, open
from ._functions import call, coalesce, count, list_value, struct, when, where
from ._ipc import IpcStream, read_ipc, write_ipc
from ._metadata import ColumnReport, Finding, Statistics, StorageNode
from ._scan import Scan
from ._schema import Schema
from ._text import TextTable, read_csv, read_json
from ._write import Writer, Written, write

__all__ = [
    "Accumulator",
    "Array",
    "Bound",
    "ColumnReport",
    "DType",
    "Expr",
    "Field",
    "File",
    "Finding",
    "FormatError",
    "IpcStream",
    "Scan",
    "Schema",
    "Statistics",
    "StorageNode",
    "TextTable",
    "UnsupportedError",
    "Validity",
    "Writer",
    "Written",
    "array",
    "call",
    "coalesce",
    "col",
    "concatenate",
    "count",
    "counters",
    "dtype",
    "isa",
    "list_value",
    "lit",
    "open",
    "read_csv",
    "read_ipc",
    "read_json",
    "sql",
    "struct",
    "trim_memory",
    "when",
    "where",
    "write",
    "write_ipc",
]
__version__ = _core.VERSION

_atexit.register(_core.begin_exit)


def counters() -> dict[str, int]:
    """The work that this process has finished so far, by kind. A count never decreases."""
    return _core.counters()


def isa() -> str:
    """The instruction set in use: "baseline", "avx2", "avx512" or "neon".

    The environment variable EDDY_ISA caps it, if set before the import.
    """
    return _core.isa()


def trim_memory() -> None:
    """Gives the memory that Eddy keeps for reuse back to the system."""
    _core.trim_memory()
