"""Carries the observed run into threads that it starts.

Python gives a new thread an empty context. Without this, a tool called from a thread pool would go
unrecorded, and what it returned would look invented. Only our own variables are carried.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import wrapt

from groundspan_adapters.recorder.spans import CURRENT

Values = dict[ContextVar[Any], Any]

_carried: list[ContextVar[Any]] = [CURRENT]


def carry(variable: ContextVar[Any]) -> None:
    """Carry one more variable. Its default must be None."""
    _carried.append(variable)


@cache
def install() -> None:
    wrapt.wrap_function_wrapper(ThreadPoolExecutor, "submit", _submit)
    wrapt.wrap_function_wrapper(threading.Thread, "start", _start)


def _values() -> Values:
    return {variable: value for variable in _carried if (value := variable.get()) is not None}


@contextmanager
def _set(values: Values) -> Iterator[None]:
    tokens = [variable.set(value) for variable, value in values.items()]
    try:
        yield
    finally:
        for token in tokens:
            token.var.reset(token)


def _within(values: Values, function: Callable[..., Any]) -> Callable[..., Any]:
    def carried(*args: Any, **kwargs: Any) -> Any:
        with _set(values):
            return function(*args, **kwargs)

    return carried


def _submit(submit: Callable[..., Any], _pool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    values = _values()
    if not values or not args:
        return submit(*args, **kwargs)
    # A worker that the pool starts now outlives this job, so it must not inherit the run.
    with _set(dict.fromkeys(values)):
        return submit(_within(values, args[0]), *args[1:], **kwargs)


def _start(start: Callable[..., Any], thread: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    # A daemon thread usually serves the whole process, and only happens to be started by this run.
    if not thread.daemon and (values := _values()):
        thread.run = _within(values, thread.run)
    return start(*args, **kwargs)
