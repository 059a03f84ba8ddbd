"""Caches for what is asked of every word, field and clause."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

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


class cached_property(Generic[V]):
    """As in `functools`, but without the lock that it takes before Python 3.12."""

    def __init__(self, function: Callable[[Any], V]) -> None:
        self._function, self._name, self.__doc__ = function, function.__name__, function.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> V:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._function(instance)
        setattr(instance, self._name, value)  # To touch `__dict__` would slow all of its attributes.
        return value
