"""MLflow Tracing, which writes every attribute as JSON text."""

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import count, decoded, first_of, label, object_in
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.function_spans import add_langchain_metadata, sends_no_request, traced

_KIND = "mlflow.spanType"
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("LLM", "CHAT_MODEL"), "model"),
    **dict.fromkeys(("CHAIN", "WORKFLOW", "TASK", "UNKNOWN"), "chain"),
    "TOOL": "tool",
    "RETRIEVER": "retrieval",
    "AGENT": "agent",
}
_SWITCH = "remove the span processor that masks MLflow's inputs and outputs"


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    kind = _KINDS.get(str(decoded(values[_KIND])).upper())
    if kind is None:
        return None
    if kind == "model" and sends_no_request(span):
        return Activity("other", span)
    if kind == "model" and "signature" in values:  # A DSPy module, around the request that it makes.
        kind = "chain"
    given, returned = (values.get(key) for key in ("mlflow.spanInputs", "mlflow.spanOutputs"))
    activity = traced(kind, span, given, None if returned == "null" else returned, _SWITCH)
    if kind == "model":
        if activity.inputs is None:
            _read_chat(activity)
        activity.name = label(decoded(first_of(values, "mlflow.llm.model", "model")))
        activity.tools = read_toolset(values.get("mlflow.chat.tools")) or activity.tools
        usage = object_in(values.get("mlflow.chat.tokenUsage"))
        activity.input_tokens = count(usage.get("input_tokens"))
        activity.output_tokens = count(usage.get("output_tokens"))
    elif kind == "tool":
        if span.name == "FinalAnswerTool.__call__":  # Of smolagents' tools, it records only the class.
            activity.name = "final_answer"
        elif "description" in values:  # The span is named for a method, and these describe the tool.
            activity.name = label(decoded(values.get("name"))) or activity.name
        activity.call_id = label(decoded(values.get("tool_call_id"))) or activity.call_id
    activity.conversation_id = label(decoded(first_of(values, "session.id", "mlflow.trace.session")))
    add_langchain_metadata(activity, object_in(values.get("metadata")))
    return activity


def _read_chat(activity: Activity) -> None:
    """MLflow 2 also lists the request's messages and then the reply, in OpenAI's form."""
    messages = decoded(activity.span.attributes.get("mlflow.chat.messages"))
    if isinstance(messages, list) and len(messages) > 1:
        activity.inputs = read_messages(messages[:-1], "user")
        activity.outputs = read_messages(messages[-1:], "assistant")


DIALECT = Dialect("MLflow", read, frozenset({_KIND}))
