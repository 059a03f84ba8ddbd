"""Compares what a contract expects with what a call held."""

import json
import operator
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from groundspan_core.contract.conditions import is_comparison, reference
from groundspan_core.instants import instant
from groundspan_core.paths import ABSENT, Each, descend, value_at
from groundspan_core.text import clipped

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "at_least": operator.ge,
    "at_most": operator.le,
    "above": operator.gt,
    "below": operator.lt,
}
_AMOUNT = re.compile(r"[$€£¥]? ?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)(?: ?(?:[$€£¥%]|[A-Z]{3}))?")
_DECIMALS = 9
"""Beyond these, two amounts differ only by floating-point noise."""
_JOINERS = ".-+@"

Arguments = Mapping[str, Any] | None


class Mismatch(NamedTuple):
    path: str
    wanted: str
    """In words that can follow the path: `= "open"`, `at least amount (120)`."""
    found: Any


def first_mismatch(
    conditions: Mapping[str, Any], value: Any, arguments: Arguments = None, *, literal: bool = False
) -> Mismatch | None:
    """The first condition that `value` doesn't meet. Nested facts and dotted keys both descend.

    `arguments` are what `$name` refers to. With `literal`, nothing is a comparison or a reference.
    """
    for path, expected in conditions.items():
        if literal or ".$" not in f".{path}" or path == "$":
            found = value_at(value, path)
        else:
            parts = [as_text(_resolved(part, arguments)) for part in path.removeprefix("$.").split(".")]
            path, found = ".".join(parts), descend(value, parts)
        if not literal and is_comparison(expected):
            for name, operand in expected.items():
                if not _compares(name, operand, found, arguments):
                    return Mismatch(path, _wanted(name, operand, arguments), found)
        elif isinstance(expected, dict) and isinstance(found, dict):
            if inner := first_mismatch(expected, found, arguments, literal=literal):
                return inner._replace(path=f"{path}.{inner.path}")
        elif not (agrees(expected, found) if literal else _compares("equals", expected, found, arguments)):
            return Mismatch(path, _wanted("equals", expected, None if literal else arguments), found)
    return None


def agrees(expected: Any, found: Any) -> bool:
    """Equal but for case, surrounding space and type. An object need only hold the expected keys."""
    if isinstance(expected, str) and isinstance(found, str):
        return expected.strip().casefold() == found.strip().casefold()
    if isinstance(expected, list) and isinstance(found, list):
        return len(expected) == len(found) and all(map(agrees, expected, found))
    if isinstance(expected, dict) and isinstance(found, dict):
        return first_mismatch(expected, found, literal=True) is None
    if isinstance(expected, bool) or isinstance(found, bool):
        return truth(expected) is truth(found)
    if isinstance(expected, str) or isinstance(found, str):
        number = _number(expected)
        return number is not None and number == _number(found) and _same_digits(expected, found)
    return bool(expected == found) and found is not ABSENT


def leaves(value: Any) -> Iterator[Any]:
    """The texts, numbers and booleans in a value."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and value is not ABSENT:
        yield value


def offset_in(text: str, value: Any) -> int | None:
    """Where a lower-cased text holds a value whole: not as part of a longer word, number or address."""
    for spelling in _spellings(as_text(value) if isinstance(value, dict | list) else value):
        start = text.find(spelling)
        while start >= 0:
            end = start + len(spelling)
            if not (_continues(text[max(start - 2, 0) : start][::-1]) or _continues(text[end : end + 2])):
                return start
            start = text.find(spelling, start + 1)
    return None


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
    return clipped(" ".join(as_text(value)[: limit * 4].split()), limit)


def quoted(value: Any, limit: int = 100) -> str:
    """Like `excerpt`, but text can be told from a number."""
    return f'"{excerpt(value, limit)}"' if isinstance(value, str) else excerpt(value, limit)


def _compares(name: str, operand: Any, found: Any, arguments: Arguments) -> bool:
    """What is absent meets no comparison but `present: false`."""
    if name == "contains":
        return _contains(found, _resolved(operand, arguments))
    if isinstance(found, Each):
        return all(_compares(name, operand, item, arguments) for item in found)
    if name == "present":
        return (found is not ABSENT and found is not None) is operand
    if name == "not":
        known = found is not ABSENT and _resolved(operand, arguments) is not ABSENT
        return known and first_mismatch({"$": operand}, found, arguments) is not None
    if name == "equals" and isinstance(operand, dict) and not is_comparison(operand):
        return isinstance(found, dict) and first_mismatch(operand, found, arguments) is None
    wanted = operand if name == "matches" else _resolved(operand, arguments)
    if found is ABSENT or wanted is ABSENT:
        return False
    if name == "matches":
        return re.search(wanted, as_text(found), re.IGNORECASE) is not None
    if name in ("one_of", "none_of"):
        return any(agrees(choice, found) for choice in _items(wanted)) is (name == "one_of")
    if name in _ORDERINGS:
        pairs = ((read(found), read(wanted)) for read in (_number, instant))
        return next((_ORDERINGS[name](*pair) for pair in pairs if None not in pair), False)
    return agrees(wanted, found)


def _contains(found: Any, wanted: Any) -> bool:
    """A text holds its parts, a list its items, and an object its keys. Of a list, all are wanted."""
    if wanted is ABSENT or not isinstance(found, str | list | dict):
        return False
    if isinstance(found, str):
        return all(as_text(item).casefold() in found.casefold() for item in _items(wanted))
    return all(any(agrees(item, held) for held in found) for item in _items(wanted))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _resolved(operand: Any, arguments: Arguments) -> Any:
    if isinstance(operand, list):
        return [_resolved(item, arguments) for item in operand]
    if name := reference(operand):
        return value_at(arguments, name)
    return operand[1:] if isinstance(operand, str) and operand.startswith("$$") else operand


def _wanted(name: str, operand: Any, arguments: Arguments) -> str:
    if name == "present":
        return "to be present" if operand else "to be absent"
    verb = {"equals": "=", "contains": "to contain", "matches": "to match"}.get(name, name.replace("_", " "))
    if arguments is not None and (argument := reference(operand)):
        value = value_at(arguments, argument)
        return f"{verb} {argument} ({'not given' if value is ABSENT else quoted(value)})"
    return f"{verb} {quoted(operand)}"


def _number(value: Any) -> float | None:
    if isinstance(value, str) and (amount := _AMOUNT.fullmatch(value.strip())):
        value = amount[1].replace(",", "")
    try:
        return None if isinstance(value, bool) else round(float(value), _DECIMALS)
    except (TypeError, ValueError, OverflowError):
        return None


@lru_cache(maxsize=64, typed=True)  # One value is sought in many texts in a row.
def _spellings(value: Any) -> list[str]:
    if isinstance(value, float) or (type(value) is int and abs(value) < 2**53):
        forms = [str(identity(value)), f"{value:,}".removesuffix(".0")]
        if round(value, 2) == value:
            forms += [f"{value:.2f}", f"{value:,.2f}", str(float(value))]
        return list(dict.fromkeys(forms))
    text = as_text(value).strip().lower()
    return [text.lstrip("#$") or text] if text else []


def _continues(beyond: str) -> bool:
    """Whether the two characters next to a match, nearest first, make it part of something longer."""
    rest = beyond[1:] if beyond[:1] and beyond[0] in _JOINERS else beyond[:1]
    return rest.isascii() and (rest.isalnum() or rest == "_")


def _same_digits(one: Any, other: Any) -> bool:
    """Leading zeros, or more digits than a float holds, mark an identifier rather than an amount."""
    texts = [str(value).strip() for value in (one, other)]
    return texts[0] == texts[1] or not all(text.isdecimal() for text in texts)


def truth(value: Any) -> Any:
    return _TRUTHS.get(value.strip().lower()) if isinstance(value, str) else value
