"""Gemini's client can run tools by itself, inside one request. Some instrumentors record only the ends."""

from groundspan_normalizers.content.parts import Text
from groundspan_normalizers.dialects import Activity

BLIND_SCOPES = frozenset(
    {"openlit.instrumentation.google_ai_studio", "opentelemetry.instrumentation.google_generativeai"}
)
HIDDEN = "Gemini's client may have run tools by itself, and such calls are not recorded"
REMEDY = "instrument it with OpenInference or MLflow, or turn automatic function calling off"

_BYTES_PER_TOKEN = 2  # Half of what prose has.
_FRAMING_TOKENS = 16


def may_hide_calls(model: Activity) -> bool:
    """Whether the span shows that the client held functions, or sent more than is on record."""
    if model.inputs is None or model.error:
        return False
    tools = list((model.tools or {}).values())
    if tools:  # A Python function is recorded by its name alone. A declared one is the app's to run.
        return any(tool.parameters is None and tool.description is None for tool in tools)
    parts = [*(model.instructions.parts() if model.instructions else ()), *model.inputs.parts()]
    if not all(isinstance(part, Text) for part in parts):  # The app runs the loop.
        return False
    texts = [part for part in parts if isinstance(part, Text)]
    if all(part.role == "instruction" for part in texts):  # No request is without contents.
        return True
    size = sum(len(part.text.encode(errors="replace")) for part in set(texts))
    return (model.input_tokens or 0) > size // _BYTES_PER_TOKEN + _FRAMING_TOKENS
