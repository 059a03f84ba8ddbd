"""The contract's JSON Schema, for editors: the model's, widened by the short forms that files may use."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.contract.conditions import OPERATORS
from groundspan_core.contract.model import Contract
from groundspan_core.contract.sections import ONE_OR_MANY, Section, keys_of

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_DENIAL: Schema = {"anyOf": [_TEXT, {"$ref": "#/$defs/Denial"}]}
_SHORT_FORMS: dict[str, list[Schema]] = {
    "same": [_TEXT, {"type": "array", "items": {"type": ["string", "object"]}}],
    "confirm": [{"type": "boolean"}],
    "deny": [_DENIAL, {"type": "array", "items": _DENIAL}],
    "required_agents": [{"type": "array", "items": {"anyOf": [_TEXT, {"$ref": "#/$defs/RequiredAgent"}]}}],
    "calibration": [_TEXT],
}
_CONDITION_KEYS = ("when", "result")
_CONDITION: Schema = {
    "description": "A value, `$argument`, nested facts, or comparisons.",
    "properties": {operator: {} for operator in OPERATORS},
}
_NOTES = ("description", "default")


def contract_schema() -> Schema:
    schema: Schema = _tidied(Contract.model_json_schema())
    sections = {section.__name__: section for section in _sections(Section)}
    for name, definition in {"Contract": schema, **schema["$defs"]}.items():
        if name in sections:
            _widen(definition, sections[name])
    schema["$defs"]["Rule"]["oneOf"] = [{"required": [key]} for key in ("before", "says")]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "groundspan contract",
        **schema,
    }


def _sections(base: type[Section]) -> Iterator[type[Section]]:
    for section in base.__subclasses__():
        yield section
        yield from _sections(section)


def _tidied(node: Any) -> Any:
    """Without generated titles, and with each one-or-many list also as its item."""
    if isinstance(node, list):
        return list(map(_tidied, node))
    if not isinstance(node, dict):
        return node
    node = {key: _tidied(value) for key, value in node.items() if key != "title"}
    if not node.pop(ONE_OR_MANY, False):
        return node
    array = next(form for form in node.get("anyOf", [node]) if "items" in form)
    return _also(node, [array["items"]])


def _also(node: Schema, forms: list[Schema]) -> Schema:
    notes = {key: node[key] for key in _NOTES if key in node}
    own = {key: value for key, value in node.items() if key not in _NOTES}
    known = own.get("anyOf", [own])
    return {**notes, "anyOf": [*known, *(form for form in forms if form not in known)]}


def _widen(definition: Schema, section: type[Section]) -> None:
    properties, required = definition["properties"], definition.pop("required", [])
    spellings: dict[str, list[str]] = {}
    for key, field in keys_of(section).items():
        spellings.setdefault(field, []).append(key)
    for first, *others in spellings.values():
        if first in _CONDITION_KEYS:
            properties[first]["additionalProperties"] = _CONDITION
        blank = [] if first in required else [{"type": "null"}]
        properties[first] = _also(properties[first], [*_SHORT_FORMS.get(first, ()), *blank])
        properties.update(dict.fromkeys(others, properties[first]))
        if first in required and others:
            definition.setdefault("allOf", []).append(
                {"anyOf": [{"required": [k]} for k in (first, *others)]}
            )
        elif first in required:
            definition.setdefault("required", []).append(first)
    if not required and section is not Contract:
        definition["type"] = ["object", "null"]
