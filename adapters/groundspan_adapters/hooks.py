"""A row of an adapter's table of hooks, and the ways to put one in."""

import importlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import wrapt

from groundspan_adapters.recorder import each_subclass, in_run, patch
from groundspan_adapters.recorder.wrapping import Begin

Install = Callable[[Any, str], object]
"""Is given a class or module, and the name of its member."""

Role = Literal["run", "call", "detail"]
"""Opens runs; records or gates what happens in them; or only sharpens the record."""


class MissingHook(Exception):
    """The framework has no such member, or not in the shape that the adapter reads."""


@dataclass(frozen=True)
class Hook:
    target: str | tuple[str, ...]
    """`module:function` or `module:Class.method`. Where it has moved, each place, the newest first."""
    install: Install
    role: Role = "call"
    reads: tuple[str, ...] = ()
    """The parameters that the adapter reads by name."""
    since: str = "0"
    """The version from which it must exist. In an older one it goes in if it is there."""
    until: str | None = None
    """The version from which it is of no use."""
    is_optional: bool = False
    """Whether another hook covers its work where it is missing."""
    after: str | None = None
    """The trigger that it waits for, where a program may use the framework without that module."""

    @property
    def places(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target

    @property
    def name(self) -> str:
        return self.places[0].replace(":", ".")

    def locate(self) -> tuple[Any, str]:
        found = next(filter(None, map(_member, self.places)), None)
        if found is None:
            raise MissingHook(self.name)
        parameters = inspect.signature(getattr(*found)).parameters if self.reads else ()
        if lacked := [name for name in self.reads if name not in parameters]:
            raise MissingHook(f"{self.name}({', '.join(lacked)})")
        return found


def spans(begin: Begin, *, when: Callable[[Any], object] = in_run, overrides: bool = False) -> Install:
    """Each call is recorded as `begin` says."""
    return partial(patch, begin=begin, when=when, overrides=overrides)


def around(wrapper: Callable[..., Any], *, overrides: bool = False) -> Install:
    """Each call goes through a wrapt wrapper. With `overrides`, so does each subclass's own version."""

    def wrap_own(name: str, cls: type) -> None:
        own = vars(cls).get(name)
        if own is not None and getattr(own, "_self_wrapper", None) is not wrapper:
            wrapt.wrap_function_wrapper(cls, name, wrapper)

    def install(owner: Any, name: str) -> None:
        if overrides:
            each_subclass(owner, partial(wrap_own, name))
        else:
            wrapt.wrap_function_wrapper(owner, name, wrapper)

    return install


def everywhere(install: Install) -> Install:
    """For a function that its package's other modules have already imported by name."""

    def install_and_rebind(module: Any, name: str) -> None:
        original, package = getattr(module, name), module.__name__.partition(".")[0] + "."
        install(module, name)
        for other_name, other in list(sys.modules.items()):
            if other_name.startswith(package) and getattr(other, "__dict__", {}).get(name) is original:
                setattr(other, name, getattr(module, name))

    return install_and_rebind


def if_present(place: str, default: Any = ()) -> Any:
    """A name that only some versions have. The default suits `isinstance`: nothing is of that class."""
    found = _member(place)
    return getattr(*found) if found else default


def _member(place: str) -> tuple[Any, str] | None:
    module, _, path = place.partition(":")
    *classes, name = path.split(".")
    try:
        owner: Any = importlib.import_module(module)
        for each in classes:
            owner = getattr(owner, each)
    except (ImportError, AttributeError):
        return None
    if inspect.isclass(owner):  # Not `hasattr`: every class has `__init__` and `__call__`.
        exists = any(name in vars(base) for base in owner.__mro__ if base.__module__ != "builtins")
    else:
        exists = hasattr(owner, name)
    return (owner, name) if exists else None
