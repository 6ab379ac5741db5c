"""Aggregating batch by batch, and group by group."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Self, Unpack

from . import _core
from ._aggregates import NAMES, Aggregate, AggregateOptions
from ._array import Array, Column, array
from ._dtype import TypeLike, to_dtype
from ._options import at_least


class Accumulator:
    """One aggregate's progress over values of one type, in each of some groups.

    Groups are numbered from 0. Threads may share an accumulator, but take turns; to have them work
    at once, give each its own and merge those. A pickle holds the state so far.
    """

    __slots__ = ("_aggregate", "_dtype", "_handle", "_lock")

    def __init__(
        self, name: str, dtype: TypeLike, *, groups: int = 1, **options: Unpack[AggregateOptions]
    ) -> None:
        self._start(Aggregate.named(name, **options), dtype, groups)

    def _start(self, aggregate: Aggregate, dtype: TypeLike, groups: int) -> None:
        self._aggregate = aggregate
        self._dtype = to_dtype(dtype)
        self._handle = _core.accumulator_new(
            self._dtype._handle, aggregate, at_least("groups", groups, 0)
        )
        self._lock = threading.Lock()

    @property
    def groups(self) -> int:
        with self._lock:
            return _core.accumulator_groups(self._handle)

    def grow(self, groups: int) -> Self:
        """Adds empty groups, if need be, until there are so many."""
        with self._lock:
            _core.accumulator_grow(self._handle, at_least("groups", groups, 0))
        return self

    def add(self, values: Column, groups: Column | None = None) -> Self:
        """Adds a batch. `groups` names each row's group, or with null none; the default is 0."""
        batch = array(values, self._dtype if isinstance(values, (list, tuple)) else None)
        return self._take_in(_core.accumulator_add, batch, groups)

    def merge(self, later: Accumulator | Column, groups: Column | None = None) -> Self:
        """Adds what a like accumulator holds, or its partials(), as rows that come later.

        `groups` names a group here for each of its groups. By default each keeps its number.
        """
        states = later.partials() if isinstance(later, Accumulator) else array(later)
        return self._take_in(_core.accumulator_merge_partials, states, groups)

    def partials(self) -> Array:
        """The state of each group, as binary, which may be stored or sent elsewhere."""
        with self._lock:
            return Array(_core.accumulator_partials(self._handle))

    def finish(self) -> Array:
        """The result so far, with a row for each group. More rows may be added afterwards."""
        with self._lock:
            return Array(_core.accumulator_finish(self._handle))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._aggregate, self._dtype, self.partials()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        aggregate, dtype, partials = state
        self._start(aggregate, dtype, len(partials))
        self.merge(partials)

    def __repr__(self) -> str:
        name = NAMES[self._aggregate.aggregation]
        return f"<eddy.Accumulator {name} of {self._dtype}, {self.groups} groups>"

    def _take_in(self, take: Callable[..., None], rows: Array, groups: Column | None) -> Self:
        numbers = None
        if groups is not None:
            numbers = array(groups, "i64" if isinstance(groups, (list, tuple)) else None)._handle
        with self._lock:
            take(self._handle, rows._handle, numbers)
        return self
