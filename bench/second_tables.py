"""The second workload's tables, made from a folder of public data. None is repeated for size."""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

WIDE_COLUMNS, WIDE_ROWS = 1_000, 4_000
DIMENSIONS = 256


def read_csv(path: Path) -> pa.Table:
    return pa.csv.read_csv(
        path,
        pa.csv.ReadOptions(block_size=1 << 26),
        pa.csv.ParseOptions(newlines_in_values=True),
        pa.csv.ConvertOptions(strings_can_be_null=True),
    )


def read_lines(path: Path) -> pa.Table:
    lines = path.read_bytes().decode().removesuffix("\n").split("\n")
    return pa.table({"id": np.arange(len(lines)), "text": lines})


def wells(folder: Path) -> pa.Table:
    """Yearly reports of oil and gas wells, with shorter names for the columns."""
    names = "year gas water oil longitude latitude name kind completed status id"
    table = pq.read_table(folder / "oil_and_gas.parquet")
    return table.rename_columns(names.split()).replace_schema_metadata()


def earthquakes(folder: Path) -> pa.Table:
    return pa.Table.from_pylist(json.loads((folder / "earthquakes.json").read_bytes())["features"])


def histories(folder: Path) -> pa.Table:
    """Derived: a row for each well, with its place as a struct and its reports as lists."""
    keys, fields = ["name", "longitude", "latitude"], ["year", "water", "oil", "status"]
    groups = wells(folder).group_by(keys, use_threads=False)
    table = groups.aggregate([(name, "list") for name in ["gas", *fields]]).combine_chunks()
    lists = [table[f"{name}_list"].chunk(0) for name in fields]
    reports = pa.StructArray.from_arrays([each.values for each in lists], fields)
    return pa.table(
        {
            "name": table["name"],
            "place": table.select(["longitude", "latitude"]).to_struct_array(),
            "gas": table["gas_list"],
            "reports": pa.ListArray.from_arrays(lists[0].offsets, reports),
        }
    )


def words(folder: Path) -> pa.Table:
    """Derived: each abstract of Wikipedia as a list of its words."""
    table = read_lines(folder / "dbtext" / "wikipedia.txt")
    lists = [re.findall(r"\w+", text) for text in table["text"].to_pylist()]
    return pa.table({"id": table["id"], "words": lists})


def embeddings(folder: Path) -> pa.Table:
    """Derived: each abstract as the sum of a random vector for each word, scaled to length 1."""
    table = words(folder)
    lists = table["words"].chunk(0)
    encoded = lists.values.dictionary_encode()
    shape = (len(encoded.dictionary), DIMENSIONS)
    meanings = np.random.default_rng(1).standard_normal(shape, np.float32)
    codes = np.split(encoded.indices.to_numpy(), lists.offsets.to_numpy()[1:-1])
    vectors = np.stack([meanings[each].sum(axis=0) for each in codes])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSIONS)
    return pa.table({"id": table["id"], "vector": column})


def wide(folder: Path) -> pa.Table:
    """Derived: every CSV file cut into pieces of 4,000 rows, which are laid side by side."""

    def columns() -> Iterator[tuple[str, pa.ChunkedArray]]:
        for path in sorted(folder.glob("*.csv")):
            table = read_csv(path)
            for piece in range(len(table) // WIDE_ROWS):
                for name in table.column_names:
                    label = re.sub(r"\W+", "_", f"{path.stem} {piece} {name.strip()}").lower()
                    yield label, table[name].slice(piece * WIDE_ROWS, WIDE_ROWS)

    return pa.table(dict(itertools.islice(columns(), WIDE_COLUMNS)))


def days(folder: Path) -> list[pa.Table]:
    """A year of hourly weather at three airports, as one file for each day."""
    table = read_csv(folder / "nyc_weather.csv")
    day = pc.add(pc.multiply(table["month"], 100), table["day"])
    return [table.filter(pc.equal(day, each)) for each in sorted(day.unique().to_pylist())]


MAKERS: dict[str, Callable[[Path], pa.Table | list[pa.Table]]] = {
    "wells": wells,
    "ratings": lambda folder: read_csv(folder / "nba_raptor.csv"),
    "runways": lambda folder: read_csv(folder / "runways.csv"),
    "zipcodes": lambda folder: read_csv(folder / "zipcodes.csv"),
    "abstracts": lambda folder: read_lines(folder / "dbtext" / "wikipedia.txt"),
    "uuids": lambda folder: read_lines(folder / "dbtext" / "uuid.txt"),
    "shapes": lambda folder: read_csv(folder / "pittsburgh_movement.csv"),
    "earthquakes": earthquakes,
    "histories": histories,
    "words": words,
    "embeddings": embeddings,
    "wide": wide,
    "days": days,
}
