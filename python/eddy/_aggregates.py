"""Aggregates by name, with their options."""

from __future__ import annotations

import operator
from typing import NamedTuple, TypedDict, Unpack

# In the order of the C API's eddy_aggregation.
NAMES = (
    "count", "sum", "min", "max", "mean", "min_max", "bounded_min", "bounded_max", "first", "last",
    "null_count", "nan_count", "all_null", "all_non_null", "all_nan", "all_non_nan", "is_constant",
    "is_sorted", "all_non_distinct", "uncompressed_size_in_bytes", "bloom_filter", "count_distinct",
)  # fmt: skip
_SYNONYMS = {
    "avg": "mean",
    "any_value": "first",
    "first_non_null": "first",
    "last_non_null": "last",
}


class AggregateOptions(TypedDict, total=False):
    skip_nans: bool
    strict: bool
    keep_nulls: bool
    byte_limit: int
    bloom_blocks: int


class Aggregate(NamedTuple):
    """The C API's eddy_aggregation and eddy_aggregate_options."""

    aggregation: int
    skip_nans: bool = False
    strict: bool = False
    keep_nulls: bool = False
    byte_limit: int = 0
    bloom_blocks: int = 0

    @staticmethod
    def named(name: str, **options: Unpack[AggregateOptions]) -> Aggregate:
        if not is_aggregate(name):
            raise ValueError(f"there is no aggregate {name!r}; there are {', '.join(NAMES)}")
        if unknown := options.keys() - AggregateOptions.__annotations__.keys():
            raise TypeError(f"aggregates have no option {unknown.pop()!r}")
        for size in (options.get("byte_limit", 1), options.get("bloom_blocks", 1)):
            if not 1 <= operator.index(size) < 2**32:
                raise ValueError(f"byte_limit and bloom_blocks must be 1 to 2^32 - 1, not {size}")
        return Aggregate(NAMES.index(_SYNONYMS.get(name, name)), **options)


def is_aggregate(name: str) -> bool:
    return name in NAMES or name in _SYNONYMS
