"""The benchmark's queries, each as SQL text and as Vortex's expressions."""

import dataclasses
import datetime
import decimal
from typing import Any

import vortex
from vortex import expr as ve

LINEITEM, FLIGHTS = "lineitem", "flights"


@dataclasses.dataclass
class Query:
    group: str
    name: str
    table: str
    select: str | None = None
    where: str | None = None
    filter: Any = None  # `where`, for Vortex.
    projection: Any = None  # For Vortex, where `select` is more than column names.
    is_sum: bool = False  # Vortex's Python API has no aggregates, so pyarrow adds up its batches.
    take: int = 0  # How many random rows to read.

    @property
    def work(self) -> str:
        return f"{self.table}: {self.name}"


def money(text: str) -> Any:
    return ve.literal(vortex.decimal(precision=15, scale=2), decimal.Decimal(text))


column = ve.column
Q6_WHERE = (
    "l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'"
    " AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"
)
Q6_FILTER = (
    (column("l_shipdate") >= datetime.date(1994, 1, 1))
    & (column("l_shipdate") < datetime.date(1995, 1, 1))
    & ve.between(column("l_discount"), money("0.05"), money("0.07"))
    & (column("l_quantity") < money("24.00"))
)


def scans(group: str) -> list[Query]:
    return [
        Query(group, "all columns", LINEITEM),
        Query(group, "integers", LINEITEM, "l_orderkey, l_partkey, l_suppkey"),
        Query(group, "decimals, date", LINEITEM, "l_quantity, l_extendedprice, l_shipdate"),
        Query(group, "free text", LINEITEM, "l_comment"),
        Query(group, "all columns", FLIGHTS),
    ]


def filters() -> list[Query]:
    mode = column("l_shipmode")
    rows = [
        ("Q6's rows", LINEITEM, "l_extendedprice, l_discount", Q6_WHERE, Q6_FILTER),
        (
            "half the rows",
            LINEITEM,
            "l_orderkey, l_tax",
            "l_suppkey < 5000",
            column("l_suppkey") < 5000,
        ),
        (
            "unsorted key, whole rows",
            LINEITEM,
            None,
            "l_partkey = 4242",
            column("l_partkey") == 4242,
        ),
        (
            "sorted key, whole rows",
            LINEITEM,
            None,
            "l_orderkey = 300001",
            column("l_orderkey") == 300001,
        ),
        (
            "two strings",
            LINEITEM,
            "l_orderkey",
            "l_shipmode IN ('MAIL', 'SHIP') AND l_returnflag = 'R'",
            ((mode == "MAIL") | (mode == "SHIP")) & (column("l_returnflag") == "R"),
        ),
        (
            "column < column",
            LINEITEM,
            "l_orderkey",
            "l_receiptdate < l_commitdate",
            column("l_receiptdate") < column("l_commitdate"),
        ),
        (
            "LIKE",
            LINEITEM,
            "l_orderkey",
            "l_comment LIKE '%special req%'",
            ve.like(column("l_comment"), "%special req%"),
        ),
        (
            "OR over nulls",
            FLIGHTS,
            "carrier, flight, dest",
            "dep_delay > 120 OR arr_delay > 120",
            (column("dep_delay") > 120) | (column("arr_delay") > 120),
        ),
    ]
    return [Query("filter", *row) for row in rows]


def computations() -> list[Query]:
    gain = column("dep_delay") - column("arr_delay")
    long_haul = ve.mask(column("air_time"), ve.fill_null(column("distance") > 1000, False))
    revenue = column("l_extendedprice") * column("l_discount")
    return [
        Query(
            "compute",
            "a - b with nulls",
            FLIGHTS,
            "dep_delay - arr_delay AS gain",
            projection=ve.pack({"gain": gain}),
        ),
        Query(
            "compute",
            "(a - b) IS NULL",
            FLIGHTS,
            "(dep_delay - arr_delay) IS NULL AS unknown",
            projection=ve.pack({"unknown": ve.is_null(gain)}),
        ),
        Query(
            "compute",
            "CASE",
            FLIGHTS,
            "CASE WHEN distance > 1000 THEN air_time END AS long_haul",
            projection=ve.pack({"long_haul": long_haul}),
        ),
        Query("compute", "sum", LINEITEM, "sum(l_partkey)", projection=["l_partkey"], is_sum=True),
        Query(
            "compute",
            "TPC-H Q6",
            LINEITEM,
            "sum(l_extendedprice * l_discount)",
            Q6_WHERE,
            Q6_FILTER,
            projection=ve.pack({"revenue": revenue}),
            is_sum=True,
        ),
    ]


def takes() -> list[Query]:
    return [
        Query("take", "1 row", LINEITEM, take=1),
        Query("take", "100 rows", LINEITEM, take=100),
        Query("take", "10,000 rows", LINEITEM, take=10_000),
        Query("take", "100 rows", FLIGHTS, take=100),
    ]


def queries() -> list[Query]:
    return [*scans("scan"), *filters(), *computations(), *takes(), *scans("compact")]
