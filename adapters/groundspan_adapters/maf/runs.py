"""Runs of agents and workflows, and visits to a workflow's executors."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import agent_framework as af

from groundspan_adapters.hooks import if_present
from groundspan_adapters.maf.messages import given
from groundspan_adapters.maf.streams import Follower
from groundspan_adapters.maf.tools import record_waiting_call
from groundspan_adapters.recorder import AgentSpan, NodeSpan, OpenSpan, Recording, current_span, safely
from groundspan_adapters.recorder.marks import is_watched, mark, open_agent
from groundspan_adapters.registry import RunOpener
from groundspan_core.gate import EnforcementError, Ungated

_FUNCTIONAL = if_present("agent_framework:FunctionalWorkflow")
_RUNNABLE: Any = (af.BaseAgent, af.Workflow, _FUNCTIONAL)

_FRAMEWORK = "maf"
_ORCHESTRATIONS = "agent_framework_orchestrations"
_WORKFLOWS: Any = (
    af.Workflow,
    af.WorkflowAgent,
    _FUNCTIONAL,
    if_present("agent_framework:FunctionalWorkflowAgent"),
)
_GENERATED_NAME = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")


def attach(target: Any, open_run: RunOpener) -> bool:
    return mark(target, _RUNNABLE, open_run)


def record_run(run: Callable[..., Any], target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    parent = current_span()
    follower = _open(parent, target, args, kwargs) if is_watched(target) else None
    return follower.call(run, *args, **kwargs) if follower else run(*args, **kwargs)


def _owners(_recording: Recording) -> dict[OpenSpan, int]:
    """For each of a run's spans that was opened here, the id of its agent or workflow."""
    return {}


@safely
def _open(
    parent: OpenSpan | None, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Follower | None:
    if parent and parent.recording.state(_owners).get(parent) == id(target):
        return None  # One `run` is calling its base class's.
    is_workflow = isinstance(target, _WORKFLOWS)
    name = _name(target, is_workflow)
    inputs = given(args[0] if args else kwargs.get("messages", kwargs.get("message")))
    span = open_agent(target, name, inputs, workflow=is_workflow, framework=_FRAMEWORK)
    if span is None:
        return None
    if span.gate and _is_remote(target):
        _declare_remote(span, name)
    owners = span.recording.state(_owners)
    while parent and parent not in owners:
        parent = parent.parent
    is_outermost = parent is None
    owners[span] = id(target)
    # The sessions that a workflow or an agent tool makes for itself are no conversation of the user's.
    if is_outermost and (session_id := getattr(kwargs.get("session"), "session_id", None)):
        span.recording.set_conversation(str(session_id))
    finish = partial(_finish_workflow if is_workflow else _finish_agent, span)
    return Follower(span, finish, holds_run=is_outermost)


def _is_remote(target: Any) -> bool:
    """The framework's other packages wrap agents that run elsewhere, with their tools."""
    packages = {kind.__module__.partition(".")[0] for kind in type(target).__mro__}
    is_wrapper = any(name.startswith("agent_framework_") and name != _ORCHESTRATIONS for name in packages)
    return is_wrapper and not isinstance(target, (af.RawAgent, *_WORKFLOWS))


def _declare_remote(span: AgentSpan, name: str) -> None:
    try:
        span.tell_gate(Ungated(name, is_opaque=True))
    except EnforcementError as error:
        span.fail(error)
        raise


def _name(target: Any, is_workflow: bool) -> str:
    """A name that is the same in every process, which the framework's made-up ones are not."""
    for name in (getattr(target, "name", None), getattr(target, "id", None)):
        if isinstance(name, str) and name and not _GENERATED_NAME.search(name):
            return name
    return "workflow" if is_workflow else type(target).__name__


def _finish_agent(span: AgentSpan, response: Any) -> None:
    if not isinstance(response, af.AgentResponse):
        span.returned(response)
    elif requests := response.user_input_requests:
        for request in requests:
            record_waiting_call(span, request)
        span.pause()
    else:
        # The response's own `text` also holds what the agent said between its tool calls.
        last = response.messages[-1] if response.messages else None
        span.finish(last.text if last and last.role == "assistant" else None)


def _finish_workflow(span: AgentSpan, result: Any) -> None:
    """Only an output that code made is recorded. What agents said is on their own spans."""
    if not isinstance(result, af.WorkflowRunResult):
        span.end()
    elif any(map(_waits_for_person, result.get_request_info_events())):
        span.pause()
    else:
        outputs = result.get_outputs()
        span.returned(outputs[-1] if outputs else None)


def _waits_for_person(request: Any) -> bool:
    """A handoff workflow ends each turn by asking for the next, which is no pause."""
    return type(request.data).__name__ != "HandoffAgentUserRequest"


async def record_node(
    execute: Callable[..., Awaitable[Any]], executor: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    parent = current_span()
    span = parent and _open_node(parent, executor, args[0] if args else kwargs.get("message"))
    if span is None:
        return await execute(*args, **kwargs)
    return await Follower(span).call_async(execute, *args, **kwargs)


@safely
def _open_node(parent: OpenSpan, executor: af.Executor, delivery: Any) -> NodeSpan | None:
    request = delivery.data if isinstance(delivery, af.WorkflowMessage) else delivery
    if isinstance(request, af.AgentExecutorRequest) and not request.should_respond:
        return None  # The agent is only being told what the others said.
    return NodeSpan(parent, executor.id)
