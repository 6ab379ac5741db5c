"""Files as pyarrow's datasets, which is also how DuckDB pushes work down to them."""

from __future__ import annotations

import errno
import functools
import threading
from collections.abc import Iterator
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs

from ._arrow_filters import parse, push_down
from ._duckdb import DuckDBSource, source_class
from ._file import File
from ._pushdown import to_where
from ._scanner import Layout, Rows, Scanner


def to_dataset(file: File, filter: Any = None) -> Dataset:
    return _dataset_class(source_class())(Rows(file, Layout(file), filter))


@functools.cache
def _dataset_class(duckdb_source: type | None) -> type[Dataset]:
    if duckdb_source is None:
        return Dataset
    return type("Dataset", (DuckDBSource, Dataset, duckdb_source), {"__module__": __name__})


class _Scannable:
    """The members that datasets and fragments share. The options are those of pyarrow's."""

    _rows: Rows

    def _scanner(self, *arguments: Any, **options: Any) -> Scanner:
        return Scanner(self._rows, *arguments, **options)

    def to_batches(self, *arguments: Any, **options: Any) -> Iterator[Any]:
        return self._scanner(*arguments, **options).to_batches()

    def to_table(self, *arguments: Any, **options: Any) -> Any:
        return self._scanner(*arguments, **options).to_table()

    def head(self, num_rows: int, *arguments: Any, **options: Any) -> Any:
        return self._scanner(*arguments, **options).head(num_rows)

    def take(self, indices: Any, *arguments: Any, **options: Any) -> Any:
        return self._scanner(*arguments, **options).take(indices)

    def count_rows(self, filter: Any = None, **options: Any) -> int:
        return self._scanner(filter=filter, **options).count_rows()

    def scanner(self, *arguments: Any, **options: Any) -> Scanner:
        return self._scanner(*arguments, **options)


class Fragment(_Scannable):
    """A range of a dataset's rows, which can be scanned apart from the others, and pickled."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self.physical_schema = rows.schema
        self.partition_expression = ds.scalar(True)

    def _scanner(self, schema: Any = None, *arguments: Any, **options: Any) -> Scanner:
        if schema is not None and schema != self.physical_schema:
            raise NotImplementedError("a fragment can be read only with its own schema")
        return super()._scanner(*arguments, **options)

    def head(self, num_rows: int, *arguments: Any, **options: Any) -> Any:
        return super().head(num_rows, None, *arguments, **options)

    def take(self, indices: Any, *arguments: Any, **options: Any) -> Any:
        return super().take(indices, None, *arguments, **options)


class Dataset(_Scannable, ds.UnionDataset):  # type: ignore[misc]
    """A file as a `pyarrow.dataset.Dataset`.

    pyarrow's C++ cannot call the methods here. So beneath them lies a real dataset with the same
    rows, which joins, sorts and `write_dataset()` read.
    """

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        system = pyarrow.fs.PyFileSystem(_Snapshot(rows))
        whole = ds.IpcFileFormat().make_fragment(_Snapshot.PATH, system)
        beneath = ds.FileSystemDataset([whole], rows.schema, whole.format, system)
        ds.UnionDataset.__init__(self, rows.schema, [beneath])

    def scanner(self, *arguments: Any, **options: Any) -> Any:
        # This is how write_dataset() asks, and it takes no scanner but pyarrow's own.
        if not arguments and options.keys() == {"use_threads"}:
            return self.children[0].scanner(**options)
        return self._scanner(*arguments, **options)

    def filter(self, expression: Any) -> Dataset:
        return type(self)(self._rows.filtered(expression))

    def get_fragments(self, filter: Any = None) -> Iterator[Fragment]:
        """Leaves out rows that statistics rule out. As in pyarrow, the rest are not filtered."""
        rows = self._rows
        where = None
        if (whole := rows.filtered(filter).filter) is not None:
            where = to_where(push_down(parse(whole), rows.layout.fields)[0])
        return (Fragment(rows._replace(part=part)) for part in rows.file.splits(where=where))

    def replace_schema(self, schema: Any) -> Any:
        return self if schema == self.schema else self.children[0].replace_schema(schema)

    def __reduce__(self) -> tuple[Any, ...]:
        return to_dataset, (self._rows.file, self._rows.filter)

    def __repr__(self) -> str:
        return f"<pyarrow Dataset of {self._rows.file!r}>"


def _refuse(*arguments: object) -> NoReturn:
    raise OSError(errno.EROFS, "a dataset's rows are not a file system")


class _Snapshot(pyarrow.fs.FileSystemHandler):  # type: ignore[misc]
    """Holds one Arrow file with all of the rows, which is made in memory when it is first read."""

    PATH = "eddy.arrow"

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._lock = threading.Lock()
        self._contents: Any = None

    def open_input_file(self, path: str) -> Any:
        with self._lock:
            if self._contents is None:
                table = Scanner(self._rows).to_table()
                sink = pa.BufferOutputStream()
                options = pa.ipc.IpcWriteOptions(unify_dictionaries=True)
                with pa.ipc.new_file(sink, table.schema, options=options) as writer:
                    writer.write_table(table)
                self._contents = sink.getvalue()
            return pa.BufferReader(self._contents)

    def get_type_name(self) -> str:
        return "eddy"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[Any]:
        return [pyarrow.fs.FileInfo(path, pyarrow.fs.FileType.File) for path in paths]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Snapshot, (self._rows,)

    open_input_stream = open_input_file
    get_file_info_selector = open_output_stream = open_append_stream = _refuse
    create_dir = delete_dir = delete_dir_contents = delete_root_dir_contents = _refuse
    delete_file = move = copy_file = _refuse
