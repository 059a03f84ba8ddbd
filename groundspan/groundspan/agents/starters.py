"""How each framework's objects are started. A framework joins with an entry in `STARTERS`."""

import re
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from groundspan.agents.inputs import AgentInput, as_named, as_prompt

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_-]*)}")

Start = Callable[[], Any]
"""Runs the agent once. It may return an awaitable."""


@dataclass(frozen=True)
class Starter:
    framework: str
    classes: tuple[str, ...]
    """Dotted names. They are looked for only in modules that the agent has imported."""
    prepare: Callable[[Any, AgentInput, int | None], Start]
    """Given the object, the input and the most model turns. Raises AgentError for an unfit input."""


def _crew(crew: Any, given: AgentInput, max_steps: int | None) -> Start:
    for agent in filter(None, [*crew.agents, crew.manager_agent]):
        agent.max_iter = max_steps or agent.max_iter
    # Not `fetch_inputs`, which reads the texts as an earlier kickoff filled them in.
    templates = (
        getattr(owner, f"_original_{field}", None) or getattr(owner, field, None) or ""
        for owner in (*crew.tasks, *crew.agents)
        for field in ("description", "expected_output", "role", "goal", "backstory")
    )
    names = set(_PLACEHOLDER.findall(" ".join(templates)))
    return partial(crew.kickoff, inputs=as_named(given, names) or None)


def _flow(flow: Any, given: AgentInput, _max_steps: int | None) -> Start:
    fields = set(getattr(type(flow.state), "model_fields", None) or flow.state) - {"id"}
    return partial(flow.kickoff, inputs=as_named(given, fields or ["input"]) or None)


def _crew_agent(agent: Any, given: AgentInput, max_steps: int | None) -> Start:
    agent.max_iter = max_steps or agent.max_iter
    return partial(agent.kickoff, as_prompt(given))


def _graph(graph: Any, given: AgentInput, max_steps: int | None) -> Start:
    builder = getattr(graph, "builder", None)
    fields = builder.schemas[builder.input_schema] if builder else ()
    state: Any = given
    if "messages" in fields and not (isinstance(given, dict) and given.keys() & fields):
        state = {"messages": [{"role": "user", "content": as_prompt(given)}] if given else []}
    elif fields:
        state = as_named(given, fields)
    config: dict[str, Any] = {"configurable": {"thread_id": str(uuid.uuid4())}} if graph.checkpointer else {}
    if max_steps:
        # LangGraph counts visits to nodes, and one turn may visit each of them.
        config["recursion_limit"] = max_steps * max(len(graph.nodes) - 1, 2)
    return partial(_invoke, graph, {} if state is None else state, config)


def _invoke(graph: Any, state: Any, config: dict[str, Any]) -> Any:
    """Nodes, tools, checkpointers and middleware may each work only in sync or only in async."""
    if not _needs_async(graph):
        try:
            return graph.invoke(state, config)
        except NotImplementedError as error:
            # Middleware can't be seen from outside. It refuses at its first use, before any tool has run.
            if not str(error).startswith("Synchronous implementation of wrap_"):
                raise
    return graph.ainvoke(state, config)


def _needs_async(graph: Any) -> bool:
    graphs = [graph, *(subgraph for _, subgraph in graph.get_subgraphs(recurse=True))]
    parts = [node.bound for each in graphs for node in each.nodes.values()]
    parts += [tool for part in parts for tool in getattr(part, "tools_by_name", {}).values()]
    for builder in filter(None, (getattr(each, "builder", None) for each in graphs)):
        parts += [branch.path for branches in builder.branches.values() for branch in branches.values()]
    is_async_saver = type(graph.checkpointer).__name__.startswith("Async")
    return is_async_saver or any(map(_is_async_only, parts))


def _is_async_only(part: Any) -> bool:
    return bool(getattr(part, "afunc", None) or getattr(part, "coroutine", None)) and not getattr(
        part, "func", None
    )


def _maf_agent(agent: Any, given: AgentInput, max_steps: int | None) -> Start:
    limits = getattr(getattr(agent, "client", None), "function_invocation_configuration", None)
    if max_steps and limits is not None:
        limits["max_iterations"] = max_steps
    return partial(agent.run, as_prompt(given) or None)


def _maf_workflow(workflow: Any, given: AgentInput, max_steps: int | None) -> Start:
    for executor in getattr(workflow, "executors", {}).values():
        if agent := getattr(executor, "agent", None):
            _maf_agent(agent, None, max_steps)
    takes_values = isinstance(given, dict) and str not in getattr(workflow, "input_types", ())
    return partial(workflow.run, given if takes_values else as_prompt(given))


def _pydantic_agent(agent: Any, given: AgentInput, max_steps: int | None) -> Start:
    from pydantic_ai.usage import UsageLimits

    limits = UsageLimits(request_limit=max_steps) if max_steps else None
    return partial(agent.run, as_prompt(given) or None, usage_limits=limits, infer_name=False)


def _openai_agent(agent: Any, given: AgentInput, max_steps: int | None) -> Start:
    from agents.run import DEFAULT_MAX_TURNS, Runner

    return partial(Runner.run, agent, as_prompt(given), max_turns=max_steps or DEFAULT_MAX_TURNS)


def _llamaindex_agent(agent: Any, given: AgentInput, max_steps: int | None) -> Start:
    # LlamaIndex stops on reaching the limit, before it looks at that turn's reply.
    return partial(_in_loop, agent.run, user_msg=as_prompt(given), max_iterations=max_steps and max_steps + 1)


def _llamaindex_workflow(workflow: Any, given: AgentInput, _max_steps: int | None) -> Start:
    return partial(
        _in_loop, workflow.run, **as_named(given, workflow.start_event_class.model_fields or ["input"])
    )


async def _in_loop(start: Callable[..., Any], /, **arguments: Any) -> Any:
    """For a function that needs a running event loop when it is called."""
    return await start(**arguments)


def _asking(method: str) -> Callable[[Any, AgentInput, int | None], Start]:
    return lambda engine, given, _max_steps: partial(getattr(engine, method), as_prompt(given))


_LLAMA_AGENTS = "llama_index.core.agent.workflow"

STARTERS = (
    Starter("crewai", ("crewai.Crew",), _crew),
    Starter("crewai", ("crewai.flow.runtime.Flow",), _flow),
    Starter("crewai", ("crewai.Agent",), _crew_agent),
    Starter("langgraph", ("langgraph.pregel.Pregel",), _graph),
    Starter(
        "llamaindex",
        (f"{_LLAMA_AGENTS}.BaseWorkflowAgent", f"{_LLAMA_AGENTS}.AgentWorkflow"),
        _llamaindex_agent,
    ),
    Starter("llamaindex", ("llama_index.core.workflow.Workflow",), _llamaindex_workflow),
    Starter("llamaindex", ("llama_index.core.base.base_query_engine.BaseQueryEngine",), _asking("query")),
    Starter("llamaindex", ("llama_index.core.chat_engine.types.BaseChatEngine",), _asking("chat")),
    Starter("maf", ("agent_framework.BaseAgent",), _maf_agent),
    Starter("maf", ("agent_framework.Workflow", "agent_framework.FunctionalWorkflow"), _maf_workflow),
    # By a module that a program's own package called `agents` won't have.
    Starter("openai_agents", ("agents.run_internal.run_loop.Agent",), _openai_agent),
    Starter("pydantic_ai", ("pydantic_ai.agent.AbstractAgent",), _pydantic_agent),
)


def starter_for(target: object) -> Starter | None:
    return next((entry for entry in STARTERS if any(_is_a(target, name) for name in entry.classes)), None)


def _is_a(target: object, dotted: str) -> bool:
    module, _, name = dotted.rpartition(".")
    return isinstance(target, getattr(sys.modules.get(module), name, ()))
