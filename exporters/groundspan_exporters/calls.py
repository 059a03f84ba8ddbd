"""What went into a call and what came of it, as text."""

from typing import Final

from groundspan_core.trajectory import ToolCall
from groundspan_exporters.values import json_text

WITHOUT_RESULT: Final = {
    "unknown": "No result was recorded.",
    "paused": "The call waits for a person's approval.",
    "prevented": "groundspan prevented the call.",
}


def arguments_text(call: ToolCall) -> str:
    if call.arguments is None:
        return call.malformed_arguments or "The arguments were not recorded."
    return json_text(call.arguments) if call.arguments else ""


def outcome_text(call: ToolCall) -> str:
    if call.error:
        return call.error
    if call.outcome != "returned":
        return WITHOUT_RESULT[call.outcome]
    return call.result if isinstance(call.result, str) else json_text(call.result)
