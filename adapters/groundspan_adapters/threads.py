"""Carries the observed run into threads that it starts.

Python gives a new thread an empty context. Without this, a tool called from a thread pool would go
unrecorded, and what it returned would look invented. Only our own variables are carried. Where
the run can't follow, it gets a gap.
"""

import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import wrapt

from groundspan_adapters.recorder import Recording, current_span, when_imported
from groundspan_adapters.recorder.spans import CURRENT

Values = dict[ContextVar[Any], Any]

_carried: list[ContextVar[Any]] = [CURRENT]
_has_tools = False
_STARTER: ContextVar["weakref.ref[Recording] | None"] = ContextVar("groundspan.starter", default=None)


def carry(variable: ContextVar[Any]) -> None:
    """Carry one more variable. Its default must be None."""
    _carried.append(variable)


@cache
def install() -> None:
    wrapt.wrap_function_wrapper(ThreadPoolExecutor, "submit", _submit)
    wrapt.wrap_function_wrapper(threading.Thread, "start", _start)
    when_imported("multiprocessing.pool", _hook_pool)
    when_imported("concurrent.futures.process", _hook_process_executor)


def note_tool() -> None:
    """A plain function has been made a tool."""
    global _has_tools
    _has_tools = True


def has_tools() -> bool:
    return _has_tools


def note_unfollowed_call(tool: str) -> None:
    """A tool is called outside any run. In a daemon thread, it may yet work for the run that started that."""
    if (starter := _STARTER.get()) and (recording := starter()) and not recording.is_over:
        message = f"{tool} was called in a daemon thread, which groundspan doesn't follow"
        recording.gap("missing_spans", message, "use a thread pool, or a thread that is no daemon")


def _hook_pool(module: Any) -> None:
    # `apply`, `map`, `starmap` and their async forms lead to the first two.
    for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
        wrapt.wrap_function_wrapper(module.Pool, name, partial(_give_job, module.ThreadPool))


def _hook_process_executor(module: Any) -> None:
    wrapt.wrap_function_wrapper(module.ProcessPoolExecutor, "submit", partial(_give_job, ()))


def _give_job(thread_pool: Any, give: Callable[..., Any], pool: Any, args: Any, kwargs: Any) -> Any:
    if isinstance(pool, thread_pool):
        if "func" in kwargs and not args:
            args, kwargs = (kwargs["func"],), {key: item for key, item in kwargs.items() if key != "func"}
        return _submit(give, pool, args, kwargs)
    if _has_tools and (span := current_span()) and not span.in_call:
        message = "the run gave work to another process, where its tool calls can't be seen"
        span.recording.gap("missing_spans", message, "give the work to that process from inside a tool")
    return give(*args, **kwargs)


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
    elif (span := current_span()) and not span.in_call:
        thread.run = _within({_STARTER: weakref.ref(span.recording)}, thread.run)
    return start(*args, **kwargs)
