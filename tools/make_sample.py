"""Writes examples/lineitem.vortex with Vortex: made-up orders, shaped like TPC-H's lineitem."""

import datetime
import random
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import vortex.io

ORDERS = 600
FIRST_DAY = datetime.date(1992, 1, 1)
MODES = ("AIR", "FOB", "MAIL", "RAIL", "SHIP", "TRUCK")
WORDS = (
    "fragile",
    "crates",
    "leave",
    "at",
    "the",
    "gate",
    "urgent",
    "spare",
    "parts",
    "keep",
    "dry",
)
MONEY = pa.decimal128(15, 2)
SCHEMA = pa.schema(
    {
        "l_orderkey": pa.int64(),
        "l_partkey": pa.int64(),
        "l_linenumber": pa.int32(),
        "l_quantity": MONEY,
        "l_extendedprice": MONEY,
        "l_discount": MONEY,
        "l_tax": MONEY,
        "l_returnflag": pa.string(),
        "l_shipdate": pa.date32(),
        "l_shipmode": pa.string(),
        "l_comment": pa.string(),
    }
)


def lines(rng: random.Random) -> Iterator[dict[str, object]]:
    for order in range(1, ORDERS + 1):
        ordered = FIRST_DAY + datetime.timedelta(rng.randrange(2400))
        for number in range(1, rng.randint(1, 7) + 1):
            part, quantity = rng.randint(1, 2000), rng.randint(1, 50)
            yield {
                "l_orderkey": order,
                "l_partkey": part,
                "l_linenumber": number,
                "l_quantity": Decimal(quantity),
                "l_extendedprice": quantity * Decimal(90_000 + 37 * part) / 100,
                "l_discount": Decimal(rng.randint(0, 10)) / 100,
                "l_tax": Decimal(rng.randint(0, 8)) / 100,
                "l_returnflag": rng.choice("ANR"),
                "l_shipdate": ordered + datetime.timedelta(rng.randint(1, 120)),
                "l_shipmode": rng.choice(MODES),
                "l_comment": " ".join(rng.sample(WORDS, rng.randint(2, 5))),
            }


if __name__ == "__main__":
    table = pa.Table.from_pylist(list(lines(random.Random(1))), SCHEMA)
    vortex.io.write(table, str(Path(__file__).resolve().parents[1] / "examples/lineitem.vortex"))
