"""Full JSON Schema validation, made safe for schemas that come out of a trace.

Nothing is fetched, patterns run in linear time, work is bounded by the size of the input, and a
keyword that can't be evaluated is passed over while the others still apply.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from itertools import islice
from typing import Any

import re2  # type: ignore[import-untyped]
from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from groundspan_core.secrets import PLACEHOLDER
from groundspan_scorers.schemas.violation import Violation
from groundspan_scorers.schemas.wording import describe

Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]

_ERRORS_READ = 100
_steps_left: ContextVar[int] = ContextVar("steps_left")


class _OutOfSteps(Exception):
    """References can multiply the work without end."""


def validate(schema: dict[str, Any], arguments: Any) -> list[Violation]:
    found: dict[Violation, None] = {}
    with suppress(_OutOfSteps, RecursionError):
        _steps_left.set(5_000 + 20 * len(json.dumps(arguments, default=str)))
        validator = _validator(json.dumps(schema, default=str))
        for error in islice(validator.iter_errors(arguments), _ERRORS_READ):
            found |= dict.fromkeys(describe(error))
    return sorted(found, key=lambda violation: (violation.harm != "certain", violation.json_path))


@lru_cache(maxsize=512)
def _validator(schema_text: str) -> Validator:
    # An empty registry has no way to retrieve, where the default one goes to the network.
    validator: Validator = _SafeValidator(
        json.loads(schema_text, object_hook=_modernized), registry=Registry()
    )
    return validator


def _modernized(schema: dict[str, Any]) -> dict[str, Any]:
    """Brings older drafts and OpenAPI's dialect to the one that we validate."""
    if isinstance(schema.get("$schema"), str):
        del schema["$schema"]  # It would switch to the library's own, unguarded validator.
    if isinstance(schema.get("required"), list):  # First, so that no endless reference comes before it.
        schema = {"required": None} | schema
    if schema.get("nullable") is True:
        return {"if": {"type": "null"}, "else": schema} if "$defs" not in schema else schema
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    return schema


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if not isinstance(value, str) or _compiled(pattern).search(value):
        return
    if value.isascii() or "\\" not in pattern:  # Engines disagree on what \w and \d mean beyond ASCII.
        yield ValidationError("pattern")


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    for pattern, subschema in patterns.items() if isinstance(value, dict) else ():
        for name in filter(_compiled(pattern).search, value):
            yield from validator.descend(value[name], subschema, path=name, schema_path=pattern)


def _additional_properties(validator: Any, others: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    patterns = [_compiled(pattern) for pattern in schema.get("patternProperties", ())]
    for name in value if isinstance(value, dict) else ():
        if name in schema.get("properties", ()) or any(pattern.search(name) for pattern in patterns):
            continue
        if others is False:
            yield ValidationError("not declared", path=[name], instance=value[name])
        else:
            yield from validator.descend(value[name], others, path=name)


def _required(validator: Any, names: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    for name in names if isinstance(value, dict) else ():
        if isinstance(name, str) and name not in value:
            yield ValidationError("required", path=[name])


def _properties(validator: Any, properties: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    required = schema.get("required")
    for name, item in value.items() if isinstance(value, dict) else ():
        # Null for an optional argument is how models leave it out.
        is_given = item is not None or (isinstance(required, list) and name in required)
        if is_given and isinstance(properties.get(name), dict | bool):
            yield from validator.descend(item, properties[name], path=name, schema_path=name)


def _unique_items(validator: Any, unique: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    """The library compares every pair of objects."""
    if unique and isinstance(value, list):
        texts = {json.dumps(item, sort_keys=True) for item in value}
        if len(texts) < len(value):
            yield ValidationError("repeats an item")


_ON_TEXT = frozenset({"pattern", "format", "minLength", "maxLength", "enum", "const"})
_SHAPES = {"required": list, "enum": list, "anyOf": list, "oneOf": list, "allOf": list}


def _guarded(name: str, keyword: Keyword) -> Keyword:
    def guarded(validator: Any, setting: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        _steps_left.set(_steps_left.get() - 1)
        if _steps_left.get() < 0:
            raise _OutOfSteps
        if name in _SHAPES and not (setting and isinstance(setting, _SHAPES[name])):
            return
        if name in _ON_TEXT and isinstance(value, str) and PLACEHOLDER.search(value):
            return  # The secret that the agent passed is no longer there to be measured.
        try:
            yield from keyword(validator, setting, value, schema) or ()
        except (_OutOfSteps, RecursionError):
            raise
        except Exception:
            return  # An unknown type, a remote reference, a pattern that needs backtracking.

    return guarded


_KEYWORDS: dict[str, Any] = {
    **Draft202012Validator.VALIDATORS,
    "items": lambda validator, items, value, schema: (
        Draft7Validator if isinstance(items, list) else Draft202012Validator
    ).VALIDATORS["items"](validator, items, value, schema),
    # Tools take the first choice that fits, and a choice that we pass over would fit anything.
    "oneOf": Draft202012Validator.VALIDATORS["anyOf"],
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": lambda *_: (),  # The library runs patterns for it on Python's own engine.
    "properties": _properties,
    "required": _required,
    "uniqueItems": _unique_items,
}
_SafeValidator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: _guarded(name, keyword) for name, keyword in _KEYWORDS.items()}
)
