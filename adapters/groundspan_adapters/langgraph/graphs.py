"""A span for each invocation of a compiled graph. Every way of running one leads to `stream` or `astream`."""

import weakref
from functools import cache
from typing import Any

from langchain_core.runnables.config import merge_configs, var_child_runnable_config

from groundspan_adapters.hooks import if_present
from groundspan_adapters.langgraph.messages import inputs_in
from groundspan_adapters.langgraph.steps import GraphRun, is_command, parent_for, steps_of
from groundspan_adapters.recorder import AgentSpan, OpenSpan, ToolSpan, current_span, safely, spanning
from groundspan_adapters.recorder.marks import is_watched, mark, opener_of
from groundspan_core import attributes as ours

_FRAMEWORK = "langgraph"
_UNNAMED = "LangGraph"
_PREBUILDERS = ("langchain.agents.factory", "langgraph.prebuilt.chat_agent_executor")


def keep_mark(copy: Any, graph: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    copied = copy(*args, **kwargs)
    if open_run := opener_of(graph):
        mark(copied, type(copied), open_run)
    return copied


def record_stream(stream: Any, graph: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not is_watched(graph):
        return stream(*args, **kwargs)
    call = {**dict(zip(("input", "config"), args, strict=False)), **kwargs}
    is_well_formed = len(call) == len(args) + len(kwargs) and "input" in call
    if not is_well_formed or (run := _start(graph, call)) is None:
        return stream(*args, **kwargs)
    chunks = spanning(lambda: stream(**call), lambda _args, _kwargs: run.span)()
    # The callbacks release the run when the graph ends. A stream that is dropped may never get there.
    weakref.finalize(chunks, run.release).atexit = False
    return chunks


@safely
def _start(graph: Any, call: dict[str, Any]) -> GraphRun | None:
    config = call.get("config") or {}
    resumes = call["input"] is None or is_command(call["input"])
    is_prebuilt = _is_prebuilt(graph)
    if parent := current_span():
        inherited = var_child_runnable_config.get() or {}
        parent = parent_for(parent, config.get("callbacks") or inherited.get("callbacks"))
    caller = _caller_name(parent)
    name = _own_name(graph) or caller or (parent.agent if parent else None) or _UNNAMED
    tool_names = {tool for node in graph.nodes.values() for tool in getattr(node.bound, "tools_by_name", ())}
    workflow = not (is_prebuilt or caller or tool_names)
    open_run = opener_of(graph)
    span: AgentSpan | None = None
    # Only the outermost graph's input is recorded as the user's. An inner one's may be a model's words.
    if parent and open_run:
        with parent.active():
            span = open_run(name, [], workflow=workflow, framework=_FRAMEWORK)
    elif parent:
        span = AgentSpan(parent, name, workflow=workflow, framework=_FRAMEWORK)
    elif open_run:
        inputs = [] if resumes else inputs_in(call["input"])
        span = open_run(name, inputs, workflow=workflow, framework=_FRAMEWORK)
    if span is None:
        return None
    if resumes:
        span.recording.resume()
    run = GraphRun(span, span.recording.hold(), is_prebuilt, tool_names)
    steps_of(span).starting[span] = run
    if _has_breakpoints(graph, call) and (handler := _breakpoint_handler()):
        call["config"] = merge_configs(call.get("config"), {"callbacks": [handler()]})
    return run


def _is_prebuilt(graph: Any) -> bool:
    """Made by `create_agent`, or by the `create_react_agent` before it."""
    if ((graph.config or {}).get("metadata") or {}).get("ls_integration") == "langchain_create_agent":
        return True
    nodes = (getattr(graph.nodes.get(name), "bound", None) for name in ("model", "agent"))
    return any(getattr(getattr(node, "func", None), "__module__", None) in _PREBUILDERS for node in nodes)


def _own_name(graph: Any) -> str | None:
    if graph.name != _UNNAMED:
        return str(graph.name)
    # The functional API makes a graph of one node, named after the function.
    return next(iter(graph.nodes)) if len(graph.nodes) == 1 else None


def _caller_name(parent: OpenSpan | None) -> str | None:
    """The tool or node that runs a graph, which makes the graph an agent of its own."""
    if isinstance(parent, ToolSpan):
        return parent.call.name
    return parent.span.attributes.get(ours.NODE) if parent else None


def _has_breakpoints(graph: Any, call: dict[str, Any]) -> bool:
    declared = graph.interrupt_before_nodes or graph.interrupt_after_nodes
    return bool(declared or call.get("interrupt_before") or call.get("interrupt_after"))


@cache
def _breakpoint_handler() -> Any:
    """Made late, since LangGraph may be half imported when this module loads. None in older versions."""
    base = if_present("langgraph.callbacks:GraphCallbackHandler")
    return type("Breakpoints", (_Breakpoints, base), {}) if base else None


class _Breakpoints:
    """A breakpoint raises through no node, and LangGraph tells only the handlers named in the config."""

    run_inline = True
    ignore_chain = ignore_llm = ignore_chat_model = ignore_agent = ignore_retriever = True

    @safely
    def on_interrupt(self, event: Any) -> None:
        current = current_span()
        step = steps_of(current).chains.get(event.run_id) if current else None
        if step and step.graph:
            step.graph.is_paused = True
