"""Says what is wrong with a contract in its author's terms."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, get_args

from pydantic import BaseModel, ValidationError

from groundspan_core.contract.model import Contract
from groundspan_core.plugins import load_plugins
from groundspan_core.result import CHECK_NAMES

if TYPE_CHECKING:
    from groundspan_core.contract.document import Location

Mistake = tuple["Location", str]

_EXPECTED = {
    "string_type": "text",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "tuple_type": "a list",
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "invalid-json-value": "a JSON value",
}


def invalid_parts(error: ValidationError) -> Iterator[Mistake]:
    """One mistake a place. A misspelt key is not reported again as a missing one."""
    covered: set[Location] = set()
    for detail in sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden"):
        location, kind = detail["loc"], detail["type"]
        if location[:1] == ("known_values",):
            location = location[:2]  # What follows names a member of the union.
        if location in covered:
            continue
        covered.update(location[:length] for length in range(1, len(location) + 1))
        if kind == "extra_forbidden":
            keys = list(_section_at(location[:-1]).model_fields)
            nearest = _nearest(str(location[-1]), keys)
            covered.add((*location[:-1], nearest or ""))
            advice = f"Did you mean `{nearest}`?" if nearest else f"The keys here are {', '.join(keys)}."
            yield location, f"{_name(location[:-1])} has an unknown key `{location[-1]}`. {advice}"
        elif kind == "missing":
            yield location, f"{_name(location[:-1])} needs `{location[-1]}`."
        elif location == ("contract",):
            yield location, f"this release reads `contract: 1`, not {brief(detail['input'])}."
        elif kind in _EXPECTED:
            yield location, f"{_name(location)} must be {_EXPECTED[kind]}, not {brief(detail['input'])}."
        elif kind in ("too_short", "string_too_short"):
            yield location, f"{_name(location)} is empty."
        else:
            yield location, f"{_name(location)} {detail['msg'].removeprefix('Value error, ')}."


def bad_references(contract: Contract) -> Iterator[Mistake]:
    """Names that are well formed, and still can't mean what was intended."""
    names: set[str] = set()
    for index, rule in enumerate(contract.rules):
        if rule.name in names:
            yield ("rules", index, "name"), f"two rules are named `{rule.name}`. Findings are grouped by it."
        names.add(rule.name)
    for index, entry in enumerate(contract.ignore):
        if entry.check and entry.check not in CHECK_NAMES and entry.check not in load_plugins("checks"):
            nearest = _nearest(entry.check, [*CHECK_NAMES, *load_plugins("checks")])
            advice = f" Did you mean `{nearest}`?" if nearest else ""
            yield ("ignore", index, "check"), f"there is no check `{entry.check}`.{advice}"


def _nearest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word.lower(), list(choices), n=1)), None)


def _name(location: "Location") -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return f"`{path.removeprefix('.')}`" if path else "the contract"


def _section_at(location: "Location") -> type[BaseModel]:
    section: type[BaseModel] = Contract
    for part in location:
        if field := section.model_fields.get(str(part)):
            section = _section_in(field.annotation) or section
    return section


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
