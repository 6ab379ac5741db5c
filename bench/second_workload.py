"""The second workload's queries: other kinds of data, in the tables of second_tables.py."""

from vortex import expr as ve

from workload import Query, column

UUID = "84dc295e-2da5-11e8-b024-9b47611e8dc6"
WIDE_KEY = "congress_3_age_years"
WIDE_FEW = f"birdstrikes_1_wildlife_species, {WIDE_KEY}, runways_5_length_ft"


def scans() -> list[Query]:
    rows = [
        ("floats, names, dates", "wells"),
        ("floats of ten digits", "ratings"),
        ("many nulls", "runways"),
        ("short strings", "zipcodes"),
        ("sentences", "abstracts"),
        ("long JSON strings", "shapes"),
        ("structs", "earthquakes"),
        ("lists of structs", "histories"),
        ("lists of strings", "words"),
        ("vectors", "embeddings"),
        ("1,000 columns", "wide"),
        ("364 files", "days"),
    ]
    few = Query("scan", "3 of 1,000 columns", "wide", WIDE_FEW)
    return [*(Query("scan", name, table) for name, table in rows), few]


def filters() -> list[Query]:
    rows = [
        (
            "box of floats",
            "wells",
            "name, gas, oil",
            "latitude BETWEEN 42.1 AND 42.4 AND longitude BETWEEN -79.5 AND -79.0",
            ve.between(column("latitude"), 42.1, 42.4)
            & ve.between(column("longitude"), -79.5, -79.0),
        ),
        (
            "IS NOT NULL, whole rows",
            "runways",
            None,
            "le_displaced_threshold_ft IS NOT NULL",
            ve.is_not_null(column("le_displaced_threshold_ft")),
        ),
        (
            "LIKE",
            "abstracts",
            None,
            "text LIKE '%Politiker%'",
            ve.like(column("text"), "%Politiker%"),
        ),
        ("one string", "uuids", None, f"text = '{UUID}'", column("text") == UUID),
        (
            "field of a struct",
            "earthquakes",
            "id, geometry",
            "properties.mag > 2.5",
            column("properties")["mag"] > 2.5,
        ),
        (
            "list_contains",
            "words",
            None,
            "list_contains(words, 'Berlin')",
            ve.list_contains(column("words"), "Berlin"),
        ),
        ("whole rows", "wide", None, f"{WIDE_KEY} > 70.0", column(WIDE_KEY) > 70.0),
        ("hot hours", "days", "origin, time_hour, temp", "temp > 90.0", column("temp") > 90.0),
    ]
    return [Query("filter", *row) for row in rows]


def computations() -> list[Query]:
    rows = [
        ("a / 6 + b", "wells", "gas / 6.0 + oil", column("gas") / 6.0 + column("oil")),
        (
            "coalesce",
            "runways",
            "coalesce(le_elevation_ft, 0)",
            ve.fill_null(column("le_elevation_ft"), 0),
        ),
        ("bytes of a string", "abstracts", "strlen(text)", ve.byte_length(column("text"))),
        ("list_sum", "histories", "list_sum(gas)", ve.list_sum(column("gas"))),
    ]
    found = [
        Query("compute", name, table, f"{text} AS x", projection=ve.pack({"x": expression}))
        for name, table, text, expression in rows
    ]
    # The values are whole, so the order of adding them cannot change the sum.
    total = Query("compute", "sum of floats", "wells", "sum(gas)", projection=["gas"], is_sum=True)
    return [*found, total]


def takes() -> list[Query]:
    return [
        Query("take", "1,000 rows", "wells", take=1_000),
        Query("take", "100 rows", "abstracts", take=100),
        Query("take", "100 rows", "histories", take=100),
        Query("take", "100 rows", "embeddings", take=100),
        Query("take", "10 rows", "wide", take=10),
        Query("take", "100 rows", "days", take=100),
    ]


def queries() -> list[Query]:
    return [*scans(), *filters(), *computations(), *takes()]
