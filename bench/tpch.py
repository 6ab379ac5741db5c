#!/usr/bin/env python3
"""Times the 22 TPC-H queries in DuckDB, through Eddy's extension and from Parquet, in one run.

Both sets of files are written by COPY with its defaults, from tpchgen-cli's tables, and are in the
page cache. Each table is a view of its file, so every query opens it. A figure is the best of
--runs interleaved runs, in milliseconds, and the two answers must be equal. The same is then done
for Vortex's own extension, which needs an older DuckDB and so gets an environment of its own. A
query that it answers wrongly is marked, and left out of its means.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import duckdb

from markdown_table import print_table

ROOT = Path(__file__).resolve().parents[1]
EXTENSION = ROOT / "build" / "eddy.duckdb_extension"
QUERIES = ROOT / "build" / "duckdb-headers" / "tpch"
TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")
PEER_VERSION = "1.5.5"
PEER_PACKAGES = (f"duckdb=={PEER_VERSION}", f"duckdb-extension-vortex=={PEER_VERSION}")
LOOKUP = "SELECT * FROM lineitem WHERE l_orderkey = {key} ORDER BY l_linenumber"
TRIO = ("Q1", "Q6", "lookup")

# For each query, the milliseconds from Parquet and from Vortex. The second is NaN if the answers
# differ.
Times = dict[str, tuple[float, float]]


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def connect(extension: Path, threads: int) -> Any:
    settings = {
        "threads": threads,
        "allow_unsigned_extensions": True,
        "autoinstall_known_extensions": False,
    }
    database = duckdb.connect(config=settings)
    database.execute(f"LOAD {quoted(extension)}")
    return database


def generate(folder: Path, scale: str) -> Path:
    """The folder of the generator's files."""
    source = folder / f"tpch-all-{scale}"
    if not source.exists():
        print(f"Generating {source}", file=sys.stderr)
        partial = source.with_name(source.name + ".partial")
        generator = Path(sys.executable).with_name("tpchgen-cli")
        arguments = ["parquet", "-s", scale, "--output-dir", str(partial)]
        subprocess.run([generator, *arguments], check=True, capture_output=True)
        partial.rename(source)
    return source


def open_tables(database: Any, source: Path, folder: Path, form: str, rewrite: bool) -> None:
    folder.mkdir(exist_ok=True)
    for table in TABLES:
        path = folder / f"{table}.{form}"
        if rewrite or not path.exists():
            rows = f"FROM {quoted(source / f'{table}.parquet')}"
            database.execute(f"COPY ({rows}) TO {quoted(path)} (FORMAT {form}, USE_TMP_FILE)")
        database.execute(f"CREATE VIEW {table} AS FROM read_{form}({quoted(path)})")


def load_queries(database: Any) -> dict[str, str]:
    queries = {f"Q{n}": (QUERIES / f"q{n:02}.sql").read_text() for n in range(1, 23)}
    (key,) = database.execute("SELECT quantile_disc(o_orderkey, 0.5) FROM orders").fetchone()
    return queries | {"lookup": LOOKUP.format(key=key)}


def are_equal(left: Any, right: Any) -> bool:
    if isinstance(left, list | tuple):
        return len(left) == len(right) and all(map(are_equal, left, right))
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-12)  # Threads add in any order.
    return type(left) is type(right) and bool(left == right)


def race(sides: tuple[Any, Any], sql: str, runs: int) -> tuple[float, float]:
    best = [math.inf, math.inf]
    for _ in range(runs):
        answers = []
        for i, database in enumerate(sides):
            start = time.perf_counter()
            answers.append(database.execute(sql).fetchall())
            best[i] = min(best[i], (time.perf_counter() - start) * 1000)
        if not are_equal(*answers):
            return best[0], math.nan
    return best[0], best[1]


def measure(extension: Path, writer: str, source: Path, threads: int, runs: int) -> Times:
    parquet, vortex = connect(extension, threads), connect(extension, threads)
    open_tables(parquet, source, source / writer, "parquet", rewrite=False)
    # Eddy's writer may have changed since the last run.
    open_tables(vortex, source, source / writer, "vortex", rewrite=writer == "eddy")
    queries = load_queries(parquet)
    return {name: race((parquet, vortex), sql, runs) for name, sql in queries.items()}


def measure_peer(folder: Path) -> Times:
    environment = folder / f"duckdb-{PEER_VERSION}"
    python = environment / "bin" / "python"
    if not (environment / "installed").exists():
        print(f"Installing into {environment}: {' '.join(PEER_PACKAGES)}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER_PACKAGES], check=True)
        (environment / "installed").touch()
    extension = next(environment.rglob("vortex.duckdb_extension"))
    command: list[str | Path] = [python, __file__, *sys.argv[1:], "--as-peer", extension]
    times: Times = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return times


def summarize(times: Times) -> dict[str, float]:
    """How many times faster Vortex files are than Parquet, for groups of queries."""
    ratios = {name: parquet / vortex for name, (parquet, vortex) in times.items()}
    right_answers = [
        ratios[name] for name in times if name != "lookup" and not math.isnan(ratios[name])
    ]
    trio_totals = [sum(times[name][side] for name in TRIO) for side in (0, 1)]
    mean = statistics.geometric_mean
    return {
        "Q1 to Q22, geometric mean": mean(right_answers),
        "Q1, Q6 and lookup, geometric mean": mean(ratios[name] for name in TRIO),
        "Q1, Q6 and lookup, total time": trio_totals[0] / trio_totals[1],
    }


def report(results: dict[str, Times], versions: dict[str, str]) -> None:
    heading = ["query"]
    rows: dict[str, list[str]] = {}
    for reader, times in results.items():
        heading += [f"Parquet, {versions[reader]}", reader, f"Parquet / {reader}"]
        for name, (parquet, vortex) in times.items():
            cells = [f"{parquet:.1f}", f"{vortex:.1f}", f"{parquet / vortex:.2f}"]
            if math.isnan(vortex):
                cells = ["", "wrong answer", ""]
            rows.setdefault(name, [name]).extend(cells)
        for name, ratio in summarize(times).items():
            rows.setdefault(name, [name]).extend(["", "", f"{ratio:.2f}"])
    print_table(heading, rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--dir", type=Path, default=ROOT / "build-bench", help="where generated data is kept"
    )
    parser.add_argument("--scale", default="1", help="TPC-H scale factor")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-peer", action="store_true", help="leave out Vortex's extension")
    parser.add_argument("--as-peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not EXTENSION.exists():
        sys.exit(f"{EXTENSION} is missing: run ./dev build")

    source = generate(options.dir, options.scale)
    if options.as_peer:
        print(json.dumps(measure(options.as_peer, "vortex", source, options.threads, options.runs)))
        return
    results = {"Eddy": measure(EXTENSION, "eddy", source, options.threads, options.runs)}
    if wrong := [name for name, (_, eddy) in results["Eddy"].items() if math.isnan(eddy)]:
        sys.exit(f"Eddy's answer differs from that from Parquet in {', '.join(wrong)}")
    if not options.no_peer:
        results["Vortex"] = measure_peer(options.dir)
    print(f"Scale {options.scale}, {options.threads} threads. Times are in milliseconds.\n")
    report(results, {"Eddy": duckdb.__version__, "Vortex": PEER_VERSION})


if __name__ == "__main__":
    main()
