"""Signs that an agent read something which its trace doesn't hold, although no span was lost."""

from typing import NamedTuple

from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.case import Case

_RUN_BY_PROVIDER = frozenset({"web_search", "web_search_preview", "file_search", "code_interpreter", "mcp"})


class HiddenReading(NamedTuple):
    step: int
    """The first step that may rest on it."""
    reason: str


def hidden_reading(case: Case) -> HiddenReading | None:
    """The earliest such sign. Ask for it through `case.analysis`."""
    trajectory = case.trajectory
    if tool := _unrecorded_tool(trajectory):
        return HiddenReading(0, f"The provider runs {tool} itself, and the trace doesn't hold what it found.")
    for index, step in enumerate(trajectory.steps):
        if step.kind == "result" and is_sealed(call := trajectory.call_of(step)):
            return HiddenReading(index, f"The provider encrypted the pages that {call.name} found.")
        if step.kind == "said" and step.span_id is None and is_continued_step(trajectory, index):
            reason = "The log has calls and results only as the model's text. Record the run's spans instead."
            return HiddenReading(index, reason)
    return None


def is_continued_step(trajectory: Trajectory, index: int) -> bool:
    """Whether it is a step of ReAct in a chat log, after which the model was called again.

    Frameworks append the tool's result to the model's own message, so the log can't say who wrote it.
    """
    step, following = trajectory.steps[index], trajectory.steps[index + 1 : index + 2]
    if step.span_id is not None or not following or following[0].kind not in ("said", "user"):
        return False
    _, observed, rest = (step.text or "").partition("\nAction Input:")[2].partition("\nObservation:")
    return bool(observed) and (following[0].kind == "said" or "Answer:" not in rest)


def _unrecorded_tool(trajectory: Trajectory) -> str | None:
    """A provider's own tool is offered by its type alone."""
    for tool in trajectory.tools or ():
        is_providers = tool.name in _RUN_BY_PROVIDER and tool.parameters is None and not tool.description
        if is_providers and all(call.name != tool.name for call in trajectory.tool_calls):
            return tool.name
    return None


def is_sealed(call: ToolCall) -> bool:
    """Whether it is a provider's own search, whose pages only the model can read."""
    hits = call.result
    return type(hits) is list and bool(hits) and type(hits[0]) is dict and "encrypted_content" in hits[0]
