"""Clears ordinary calls at a glance, so that the JSON Schema library is seldom even imported."""

from dataclasses import dataclass
from typing import Any, Literal

Harm = Literal["none", "possible", "certain"]


@dataclass(frozen=True)
class Violation:
    path: tuple[str | int, ...]
    complaint: str
    """Completes "the tool was called …"."""
    harm: Harm = "certain"
    """`none` where a lenient tool reads the value as it was meant, such as "20" for 20."""
    missing: bool = False
    value: str | None = None

    @property
    def argument(self) -> str | None:
        return ".".join(part for part in self.path if isinstance(part, str)) or None

    @property
    def json_path(self) -> str:
        return "$" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path)


_TYPE_NAMES = {
    str: ("string",),
    int: ("integer", "number"),
    float: ("number",),
    bool: ("boolean",),
    dict: ("object",),
    list: ("array",),
    type(None): ("null",),
}
_UNDERSTOOD = frozenset(
    {"type", "properties", "required", "additionalProperties", "items", "enum", "anyOf", "minimum", "maximum"}
    | {"title", "description", "default", "examples", "format", "$schema", "$defs", "definitions"}
)


def violations(schema: dict[str, Any], arguments: Any) -> list[Violation]:
    """How the arguments break the schema. What is broken in the schema itself is not held against them."""
    try:
        if surely_fits(schema, arguments):
            return []
    except (TypeError, AttributeError, RecursionError):
        pass  # A malformed schema: the full validation keeps to its sound parts.

    from groundspan_scorers.schemas.full import validate

    return validate(schema, arguments)


def surely_fits(schema: Any, value: Any) -> bool:
    """True only for a valid value. False means that it takes a closer look."""
    if schema is True:
        return True
    if schema is False or not _UNDERSTOOD.issuperset(schema):
        return False
    kind = type(value)
    if "type" in schema and schema["type"] not in _TYPE_NAMES.get(kind, ()):
        return False
    if "enum" in schema and not (kind is str and value in list(schema["enum"])):
        return False
    if "anyOf" in schema and not any(surely_fits(choice, value) for choice in schema["anyOf"]):
        return False
    if kind is dict:
        for name in schema.get("required", ()):
            if name not in value:
                return False
        properties, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        for name, item in value.items():
            if not surely_fits(properties.get(name, others), item):
                return False
    elif kind is list and "items" in schema:
        return all(surely_fits(schema["items"], item) for item in value)
    elif kind is int or kind is float:
        return bool(schema.get("minimum", value) <= value <= schema.get("maximum", value))
    return True
