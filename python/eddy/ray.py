"""Vortex files in Ray Data: `read_vortex()` and `write_vortex()`."""

from __future__ import annotations

import copy
import functools
import inspect
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, Unpack

try:
    import pyarrow as pa
    import pyarrow.compute as pc
    import ray.data
    from ray.data._internal.object_extensions.arrow import raise_on_pickle_object_columns
    from ray.data.block import BlockAccessor, BlockMetadata
    from ray.data.expressions import BinaryExpr, Operation
    from ray.data.expressions import Expr as RayExpr
except ImportError as error:
    raise ImportError(
        f"eddy.ray needs Ray Data 2.61 or later ({error}): pip install 'ray[data]'", name=error.name
    ) from error

from . import _core
from ._expr import Expr, sql
from ._options import at_least
from ._ray_files import Catalog
from ._ray_reads import Plan, Request, Task
from ._ray_store import Store
from ._ray_writes import Attempt, Job
from ._write import WriteOptions

__all__ = ["read_vortex", "write_vortex"]

_Path: TypeAlias = str | os.PathLike[str]

_DRIVER_ONLY = "local://"  # Ray's mark for a path that only the driver's node has.


def __dir__() -> list[str]:
    return __all__  # Completion would otherwise offer all that is imported here.


def read_vortex(
    paths: _Path | Iterable[_Path],
    *,
    columns: Sequence[str] | None = None,
    where: Any = None,
    filesystem: Any = None,
    storage_options: Mapping[str, Any] | None = None,
    partitions: bool | None = None,
    expansion_limit: int | None = None,
    **ray_options: Any,
) -> ray.data.Dataset:
    """A dataset of Vortex files. It lists them and reads their footers now, and their rows later.

    paths: a path, a URL, a glob, a folder, or a list of those.
    columns: the names of the columns to read; by default, all.
    where: keeps the rows where it is true. SQL text, or an expression of Eddy, Ray or pyarrow,
        each by its own library's rules.
    filesystem, storage_options, partitions, expansion_limit: as in `eddy.open()`.
    ray_options: those of `ray.data.read_datasource()`, such as `override_num_blocks`,
        `concurrency`, and `num_cpus`, which is also how many threads a task uses.

    Ray pushes `select_columns()` and `filter(expr=...)` on the result down in the same way.
    """
    # read_datasource() would take a misspelt option in silence.
    known = inspect.signature(ray.data.read_datasource).parameters
    if unknown := ray_options.keys() - known.keys():
        raise TypeError(f"read_vortex() has no option {min(unknown)!r}")
    if not isinstance(where, str | Expr | RayExpr | pc.Expression | None):
        raise TypeError(f"where must be SQL text or an expression, not {type(where).__name__}")
    names, is_distributed = _to_paths([paths] if isinstance(paths, str | os.PathLike) else paths)
    own_where = sql(where) if isinstance(where, str) else where if isinstance(where, Expr) else None
    store, names = Store.of(names, filesystem, storage_options, expansion_limit)
    catalog = Catalog(names, store, partitions, own_where)

    request = Request.of(catalog.schema)
    if own_where is not None:
        request = request.filter(own_where)
    elif isinstance(where, RayExpr):
        request = _filter_as_ray(request, where)
    elif where is not None:
        request = request.filter_as_host(where, operator.methodcaller("filter", where))
    if columns is not None:
        request = request.select(_to_names("columns", columns))
    threads = _threads({**(ray_options.get("ray_remote_args") or {}), **ray_options})
    source = _VortexDatasource(Plan(catalog, request), threads, is_distributed)
    return ray.data.read_datasource(source, **ray_options)


def write_vortex(
    dataset: ray.data.Dataset,
    path: _Path,
    *,
    mode: str = "append",
    partition_cols: Sequence[str] | None = None,
    min_rows_per_file: int | None = None,
    max_rows_per_file: int | None = None,
    schema: Any = None,
    compact: bool = False,
    concurrency: int | None = None,
    ray_remote_args: Mapping[str, Any] | None = None,
    **options: Unpack[WriteOptions],
) -> list[str]:
    """Writes a dataset as Vortex files in the folder `path`, and gives their paths.

    No file appears until every task has succeeded, and a task that runs twice counts once.

    mode: what to do if the folder has files: "append", "overwrite", "error" or "ignore", or one of
        Ray's `SaveMode`s. An overwrite deletes only Vortex files.
    partition_cols: columns whose values name Hive partition folders, such as `year=2024`.
    min_rows_per_file: how many rows Ray should gather for each task.
    max_rows_per_file: a task starts a new file after so many rows.
    schema: an Arrow schema to cast each block to.
    concurrency, ray_remote_args: as in `Dataset.write_datasink()`. The `num_cpus` of the latter is
        also how many threads a task uses.
    compact, options: as in `eddy.write()`, including `filesystem` and `storage_options`.
    """
    if not isinstance(dataset, ray.data.Dataset):
        raise TypeError(f"expected a Ray dataset, not {type(dataset).__name__}")
    if min_rows_per_file is not None:
        at_least("min_rows_per_file", min_rows_per_file, 1)
    names, is_distributed = _to_paths([path])
    filesystem = options.pop("filesystem", None)
    store, (name,) = Store.of(names, filesystem, options.get("storage_options"))
    remote_args = dict(ray_remote_args or {})
    job = Job(
        name,
        store,
        mode=getattr(mode, "value", mode),
        partition_cols=_to_names("partition_cols", partition_cols or []),
        max_rows_per_file=max_rows_per_file,
        schema=schema,
        compact=compact,
        threads=_threads(remote_args),
        options=options,
        url=None if store.filesystem is filesystem else names[0],
    )
    if not job.start():
        return []
    sink = _VortexDatasink(job, min_rows_per_file, is_distributed)
    try:
        dataset.write_datasink(sink, ray_remote_args=remote_args, concurrency=concurrency)
        return job.commit(sink.attempts, _known_schema(dataset))
    except BaseException:  # Ray does not tell a sink of Ctrl-C.
        job.abandon()
        raise


class _VortexDatasource(ray.data.Datasource):  # type: ignore[misc]
    def __init__(self, plan: Plan, threads: int, is_distributed: bool) -> None:
        super().__init__()
        self._plan = plan
        self._threads = threads
        self._is_distributed = is_distributed
        self._projection_map: dict[str, str] | None = None

    def get_name(self) -> str:
        return "Vortex"

    @property
    def supports_distributed_reads(self) -> bool:
        return self._is_distributed

    def supports_projection_pushdown(self) -> bool:
        return True

    def supports_predicate_pushdown(self) -> bool:
        return True

    def apply_projection(self, projection_map: dict[str, str] | None) -> _VortexDatasource:
        if projection_map is None:
            return self
        source = self._with(self._plan.request.select(list(projection_map)))
        source._projection_map = dict(projection_map)
        return source

    def apply_predicate(self, predicate_expr: Any) -> _VortexDatasource:
        """Ray drops a filter that it has handed over, so all of it is applied here."""
        source = self._with(_filter_as_ray(self._plan.request, predicate_expr))
        earlier = self.get_current_predicate()
        source._predicate_expr = predicate_expr if earlier is None else earlier & predicate_expr
        return source

    def estimate_inmemory_data_size(self) -> int:
        return self._plan.size

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[Any]:
        schema = self._plan.request.schema
        return [
            ray.data.ReadTask(self._reader(task), _metadata(task), schema, per_task_row_limit)
            for task in self._plan.tasks(max(parallelism, 1))
        ]

    def _reader(self, task: Task) -> Callable[[], Iterator[Any]]:
        threads = self._threads  # The function must not hold `self`, which has all of the files.

        def read_vortex_rows() -> Iterator[Any]:
            for table in task.run(threads):
                raise_on_pickle_object_columns(table)
                # Ray keeps the row count of a block without columns in its own way.
                yield table if table.num_columns else BlockAccessor.for_block(table).select([])

        return read_vortex_rows

    def _with(self, request: Request) -> _VortexDatasource:
        source = copy.copy(self)
        source._plan = Plan(self._plan.catalog, request)
        return source


class _VortexDatasink(ray.data.Datasink):  # type: ignore[misc]
    def __init__(self, job: Job, min_rows: int | None, is_distributed: bool) -> None:
        self._job = job
        self._min_rows = min_rows
        self._is_distributed = is_distributed
        self.attempts: list[Attempt] = []

    @property
    def supports_distributed_writes(self) -> bool:
        return self._is_distributed

    @property
    def min_rows_per_write(self) -> int | None:
        return self._min_rows

    def write(self, blocks: Iterable[Any], ctx: Any) -> Any:
        tables = (BlockAccessor.for_block(block).to_arrow() for block in blocks)
        return self._job.stage(ctx.task_idx, tables)

    def on_write_complete(self, write_result: Any) -> None:
        self.attempts = list(write_result.write_returns)


def _metadata(task: Task) -> Any:
    members = (piece.member for piece in task.pieces)
    files = [_core.redact_path(member.store.locate(member.path)) for member in members]
    return BlockMetadata(
        num_rows=task.row_count, size_bytes=task.size, input_files=files, exec_stats=None
    )


def _filter_as_ray(request: Request, predicate: Any) -> Request:
    """Ray's evaluator applies what is left, since pyarrow's expressions promote types otherwise."""
    if isinstance(predicate, BinaryExpr) and predicate.op == Operation.AND:
        return _filter_as_ray(_filter_as_ray(request, predicate.left), predicate.right)
    try:
        expression = predicate.to_pyarrow()
    except (TypeError, ValueError):  # Such as a Python function, or text joined by `+`.
        expression = None
    return request.filter_as_host(expression, functools.partial(_evaluate, predicate))


def _evaluate(predicate: Any, table: Any) -> Any:
    raise_on_pickle_object_columns(table)  # A function in the predicate might unpickle them.
    return BlockAccessor.for_block(table).filter(predicate)


def _known_schema(dataset: ray.data.Dataset) -> Any:
    schema = getattr(dataset.schema(fetch_if_missing=False), "base_schema", None)
    return schema if isinstance(schema, pa.Schema) else None


def _to_paths(paths: Iterable[_Path]) -> tuple[list[str], bool]:
    """The paths as text, and whether every node can reach them."""
    names = []
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"a cluster needs paths or URLs, not {type(path).__name__}")
        names.append(os.fsdecode(path))
    is_distributed = not any(name.startswith(_DRIVER_ONLY) for name in names)
    return [name.removeprefix(_DRIVER_ONLY) for name in names], is_distributed


def _to_names(argument: str, names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise TypeError(f"{argument} must be a list of names, such as [{names!r}]")
    return list(names)


def _threads(remote_args: Mapping[str, Any]) -> int:
    return max(int(remote_args.get("num_cpus") or 1), 1)
