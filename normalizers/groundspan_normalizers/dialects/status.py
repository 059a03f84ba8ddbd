"""How a span ended. Its status misleads in both directions, so the exception's type is read too."""

from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import STATUS_ERROR
from groundspan_normalizers.content.failures import error_text
from groundspan_normalizers.content.values import label
from groundspan_normalizers.dialects.activity import Activity

# Frameworks raise these to steer a run.
_PAUSE = lazy_pattern(
    r"(?:\w+\.)*(?:GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred)\b|[(\[]Interrupt\(value="
)
_HANDOFF = lazy_pattern(r"(?:\w+\.)*(?:ParentCommand\b|Command\((?:graph|update|goto)=)")


def read_status(activity: Activity) -> None:
    """Set `error` or `paused` from the span's status, its `error.type` and its last exception event."""
    span = activity.span
    kind = label(span.attributes.get("error.type"))
    failed = span.status == STATUS_ERROR or kind is not None
    message = span.status_message
    for event in span.events:
        if event.name == "exception":
            # Elsewhere than on a tool, an exception on a good span is one that was handled.
            failed = failed or activity.kind in ("tool", "retrieval")
            kind = label(event.attributes.get("exception.type")) or kind
            message = label(event.attributes.get("exception.message")) or span.status_message
    if not failed and not (kind and _PAUSE.match(kind)):
        return
    if _PAUSE.match(kind or "") or _PAUSE.match(message):
        activity.paused = True
    elif not (activity.paused or _HANDOFF.match(kind or "") or _HANDOFF.match(message)):
        activity.error = error_text(message or kind)
