"""Compressed columnar arrays, lazy compute over them, and the Vortex file format.

Data enters and leaves through Arrow's PyCapsule interface, so pyarrow, Polars, DuckDB and pandas
can all be used with it, and none of them is needed.
"""

from . import _core
from ._array import Array, Validity, array
from ._core import FormatError, UnsupportedError
from ._dtype import DType, Field, Schema
from ._file import File, open
from ._ipc import IpcStream, read_ipc, write_ipc
from ._metadata import ColumnReport, Finding, Statistics, StorageNode
from ._scan import Scan
from ._write import Writer, Written, write

__all__ = [
    "Array",
    "ColumnReport",
    "DType",
    "Field",
    "File",
    "Finding",
    "FormatError",
    "IpcStream",
    "Scan",
    "Schema",
    "Statistics",
    "StorageNode",
    "UnsupportedError",
    "Validity",
    "Writer",
    "Written",
    "array",
    "counters",
    "isa",
    "open",
    "read_ipc",
    "write",
    "write_ipc",
]
__version__ = _core.VERSION


def counters() -> dict[str, int]:
    """The work that this process has finished so far, by kind. A count never decreases."""
    return _core.counters()


def isa() -> str:
    """The instruction set in use: "baseline", "avx2", "avx512" or "neon".

    The environment variable EDDY_ISA caps it, if set before the import.
    """
    return _core.isa()
