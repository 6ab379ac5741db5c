"""Checks of the numeric options that reading and writing share."""

from __future__ import annotations

import functools
import operator
import os

from . import _core

_MOST_THREADS = 1024


def at_least(name: str, value: int, least: int, most: int = 2**62) -> int:
    """Too little is a mistake, but too much is merely more than can be used."""
    number = operator.index(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return number if number < most else most


def size_or_default(name: str, value: int | None) -> int:
    """0 asks the library for its default."""
    return 0 if value is None else at_least(name, value, 1)


@functools.lru_cache(typed=True)
def thread_count(threads: int | None) -> int:
    """Cached, since finding the default reads cgroup files, which takes longer than a scan may."""
    if threads is None:
        return _core.available_threads()
    return at_least("threads", threads, 1, _MOST_THREADS)


os.register_at_fork(after_in_child=thread_count.cache_clear)
