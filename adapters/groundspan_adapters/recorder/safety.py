"""Our own failures are logged once, and the agent goes on."""

import logging
from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from groundspan_core.gate import EnforcementError

P = ParamSpec("P")
T = TypeVar("T")

ON_FAILURE: list[Callable[[str], object]] = []
"""Each is told what failed. They must not raise."""

_reported: set[tuple[str, type[BaseException]]] = set()


def report_once(activity: str, error: BaseException) -> None:
    """Log the first error of each type that an activity meets."""
    if (activity, type(error)) not in _reported:
        _reported.add((activity, type(error)))
        logging.getLogger("groundspan").warning("groundspan: %s failed: %r", activity, error)


def safely(function: Callable[P, T]) -> Callable[P, T | None]:
    """Make a function give None instead of raising. Only for our code, never around the user's."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return function(*args, **kwargs)
        except EnforcementError:
            raise  # Going on would leave the agent unguarded.
        except Exception as error:
            report_once(_name_of(function), error)
            for listener in ON_FAILURE:
                listener(f"{_name_of(function)} raised {type(error).__name__}")
            return None

    return guarded


def _name_of(function: object) -> str:
    """Any callable's name. This runs while an error is handled, so it must not raise."""
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__qualname__", type(function).__qualname__)
