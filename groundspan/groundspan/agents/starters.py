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
    # `ainvoke` runs sync nodes too, but most checkpointers do only one or the other.
    saver = type(graph.checkpointer).__name__
    is_sync = graph.checkpointer and not saver.startswith(("Async", "InMemory"))
    return partial(graph.invoke if is_sync else graph.ainvoke, {} if state is None else state, config)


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


STARTERS = (
    Starter("crewai", ("crewai.Crew",), _crew),
    Starter("crewai", ("crewai.flow.runtime.Flow",), _flow),
    Starter("crewai", ("crewai.Agent",), _crew_agent),
    Starter("langgraph", ("langgraph.pregel.Pregel",), _graph),
    Starter("maf", ("agent_framework.BaseAgent",), _maf_agent),
    Starter("maf", ("agent_framework.Workflow", "agent_framework.FunctionalWorkflow"), _maf_workflow),
)


def starter_for(target: object) -> Starter | None:
    return next((entry for entry in STARTERS if any(_is_a(target, name) for name in entry.classes)), None)


def _is_a(target: object, dotted: str) -> bool:
    module, _, name = dotted.rpartition(".")
    return isinstance(target, getattr(sys.modules.get(module), name, ()))
