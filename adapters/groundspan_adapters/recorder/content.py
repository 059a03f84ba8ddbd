"""Content in the shapes of the GenAI conventions, and its encoding, which never fails."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import msgspec

Message = dict[str, Any]
Part = dict[str, Any]

_MAX_DEPTH = 64
_STILL_WORKING = ("__next__", "__aiter__", "__await__", "__aenter__", "__enter__")
_DATA = (str, int, float, Mapping, set, frozenset, msgspec.Struct, type(None))


def message(role: str, *parts: Part, name: str | None = None) -> Message:
    """A `system`, `user`, `assistant` or `tool` message. `name` is the agent that wrote it."""
    return {"role": role, "parts": parts, "name": name} if name else {"role": role, "parts": parts}


def text_part(content: str) -> Part:
    return {"type": "text", "content": content}


def tool_call_part(call_id: str | None, name: str, arguments: object) -> Part:
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def tool_result_part(call_id: str | None, response: object, *, is_error: bool = False) -> Part:
    part = {"type": "tool_call_response", "id": call_id, "response": response}
    return {**part, "is_error": True} if is_error else part


def tool_definition(name: str, description: str | None, parameters: object) -> dict[str, Any]:
    return {"type": "function", "name": name, "description": description, "parameters": parameters}


def document(
    content: str, *, id: str | None = None, score: float | None = None, metadata: object = None
) -> dict[str, Any]:
    fields = {"id": id, "content": content, "score": score, "metadata": metadata or None}
    return {key: value for key, value in fields.items() if value is not None}


def as_text(value: object) -> str:
    """Text as it is, anything else as JSON. Encoding at once keeps later changes out of the record."""
    return _well_formed(value) if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    try:
        return _encoder.encode(value).decode()
    except Exception:
        return _encoder.encode(_tamed(value, ())).decode()


def is_opaque(value: object) -> bool:
    """Whether a value holds nothing that can be read now: a stream, a handle, an object with only a repr."""
    kind = type(value)
    if any(hasattr(kind, name) for name in _STILL_WORKING):
        return True
    if isinstance(value, list | tuple):
        return bool(value) and not isinstance(value[0], list | tuple) and is_opaque(value[0])
    is_data = isinstance(value, _DATA) or dataclasses.is_dataclass(value) or hasattr(kind, "tolist")
    return not is_data and kind.__str__ is object.__str__


def describe_error(error: BaseException) -> str:
    try:
        return _well_formed(str(error)) or type(error).__name__
    except Exception:
        return type(error).__name__


def _plain(value: object) -> object:
    """A stand-in for a value that JSON has no form for. It never iterates: that could use up a stream."""
    try:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, str):
            return "".join(value)
        if hasattr(type(value), "model_dump"):
            return value.model_dump()  # type: ignore[attr-defined]
        if hasattr(type(value), "tolist"):
            return value.tolist()  # type: ignore[attr-defined]
        return _well_formed(str(value))
    except Exception:
        return f"<{type(value).__name__}>"


def _tamed(value: object, ancestors: tuple[int, ...]) -> object:
    """The slow way, for cycles, odd keys, broken text and great depth."""
    if isinstance(value, str):
        return _well_formed(value)
    if value is None or isinstance(value, bool) or type(value) is float:
        return value
    if type(value) is int:
        return value if value.bit_length() < 4096 else math.inf
    if id(value) in ancestors or len(ancestors) >= _MAX_DEPTH:
        return "<nested>"
    ancestors = (*ancestors, id(value))
    try:
        if isinstance(value, dict):
            return {as_text(key): _tamed(item, ancestors) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return [_tamed(item, ancestors) for item in value]
        if dataclasses.is_dataclass(value):
            return {f.name: _tamed(getattr(value, f.name), ancestors) for f in dataclasses.fields(value)}
        return _tamed(_plain(value), ancestors)
    except Exception:
        return f"<{type(value).__name__}>"


def _well_formed(text: str) -> str:
    """Without lone surrogates, which neither protobuf nor Parquet can carry."""
    return text if type(text) is str and text.isascii() else text.encode(errors="replace").decode()


_encoder = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number")
