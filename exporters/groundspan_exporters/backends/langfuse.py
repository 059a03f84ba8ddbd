"""Results as scores on the traces and observations that Langfuse holds."""

import os
import re
from datetime import UTC, datetime
from typing import Any

from groundspan_core.errors import GroundspanError, MissingExtraError
from groundspan_exporters.backends.replies import Postponed, Reply, Send, Taken, failed_with
from groundspan_exporters.evaluations import Evaluation

BATCH_EVENTS = 64
"""So many of the longest events fit the 1 MiB that Langfuse takes at once."""

_CLOUD = "https://cloud.langfuse.com"
_ENVIRONMENT = re.compile(r"(?!langfuse)[a-z0-9_-]{1,40}")
_TIMEOUT = 10.0


def sender(url: str | None) -> Send:
    """The API's own client, since the `Langfuse` class would set up tracing and hides what was refused."""
    try:
        import httpx
        from langfuse.api import CreateScoreRequest, LangfuseAPI
        from langfuse.api.core.api_error import ApiError
    except ImportError:
        raise MissingExtraError("Forwarding to Langfuse", "langfuse") from None
    public, secret = (os.environ.get(f"LANGFUSE_{kind}_KEY", "").strip() for kind in ("PUBLIC", "SECRET"))
    if not (public and secret):
        raise GroundspanError("to forward to Langfuse, set LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY")
    url = url or os.environ.get("LANGFUSE_BASE_URL") or os.environ.get("LANGFUSE_HOST") or _CLOUD
    client = LangfuseAPI(
        base_url=url.rstrip("/"), username=public, password=secret, timeout=_TIMEOUT, follow_redirects=False
    )

    def send(batch: list[Evaluation]) -> Reply:
        scores = [CreateScoreRequest(**_fields(event)) for event in batch if event.trace_id]
        untraced = Taken(
            len(batch) - len(scores), "a chat log has no trace to score" * (len(scores) < len(batch))
        )
        if not scores:
            return untraced
        try:
            reply = client.scores.create(request=scores, request_options={"max_retries": 0})
        except ApiError as error:
            return failed_with(error.status_code or 0, httpx.Headers(error.headers))
        except httpx.TransportError as error:  # Its text may quote a header, and so a key.
            return Postponed(type(error).__name__)
        if rejected := getattr(reply, "rejected", 0):
            reason = next((error.message for error in getattr(reply, "errors", ())), "some were refused")
            return Taken(untraced.rejected + rejected, reason)
        return untraced

    return send


def _fields(event: Evaluation) -> dict[str, Any]:
    """Under the same id and time, a later score replaces it. What judges the whole run goes on its trace."""
    fields = {
        "id": event.key,
        "timestamp": datetime.fromtimestamp(event.run_start_ns / 1e9, UTC) if event.run_start_ns else None,
        "trace_id": event.trace_id,
        "observation_id": event.span_id if event.span_id != event.run_span_id else None,
        "name": f"groundspan.{event.name}",
        "value": event.label or event.value,
        "data_type": "CATEGORICAL" if event.label else "NUMERIC",
        "comment": event.explanation,
        "metadata": event.metadata,
        "environment": event.environment if _ENVIRONMENT.fullmatch(event.environment or "") else None,
    }
    return {name: value for name, value in fields.items() if value is not None}
