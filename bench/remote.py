#!/usr/bin/env python3
"""Times Eddy beside Vortex on lineitem over HTTP, with a delay added to each request.

Both read the file that Vortex wrote, from a server on loopback in another process. Each timed call
opens the URL and computes its whole result as plain Arrow batches, and Eddy's result must equal
Vortex's. Connections are kept between calls by both, and nothing else is. A figure is the best of
--runs interleaved runs, in milliseconds. Requests and bytes are counted by the server.

It fails if Eddy's lookup of two columns fetches 2% or more of Vortex's file, or of its own.
"""

import argparse
import contextlib
import http.client
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import eddy
import numpy as np
import pyarrow as pa
import vortex
import vortex.store

import race
from markdown_table import Table
from tables import Store
from workload import LINEITEM, Query, column, filters, scans

ROOT = Path(__file__).resolve().parents[1]
KEY = 300001
LOOKUP = Query(
    "filter",
    "lookup of two columns",
    LINEITEM,
    "l_partkey, l_extendedprice",
    f"l_orderkey = {KEY}",
    column("l_orderkey") == KEY,
)
HEADINGS = (
    "work",
    "threads",
    "Vortex",
    "Eddy",
    "Vortex / Eddy",
    "Vortex's requests",
    "Eddy's requests",
    "Vortex fetches",
    "Eddy fetches",
)


def queries() -> list[Query]:
    selective = ("Q6's rows", "unsorted key, whole rows")
    return [
        *scans("scan")[:2],
        *(query for query in filters() if query.name in selective),
        LOOKUP,
        Query("take", "100 rows", LINEITEM, take=100),
    ]


class Site:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.store = vortex.store.HTTPStore.from_url(self.url, client_options={"allow_http": True})

    def counts(self) -> tuple[int, int]:
        """The requests and bytes since the last call."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", "/counts")
            requests, size = connection.getresponse().read().split()
        return int(requests), int(size)

    def calls(self, query: Query, path: Path, threads: int) -> race.Calls:
        rows = None
        if query.take:
            count = len(vortex.open(str(path)))
            rows = np.sort(np.random.default_rng(1).choice(count, query.take, False)).tolist()
        indices = None if rows is None else vortex.array(pa.array(rows, pa.uint64()))
        names = query.select.split(", ") if query.select else None

        def read_vortex() -> Any:
            file = vortex.open(path.name, store=self.store, without_segment_cache=True)
            return file.to_arrow(names, expr=query.filter, indices=indices)

        def read_eddy() -> Any:
            file = eddy.open(f"{self.url}/{path.name}")
            scan = file.scan(query.select, query.where, rows=rows, threads=threads, strings="view")
            return pa.RecordBatchReader.from_stream(scan)

        return {"vortex": read_vortex, "eddy": read_eddy}

    def traffic(self, calls: race.Calls, name: str) -> tuple[int, int]:
        self.counts()
        race.drain(calls[name]())
        return self.counts()


@contextlib.contextmanager
def serving(folder: Path, delay: float) -> Iterator[Site]:
    command = [
        sys.executable,
        str(Path(__file__).with_name("slow_server.py")),
        str(folder),
        str(delay),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout is not None
        yield Site(int(server.stdout.readline()))


def measure(site: Site, query: Query, path: Path, threads: int, runs: int) -> list[str]:
    vortex.set_worker_threads(threads - 1)  # The calling thread works too.
    calls = site.calls(query, path, threads)
    if not race.are_equal(calls["eddy"](), calls["vortex"]()):
        sys.exit(f"{query.name}: Eddy's result differs from Vortex's")
    traffic = [site.traffic(calls, name) for name in ("vortex", "eddy")]
    best = race.race(calls, runs)
    return [
        f"{query.group}: {query.name}",
        str(threads),
        f"{best['vortex']:.0f}",
        f"{best['eddy']:.0f}",
        f"{best['vortex'] / best['eddy']:.2f}",
        *(str(requests) for requests, _ in traffic),
        *(f"{size / path.stat().st_size:.1%}" for _, size in traffic),
    ]


def check_lookup(site: Site, path: Path, writer: str) -> bool:
    requests, size = site.traffic(site.calls(LOOKUP, path, 1), "eddy")
    whole = path.stat().st_size
    print(
        f"The lookup in {writer}'s file of {whole / 1e6:.1f} MB: "
        f"{requests} requests, {size:,} bytes, {size / whole:.2%}."
    )
    return size < 0.02 * whole


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--dir", type=Path, default=ROOT / "build-bench", help="for generated data")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", default="1", help="TPC-H scale factor")
    parser.add_argument("--delay", type=float, default=30, help="milliseconds for each request")
    options = parser.parse_args()
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1"

    store = Store(options.dir, options.scale)
    theirs = Path(store.path(LINEITEM, "vortex"))
    ours = Path(store.written_by_eddy(LINEITEM, compact=False))
    with serving(options.dir, options.delay / 1000) as site:
        table = Table(HEADINGS, [32])
        for query in queries():
            for threads in options.threads:
                table.add(*measure(site, query, theirs, threads, options.runs))
        print()
        are_small = [check_lookup(site, theirs, "Vortex"), check_lookup(site, ours, "Eddy")]
    if not all(are_small):
        sys.exit("The lookup fetches 2% of the file or more")


if __name__ == "__main__":
    main()
