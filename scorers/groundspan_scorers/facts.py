"""Compares what a contract expects with what a call held."""

import json
from collections.abc import Hashable, Mapping
from typing import Any, Final, NamedTuple

ABSENT: Final = object()

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Mismatch(NamedTuple):
    path: str
    expected: Any
    found: Any


def first_mismatch(facts: Mapping[str, Any], result: Any) -> Mismatch | None:
    """The first fact that `result` doesn't hold. Nested facts and dotted keys both descend."""
    for path, expected in facts.items():
        found = value_at(result, path)
        if isinstance(expected, dict) and isinstance(found, dict):
            if inner := first_mismatch(expected, found):
                return inner._replace(path=f"{path}.{inner.path}")
        elif not _agrees(expected, found):
            return Mismatch(path, expected, found)
    return None


def value_at(value: Any, path: str) -> Any:
    """What stands at a dotted path, or ABSENT."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for part in path.split("."):
        if isinstance(value, dict):
            value = value.get(part, ABSENT)
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return ABSENT
    return value


def identity(value: Any) -> Hashable:
    """Equal for arguments that name the same thing: `42`, `42.0` and `"42"`, but not `"042"`."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(identity, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def excerpt(value: Any, limit: int = 100) -> str:
    """A value on one line, short enough for a message."""
    text = " ".join(as_text(value)[: limit * 4].split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def quoted(value: Any, limit: int = 100) -> str:
    """Like `excerpt`, but text can be told from a number."""
    return f'"{excerpt(value, limit)}"' if isinstance(value, str) else excerpt(value, limit)


def _agrees(expected: Any, found: Any) -> bool:
    if isinstance(expected, str) and isinstance(found, str):
        return expected.strip().casefold() == found.strip().casefold()
    if isinstance(expected, list) and isinstance(found, list):
        return len(expected) == len(found) and all(map(_agrees, expected, found))
    if isinstance(expected, dict) and isinstance(found, dict):
        return first_mismatch(expected, found) is None
    if isinstance(expected, bool) or isinstance(found, bool):
        return _truth(expected) is _truth(found)
    if isinstance(expected, str) or isinstance(found, str):
        try:
            return float(expected) == float(found) and _same_digits(expected, found)
        except (TypeError, ValueError, OverflowError):
            return False
    return bool(expected == found)


def _same_digits(one: Any, other: Any) -> bool:
    """Leading zeros, or more digits than a float holds, mark an identifier rather than an amount."""
    texts = [str(value).strip() for value in (one, other)]
    return texts[0] == texts[1] or not all(text.isdecimal() for text in texts)


def _truth(value: Any) -> Any:
    return _TRUTHS.get(value.strip().lower()) if isinstance(value, str) else value
