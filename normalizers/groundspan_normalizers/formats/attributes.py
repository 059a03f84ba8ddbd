"""A span's attributes as its producer wrote them, from the forms that backends turn them into."""

from typing import Any

from groundspan_core.otlp import decode_attributes
from groundspan_normalizers.formats.fields import json_text, structure

# Phoenix and search engines nest dotted keys. Under these names, an object is such a nesting...
_NAMESPACES = frozenset(
    {
        *(
            "gen_ai",
            "llm",
            "openinference",
            "tool",
            "tool_call",
            "retrieval",
            "reranker",
            "embedding",
            "agent",
        ),
        *("graph", "session", "user", "traceloop", "ai", "gcp", "error", "exception", "service", "otel"),
        *("crewai", "groundspan", "langsmith", "mlflow"),
    }
)
# ...except under these last names, where it is the attribute's own value.
_VALUES = frozenset(
    {
        *("arguments", "args", "result", "parameters", "json_schema", "invocation_parameters", "value"),
        *("content", "variables", "tool_call_args", "tool_response", "llm_request", "llm_response"),
        *("spanInputs", "spanOutputs", "tokenUsage", "cost", "metadata", "schema"),
    }
)
_VALUE_KEYS = frozenset(
    {"gen_ai.prompt", "gen_ai.completion", "gen_ai.output", "ai.prompt", "ai.response.object"}
    | {"traceloop.entity.input", "traceloop.entity.output"}
)
# OpenInference numbers the items of these lists, as in `llm.input_messages.0.message.role`.
_NUMBERED = (
    *("llm.input_messages", "llm.output_messages", "llm.tools", "retrieval.documents", ".tool_calls"),
    *("message.contents", "reranker.input_documents", "reranker.output_documents", "llm.request.functions"),
    *("gen_ai.prompt", "gen_ai.completion"),
)


def read_attributes(given: Any) -> dict[str, Any]:
    """From an object, flat or nested, from a list of keys and values, or from the text of either."""
    given = structure(given)
    if isinstance(given, list):
        given = _from_pairs(given)
    flat: dict[str, Any] = {}
    for key, value in given.items() if isinstance(given, dict) else ():
        _put(flat, key, value)
    return flat


def from_column(key: str, cell: Any) -> Any:
    """A table holds a numbered list as text."""
    return structure(cell) if key.endswith(_NUMBERED) and not key.startswith("gen_ai") else cell


def _from_pairs(pairs: list[Any]) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        if isinstance(pair, list) and len(pair) == 2:  # an Arrow map
            found[str(pair[0])] = pair[1]
        elif isinstance(pair, dict) and isinstance(key := pair.get("key"), str):
            value = pair.get("value")
            typed = isinstance(value, dict) and any(name.lower().endswith("value") for name in value)
            found.update(decode_attributes([pair]) if typed else {key: value})
    return found


def _put(flat: dict[str, Any], key: str, value: Any) -> None:
    if isinstance(value, dict):
        if _is_nesting(key, value):
            for name, item in value.items():
                _put(flat, f"{key}.{name}", item)
        else:
            flat[key] = json_text(value)
    elif (
        isinstance(value, list) and key.endswith(_NUMBERED) and all(isinstance(item, dict) for item in value)
    ):
        for number, item in enumerate(value):
            _put(flat, f"{key}.{number}", item)
    elif value is not None:
        flat[key] = value


def _is_nesting(key: str, value: dict[str, Any]) -> bool:
    if key in ("input", "output"):
        return value.keys() <= {"value", "mime_type"}
    if key in _VALUE_KEYS:
        return all(name.isdecimal() for name in value)
    if key == "langsmith.metadata":
        return True
    return key.partition(".")[0] in _NAMESPACES and key.rpartition(".")[2] not in _VALUES
