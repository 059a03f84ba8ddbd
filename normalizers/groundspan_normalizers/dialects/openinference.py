"""OpenInference, as Arize's instrumentors and Phoenix write it."""

from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import Span
from groundspan_normalizers.content.bodies import OWN_LOOP_KEYS
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.masks import is_placeholder
from groundspan_normalizers.content.parts import Messages, Part, Response, Role
from groundspan_normalizers.content.tools import Toolset, read_toolset
from groundspan_normalizers.content.values import (
    as_text,
    blocks_in,
    count,
    decoded,
    first_of,
    label,
    object_in,
)
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.flattened import indexed
from groundspan_normalizers.dialects.function_spans import add_langchain_metadata, sends_no_request, traced

_KIND = "openinference.span.kind"
_KINDS: dict[str, Kind] = {
    "LLM": "model",
    "TOOL": "tool",
    "RETRIEVER": "retrieval",
    "AGENT": "agent",
    "CHAIN": "chain",
}
_SWITCH = (
    "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_ settings"
)
_DSPY_METHOD = lazy_pattern(r"\.(?:__call__|acall)$")
_LLAMA_AGENT = lazy_pattern(r"current_agent_name='([^']+)'")


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    kind = _KINDS.get(str(values[_KIND]).upper())
    if kind is None or sends_no_request(span):
        return Activity("other", span)
    given, returned = values.get("input.value"), values.get("output.value")
    if kind == "model":
        activity = _read_model(span, given, returned)
    elif kind == "tool":
        if "tool.name" not in values and span.name.startswith("handoff to "):
            return Activity("other", span)  # The model's own call stands for it.
        activity = traced(kind, span, given, returned, _SWITCH)
        named = _DSPY_METHOD.sub("", span.name) if span.scope.endswith(".dspy") else span.name
        activity.name = label(values.get("tool.name")) or named
        activity.call_id = label(first_of(values, "tool.id", "tool_call.id")) or activity.call_id
    elif kind == "retrieval":
        activity = traced(kind, span, given, _entries(values, "retrieval.documents", "document"), _SWITCH)
    else:
        activity = traced(kind, span, values.get("task_description", given), returned, _SWITCH)
        _read_scope(activity, values)
    activity.conversation_id = label(values.get("session.id"))
    if "metadata" in values:
        add_langchain_metadata(activity, object_in(values["metadata"]))
    return activity


def _read_model(span: Span, given: Any, returned: Any) -> Activity:
    """The flattened messages are the most exact copy, unless a limit or the instrumentor cut them."""
    values = span.attributes
    inputs = _messages(values, "llm.input_messages", "user")
    outputs = _messages(values, "llm.output_messages", "assistant")
    tools = _tools(values)
    whole = not span.dropped_attributes and not (inputs and any(map(_is_hollow, inputs.added)))
    if "genai" in span.scope and any(key in as_text(returned) for key in OWN_LOOP_KEYS):
        outputs = None  # They hold the last turn alone.
    activity = traced(
        "model",
        span,
        None if inputs and tools and whole else given or values.get("llm.prompts"),
        None if outputs and outputs.added and whole else returned,
        _SWITCH,
    )
    if whole:
        activity.inputs, activity.outputs = inputs or activity.inputs, activity.outputs or outputs
        activity.tools = tools or activity.tools
    else:
        activity.inputs, activity.outputs = activity.inputs or inputs, activity.outputs or outputs
        if not span.dropped_attributes:
            activity.tools = tools or activity.tools
    if activity.tools is None and "llm.invocation_parameters" in values:
        settings = object_in(values["llm.invocation_parameters"])
        activity.tools = read_toolset(first_of(settings, "tools", "functions"))
    activity.name = label(values.get("llm.model_name"))
    activity.input_tokens = count(values.get("llm.token_count.prompt"))
    activity.output_tokens = count(values.get("llm.token_count.completion"))
    return activity


def _is_hollow(part: Part) -> bool:
    return isinstance(part, Response) and part.content is None


def _read_scope(activity: Activity, values: dict[str, Any]) -> None:
    if activity.span.name.endswith(".run_agent_step"):
        if named := _LLAMA_AGENT.search(str(values.get("input.value"))[-200:]):
            activity.kind, activity.name, activity.unread = "agent", named[1], None
        return
    if activity.kind != "agent":
        return
    name = label(first_of(values, "agent.name", "graph.node.id"))
    if name is None and activity.span.scope.endswith(".langchain"):
        activity.kind = "chain"  # That instrumentor takes any step with "agent" in its name for one.
    activity.name = name or activity.span.name.removesuffix(".run") or None
    # An SDK that hides its model calls lists what they gave here.
    activity.outputs = _messages(values, "llm.output_messages", "assistant")


def _entries(values: dict[str, Any], key: str, wrapper: str) -> list[dict[str, Any]]:
    """A list's objects, whether it is flattened or, as in Phoenix's tables, whole."""
    whole = decoded(values.get(key))
    if isinstance(whole, list):
        values = dict(_flattened(whole, key))
    entries = indexed(values, f"{key}.")
    return [entry | inner for entry in entries if isinstance(inner := entry.pop(wrapper, None), dict)]


def _flattened(value: Any, key: str) -> list[tuple[str, Any]]:
    if not isinstance(value, dict | list) or key.endswith(("arguments", "json_schema", "metadata")):
        return [(key, value)]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [pair for name, each in items for pair in _flattened(each, f"{key}.{name}")]


def _messages(values: dict[str, Any], key: str, role: Role) -> Messages | None:
    messages = [_message(fields, role) for fields in _entries(values, key, "message")]
    if not any(each["content"] or each["tool_calls"] for each in messages):
        return None
    return read_messages(messages, role)


def _message(fields: dict[str, Any], role: str) -> dict[str, Any]:
    content = _unwrapped(fields.get("contents"), "message_content") or blocks_in(fields.get("content"))
    if content is None and isinstance(results := fields.get("function"), list):  # AutoGen's.
        content = list(map(decoded, results))
    calls = _unwrapped(fields.get("tool_calls"), "tool_call")
    for call in calls:
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            function.setdefault("arguments", {})  # Empty ones are left out.
    if "function_call_name" in fields:
        calls = [{"name": fields["function_call_name"], "args": fields.get("function_call_arguments_json")}]
    if isinstance(content, str) and is_placeholder(content) and fields.get("role") != "tool":
        content = None
    is_result = fields.get("tool_call_id") and not calls  # Anthropic's travel in user messages.
    role = "tool" if is_result else label(fields.get("role")) or role
    return {**fields, "role": role, "content": content, "tool_calls": calls}


def _unwrapped(entries: Any, wrapper: str) -> list[Any]:
    if not isinstance(entries, list):
        return []
    return [entry[wrapper] for entry in entries if isinstance(entry, dict) and wrapper in entry]


def _tools(values: dict[str, Any]) -> Toolset | None:
    schemas = [tool.get("json_schema") for tool in _entries(values, "llm.tools", "tool")]
    if schemas and all(isinstance(schema, str) for schema in schemas):
        return read_toolset(f"[{','.join(map(str, schemas))}]")  # As text, it is parsed once for all calls.
    return read_toolset(schemas or values.get("llm.tools"))


DIALECT = Dialect("OpenInference", read, frozenset({_KIND}))
