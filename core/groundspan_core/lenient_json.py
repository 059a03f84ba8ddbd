"""JSON as producers really write it, read into values that can always be written again."""

import gc
import json
from typing import Any

import msgspec

from groundspan_core.jsontext import valid_text
from groundspan_core.limits import MAX_NESTING

TOO_DEEP = f"JSON is nested more than {MAX_NESTING} levels deep"

_decode = msgspec.json.Decoder().decode
# NaN and Infinity become text, since JSON has no way to write them back.
_LENIENT = json.JSONDecoder(strict=False, parse_constant=str)


def loads(text: str | bytes) -> Any:
    """One JSON value. Also takes NaN, raw control characters and half an emoji. Raises ValueError."""
    try:
        value = _decode(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except ValueError:
        text = text if isinstance(text, str) else text.decode()
        value, end = load_at(text, len(text) - len(text.lstrip()))
        if text[end:].strip():
            raise json.JSONDecodeError("Extra data", text, end) from None
    else:
        if len(text) > 2 * MAX_NESTING:
            _check_nesting(value)
    return value


def load_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value that begins at `start`, and where it ends. Raises ValueError."""
    try:
        value, end = _LENIENT.raw_decode(text, start)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    return plain(value), end


def plain(value: Any, depth: int = 0) -> Any:
    """A Python literal as a JSON value: string keys, lists, and valid Unicode. Raises ValueError."""
    if isinstance(value, str):
        return valid_text(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if depth >= MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, dict):
        return {plain(str(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, set):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    return str(value)


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = gc.get_referents(*level)  # The items of all its lists and objects, with no loop in Python.
        if not level:
            return
    if any(isinstance(item, dict | list) for item in level):
        raise ValueError(TOO_DEEP)
