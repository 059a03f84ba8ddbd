"""Haystack's own tracing, of pipelines and agents."""

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import label, object_in
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.function_spans import traced

_SWITCH = "set HAYSTACK_CONTENT_TRACING_ENABLED=true"
_AGENT, _PIPELINE = "haystack.agent.max_steps", "haystack.pipeline.max_runs_per_component"
_COMPONENT, _TOOL = "haystack.component.type", "haystack.tool.name"
_MODEL = "haystack.agent.step.llm.input"


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    component = str(values.get(_COMPONENT, ""))
    if _AGENT in values:
        activity = _traced("agent", span, "haystack.agent")
        activity.name, activity.tools = "agent", read_toolset(values.get("haystack.agent.tools"))
    elif _TOOL in values:
        activity = _traced("tool", span, "haystack.agent.step.tool")
        activity.name = label(values[_TOOL])
    elif _MODEL in values:
        activity = _traced("model", span, "haystack.agent.step.llm")
    elif component.endswith("Generator"):
        activity = _traced("model", span, "haystack.component")
    elif component.endswith("Retriever"):
        activity = _traced("retrieval", span, "haystack.component")
    elif _PIPELINE in values:
        # Its input is listed by component, and the model's last words are its answer.
        inputs = map(object_in, object_in(values.get("haystack.pipeline.input_data")).values())
        given = {key: value for each in inputs for key, value in each.items()}
        activity = traced("chain", span, given, None, _SWITCH)
    else:
        return Activity("other", span)
    return activity


def _traced(kind: Kind, span: Span, prefix: str) -> Activity:
    given, returned = (span.attributes.get(f"{prefix}.{side}") for side in ("input", "output"))
    return traced(kind, span, given, returned, _SWITCH)


DIALECT = Dialect("Haystack", read, frozenset({_AGENT, _PIPELINE, _COMPONENT, _TOOL, _MODEL}))
