"""What the formats share."""

import json
from typing import Any, Final

from groundspan_core.model_client import RequestedCall

Body = dict[str, Any]

UNREADABLE: Final = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
"""What reading a reply raises when it is in another format, such as a proxy's page."""


def requested_call(call_id: str, name: str | None, arguments: object) -> RequestedCall:
    """Arguments come as JSON text or already parsed, and from a weak model as neither."""
    parsed = arguments
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError):
            parsed = arguments
    if arguments is None or isinstance(parsed, dict):
        return RequestedCall(call_id, name or "", parsed if isinstance(parsed, dict) else {})
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return RequestedCall(call_id, name or "", None, written)


def sendable(text: str) -> str:
    """A trace can hold half a surrogate pair, which UTF-8 can't carry."""
    return text.encode(errors="replace").decode()
