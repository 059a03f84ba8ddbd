"""Which crews, flows, agents and classes `observe` was given.

The marks are kept outside the objects, which CrewAI serializes, checkpoints and copies field by field.
"""

import inspect
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any

from crewai import Agent, Crew, Flow
from crewai.lite_agent import LiteAgent

from groundspan_adapters.registry import RunOpener

_RUNNABLE = (Crew, Flow, Agent, LiteAgent)
_CREW_CLASS_MARKS = ("is_agent", "is_task")

_openers: dict[int, RunOpener] = {}


def attach(target: Any, open_run: RunOpener) -> bool:
    """Observe a crew, flow or agent, a class of them, or a crew class or its instance."""
    kind = target if inspect.isclass(target) else type(target)
    if issubclass(kind, _RUNNABLE):
        _mark(target, open_run)
        return True
    if not _is_crew_class(kind):
        return False
    # Under `@CrewBase` the class is rebuilt from its namespace, so only its methods can carry the mark.
    for name, member in inspect.getmembers_static(kind, inspect.isfunction):
        is_own = not (name.startswith("_") or member.__module__.startswith("crewai."))
        if is_own and not inspect.iscoroutinefunction(member):
            setattr(target, name, _marking_crews(getattr(target, name), open_run))
    return True


def opener_of(instance: object) -> RunOpener | None:
    marked = (_openers.get(id(holder)) for holder in (instance, *type(instance).__mro__))
    return next(filter(None, marked), None)


def _mark(target: object, open_run: RunOpener) -> None:
    if id(target) not in _openers:
        weakref.finalize(target, _openers.pop, id(target), None).atexit = False
    _openers[id(target)] = open_run


def keep_mark(copy: Callable[..., Any], original: object, args: Any, kwargs: Any) -> Any:
    """`kickoff_for_each` runs copies, which are as observed as their original."""
    duplicate = copy(*args, **kwargs)
    if open_run := _openers.get(id(original)):
        _mark(duplicate, open_run)
    return duplicate


def _is_crew_class(kind: type) -> bool:
    members = (member for base in kind.__mro__ for member in vars(base).values())
    return hasattr(kind, "is_crew_class") or any(
        getattr(member, mark, None) is True for member in members for mark in _CREW_CLASS_MARKS
    )


def _marking_crews(method: Callable[..., Any], open_run: RunOpener) -> Callable[..., Any]:
    @wraps(method)
    def build(*args: Any, **kwargs: Any) -> Any:
        built = method(*args, **kwargs)
        if isinstance(built, Crew):
            _mark(built, open_run)
        return built

    return build
