"""Signs that a service did part of a run's work, out of its telemetry's sight."""

from groundspan_core.patterns import lazy_pattern
from groundspan_normalizers.content.parts import Request, Response, Text
from groundspan_normalizers.content.tools import slug
from groundspan_normalizers.content.values import first_of
from groundspan_normalizers.dialects import Activity

REMOTE = "a remote agent's model and tool calls ran at its service, and are not recorded"
REMEDY = "give the service's own spans of the trace too"

_CLIENT = 3
_PREVIOUS_IDS = ("gen_ai.request.previous_response.id", "gen_ai.request.previous_response_id")
_REQUESTS = (
    *("llm.invocation_parameters", "input.value", "gen_ai.prompt", "mlflow.spanInputs"),
    *("langfuse.observation.input", "langfuse.observation.model.parameters"),
)
_NAMES_PREVIOUS = lazy_pattern(r'"(?:previous_response_id|previousResponseId)": ?"\w|"conversation": ?"conv_')
_FINISH_REASONS = ("ai.response.finishReason", "ai.result.finishReason", "gen_ai.response.finish_reasons")
_HOSTED = lazy_pattern(r"web_search(?:_preview)?(?:_\d+)*|file_search|code_interpreter|google_search")


def is_remote(agent: Activity) -> bool:
    return agent.kind == "agent" and agent.span.kind == _CLIENT


def keep_the_history(model: Activity) -> bool:
    values = model.span.attributes
    if first_of(values, *_PREVIOUS_IDS):
        return True
    return any(isinstance(text := values.get(key), str) and _NAMES_PREVIOUS.search(text) for key in _REQUESTS)


def ended_its_turn(model: Activity) -> bool:
    """Whether it stopped of itself, and not to have tools run."""
    return "stop" in str(first_of(model.span.attributes, *_FINISH_REASONS))


def tool_run_unseen(model: Activity, with_spans: set[str]) -> str | None:
    """A tool that the provider ran itself: the reply has its call and an answer, but no result."""
    parts = model.outputs.parts() if model.outputs else []
    if not any(isinstance(part, Text) for part in parts):
        return None
    answered = {part.id for part in parts if isinstance(part, Response)}
    waiting = (part.name for part in parts if isinstance(part, Request) and part.id not in answered)
    unrun = (name for name in waiting if slug(name) not in with_spans)
    return next((name for name in unrun if _HOSTED.fullmatch(name) or ended_its_turn(model)), None)
