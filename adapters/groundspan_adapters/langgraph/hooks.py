"""When each hook goes in. LangChain may be used without LangGraph, so no module of either is forced in."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import wrapt

from groundspan_adapters.langgraph import calls
from groundspan_adapters.langgraph.callbacks import HandlerInRuns
from groundspan_adapters.langgraph.steps import loaded_class
from groundspan_adapters.recorder import mark, safely
from groundspan_adapters.registry import RunOpener

_PREGEL_MODULE = "langgraph.pregel.main"


def install() -> None:
    hooks: dict[str, Callable[[Any], object]] = {
        "langchain_core.tracers.context": lambda found: found.register_configure_hook(HandlerInRuns(), True),
        "langchain_core.tools.base": lambda found: calls.patch_tools(found.BaseTool),
        "langchain_core.retrievers": lambda found: calls.patch_retrievers(found.BaseRetriever),
        _PREGEL_MODULE: _patch_graphs_when_defined,
    }
    register: Callable[..., None] = wrapt.register_post_import_hook
    for name, hook in hooks.items():
        register(safely(hook), name)


def attach(target: Any, open_run: RunOpener) -> bool:
    graphs = loaded_class(_PREGEL_MODULE, "Pregel")
    return isinstance(target, graphs) and mark(target, graphs, open_run)


def _patch_graphs_when_defined(module: ModuleType) -> None:
    if hasattr(module, "Pregel"):
        _patch_graphs(module.Pregel)
        return
    # The module is half imported: it was its own import of LangChain that loaded this adapter.
    from langchain_core.runnables import Runnable

    def notice(subclass: Any, /, **options: Any) -> None:
        super(Runnable, subclass).__init_subclass__(**options)
        if (subclass.__module__, subclass.__name__) == (_PREGEL_MODULE, "Pregel"):
            del Runnable.__init_subclass__
            _patch_graphs(subclass)

    Runnable.__init_subclass__ = classmethod(notice)  # type: ignore[assignment]


@safely
def _patch_graphs(pregel: type) -> None:
    from groundspan_adapters.langgraph.graphs import patch_graphs

    patch_graphs(pregel)
