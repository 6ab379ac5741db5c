#!/usr/bin/env python3
"""Times Eddy beside Vortex and Parquet on the same work, in one run.

The process is pinned to --cores. Each timed call opens the file, which is in the page cache, and
computes its whole result as plain Arrow batches. A figure is the best of --runs interleaved runs,
in milliseconds. Vortex's is that of its faster mode, mapped or read; Parquet's (zstd) is that of
the faster of DuckDB and Polars. Eddy reads the file that Vortex wrote, and its result must equal
Vortex's. The group "compact" repeats the scans on the files of Vortex's compact mode.
"""

import argparse
import os
from pathlib import Path

GROUPS = ("scan", "filter", "compute", "take", "compact")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("groups", nargs="*", default=GROUPS, help=f"any of {', '.join(GROUPS)}")
    parser.add_argument(
        "--dir",
        type=Path,
        default=Path(__file__).resolve().parents[1] / "build-bench",
        help="where generated data is kept",
    )
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", default="1", help="TPC-H scale factor")
    parser.add_argument("--no-parquet", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    available = sorted(os.sched_getaffinity(0))
    if not 1 <= options.cores <= len(available):
        parser.error(f"--cores must be from 1 to {len(available)}")

    # The libraries size their thread pools as they are imported, so pin the process first.
    os.sched_setaffinity(0, available[: options.cores])
    import race
    import tables

    store = tables.Store(options.dir, options.scale)
    readers = race.Readers(store, options.cores, with_parquet=not options.no_parquet)
    race.print_scoreboard(readers, options.groups, options.runs)


if __name__ == "__main__":
    main()
