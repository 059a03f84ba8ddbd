"""A cache for the functions that are called for every word and every field."""

from collections.abc import Callable, Hashable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class _Memo(dict[K, V]):
    __slots__ = ("_function", "_limit")

    def __init__(self, function: Callable[[K], V], limit: int) -> None:
        self._function, self._limit = function, limit

    def __missing__(self, key: K) -> V:
        if len(self) >= self._limit:
            self.clear()
        value = self[key] = self._function(key)
        return value


def memo(limit: int) -> Callable[[Callable[[K], V]], Callable[[K], V]]:
    """Like `lru_cache`, but a hit is one dictionary look-up, and a full cache simply starts again."""
    return lambda function: _Memo(function, limit).__getitem__
