"""JSON text for values from traces, which may hold what JSON can't: lone surrogates, NaN, vast integers."""

import json
import math
from dataclasses import is_dataclass
from typing import Any

import msgspec

from groundspan_core.patterns import lazy_pattern

_SURROGATE = lazy_pattern("[\ud800-\udfff]")
_MOST_BITS = 14_000  # Python neither prints nor parses an integer of more than 4,300 digits
_MOST_DEPTH = 200
# Legal in a JSON string, but they end a line for some readers, or steer a terminal.
_UNSAFE_IN_A_LINE = lazy_pattern("[\x80-\x9f\u2028-\u202e\u2066-\u2069]")


def fields_of(model: Any) -> dict[str, Any]:
    """Of a pydantic model or a dataclass with slots. Pydantic's serializer gives up on deep or odd values."""
    if hasattr(model, "__dataclass_fields__"):
        return {name: getattr(model, name) for name in model.__slots__}
    return dict(vars(model))


def _fields_or_repr(value: Any) -> Any:
    kind = type(value)
    is_model = hasattr(kind, "model_fields") or (is_dataclass(kind) and hasattr(kind, "__slots__"))
    return fields_of(value) if is_model else repr(value)


_encode = msgspec.json.Encoder(enc_hook=_fields_or_repr).encode


def valid_text(text: str) -> str:
    """The text with U+FFFD in place of each lone surrogate."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def portable_json(value: Any) -> bytes:
    """JSON that any parser reads: lone surrogates become U+FFFD, and NaN and infinities null."""
    try:
        return _encode(value)
    except (ValueError, RecursionError):
        return _encode(_plain(value, portable=True))


def json_line(value: Any) -> bytes:
    """Portable JSON as one line, which is safe to print."""
    line = portable_json(value)
    if not line.isascii():
        line = _UNSAFE_IN_A_LINE.sub(lambda found: f"\\u{ord(found[0]):04x}", line.decode()).encode()
    return line + b"\n"


def strict_json(value: Any) -> bytes:
    """Portable JSON that reads back as the value. Raises ValueError where there is none."""
    text = _encode(value)
    if b"null" in text:  # which is also how NaN is written
        read = msgspec.json.decode(text)
        if read != value and exact_json(read) != exact_json(value):  # a tuple may come back as a list
            raise ValueError("JSON has no NaN or infinity")
    return text


def exact_json(value: Any) -> str:
    """JSON in Python's wider dialect, which `json.loads` reads back as the value."""
    return json.dumps(_plain(value, portable=False), separators=(",", ":"))


def _plain(value: Any, portable: bool, depth: int = 0) -> Any:
    if isinstance(value, str):
        return valid_text(value) if portable else value
    if isinstance(value, int):
        return value if value.bit_length() <= _MOST_BITS else hex(value)
    if isinstance(value, float):
        return None if portable and not math.isfinite(value) else value
    if value is None:
        return None
    if portable and depth > _MOST_DEPTH:
        return "(nested too deeply)"
    if isinstance(value, dict):
        return {_plain(str(key), portable): _plain(item, portable, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, portable, depth + 1) for item in value]
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value)
        if value.__struct_config__.omit_defaults:
            defaults = {field.name: field.default for field in msgspec.structs.fields(value)}
            fields = {name: item for name, item in fields.items() if item != defaults[name]}
        return _plain(fields, portable, depth)
    return _plain(_fields_or_repr(value), portable, depth)
