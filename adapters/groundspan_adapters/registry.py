"""Which adapters there are, and when each is installed."""

import importlib
import sys
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Protocol, cast

from groundspan_adapters import threads
from groundspan_adapters.recorder import RunOpener as RunOpener
from groundspan_adapters.recorder import marks, when_imported
from groundspan_core.plugins import load_plugins


class Adapter(Protocol):
    """What an adapter's module offers."""

    def install(self) -> None:
        """Hook the framework, once, for the whole process. The hooks are inert outside an observed run."""

    def attach(self, target: Any, open_run: RunOpener) -> bool:
        """If `target` is this framework's, make each use of it a run, in place, and return True."""


@dataclass(frozen=True)
class Framework:
    """An adapter's registration. A plug-in's entry point in `groundspan.adapters` names one of these."""

    trigger: str | tuple[str, ...]
    """The module whose import shows that the framework is in use. Of several, the first to be imported."""
    adapter: str
    """The adapter's module. It may import the framework, since it is loaded only after `trigger`."""

    @property
    def triggers(self) -> tuple[str, ...]:
        return (self.trigger,) if isinstance(self.trigger, str) else self.trigger


BUILT_IN = {
    "crewai": Framework("crewai", "groundspan_adapters.crewai"),
    "langgraph": Framework("langchain_core", "groundspan_adapters.langgraph"),
    "llamaindex": Framework("llama_index.core", "groundspan_adapters.llamaindex"),
    "maf": Framework("agent_framework", "groundspan_adapters.maf"),
    # Not `agents` itself, which is the name of many a program's own package.
    "openai_agents": Framework("agents.repl", "groundspan_adapters.openai_agents"),
    "pydantic_ai": Framework("pydantic_ai", "groundspan_adapters.pydantic_ai"),
}

_begun: set[str] = set()
_installed: dict[str, Adapter] = {}


def frameworks() -> dict[str, Framework]:
    return {**BUILT_IN, **load_plugins("adapters")}


@cache
def install_adapters() -> None:
    """Hook each framework that is imported, now or later. This imports none of them."""
    threads.install()
    for name, framework in frameworks().items():
        for trigger in framework.triggers:
            when_imported(trigger, partial(_install, name, framework))


def hooked() -> list[str]:
    return list(_installed)


def unhooked() -> list[str]:
    """The frameworks that are in use although their adapters could not be installed."""
    in_use = (name for name, each in frameworks().items() if any(map(sys.modules.get, each.triggers)))
    return [name for name in in_use if name not in _installed]


def attach(target: Any, open_run: RunOpener) -> str | None:
    """Observe a framework's object or class. Returns the framework's name, or None if none knows it."""
    install_adapters()
    installed = list(_installed.items())
    return next((name for name, adapter in installed if adapter.attach(target, open_run)), None)


def opener_of(target: Any) -> RunOpener | None:
    """What an object was attached with. An adapter that doesn't use `mark` has its own `opener_of`."""
    finders = (getattr(adapter, "opener_of", marks.opener_of) for adapter in list(_installed.values()))
    return next(filter(None, (find(target) for find in finders)), None)


def _install(name: str, framework: Framework, _module: object) -> None:
    # Loading the adapter may import another of its triggers.
    if name in _begun:
        return
    _begun.add(name)
    adapter = cast(Adapter, importlib.import_module(framework.adapter))
    adapter.install()
    _installed[name] = adapter
