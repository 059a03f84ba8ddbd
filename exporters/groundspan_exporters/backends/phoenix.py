"""Results as annotations on the spans that Arize Phoenix holds."""

from typing import TYPE_CHECKING

from groundspan_core.errors import MissingExtraError
from groundspan_exporters.backends.replies import Postponed, Reply, Send, Taken, failed_with
from groundspan_exporters.evaluations import Evaluation

if TYPE_CHECKING:
    from phoenix.client.resources.spans import SpanAnnotationData

BATCH_EVENTS = 512

_NOT_HELD = "Phoenix doesn't hold the spans of some runs; send it the same traces"


def sender(url: str | None) -> Send:
    """Phoenix's client reads its key, and the address if none is given, from its usual variables."""
    try:
        import httpx
        from phoenix.client import Client
    except ImportError:
        raise MissingExtraError("Forwarding to Phoenix", "phoenix") from None
    spans = Client(base_url=url).spans

    def refusal(placed: list[tuple[Evaluation, str]]) -> str:
        """Phoenix takes all or none, and names the spans that it lacks."""
        try:
            if placed:
                spans.log_span_annotations(
                    span_annotations=[_annotation(*each) for each in placed], sync=True
                )
        except httpx.HTTPStatusError as error:
            if error.response.status_code != 404 or not any(at in error.response.text for _, at in placed):
                raise
            return error.response.text
        return ""

    def annotate(batch: list[Evaluation]) -> Reply:
        placed = [(event, event.span_id) for event in batch if event.span_id]
        homeless: list[Evaluation] = []
        while lacking := refusal(placed):
            moved = [event for event, at in placed if at in lacking and at != event.run_span_id]
            homeless += [event for event, at in placed if at in lacking and at == event.run_span_id]
            placed = [each for each in placed if each[1] not in lacking]
            placed += [(event, event.run_span_id) for event in moved if event.run_span_id]
        if homeless:  # Phoenix keeps these for a while, in case their spans are still on their way.
            spans.log_span_annotations(
                span_annotations=[_annotation(each, each.span_id or "") for each in homeless]
            )
        rejected = len(batch) - len(placed)
        return Taken(rejected, _NOT_HELD if rejected else "")

    def send(batch: list[Evaluation]) -> Reply:
        try:
            return annotate(batch)
        except httpx.HTTPStatusError as error:
            return failed_with(error.response.status_code, error.response.headers)
        except httpx.TransportError as error:  # Its text may quote a header, and so a key.
            return Postponed(type(error).__name__)

    return send


def _annotation(event: Evaluation, span_id: str) -> "SpanAnnotationData":
    """Under the same name and identifier, a later one replaces it."""
    annotation: SpanAnnotationData = {
        "name": f"groundspan.{event.name}",
        "annotator_kind": "LLM" if event.by_model else "CODE",
        "span_id": span_id,
        "identifier": event.key,
        "metadata": event.metadata,
        "result": {},
    }
    if event.value is not None:
        annotation["result"]["score"] = event.value
    if event.label:
        annotation["result"]["label"] = event.label
    if event.explanation:
        annotation["result"]["explanation"] = event.explanation
    return annotation
