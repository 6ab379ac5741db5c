"""Reading tables from CSV and JSON."""

from __future__ import annotations

import contextlib
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _core
from ._array import Array
from ._arrow import Batch, strings_code
from ._dtype import DType, TypeLike
from ._filesystems import adapt
from ._options import at_least, size_or_default, thread_count
from ._schema import Schema
from ._sinks import write_all
from ._sources import HostSource, Readable, Source, check_binary, from_file, is_seekable
from ._sql_types import sql_name
from ._table import Table
from ._urls import Storage, StorageOptions, locate, scheme_of

Encoding: TypeAlias = Literal["utf-8", "utf-16le", "utf-16be", "windows-1252"] | None
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"] | None

# The C API's enumerations, in order.
_ENCODINGS = (None, "utf-8", "utf-16le", "utf-16be", "windows-1252")
_DATE_ORDERS = (None, "dmy", "mdy", "ymd")
_CHOICES = (None, True, False)
_DETECT = b"\0"

# The library's messages name the command's flags.
_FLAG = (
    r"(?<!\S)--(no-)?(delimiter|quote|escape|decimal-mark|date-order|header|skip-rows|trim|pad-rows"
    r"|keep-empty-rows|all-text|null-value|column-type|encoding|max-row-bytes)"
    r"(?: ([.,]|dmy|mdy|ymd|windows-1252)(?!\w))?"
)


class TextOptions(NamedTuple):
    """The C API's eddy_text_reader_options, in the order that the extension reads them."""

    is_json: bool
    threads: int
    types: tuple[tuple[str, str], ...]
    encoding: int
    max_row_bytes: int
    delimiter: bytes = _DETECT
    quote: bytes = _DETECT
    no_quote: bool = False
    escape: bytes = _DETECT
    decimal_mark: bytes = _DETECT
    date_order: int = 0
    header: int = 0
    skip_rows: int = -1
    keep_empty_rows: int = 0
    trim: int = 0
    pad_rows: bool = False
    all_text: bool = False
    null_values: tuple[bytes, ...] | None = None


def read_csv(
    source: Source | Readable,
    *,
    delimiter: str | None = None,
    quote: str | None = None,
    escape: str | None = None,
    decimal_mark: str | None = None,
    date_order: DateOrder = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    keep_empty_rows: bool | None = None,
    trim: bool | None = None,
    pad_rows: bool = False,
    all_text: bool = False,
    null_values: str | Iterable[str] | None = None,
    column_types: Mapping[str, TypeLike] | None = None,
    encoding: Encoding = None,
    max_row_bytes: int | None = None,
    threads: int | None = None,
    filesystem: Any = None,
    storage_options: StorageOptions = None,
) -> TextTable:
    """Opens CSV from a path, a URL, bytes or a binary file, and detects whatever is left as None.

    Each column gets a type that holds all of its values exactly, which takes a pass over the text.

    quote: "" makes quotes characters like any other.
    skip_rows: how many lines come before the table.
    keep_empty_rows: whether a row of nothing but delimiters is a row of nulls, or is skipped.
    trim: whether spaces around a field without quotes are dropped.
    pad_rows: fills a short row with nulls, in place of failing.
    all_text: every column that is not in `column_types` is text.
    null_values: these and the empty field are the only spellings of null; [] leaves just that.
    column_types: types by column, in any form that `eddy.dtype()` takes.
    """
    nulls = [null_values] if isinstance(null_values, str) else null_values
    options = _common_options(False, threads, column_types, encoding, max_row_bytes)._replace(
        delimiter=_character("delimiter", delimiter),
        quote=_character("quote", quote or None),
        no_quote=quote == "",
        escape=_character("escape", escape),
        decimal_mark=_character("decimal_mark", decimal_mark),
        date_order=_choice("date_order", date_order, _DATE_ORDERS),
        header=_choice("header", header, _CHOICES),
        skip_rows=-1 if skip_rows is None else at_least("skip_rows", skip_rows, 0),
        keep_empty_rows=_choice("keep_empty_rows", keep_empty_rows, _CHOICES),
        trim=_choice("trim", trim, _CHOICES),
        pad_rows=pad_rows,
        all_text=all_text,
        null_values=None if nulls is None else tuple(map(str.encode, nulls)),
    )
    return TextTable(*_locate(source, filesystem, storage_options), options)


def read_json(
    source: Source | Readable,
    *,
    column_types: Mapping[str, TypeLike] | None = None,
    encoding: Encoding = None,
    max_row_bytes: int | None = None,
    threads: int | None = None,
    filesystem: Any = None,
    storage_options: StorageOptions = None,
) -> TextTable:
    """Opens JSON Lines, or one JSON array of objects. The arguments are those of `read_csv()`."""
    options = _common_options(True, threads, column_types, encoding, max_row_bytes)
    return TextTable(*_locate(source, filesystem, storage_options), options)


class TextTable(Table):
    """The rows of CSV or JSON, as an Arrow stream. Each use is a new pass over the text."""

    __slots__ = ("_description", "_dtype", "_options", "_source", "_storage", "_unread")

    def __init__(
        self, source: bytes | HostSource, storage: Storage | None, options: TextOptions
    ) -> None:
        self._source = source
        self._storage = storage
        self._options = options
        with _naming_keywords():
            reading = _core.text_start(source, options, storage)
        self._dtype = _core.text_dtype(reading)
        self._description = _to_keywords(_core.text_describe(reading))
        self._unread = {os.getpid(): reading}  # A forked process starts afresh.

    @property
    def schema(self) -> Schema:
        """The columns' names and types."""
        return Schema(self._dtype, DType(self._dtype).__arrow_c_schema__)

    def explain(self) -> str:
        """Says what was detected: the form of the text, and the columns' types."""
        return self._description

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.export_arrays(self._dtype, self._arrays())

    def __iter__(self) -> Iterator[Array]:
        """Each batch as an array of structs."""
        return map(Array, self._arrays())

    def __repr__(self) -> str:
        return f"<eddy.TextTable of {', '.join(self.schema.names)}>"

    def _repr_html_(self) -> str:
        return self._show(f"eddy.TextTable, {len(self.schema)} columns")

    def _arrow_batches(self) -> Iterator[Batch]:
        plain = strings_code("plain")
        return (Batch(_core.export_array(array, plain)) for array in self._arrays())

    def _first_rows(self, count: int) -> tuple[Iterable[Array], str]:
        return self, ""

    # A pass starts at its first batch, since some consumers ask for a stream only for its schema.
    def _arrays(self) -> Iterator[_core.ArrayHandle]:
        reading = self._unread.pop(os.getpid(), None)
        if reading is None:
            reading = _core.text_start(self._source, self._options, self._storage)
            if not _core.dtype_equal(_core.text_dtype(reading), self._dtype):
                raise ValueError("the text's columns have changed since it was opened")
        with _naming_keywords():
            while (batch := _core.text_next(reading)) is not None:
                yield batch


def _to_keywords(message: str) -> str:
    def keyword(flag: re.Match[str]) -> str:
        is_negated, name, value = flag.groups()
        name = name.replace("-", "_") + ("s" if name in ("null-value", "column-type") else "")
        if is_negated:
            return 'quote=""' if name == "quote" else f"{name}=False"
        if value:
            return f'{name}="{value}"'
        is_switch = name in ("header", "trim", "pad_rows", "keep_empty_rows", "all_text")
        return f"{name}=True" if is_switch else f"{name}="

    return re.sub(_FLAG, keyword, message)


@contextlib.contextmanager
def _naming_keywords() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (_to_keywords(error.args[0]),)
        raise


def _locate(
    source: Any, filesystem: Any, storage_options: StorageOptions
) -> tuple[bytes | HostSource, Storage | None]:
    """An absolute path or a URL, or else a source that Python reads."""
    if filesystem is None and not isinstance(source, (str, os.PathLike)):
        return _from_contents(source), None
    [path], filesystem, storage = locate([os.fsdecode(source)], filesystem, storage_options)
    if filesystem is not None:
        system = adapt(filesystem)
        return system.source(system.normalize(path)), None
    return os.fsencode(path if scheme_of(path) else os.path.join(os.getcwd(), path)), storage


def _from_contents(source: Any) -> HostSource:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return from_file(io.BytesIO(source))
    if not hasattr(source, "read"):
        raise TypeError(f"expected a path, bytes or a binary file, not {type(source).__name__}")
    check_binary(source)
    # The text is read more than once, and a compressed file starts over at each backward seek.
    is_compressed = type(source).__module__.split(".")[0] in ("gzip", "bz2", "lzma", "zipfile")
    return from_file(source if is_seekable(source) and not is_compressed else _spool(source))


def _spool(stream: Readable) -> Any:
    import tempfile  # Slow to import, and seldom needed.

    copy = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (It lasts as long as the table.)
    while piece := stream.read(1 << 20):
        write_all(copy, piece)
    return copy


def _common_options(
    is_json: bool,
    threads: int | None,
    types: Mapping[str, TypeLike] | None,
    encoding: Encoding,
    max_row_bytes: int | None,
) -> TextOptions:
    return TextOptions(
        is_json,
        thread_count(threads),
        tuple((name, sql_name(dtype)) for name, dtype in (types or {}).items()),
        _choice("encoding", encoding, _ENCODINGS),
        size_or_default("max_row_bytes", max_row_bytes),
    )


def _choice(name: str, value: object, choices: tuple[object, ...]) -> int:
    if not any(value == choice and type(value) is type(choice) for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def _character(name: str, value: str | None) -> bytes:
    if value is None:
        return _DETECT
    if not isinstance(value, str) or len(value) != 1 or not "\0" < value <= "\x7f":
        raise ValueError(f"{name} must be one ASCII character, not {value!r}")
    return value.encode()
