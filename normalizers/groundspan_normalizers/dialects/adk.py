"""Google's Agent Development Kit, which keeps Gemini's request and reply in attributes of its own."""

from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import Span
from groundspan_normalizers.content.bodies import read_reply, read_request
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.parts import Document, Part, Text
from groundspan_normalizers.content.values import count, label, object_in
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect

_PREFIX = "gcp.vertex.agent."
_QUOTE_MARK = lazy_pattern(r"<<<(?:BEGIN|END)_QUOTED_AGENT_CONTENT>>>")
_RETOLD = lazy_pattern(r"\[[\w -]{1,100}\] (said:|called tool |`[^`\n]{1,100}` tool returned result:)")


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    if values.get("gen_ai.tool.name") == "(merged tools)" or span.name == "execute_tool (merged)":
        return Activity("other", span)  # It sums up parallel calls.
    activity = genai.read(span, histories, "model" if span.name == "call_llm" else None)
    if activity is None:
        return None
    activity.conversation_id = activity.conversation_id or label(values.get(f"{_PREFIX}session_id"))
    if activity.kind == "model":
        inputs, tools = read_request(_content(values, "llm_request"))
        reply = object_in(values.get(f"{_PREFIX}llm_response"))
        activity.inputs, activity.tools = activity.inputs or inputs, activity.tools or tools
        activity.outputs = activity.outputs or read_reply(reply.get("content"))
        activity.error = activity.error or label(reply.get("error_message"))
        if activity.inputs is not None:
            activity.inputs.added[:] = [piece for part in activity.inputs.added for piece in _retold(part)]
        usage = object_in(reply.get("usage_metadata"))
        activity.input_tokens = activity.input_tokens or count(usage.get("prompt_token_count"))
        activity.output_tokens = activity.output_tokens or count(usage.get("candidates_token_count"))
    elif activity.kind == "tool":
        if activity.result is None:
            activity.result = _content(values, "tool_response")
        if activity.arguments is None:
            activity.arguments = _content(values, "tool_call_args")
    return activity


def _retold(part: Part) -> list[Part]:
    """ADK tells an agent what others did in user messages, which are not the user's words."""
    if not (isinstance(part, Text) and part.role == "user" and part.text.startswith("For context:")):
        return [part]
    _, *pieces = _RETOLD.split(part.text)
    parts: list[Part] = []
    for verb, text in zip(pieces[::2], pieces[1::2], strict=True):
        quoted = _QUOTE_MARK.sub("", text).strip()
        if verb == "said:":
            parts.append(Text("user", quoted))  # The assembly knows who said it.
        elif verb.endswith("result:"):
            parts.append(Document(quoted, verb.split("`")[1]))
    return parts if pieces else [part]


def _content(values: dict[str, Any], name: str) -> Any:
    """With capture off, ADK writes an empty object."""
    value = values.get(_PREFIX + name)
    return None if value == "{}" else value


DIALECT = Dialect(
    "Google ADK", read, frozenset(_PREFIX + name for name in ("event_id", "llm_request", "tool_call_args"))
)
