"""Dotted paths into JSON values."""

from collections.abc import Sequence
from typing import Any, Final

ABSENT: Final = object()
WHOLE: Final = "$"


class Each(list[Any]):
    """What a path with `*` leads to: one value for each item that it passes through."""


def value_at(value: Any, path: str) -> Any:
    """What stands at a dotted path, or ABSENT. A number indexes a list, and `$` is the whole value."""
    if isinstance(value, dict) and path in value:
        return value[path]
    return value if path == WHOLE else descend(value, path.removeprefix("$.").split("."))


def descend(value: Any, parts: Sequence[str]) -> Any:
    for index, part in enumerate(parts):
        if part == "*" and isinstance(value, dict | list):
            items = value.values() if isinstance(value, dict) else value
            found = [descend(item, parts[index + 1 :]) for item in items]
            return Each(one for item in found for one in (item if isinstance(item, Each) else [item]))
        if isinstance(value, dict):
            value = value.get(part, ABSENT)
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return ABSENT
    return value
