"""CrewAI's own spans."""

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.values import label
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    if values.get("crewai.event_name") == "tool_failure_detected":
        return Activity("other", span)  # A notice about a call that has its own span.
    activity = genai.read(span, histories)
    if activity is None:
        return None
    # The standard attributes hold a hash for the agent and the task's id for the conversation.
    activity.agent = label(values.get("crewai.agent.role"))
    activity.conversation_id = None
    if activity.kind == "agent":
        activity.name = activity.agent or activity.name
    elif activity.kind == "workflow":
        activity.inputs = None  # The values for the tasks' templates, and no question.
    return activity


DIALECT = Dialect("CrewAI", read, frozenset({"crewai.event_name", "crewai.agent.role"}))
