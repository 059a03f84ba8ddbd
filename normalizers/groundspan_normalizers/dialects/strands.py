"""Strands Agents."""

from groundspan_core.span import Span
from groundspan_normalizers.content.failures import error_text
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import label, unwrap
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind

# Before 1.0, only its name told what a span was.
_KINDS: dict[str, Kind] = {"Model invoke": "model", "Strands Agent": "agent"}


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    if "event_loop.cycle_id" in values:
        return Activity("other", span)
    is_old_tool = span.name.startswith("Tool: ")
    activity = genai.read(span, histories, "tool" if is_old_tool else _KINDS.get(span.name))
    if activity is None:
        return None
    activity.conversation_id = activity.conversation_id or label(values.get("session.id"))
    if activity.kind == "agent" and activity.tools is None:
        activity.tools = read_toolset(values.get("gen_ai.agent.tools"))
    if "tool.name" in values:
        activity.name, activity.call_id = label(values["tool.name"]), label(values.get("tool.id"))
        activity.arguments, activity.result = values.get("tool.parameters"), values.get("tool.result")
    if "error" in (values.get("gen_ai.tool.status"), values.get("tool.status")):
        activity.error = activity.error or error_text(unwrap(activity.result)[0])
    return activity


DIALECT = Dialect("Strands", read, frozenset({"gen_ai.event.start_time"}))
