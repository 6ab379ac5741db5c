#!/usr/bin/env python3
"""Times Eddy beside Vortex and Parquet on the same work, in one run.

The process is pinned to --cores. Each timed call opens the file, which is in the page cache, and
computes its whole result as plain Arrow batches. A figure is the best of --runs interleaved runs,
in milliseconds. Vortex's is that of its faster mode, mapped or read; Parquet's (zstd) is that of
the faster of DuckDB and Polars. Eddy reads the file that Vortex wrote, or its own with --own-files,
and its result must equal Vortex's. The group "compact" repeats the scans on files of the compact
mode. The group "second" is a workload of its own, on the real tables in --tables. The group "write"
times writing tables from memory, and gives the files' sizes; Eddy's time includes its checksums and
its wait for the disk.
"""

import argparse
import os
import re
from pathlib import Path

GROUPS = ("scan", "filter", "compute", "take", "compact", "second", "write")
ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("groups", nargs="*", default=GROUPS, help=f"any of {', '.join(GROUPS)}")
    parser.add_argument(
        "--dir",
        type=Path,
        default=ROOT / "build-bench",
        help="where generated data is kept",
    )
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", default="1", help="TPC-H scale factor")
    parser.add_argument(
        "--only", default="", help="a pattern for the rows to read, as 'scan wells'"
    )
    parser.add_argument("--no-parquet", action="store_true")
    parser.add_argument("--own-files", action="store_true", help="Eddy reads files that it wrote")
    parser.add_argument(
        "--tables",
        type=Path,
        default=Path(os.environ.get("EDDY_SHARED", ROOT.parent / "shared")) / "data" / "tables",
        help="the folder of real tables, for the groups second and write",
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    available = sorted(os.sched_getaffinity(0))
    if not 1 <= options.cores <= len(available):
        parser.error(f"--cores must be from 1 to {len(available)}")

    # The libraries size their thread pools as they are imported, so pin the process first.
    os.sched_setaffinity(0, available[: options.cores])
    import race
    import second_workload
    import tables
    import workload
    import writes

    store = tables.Store(options.dir, options.scale, options.tables)
    with_parquet = not options.no_parquet
    readers = race.Readers(store, options.cores, with_parquet, options.own_files)
    workloads = [[query for query in workload.queries() if query.group in options.groups]]
    if "second" in options.groups:
        if options.tables.is_dir():
            workloads.append(second_workload.queries())
        else:
            print(f"There is no folder {options.tables}, so the second workload is left out.\n")
    for queries in workloads:
        chosen = [each for each in queries if re.search(options.only, f"{each.group} {each.work}")]
        if chosen:
            race.print_scoreboard(readers, chosen, options.runs)
            print()
    if "write" in options.groups:
        writes.print_scoreboard(store, options.tables, options.cores, with_parquet, options.runs)


if __name__ == "__main__":
    main()
