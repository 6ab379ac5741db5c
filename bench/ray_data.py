"""Ray Data on lineitem: eddy.ray beside Ray's own Parquet reader and writer, on one node.

Each read is materialized in Ray's object store, and its time includes planning. Ray runs in a
network namespace of its own.
"""

import argparse
import datetime as dt
import logging
import os
import runpy
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import eddy
import pyarrow as pa
import pyarrow.parquet as pq

from markdown_table import Table
from tables import Store

ROOT = Path(__file__).resolve().parents[1]
FILES = 8

Work = Callable[[], Any]


def write_inputs(lineitem: pa.Table, folder: Path) -> None:
    # Ray's Parquet reader cannot filter string views.
    types = [pa.string() if type == pa.string_view() else type for type in lineitem.schema.types]
    lineitem = lineitem.cast(pa.schema(zip(lineitem.column_names, types, strict=True)))
    (folder / "parquet").mkdir()
    (folder / "eddy").mkdir()
    rows = -(-len(lineitem) // FILES)
    for number in range(FILES):
        part = lineitem.slice(number * rows, rows)
        pq.write_table(part, folder / "parquet" / f"{number}.parquet", row_group_size=122_880)
        eddy.write(part, folder / "eddy" / f"{number}.vortex", sync=False)


def queries() -> dict[str, Callable[[Any], Any]]:
    from ray.data.expressions import col

    in_1994 = (col("l_shipdate") >= dt.date(1994, 1, 1)) & (col("l_shipdate") < dt.date(1995, 1, 1))
    prices = ["l_extendedprice", "l_discount"]
    return {
        "read all": lambda rows: rows,
        "read two columns": lambda rows: rows.select_columns(prices),
        "filter a year, two columns": lambda rows: rows.filter(expr=in_1994).select_columns(prices),
        "look up a key": lambda rows: rows.filter(expr=col("l_orderkey") == 300_003),
    }


def collect(dataset: Any) -> pa.Table:
    return pa.concat_tables(dataset.iter_batches(batch_size=None, batch_format="pyarrow"))


def are_equal(ours: pa.Table, theirs: pa.Table) -> bool:
    """Ray's Parquet reader and writer need not keep the order of rows."""
    order = [(name, "ascending") for name in ours.column_names[:4]]
    if ours.column_names != theirs.column_names or len(ours) == 0:
        return False
    theirs = theirs.cast(ours.schema)
    return bool(ours.equals(theirs) or ours.sort_by(order).equals(theirs.sort_by(order)))


def race(name: str, works: list[Work], check: Callable[[Any], pa.Table], runs: int) -> list[str]:
    """The first run of each side is checked, and is not timed."""
    theirs, ours = (check(work()) for work in works)
    if not are_equal(ours, theirs):
        sys.exit(f"{name}: Eddy's result differs from Parquet's")
    del theirs, ours
    times: list[list[float]] = [[], []]
    for _ in range(runs):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    parquet, vortex = map(min, times)
    return [name, f"{parquet:.2f}", f"{vortex:.2f}", f"{parquet / vortex:.2f}"]


def race_all(folder: Path, runs: int) -> None:
    import ray
    from eddy.ray import read_vortex, write_vortex

    def read(query: Callable[[Any], Any]) -> list[Work]:
        return [
            lambda: query(ray.data.read_parquet(str(folder / "parquet"))).materialize(),
            lambda: query(read_vortex(folder / "eddy")).materialize(),
        ]

    table = Table(["Work", "Parquet, s", "Eddy, s", "Parquet / Eddy"], [32])
    for name, query in queries().items():
        table.add(*race(name, read(query), collect, runs))

    rows, out = (
        read_vortex(folder / "eddy", override_num_blocks=FILES).materialize(),
        folder / "out",
    )

    def write_parquet() -> Work:
        shutil.rmtree(out, ignore_errors=True)
        rows.write_parquet(str(out))
        return lambda: pq.read_table(out)

    def write_eddy() -> Work:
        shutil.rmtree(out, ignore_errors=True)
        write_vortex(rows, out, sync=False)  # Nor does the Parquet writer wait for the disk.
        return lambda: eddy.open(out).to_arrow()

    table.add(*race("write all", [write_parquet, write_eddy], lambda read_back: read_back(), runs))


def run_on_ray(folder: Path, cores: int, runs: int) -> None:
    import ray

    try:
        ray.init("local", num_cpus=cores, include_dashboard=False, object_store_memory=4 << 30)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = False
        context.execution_options.preserve_order = True
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        race_all(folder, runs)
    finally:
        ray.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, default=ROOT / "build-bench", help="for the table")
    parser.add_argument("--scale", default="0.5", help="TPC-H's scale factor")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    sandbox = runpy.run_path(str(ROOT / "tools" / "ray_sandbox.py"))
    if not sandbox["is_inside"]():
        if problem := sandbox["why_impossible"]():
            sys.exit(f"Ray is not started, since no network namespace can be made: {problem}")
        sys.exit(sandbox["run"]([sys.executable, *sys.argv]))
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Store(options.dir, options.scale).lineitem(), Path(folder))
        run_on_ray(Path(folder), len(os.sched_getaffinity(0)), options.runs)


if __name__ == "__main__":
    main()
