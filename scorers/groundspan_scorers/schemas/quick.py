"""Clears ordinary calls at a glance, so that the JSON Schema library is seldom even imported."""

from typing import Any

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
