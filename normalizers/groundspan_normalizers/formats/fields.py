"""Keys and ids, in the many spellings that exports give them."""

import base64
import re
from functools import lru_cache
from typing import Any

from groundspan_core.jsontext import portable_json
from groundspan_core.lenient_json import loads
from groundspan_normalizers.content.times import NO_VALUE
from groundspan_normalizers.content.values import parse_structure

_NOT_IN_KEY = re.compile(r"[\W_]+")
_HEX = re.compile(r"(?:0x)?([0-9a-f]+)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def fold(key: str) -> str:
    """`traceID`, `trace_id` and `Trace Id` are all `traceid`."""
    return _NOT_IN_KEY.sub("", key).lower()


class Fields(dict[str, Any]):
    """An object's filled fields, by folded key. Anything but an object, or its text, has none."""

    def __init__(self, value: Any) -> None:
        super().__init__({fold(key): item for key, item in as_object(value).items() if item is not None})

    def first(self, *keys: str) -> Any:
        for key in keys:
            if (value := self.get(key, "")) != "":
                return value
        return None

    def text(self, *keys: str) -> str:
        value = self.first(*keys)
        return str(value) if isinstance(value, str | int | float) else ""


def structure(value: Any) -> Any:
    """Tables and some APIs hold lists and objects as text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        parsed = parse_structure(value)
        return parsed if isinstance(parsed, dict | list) else value
    return value


def as_object(value: Any) -> dict[str, Any]:
    value = structure(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    value = structure(value)
    return value if isinstance(value, list) else []


def json_text(value: Any) -> str:
    """Text as it is, and any other value as JSON, which is how producers fill an attribute."""
    return value if isinstance(value, str) else portable_json(value).decode()


def unquoted(value: Any) -> Any:
    """A text that was encoded as JSON once too often, without that layer."""
    if isinstance(value, str) and value.startswith('"'):
        try:
            return loads(value)
        except ValueError:
            pass
    return value


def read_id(value: Any, size: int) -> str:
    """Lower-case hex for an id of `size` bytes, any other id as it is, and "" for none."""
    if type(value) is int:
        return f"{value % 256**size:0{2 * size}x}" if value else ""
    if not isinstance(value, str) or value.lower() in NO_VALUE:
        return ""
    if (found := _HEX.fullmatch(value)) and len(found[1]) <= 2 * size:
        return found[1].lower().zfill(2 * size) if found[1].strip("0") else ""
    if value.endswith("="):
        try:
            raw = base64.b64decode(value, b"-_", validate=True)
        except ValueError:
            return value
        if len(raw) == size:
            return raw.hex() if any(raw) else ""
    return value
