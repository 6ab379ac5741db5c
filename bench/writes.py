"""Times each library's writer on the same tables, and compares the sizes of their files."""

import functools
from pathlib import Path

import eddy
import pyarrow as pa

import tables
from race import Scoreboard, race
from tables import Write


def writers(cores: int, compact: bool, with_parquet: bool) -> dict[str, Write]:
    form: tables.Form = "compact.vortex" if compact else "vortex"
    found: dict[str, Write] = {
        "vortex": functools.partial(tables.write, form=form),
        "eddy": functools.partial(eddy.write, compact=compact, threads=cores),
    }
    if with_parquet:
        found["parquet"] = functools.partial(tables.write, form="parquet")
    return found


def write_all(write: Write, inputs: list[pa.Table], paths: list[Path]) -> None:
    for table, path in zip(inputs, paths, strict=True):
        write(table, str(path))


def measure(
    found: dict[str, Write], inputs: list[pa.Table], folder: Path, runs: int
) -> tuple[dict[str, float], dict[str, float]]:
    """The milliseconds and the megabytes of each writer."""
    paths = {who: [folder / f"written-{i}.{who}" for i in range(len(inputs))] for who in found}
    calls = {who: functools.partial(write_all, found[who], inputs, paths[who]) for who in found}
    times = race(dict(calls), runs)
    return times, {who: sum(path.stat().st_size for path in paths[who]) / 1e6 for who in found}


def print_scoreboard(
    store: tables.Store, real_tables: Path, cores: int, with_parquet: bool, runs: int
) -> None:
    flights = tables.flights()
    real = [tables.read_csv(path) for path in sorted(real_tables.glob("*.csv"))]
    sets = {
        "lineitem": [store.lineitem()],
        "flights": [flights],
        f"{len(real)} real tables": real,
        "flights, 500 rows": [flights.slice(0, 500)],
    }
    if not real:
        print(f"{real_tables} has no CSV files, so the real tables are left out.")
    board = Scoreboard(sets)
    for mode in ("", " compact"):
        found = writers(cores, bool(mode), with_parquet)
        for name, inputs in sets.items():
            if not inputs:
                continue
            results = measure(found, inputs, store.folder, 1 if name == "lineitem" else runs)
            for group, figures in zip(("write" + mode, "MB" + mode), results, strict=True):
                board.add(group, name, figures)
    board.print_means()
