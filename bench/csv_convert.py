#!/usr/bin/env python3
"""Races `eddy convert` from CSV to Vortex against DuckDB from CSV to Parquet, on TPC-H's lineitem.

Both detect the types themselves, run on the same cores and do not wait for the disk. Each run is a
process of its own, and the best counts. DuckDB's time leaves out starting Python. The two results
are then checked to hold the same table.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from markdown_table import Table

ROOT = Path(__file__).resolve().parents[1]

DUCKDB = """
import sys, time, duckdb
source, target, threads = sys.argv[1:]
connection = duckdb.connect(config={"threads": int(threads)})
connection.execute("SET enable_progress_bar = false")
start = time.perf_counter()
connection.read_csv(source).write_parquet(target)
print(time.perf_counter() - start)
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def lineitem_csv(folder: Path, scale: str) -> Path:
    folder = folder / f"tpch-{scale}"
    if not (folder / "lineitem.csv").exists():
        generator = Path(sys.executable).with_name("tpchgen-cli")
        arguments = ["-s", scale, "--tables", "lineitem", "--output-dir", str(folder)]
        subprocess.run([generator, "csv", *arguments], check=True, capture_output=True)
    return folder / "lineitem.csv"


def measure(command: list[str]) -> Run:
    """A command that prints a number is taken to have timed itself."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages, text=True)
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = float(printed) if printed else time.perf_counter() - start
        if status != 0:
            messages.seek(0)
            sys.exit(f"{command[0]} failed: {messages.read().decode()}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def check_equal(ours: Path, theirs: Path) -> None:
    """Vortex itself reads our file. These imports come last, since a child's peak counts them."""
    import pyarrow.parquet as pq
    import vortex

    actual = vortex.open(str(ours))
    expected = pq.ParquetFile(theirs)
    if actual.dtype.to_arrow_schema().names != expected.schema_arrow.names:
        sys.exit("the columns differ")
    for name in expected.schema_arrow.names:
        wanted = expected.read([name])[name]
        got = actual.to_arrow([name]).read_all()[name]
        if str(got.type) == "string_view":
            got = got.cast(wanted.type)
        if not got.equals(wanted):
            sys.exit(f"column {name} differs")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--dir", type=Path, default=ROOT / "build-bench", help="where generated data is kept"
    )
    parser.add_argument("--eddy", default=os.environ.get("EDDY_COMMAND", ROOT / "build" / "eddy"))
    parser.add_argument("--scale", default="1", help="the TPC-H scale factor")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    source = str(lineitem_csv(options.dir, options.scale))
    cpus = sorted(os.sched_getaffinity(0))
    headings = ["Program", "Cores", "s", "CPU s", "Peak, MB", "File, MB", "DuckDB's time over this"]
    table = Table(headings, [7])
    with tempfile.TemporaryDirectory(dir=options.dir) as scratch:
        ours, theirs = Path(scratch, "lineitem.vortex"), Path(scratch, "lineitem.parquet")
        for cores in sorted({min(cores, len(cpus)) for cores in options.cores}):
            os.sched_setaffinity(0, cpus[:cores])
            flags = ["--threads", str(cores), "--no-sync"]
            eddy = [str(options.eddy), "convert", source, str(ours), *flags]
            duckdb = [sys.executable, "-c", DUCKDB, source, str(theirs), str(cores)]
            pairs = [(measure(duckdb), measure(eddy)) for _ in range(options.runs)]
            best = [min(runs) for runs in zip(*pairs, strict=True)]
            for name, run, file in zip(("DuckDB", "Eddy"), best, (theirs, ours), strict=True):
                times = f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}"
                sizes = f"{run.peak_megabytes:.0f}", f"{file.stat().st_size / 1e6:.0f}"
                table.add(name, cores, *times, *sizes, f"{best[0].seconds / run.seconds:.2f}")
        check_equal(ours, theirs)


if __name__ == "__main__":
    main()
