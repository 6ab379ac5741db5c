#!/usr/bin/env python3
"""Measures the writer on a long input and on a wide one, on one core.

Long: the peak memory of a process that streams TPC-H's lineitem from Parquet into Eddy, at each of
--scales, beside that of one which reads the same batches and drops them. Wide: the best time of
Eddy and of Vortex for 14,000 columns of 100 rows.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from markdown_table import Table


def batches(path: Path) -> Iterator[Any]:
    """A row group at a time, since pyarrow's own iterator holds on to what it has read."""
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    for index in range(file.num_row_groups):
        yield from file.read_row_group(index, use_threads=False).to_batches()


def stream(source: Path, target: str) -> None:
    """Runs in a process of its own, and prints that process's peak in KiB."""
    import eddy
    import pyarrow as pa
    import pyarrow.parquet as pq

    reader = pa.RecordBatchReader.from_batches(pq.read_schema(source), batches(source))
    if target:
        eddy.write(reader, target, threads=1)
    else:
        for _ in reader:
            pass
    # Unlike getrusage(), this leaves out the process that forked this one.
    print(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_megabytes(source: Path, target: str) -> float:
    command = [sys.executable, __file__, "--stream", str(source), target]
    return int(subprocess.check_output(command)) * 1024 / 1e6


def measure_long(folder: Path, scratch: Path, scales: list[str]) -> None:
    import tables

    report = Table(["lineitem's scale", "File, MB", "Peak, MB", "Peak without writing, MB"], [2])
    for scale in scales:
        source, target = tables.Store(folder, scale).lineitem_parquet(), scratch / "long.vortex"
        peak, base = peak_megabytes(source, str(target)), peak_megabytes(source, "")
        report.add(scale, f"{target.stat().st_size / 1e6:.0f}", f"{peak:.0f}", f"{base:.0f}")


def measure_wide(scratch: Path, runs: int) -> None:
    import eddy
    import numpy as np
    import pyarrow as pa
    import vortex.io

    rng = np.random.default_rng(1)
    words = pa.array([f"word {i}" for i in range(30)])
    makers = [
        lambda: rng.integers(0, 1000, 100),
        lambda: rng.integers(0, 10_000, 100) / 100,
        lambda: words.take(rng.integers(0, len(words), 100)),
    ]
    table = pa.table({f"column_{i}": makers[i % 3]() for i in range(14_000)})
    path = str(scratch / "wide.vortex")
    writers: dict[str, Any] = {"Vortex": vortex.io.write, "Eddy": eddy.write}
    print()
    report = Table(["14,000 columns of 100 rows", "ms", "MB"], [6])
    for name, write in writers.items():
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            write(table, path)
            times.append(time.perf_counter() - start)
        report.add(name, f"{min(times) * 1000:.0f}", f"{Path(path).stat().st_size / 1e6:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    default = Path(__file__).resolve().parents[1] / "build-bench"
    parser.add_argument("--dir", type=Path, default=default, help="where generated data is kept")
    parser.add_argument("--scales", nargs="*", default=["1", "10"], help="TPC-H scale factors")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--stream", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    # The libraries size their thread pools as they are imported, so pin the process first.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    if options.stream:
        stream(Path(options.stream[0]), options.stream[1])
        return
    options.dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.dir) as scratch:
        measure_long(options.dir, Path(scratch), options.scales)
        measure_wide(Path(scratch), options.runs)


if __name__ == "__main__":
    main()
