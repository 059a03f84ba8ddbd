"""Claude Code's own spans, which the Claude Agent SDK also exports. They never hold a model's input."""

import re
from typing import Any

from groundspan_core.span import Span
from groundspan_normalizers.content.failures import error_text
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.values import count, first_of, label
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect
from groundspan_normalizers.dialects.function_spans import traced

_PREFIX = "claude_code."
_SWITCH = (
    "set OTEL_LOG_USER_PROMPTS, OTEL_LOG_TOOL_DETAILS and OTEL_LOG_TOOL_CONTENT to 1,"
    " and turn on Claude Code's detailed tracing"
)
_HEADING = re.compile(r"\A\[TOOL (?:INPUT|RESULT): [^\n]{1,200}\]\n")
_SINGLE_ARGUMENTS = {"full_command": "command", "file_path": "file_path"}


def read(span: Span, histories: HistoryReader) -> Activity | None:
    if not span.name.startswith(_PREFIX):
        return genai.read(span, histories)
    values, step = span.attributes, span.name.removeprefix(_PREFIX)
    if step == "interaction":
        activity = traced("chain", span, values.get("user_prompt"), None, _SWITCH)
    elif step == "llm_request":
        activity = traced("model", span, None, None, _SWITCH)
        activity.name, activity.continues = label(values.get("model")), True
        activity.outputs = read_messages(values.get("response.model_output"), "assistant")
        activity.input_tokens = count(values.get("input_tokens"))
        activity.output_tokens = count(values.get("output_tokens"))
    elif step == "tool":
        activity = traced("tool", span, _arguments(values), _result(span), _SWITCH)
        activity.name = label(first_of(values, "gen_ai.tool.name", "tool_name"))
        activity.call_id = label(values.get("tool_use_id"))
    elif step == "tool.execution" and values.get("success") in (False, "false"):
        # Only this inner span shows a failure. Having no name, it is merged into the call around it.
        return Activity("tool", span, error=error_text(values.get("error")), content_switch=_SWITCH)
    else:
        return None
    activity.conversation_id = label(values.get("session.id"))
    return activity


def _arguments(values: dict[str, Any]) -> Any:
    if whole := label(values.get("tool_input")):
        return _HEADING.sub("", whole)
    return {name: values[key] for key, name in _SINGLE_ARGUMENTS.items() if key in values} or None


def _result(span: Span) -> Any:
    if whole := label(span.attributes.get("new_context")):
        return _HEADING.sub("", whole)
    told = next((event.attributes for event in span.events if event.name == "tool.output"), {})
    return first_of(told, "output", "content", "diff")


DIALECT = Dialect("Claude Code", read, frozenset({"span.type"}))
