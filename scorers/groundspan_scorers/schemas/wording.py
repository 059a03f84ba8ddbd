"""Turns the validator's errors into violations: what was wrong, and whether it could matter."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from jsonschema import ValidationError

from groundspan_scorers.facts import as_text, excerpt, quoted
from groundspan_scorers.schemas.quick import surely_fits
from groundspan_scorers.schemas.violation import Harm, Violation

_DEMANDS = {
    "type": "of type {}",
    "enum": "one of {}",
    "const": "{}",
    "pattern": "a match for {}",
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters long",
    "maxLength": "at most {} characters long",
    "minItems": "a list of at least {}",
    "maxItems": "a list of at most {}",
    "uniqueItems": "free of repeats",
}
_HARM_ORDER = ("none", "possible", "certain")


def describe(error: ValidationError) -> Iterator[Violation]:
    if error.context:
        yield from _nearest_choice(error)
        return
    path = tuple(error.absolute_path)
    name = Violation(path, "").json_path.removeprefix("$").removeprefix(".") or "arguments"
    if error.validator == "required":
        harm: Harm = "none" if _has_default(error.schema, path[-1]) else "certain"
        yield Violation(path, f"without {name}, which its schema requires", harm, missing=True)
        return
    if error.validator == "multipleOf" and _is_multiple(error.instance, error.validator_value):
        return
    violation = Violation(path, f"with {name} = {quoted(error.instance, 60)}", value=excerpt(error.instance))
    if error.validator == "additionalProperties":
        yield replace(violation, complaint=f"{violation.complaint}, which it doesn't take", harm="possible")
        return
    setting = error.validator_value
    wanted = excerpt(", ".join(map(as_text, setting)) if isinstance(setting, list) else setting)
    demand = _DEMANDS.get(str(error.validator))
    reason = f"which must be {demand.format(wanted)}" if demand else "which its schema rules out"
    harm = "none" if _is_coercible(error) else "certain"
    yield replace(violation, complaint=f"{violation.complaint}, {reason}", harm=harm)


def _nearest_choice(error: ValidationError) -> list[Violation]:
    """Of an `anyOf`, the violations of the choice that the value comes closest to."""
    choices: dict[Any, list[Violation]] = {}
    wrong_kind = set()
    for inner in error.context:
        choice = inner.relative_schema_path[0] if inner.relative_schema_path else None
        choices.setdefault(choice, []).extend(describe(inner))
        if inner.validator == "type" and not inner.relative_path:
            wrong_kind.add(choice)

    def distance(choice: Any) -> tuple[int, bool, int]:
        harm = max((_HARM_ORDER.index(violation.harm) for violation in choices[choice]), default=0)
        return harm, choice in wrong_kind, len(choices[choice])

    return choices[min(choices, key=distance)]


def _has_default(schema: Any, name: str | int) -> bool:
    properties = schema.get("properties")
    declared = properties.get(name) if isinstance(properties, dict) else None
    return isinstance(declared, dict) and "default" in declared


def _is_multiple(value: Any, unit: Any) -> bool:
    """19.99 is a multiple of 0.01, whatever binary floats make of it."""
    ratio = value / unit
    return math.isfinite(ratio) and math.isclose(ratio, round(ratio), rel_tol=1e-12)


def _is_coercible(error: ValidationError) -> bool:
    value, keyword = error.instance, error.validator
    setting: Any = error.validator_value
    if value is None or keyword not in ("type", "enum", "const"):
        return False
    if keyword != "type":
        allowed = setting if keyword == "enum" else [setting]
        return as_text(value).strip().casefold() in {as_text(choice).casefold() for choice in allowed}
    schema: Any = error.schema
    bounds = {key: schema[key] for key in ("minimum", "maximum") if type(schema.get(key)) in (int, float)}
    kinds = setting if isinstance(setting, list) else [setting]
    return any(surely_fits({"type": kind, **bounds}, read) for kind in kinds for read in _readings(value))


def _readings(value: Any) -> Iterator[Any]:
    """What a lenient tool makes of a value of the wrong type."""
    if isinstance(value, str):
        text = value.strip()
        try:
            yield json.loads(text.lower() if text.lower() in ("true", "false") else text.lstrip("0") or text)
        except (ValueError, RecursionError):
            yield from [float(text)] if text.replace(".", "", 1).isdecimal() else []
    elif type(value) in (int, float):
        yield str(value)
        if value in (0, 1):
            yield bool(value)
    if not isinstance(value, list | dict):
        yield [value]
