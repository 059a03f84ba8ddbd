"""Where the hooks go. LangChain may be used without LangGraph, whose hooks wait for its import."""

from typing import Any

from groundspan_adapters.hooks import Hook, around
from groundspan_adapters.langgraph import calls, graphs
from groundspan_adapters.langgraph.callbacks import HandlerInRuns
from groundspan_adapters.langgraph.steps import loaded_class
from groundspan_adapters.recorder import RunOpener, mark

_PREGEL = "langgraph.pregel"


def attach(target: Any, open_run: RunOpener) -> bool:
    pregel = loaded_class(_PREGEL, "Pregel")
    return isinstance(target, pregel) and mark(target, pregel, open_run)


def _add_callbacks(module: Any, name: str) -> None:
    getattr(module, name)(HandlerInRuns(), True)


HOOKS = (
    Hook("langchain_core.tracers.context:register_configure_hook", _add_callbacks, "run"),
    Hook("langchain_core.tools:BaseTool.run", around(calls.record_tool), reads=("tool_call_id",)),
    Hook("langchain_core.tools:BaseTool.arun", around(calls.record_tool), reads=("tool_call_id",)),
    Hook("langchain_core.retrievers:BaseRetriever.invoke", around(calls.record_retrieval)),
    Hook("langchain_core.retrievers:BaseRetriever.ainvoke", around(calls.record_retrieval)),
    Hook(f"{_PREGEL}:Pregel.stream", around(graphs.record_stream), "run", ("input", "config"), after=_PREGEL),
    Hook(
        f"{_PREGEL}:Pregel.astream", around(graphs.record_stream), "run", ("input", "config"), after=_PREGEL
    ),
    Hook(f"{_PREGEL}:Pregel.copy", around(graphs.keep_mark), "run", after=_PREGEL),
)
