"""Says what is wrong with the form of a contract, in its author's terms."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from groundspan_core.contract.model import Contract
from groundspan_core.contract.sections import keys_of

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

    from groundspan_core.yaml_document import Location

Mistake = tuple["Location", str]

_EXPECTED = {
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "a number"),
    **dict.fromkeys(("dict_type", "model_type"), "keys and values"),
    "string_type": "text",
    "tuple_type": "a list",
    "invalid-json-value": "a JSON value",
}
_UNIONS = ("known_values", "fails_when", "fresh", "observed_run_id")
"""Below these keys, pydantic's locations name members of a union."""


def invalid_parts(error: ValidationError) -> Iterator[Mistake]:
    """One mistake a place. A misspelt key is not reported again as a missing one."""
    covered: set[Location] = set()
    for detail in sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden"):
        location = _without_union_members(detail["loc"])
        if location in covered:
            continue
        covered.update(location[:length] for length in range(1, len(location) + 1))
        if detail["type"] != "extra_forbidden":
            yield location, _cause(location, detail)
            continue
        parent, key = location[:-1], str(location[-1])
        keys = keys_of(_section_at(parent))
        if key in keys:
            others = " and ".join(f"`{other}`" for other in keys if keys[other] == keys[key])
            yield location, f"{others} mean the same. Keep one."
            continue
        near = nearest(key, keys)
        covered.update((*parent, other) for other in keys if near and keys[other] == keys[near])
        advice = f"Did you mean `{near}`?" if near else f"The keys here are {', '.join(sorted(keys))}."
        yield location, f"{_name(parent)} has an unknown key `{key}`. {advice}"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word.lower(), list(choices), n=1)), None)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append, or nothing."""
    by_lower = {choice.lower(): choice for choice in sorted(choices)}
    near = nearest(word, by_lower)
    return f" Did you mean `{by_lower[near]}`?" if near else ""


def _cause(location: "Location", detail: "ErrorDetails") -> str:
    kind, name = detail["type"], _name(location)
    if kind == "missing":
        return f"{_name(location[:-1])} needs `{location[-1]}`."
    if location == ("contract",):
        return f"this release reads `contract: 1`, not {_shown(detail['input'])}."
    if kind in _EXPECTED:
        return f"{name} must be {_EXPECTED[kind]}, not {_shown(detail['input'])}."
    if kind in ("too_short", "string_too_short"):
        return f"{name} is empty."
    return f"{name} {detail['msg'].removeprefix('Value error, ').replace('Input should', 'must', 1)}."


def _shown(given: Any) -> str:
    """Never what a list or a mapping holds, nor what may be a mistyped `api_key:` line."""
    if isinstance(given, dict):
        return "keys and values"
    if isinstance(given, list | tuple):
        return "a list"
    return "text" if isinstance(given, str) and "api_key" in given else brief(given)


def _without_union_members(location: "Location") -> "Location":
    for index, part in enumerate(location):
        if part in _UNIONS:
            return (
                *location[: index + 1],
                *(n for n in location[index + 1 : index + 2] if isinstance(n, int)),
            )
    return location


def _name(location: "Location") -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return f"`{path.removeprefix('.')}`" if path else "the contract"


def _section_at(location: "Location") -> type[BaseModel]:
    section: type[BaseModel] = Contract
    parts = iter(location)
    for part in parts:
        if name := keys_of(section).get(str(part)):
            annotation = section.model_fields[name].annotation
            section = _section_in(annotation) or section
            if get_origin(annotation) is dict:
                next(parts, None)  # The user's own name for an entry, which may spell one of our keys.
    return section


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
