"""Langfuse's observations, from its SDKs' spans or from an export."""

from typing import Any

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import count, decoded, first_of, label, object_in
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.function_spans import add_langchain_metadata, traced, under

_KIND = "langfuse.observation.type"
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("span", "chain"), "chain"),
    "generation": "model",
    "tool": "tool",
    "retriever": "retrieval",
    "agent": "agent",
}
_SWITCH = "turn capture_input and capture_output on in Langfuse, and export whole observations"


def read(span: Span, histories: HistoryReader, kind: Kind | None = None) -> Activity | None:
    """Langfuse moves another producer's content to its own fields. `kind` is then that producer's."""
    fields = under(span.attributes, "langfuse.observation.")
    given = first_of(span.attributes, "langfuse.observation.input", "langfuse.trace.input")
    returned = first_of(span.attributes, "langfuse.observation.output", "langfuse.trace.output")
    kind = kind or _kind(fields)
    if kind is None:
        return None
    if kind in ("chain", "agent"):  # What an app sets on its trace is what it means for the answer.
        returned = first_of(span.attributes, "langfuse.trace.output", default=returned)
    activity = traced(kind, span, given, returned, _SWITCH)
    if kind == "model":
        usage = object_in(fields.get("usage_details"))
        activity.name = label(fields.get("model.name"))
        activity.tools = activity.tools or read_toolset(fields.get("metadata.tools"))
        activity.input_tokens = count(first_of(usage, "input", "input_tokens", "prompt_tokens"))
        activity.output_tokens = count(first_of(usage, "output", "output_tokens", "completion_tokens"))
    activity.conversation_id = label(first_of(span.attributes, "session.id", "langfuse.session.id"))
    metadata = {key: decoded(value) for key, value in under(fields, "metadata.").items()}
    add_langchain_metadata(activity, object_in(fields.get("metadata")) | metadata)
    return activity


def _kind(fields: dict[str, Any]) -> Kind | None:
    kind = _KINDS.get(str(fields["type"]).lower())
    if "embed" in str(fields.get("model.name")):  # Embeddings were once generations too.
        return None
    # Apps mark their whole handler as a generation, to link a prompt to it.
    is_handler = not fields.get("model.name") and not isinstance(decoded(fields.get("input")), list | dict)
    return "chain" if kind == "model" and is_handler else kind


DIALECT = Dialect("Langfuse", read, frozenset({_KIND}))
