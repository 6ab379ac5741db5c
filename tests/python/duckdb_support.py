"""Connections to DuckDB with Eddy's extension, and what its scans did."""

import json

import duckdb
import pytest
from support import ROOT

EXTENSION = ROOT / "build" / "eddy.duckdb_extension"

needs_extension = pytest.mark.skipif(
    not (ROOT / "build" / "duckdb-headers").is_dir(),
    reason="the extension is not built, since DuckDB's headers could not be had",
)


def connect(**settings):
    usual = {"allow_unsigned_extensions": True, "autoinstall_known_extensions": False, "threads": 2}
    database = duckdb.connect(config=usual | settings)
    database.execute(f"LOAD '{EXTENSION}'")
    return database


def rows(database, sql, *parameters):
    return database.execute(sql, parameters).fetchall()


def scans(database, sql):
    """Runs the query, and gives the profile of each call of read_vortex in it."""
    ((_, text),) = rows(database, f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")
    found, waiting = [], list(json.loads(text)["operator"])
    while waiting:
        node = waiting.pop()
        waiting += node.get("children", [])
        if node.get("extra_info", {}).get("Function") == "READ_VORTEX":
            found.append(node)
    return found


def rows_scanned(database, sql):
    """How many rows read_vortex hands to DuckDB for the query."""
    return sum(scan["intermediate_rows"] for scan in scans(database, sql))


def assert_same_rows(database, actual, expected):
    """Asserts that two queries give the same names, types and values, in the same order."""
    described = [rows(database, f"DESCRIBE {sql}") for sql in (actual, expected)]
    assert [row[:2] for row in described[0]] == [row[:2] for row in described[1]]
    as_text = "SELECT COLUMNS(*)::VARCHAR FROM ({})"
    assert rows(database, as_text.format(actual)) == rows(database, as_text.format(expected))
