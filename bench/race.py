"""Runs each query through each library, checks Eddy's result, and prints the times."""

import bisect
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import duckdb
import eddy
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import vortex

from markdown_table import Table
from tables import Store
from workload import Query

# Each returns a stream of batches, or else a value. The first word of its name is its column.
Calls = dict[str, Callable[[], Any]]
COLUMNS = ("parquet", "vortex", "eddy")
READING = ("scan", "filter", "compute", "take")
POLARS_NAMES = {
    "strlen": "octet_length",
    "list_sum": "array_sum",
    "list_contains": "array_contains",
}


class Readers:
    def __init__(self, store: Store, cores: int, with_parquet: bool, own_files: bool) -> None:
        self.store = store
        self.own_files = own_files
        self.cores = cores
        self.with_parquet = with_parquet
        vortex.set_worker_threads(cores - 1)  # The calling thread works too.
        pa.set_cpu_count(cores)
        settings = {"threads": cores, "autoinstall_known_extensions": False}
        self.database = duckdb.connect(config=settings)

    def calls(self, query: Query) -> Calls:
        is_compact = query.group == "compact"
        path = self.store.path(query.table, "compact.vortex" if is_compact else "vortex")
        rows = random_rows(path, query.take) if query.take else None
        ours = self.store.written_by_eddy(query.table, is_compact) if self.own_files else path
        vortex_calls = self.vortex_folder_calls if os.path.isdir(path) else self.vortex_calls
        calls = vortex_calls(query, path, rows) | self.eddy_calls(query, ours, rows)
        return calls | self.parquet_calls(query, rows) if self.with_parquet else calls

    def vortex_calls(self, query: Query, path: str, rows: list[int] | None) -> Calls:
        indices = None if rows is None else vortex.array(pa.array(rows, pa.uint64()))
        projection = query.projection
        if projection is None and query.select:
            projection = query.select.split(", ")

        def read(mapped: bool) -> Any:
            file = vortex.open(path, memory_map=mapped, without_segment_cache=not mapped)
            batches = file.to_arrow(projection, expr=query.filter, indices=indices)
            if query.is_sum:
                return sum(pc.sum(batch.column(0)).as_py() or 0 for batch in batches)
            return batches

        return {"vortex mapped": lambda: read(True), "vortex read": lambda: read(False)}

    def vortex_folder_calls(self, query: Query, path: str, rows: list[int] | None) -> Calls:
        """Vortex's dataset cannot map its files, so a loop over them is timed as well."""
        indices = None if rows is None else vortex.array(pa.array(rows, pa.uint64()))
        columns = query.select.split(", ") if query.select else None

        def read_dataset() -> Any:
            # Beneath pyarrow's interface, which would convert the filter on each call.
            dataset = vortex.open_dataset(path)._dataset
            if indices is not None:
                return dataset.to_array(indices=indices).to_arrow_table().to_reader()
            return dataset.to_record_batch_reader(columns=columns, row_filter=query.filter)

        def map_each() -> Iterator[pa.RecordBatch]:
            first = 0
            for name in sorted(os.listdir(path)):
                file = vortex.open(f"{path}/{name}", memory_map=True)
                if rows is None:
                    yield from file.to_arrow(columns, expr=query.filter)
                    continue
                start, end = (bisect.bisect_left(rows, first + n) for n in (0, len(file)))
                if local := [row - first for row in rows[start:end]]:
                    wanted = vortex.array(pa.array(local, pa.uint64()))
                    yield from file.to_arrow(columns, indices=wanted)
                first += len(file)

        return {"vortex mapped": map_each, "vortex read": read_dataset}

    def eddy_calls(self, query: Query, path: str, rows: list[int] | None) -> Calls:
        def read() -> Any:
            # Strings come out as views, as they do from Vortex.
            scan = eddy.open(path).scan(
                query.select, query.where, rows=rows, threads=self.cores, strings="view"
            )
            batches = pa.RecordBatchReader.from_stream(scan)
            return batches.read_all().column(0)[0].as_py() if query.is_sum else batches

        return {"eddy": read}

    def parquet_calls(self, query: Query, rows: list[int] | None) -> Calls:
        path = self.store.path(query.table, "parquet")
        select, where = query.select or "*", query.where or "true"
        row_number = "file_row_number"
        if os.path.isdir(path):
            path, row_number = f"{path}/*.parquet", "row_number() OVER () - 1"
        source = "'" + path.replace("'", "''") + "'"
        if rows:
            select, where = "* EXCLUDE (n)", f"n IN ({', '.join(map(str, rows))})"
            source = f"(SELECT *, {row_number} AS n FROM {source})"
        polars_text = f"SELECT {select} FROM self WHERE {where}"
        for name, polars_name in POLARS_NAMES.items():
            polars_text = polars_text.replace(f"{name}(", f"{polars_name}(")

        def read_duckdb() -> Any:
            result = self.database.sql(f"SELECT {select} FROM {source} WHERE {where}")
            return result.to_arrow_reader(65_536)

        def read_polars() -> Any:
            frame = pl.scan_parquet(path, row_index_name="n" if rows else None)
            return frame.sql(polars_text).collect().height

        return {"parquet duckdb": read_duckdb, "parquet polars": read_polars}


def random_rows(path: str, count: int) -> list[int]:
    chosen = np.random.default_rng(1).choice(len(eddy.open(path)), count, replace=False)
    return sorted(chosen.tolist())


def is_encoded(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.DictionaryType | pa.RunEndEncodedType):
        return True
    return any(is_encoded(kind.field(i).type) for i in range(kind.num_fields))


def are_equal(ours: Any, theirs: Any) -> bool:
    if not isinstance(theirs, pa.RecordBatchReader):
        return bool(ours == theirs)
    ours, theirs = ours.read_all(), theirs.read_all()
    # Leaving values encoded would be less work than Vortex does.
    if any(map(is_encoded, ours.schema.types)):
        return False
    return ours.num_columns == theirs.num_columns and all(
        left.cast(right.type).equals(right)
        for left, right in zip(ours.columns, theirs.columns, strict=True)
    )


def drain(result: Any) -> None:
    if isinstance(result, pa.RecordBatchReader | Iterator):
        for _ in result:
            pass


def race(calls: Calls, runs: int) -> dict[str, float]:
    """The best milliseconds for each column."""
    best: dict[str, float] = {}
    for _ in range(runs):
        for name, call in calls.items():
            start = time.perf_counter()
            drain(call())
            elapsed = (time.perf_counter() - start) * 1000
            column = name.split()[0]
            best[column] = min(elapsed, best.get(column, elapsed))
    return best


class Scoreboard:
    """Prints each row as it comes, and in the end the means of the ratios."""

    def __init__(self, works: Iterable[str]) -> None:
        headings = ["Group", "Work", "Parquet", "Vortex", "Eddy", "Ratio"]
        self.table = Table(headings, [len("write compact"), max(map(len, works))])
        self.ratios: dict[str, list[float]] = {}

    def add(self, group: str, work: str, figures: dict[str, float]) -> None:
        ratio = figures["vortex"] / figures["eddy"]
        self.ratios.setdefault(group, []).append(ratio)
        cells = [f"{figures[column]:.4g}" if column in figures else "" for column in COLUMNS]
        self.table.add(group, work, *cells, f"{ratio:.2f}")

    def print_means(self) -> None:
        print(f"\nVortex / Eddy ({eddy.isa()}), as a geometric mean:")
        means = dict(self.ratios)
        if all(group in means for group in READING):
            means[", ".join(READING)] = [ratio for group in READING for ratio in means[group]]
        for group, found in means.items():
            print(f"  {group} {statistics.geometric_mean(found):.2f}x (worst {min(found):.2f}x)")


def print_scoreboard(readers: Readers, queries: list[Query], runs: int) -> None:
    # Preparing every call first keeps notes about generated files out of the table.
    work = [(query, readers.calls(query)) for query in queries]
    board = Scoreboard(query.work for query in queries)
    for query, calls in work:
        if not are_equal(calls["eddy"](), calls["vortex read"]()):
            sys.exit(f"{query.work}: Eddy's result differs from Vortex's")
        board.add(query.group, query.work, race(calls, runs))
    board.print_means()
