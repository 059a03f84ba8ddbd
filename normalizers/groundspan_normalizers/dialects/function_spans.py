"""What the dialects share that record each function's input and output as it was, whatever the function."""

from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import Span
from groundspan_normalizers.content.bodies import read_answer, read_question, read_reply, read_request
from groundspan_normalizers.content.framework_messages import with_role
from groundspan_normalizers.content.text_messages import from_agno_outcome
from groundspan_normalizers.content.values import decoded, first_of, label, object_in
from groundspan_normalizers.dialects.activity import Activity, Kind
from groundspan_normalizers.dialects.status import read_status

_CALL_FRAME = frozenset({"args", "kwargs", "sanitize_inputs_outputs"})
_LOOP_NODES = ("agent", "model", "tools", "__start__")
_NO_REQUEST = lazy_pattern(r"\._(?:prepare|validate|get)_\w+$|\.get_tool_calls_from_response$")


def traced(kind: Kind, span: Span, given: Any, returned: Any, switch: str) -> Activity:
    """The activity of a function that was `given` one value and `returned` another."""
    activity = Activity(kind, span, content_switch=switch)
    if kind == "model":
        activity.inputs, activity.tools = read_request(given)
        activity.outputs = read_reply(returned)
    elif kind == "tool":
        activity.name = span.name
        activity.arguments, activity.call_id = _arguments(given)
        _read_result(activity, returned)
    elif kind == "retrieval":
        activity.result = returned
    elif kind != "other":
        activity.name = span.name or None
        activity.unread = given, returned
    read_status(activity)
    return activity


def sends_no_request(span: Span) -> bool:
    """LlamaIndex marks every method of a model's class as a model call."""
    return _NO_REQUEST.search(span.name[-80:]) is not None


def read_ends(scope: Activity) -> None:
    """Reads a scope's input and output, which is put off because most chains turn out not to count."""
    if scope.unread is not None:
        given, returned = scope.unread[0], decoded(scope.unread[1])
        scope.unread = None
        scope.inputs = scope.inputs or read_question(given)
        scope.arguments = None if scope.inputs else given
        scope.outputs = scope.outputs or read_answer(returned)
        state = object_in(returned.get("outputs", returned)) if isinstance(returned, dict) else {}
        scope.paused = scope.paused or bool(state.get("__interrupt__"))


def add_langchain_metadata(activity: Activity, metadata: dict[str, Any], name: str | None = None) -> None:
    """LangChain gives every callback the same metadata, and each instrumentor records it somewhere."""
    name = name or activity.name
    agent = label(metadata.get("lc_agent_name"))
    activity.agent = agent or activity.agent
    activity.conversation_id = activity.conversation_id or label(
        first_of(metadata, "thread_id", "conversation_id", "session_id")
    )
    if activity.kind == "tool":
        activity.call_id = activity.call_id or label(metadata.get("lc_tool_call_id"))
    elif activity.kind in ("chain", "agent") and name is not None:
        if name == agent:
            activity.kind, activity.name = "agent", name
        elif name == metadata.get("langgraph_node"):
            is_own = agent is None and name not in _LOOP_NODES
            activity.kind, activity.name = "node" if is_own else "chain", name


def under(values: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key[len(prefix) :]: value for key, value in values.items() if key.startswith(prefix)}


def _arguments(given: Any) -> tuple[Any, str | None]:
    """Those that the model passed, and the call's id where it came along."""
    value = decoded(given)
    if not isinstance(value, dict):
        return given, None
    if value.get("type") == "tool_call" and "args" in value:
        return value["args"], label(value.get("id"))
    if "input_str" in value:  # All that LangChain's callback was given.
        return value.get("inputs") or value["input_str"], None
    if "kwargs" in value and value.keys() <= _CALL_FRAME:
        positional = value.get("args")
        if not positional:
            return value["kwargs"], None
        is_whole = isinstance(positional, list) and len(positional) == 1 and not value["kwargs"]
        return positional[0] if is_whole else None, None
    return value, None


def _read_result(tool: Activity, returned: Any) -> None:
    value = decoded(returned)
    if isinstance(value, dict) and "output" in value and value.keys() <= {"output", "kwargs"}:
        value = returned = value["output"]
    elif isinstance(value, dict) and value.keys() == {"_value"}:  # smolagents' AgentText.
        value = returned = value["_value"]
    if not isinstance(value, dict):
        tool.result = (from_agno_outcome(value) if isinstance(value, str) else None) or returned
    elif (message := with_role(value) or value).get("role") == "tool":
        tool.call_id = tool.call_id or label(message.get("tool_call_id"))
        tool.result = {"tool_call_id": None, **message}
    elif "tool_name" in value and "raw_output" in value:  # LlamaIndex's ToolOutput.
        tool.name = label(value["tool_name"]) or tool.name
        status = "error" if value.get("is_error") is True else None
        tool.result = {
            "tool_call_id": None,
            "content": first_of(value, "blocks", "content"),
            "status": status,
        }
    elif not ("goto" in value and "update" in value):  # A LangGraph Command holds state, not a result.
        tool.result = value
