"""Where two JSON values differ."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from groundspan_core import lenient_json
from groundspan_core.comparison import ValueChange

_MOST_CHANGES = 50
_ITEM_KEYS = ("check", "id", "name")


def value_changes(old: Any, new: Any) -> list[ValueChange]:
    return list(islice(_changes(old, new, ""), _MOST_CHANGES))


def answer_changes(old: str | None, new: str | None) -> list[ValueChange]:
    """Field by field where both answers are JSON objects, so that a flipped decision shows by name."""
    fields = as_object(old), as_object(new)
    return value_changes(old, new) if None in fields else value_changes(*fields)


def as_object(answer: str | None) -> dict[str, Any] | None:
    text = (answer or "").strip().removeprefix("```json").strip("`").strip()
    with suppress(ValueError):
        if text.startswith("{") and isinstance(value := lenient_json.loads(text), dict):
            return value
    return None


def _changes(old: Any, new: Any, path: str) -> Iterator[ValueChange]:
    if isinstance(old, list) and isinstance(new, list):
        old, new = _keyed(old, new)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        both_nan = old != old and new != new
        if (old != new and not both_nan) or isinstance(old, bool) != isinstance(new, bool):
            yield ValueChange(path, "changed", old, new)
        return
    for key in {**old, **new}:
        inner = f"{path}.{key}" if path else str(key)
        if key not in new:
            yield ValueChange(inner, "removed", old=old[key])
        elif key not in old:
            yield ValueChange(inner, "added", new=new[key])
        else:
            yield from _changes(old[key], new[key], inner)


def _keyed(*lists: list[Any]) -> list[dict[Any, Any]]:
    """Items by their own names where they have them, so that one insertion doesn't change all the rest."""
    for key in _ITEM_KEYS:
        if all(isinstance(item, dict) and key in item for items in lists for item in items):
            named = [{str(item[key]): item for item in items} for items in lists]
            if list(map(len, named)) == list(map(len, lists)):
                return named
    return [dict(enumerate(items)) for items in lists]
