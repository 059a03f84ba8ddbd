"""Which adapters there are, and when each is installed."""

import os
from functools import cache, partial
from typing import Any

from groundspan_adapters import threads
from groundspan_adapters.installation import SKIP_VARIABLE, Installation
from groundspan_adapters.installation import Framework as Framework
from groundspan_adapters.recorder import Recording, marks, when_imported
from groundspan_adapters.recorder import RunOpener as RunOpener
from groundspan_core import attributes as ours
from groundspan_core.plugins import load_plugins

BUILT_IN = {
    "crewai": Framework("crewai", "groundspan_adapters.crewai", "crewai", "1.6"),
    "langgraph": Framework(
        ("langchain_core", "langgraph.pregel"), "groundspan_adapters.langgraph", "langgraph", "0.6"
    ),
    "llamaindex": Framework(
        "llama_index.core", "groundspan_adapters.llamaindex", "llama-index-core", "0.14.15"
    ),
    "maf": Framework("agent_framework", "groundspan_adapters.maf", "agent-framework-core", "1.0"),
    # Not `agents` itself, which is the name of many a program's own package.
    "openai_agents": Framework("agents.repl", "groundspan_adapters.openai_agents", "openai-agents", "0.14"),
    "pydantic_ai": Framework("pydantic_ai", "groundspan_adapters.pydantic_ai", "pydantic-ai-slim", "2.22"),
}

_installed: dict[str, Installation] = {}


def frameworks() -> dict[str, Framework]:
    return {**BUILT_IN, **load_plugins("adapters")}


def skipped() -> list[str]:
    return os.environ.get(SKIP_VARIABLE, "").replace(",", " ").split()


@cache
def install_adapters() -> None:
    """Hook each framework that is imported, now or later. This imports none of them."""
    threads.install()
    for name, framework in frameworks().items():
        for trigger in () if name in skipped() else framework.triggers:
            when_imported(trigger, partial(_install, name, framework, trigger))


def installations() -> list[Installation]:
    """One for each framework that is in use."""
    return list(_installed.values())


def hooked() -> list[str]:
    return [each.name for each in installations() if each.records_calls]


def attach(target: Any, open_run: RunOpener) -> str | None:
    """Observe a framework's object or class. Returns the framework's name, or None if none knows it."""
    install_adapters()
    loaded = (each for each in installations() if each.adapter)
    return next((each.name for each in loaded if each.adapter.attach(target, open_run)), None)


def declined_owner(target: Any) -> Installation | None:
    """The framework that an object or class comes from, if that one's adapter is not there to know it."""
    kind = target if isinstance(target, type) else type(target)
    packages = {base.__module__.partition(".")[0] for base in (*kind.__mro__, type(kind))}
    for each in installations():
        if each.adapter is None and any(
            name.partition(".")[0] in packages for name in each.framework.triggers
        ):
            return each
    return None


def opener_of(target: Any) -> RunOpener | None:
    """What an object was attached with. An adapter that doesn't use `mark` has its own `opener_of`."""
    finders = (getattr(each.adapter, "opener_of", marks.opener_of) for each in installations())
    return next(filter(None, (find(target) for find in finders)), None)


def declare_gaps(recording: Recording) -> None:
    """A faulty adapter may have missed any run, except one that is seen to be another framework's."""
    faulty = sorted((each for each in installations() if each.faults), key=lambda each: each.records_calls)
    seen = {span.attributes.get(ours.FRAMEWORK) for span in recording.spans} - {None} if faulty else set()
    for each in faulty:
        if each.problem and (each.name in seen or not seen):
            recording.gap("missing_spans" if each.records_calls else "no_content", each.problem, each.remedy)


def _install(name: str, framework: Framework, trigger: str, _module: object) -> None:
    # Loading the adapter may import another of its triggers.
    if name not in _installed:
        _installed[name] = Installation(name, framework)
        _installed[name].begin()
    _installed[name].imported(trigger)
