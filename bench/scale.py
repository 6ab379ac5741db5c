#!/usr/bin/env python3
"""Checks that size is no obstacle. Each part fails if its claim does not hold.

bytes: writes, scans, takes from and verifies a file of over 4 GiB.
rows: the same for a file of more than 2^32 rows.
lineitem: the time and peak memory of a scan of TPC-H's lineitem at each of --scales.
growth: the CPU time of jobs that are large in one way, at one size and at four times that.
"""

import argparse
import functools
import io
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import eddy
import numpy as np
import pyarrow as pa

import tables
import write_limits
from markdown_table import Table

FAR = 1 << 32
BATCH_ROWS = 1 << 20
Job = Callable[[], object]


def write_batches(path: Path, schema: Any, batches: Iterable[Any]) -> eddy.File:
    eddy.write(pa.RecordBatchReader.from_batches(schema, batches), path)
    return eddy.open(path)


def expect(what: str, scan: eddy.Scan, expected: list[Any]) -> None:
    found = pa.table(scan).column(0).to_pylist()
    if found != expected:
        raise SystemExit(f"{what}: {found}, not {expected}")


def expect_sound(file: eddy.File) -> None:
    if findings := file.verify():
        raise SystemExit(f"verify: {findings}")


def scrambled(rows: Any) -> Any:
    """Numbers that do not compress, and that any row's position gives back."""
    mixed = np.asarray(rows, np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def check_bytes(scratch: Path) -> None:
    count = FAR // 8 + 8 * BATCH_ROWS
    starts = range(0, count, BATCH_ROWS)
    batches = (pa.record_batch({"n": scrambled(np.arange(at, at + BATCH_ROWS))}) for at in starts)
    path = scratch / "bytes.vortex"
    with write_batches(path, pa.schema({"n": pa.uint64()}), batches) as file:
        if file.size <= FAR:
            raise SystemExit(f"the file has only {file.size} bytes")
        seen = 0
        for batch in pa.RecordBatchReader.from_stream(file.scan()):
            if not np.array_equal(batch[0], scrambled(np.arange(seen, seen + len(batch)))):
                raise SystemExit(f"the batch at row {seen} differs")
            seen += len(batch)
        if seen != count:
            raise SystemExit(f"the scan gave {seen} of {count} rows")
        rows = [count - 1, 0, FAR // 8, count - 5000]
        expect("take", file.scan(rows=rows), scrambled(rows).tolist())
        expect_sound(file)
        print(f"{file.size:,} bytes: written, scanned, taken from and verified")
    path.unlink()


def check_rows(scratch: Path) -> None:
    """Every value is 0, but for a 1 in row 5 of the first batch and of the last two."""
    zeros = np.zeros(BATCH_ROWS, np.int8)
    marked = zeros.copy()
    marked[5] = 1
    count = FAR + 2 * BATCH_ROWS
    ones = [5, FAR + 5, FAR + BATCH_ROWS + 5]
    starts = range(0, count, BATCH_ROWS)
    batches = (pa.record_batch({"n": marked if at + 5 in ones else zeros}) for at in starts)
    with write_batches(scratch / "rows.vortex", pa.schema({"n": pa.int8()}), batches) as file:
        expect("count", file.scan("count(*)"), [count])
        expect("count of zeros", file.scan("count(*)", "n = 0", pruning=False), [count - 3])
        expect("filter", file.scan("place", "n = 1", row_index="place"), ones)
        deleting = file.scan("place", "n = 1", row_index="place", deleted=[FAR + 5])
        expect("deletes", deleting, [ones[0], ones[2]])
        expect("take", file.scan(rows=[count - 1, *ones, FAR + 6]), [0, 1, 1, 1, 0])
        expect_sound(file)
        print(f"{count:,} rows in {file.size:,} bytes: written, counted, filtered and verified")


def scan_once(path: str) -> None:
    """Runs in a process of its own, and prints CPU seconds and the KiB that scanning added."""

    def peak() -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    before, start = peak(), time.process_time()
    for _ in pa.RecordBatchReader.from_stream(eddy.open(path).scan(threads=1)):
        pass
    print(time.process_time() - start, peak() - before)


def check_lineitem(folder: Path, scratch: Path, scales: list[str]) -> None:
    table = Table(["lineitem's scale", "File, MB", "Scan, s", "Memory, MB"], [2])
    found = []
    for scale in scales:
        source, path = tables.Store(folder, scale).lineitem_parquet(), scratch / "lineitem.vortex"
        schema = next(write_limits.batches(source)).schema
        write_batches(path, schema, write_limits.batches(source)).close()
        command = [sys.executable, __file__, "--scan", str(path)]
        runs = [subprocess.check_output(command).split() for _ in range(3)]
        seconds, memory = min((float(run[0]), int(run[1]) * 1024 / 1e6) for run in runs)
        table.add(scale, f"{path.stat().st_size / 1e6:.0f}", f"{seconds:.2f}", f"{memory:.0f}")
        found.append((seconds / float(scale), memory))
    if found[-1][0] > 1.5 * found[0][0] or found[-1][1] > 1.5 * found[0][1]:
        raise SystemExit("the time for each row, or the memory, grows with the scale")


def file_bytes(table: Any, **options: Any) -> bytes:
    sink = io.BytesIO()
    eddy.write(table, sink, threads=1, **options)
    return sink.getvalue()


def reading(source: Any, *query: Any, **options: Any) -> Job:
    def run() -> None:
        for _ in pa.RecordBatchReader.from_stream(
            eddy.open(source).scan(*query, threads=1, **options)
        ):
            pass

    return run


@functools.cache
def wide_table(count: int) -> Any:
    return pa.table(dict.fromkeys((f"c{i}" for i in range(count)), pa.array([1, 2, 4])))


@functools.cache
def wide_file(count: int) -> bytes:
    return file_bytes(wide_table(count))


@functools.cache
def long_file(rows: int, chunk_rows: int = 65536) -> bytes:
    numbers = (scrambled(np.arange(rows)) % np.uint64(1000)).astype(np.int64)
    return file_bytes(pa.table({"n": numbers}), chunk_rows=chunk_rows, zone_rows=chunk_rows)


def struct_file(count: int) -> bytes:
    return file_bytes(pa.table({"s": wide_table(count).to_struct_array()}))


def spelled(pattern: str, separator: str, count: int) -> str:
    return separator.join(pattern.format(i) for i in range(count))


GROWING: dict[str, tuple[int, Callable[[int], Job]]] = {
    "columns, writing": (4000, lambda n: lambda: file_bytes(wide_table(n))),
    "columns": (4000, lambda n: reading(wide_file(n))),
    "columns, by name": (4000, lambda n: reading(wide_file(n), spelled("c{} + 1", ",", n))),
    "columns, filtered": (
        4000,
        lambda n: reading(wide_file(n), "c0", spelled("c{} < 3", " AND ", n)),
    ),
    "columns, summed": (4000, lambda n: reading(wide_file(n), spelled("sum(c{})", ",", n))),
    "columns, in two files": (4000, lambda n: reading([wide_file(n)] * 2)),
    "columns, verified": (4000, lambda n: eddy.open(wide_file(n)).verify),
    "columns, inspected": (4000, lambda n: eddy.open(wide_file(n)).inspect),
    "struct fields": (4000, lambda n: reading(struct_file(n))),
    "struct fields, by name": (4000, lambda n: reading(struct_file(n), spelled("s.c{}", ",", n))),
    "chunks": (10000, lambda n: reading(long_file(8 * n, 8), "n", "n < 100")),
    "chunks, verified": (10000, lambda n: eddy.open(long_file(8 * n, 8)).verify),
    "files": (2000, lambda n: reading([long_file(100)] * n, "n", "n < 100")),
    "select items": (4000, lambda n: reading(long_file(100), spelled("n + {}", ",", n))),
    "OR terms": (10000, lambda n: reading(long_file(100), "n", spelled("n + {} = 0", " OR ", n))),
    "IN items": (250000, lambda n: reading(long_file(100), "n", f"n IN ({spelled('{}', ',', n)})")),
    "rows taken": (100000, lambda n: reading(long_file(8 * n), rows=range(8 * n - 1, 0, -8))),
    "rows deleted": (100000, lambda n: reading(long_file(8 * n), deleted=range(0, 8 * n, 8))),
}


def best_time(job: Job) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def check_growth() -> None:
    """Four times the size should take four times as long. A quadratic step makes it sixteen."""
    table = Table(["What grows", "Size", "ms", "ms at 4 times the size"], [max(map(len, GROWING))])
    steep = []
    for name, (size, prepare) in GROWING.items():
        small, large = best_time(prepare(size)), best_time(prepare(4 * size))
        table.add(name, size, f"{small * 1e3:.0f}", f"{large * 1e3:.0f}")
        steep += [name] * (large > 9 * small)
    if steep:
        raise SystemExit(f"these grow faster than their size: {'; '.join(steep)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    default = Path(__file__).resolve().parents[1] / "build-bench"
    parser.add_argument("parts", nargs="*", help="the default is all")
    parser.add_argument("--dir", type=Path, default=default, help="where generated data is kept")
    parser.add_argument("--scales", nargs="*", default=["1", "10"], help="TPC-H scale factors")
    parser.add_argument("--scan", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.scan:
        scan_once(arguments.scan)
        return
    arguments.dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.dir) as scratch:
        parts: dict[str, Job] = {
            "bytes": lambda: check_bytes(Path(scratch)),
            "rows": lambda: check_rows(Path(scratch)),
            "lineitem": lambda: check_lineitem(arguments.dir, Path(scratch), arguments.scales),
            "growth": check_growth,
        }
        if unknown := set(arguments.parts) - set(parts):
            parser.error(f"there is no part called {min(unknown)}")
        for name in arguments.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
