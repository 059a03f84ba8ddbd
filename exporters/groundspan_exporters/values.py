"""Values from a trace, as text for reports."""

from typing import Any

from msgspec.json import format as format_json

from groundspan_core.jsontext import portable_json


def json_text(value: Any, indent: int = 0) -> str:
    """Portable JSON, spaced for reading. On one line unless indented."""
    return format_json(portable_json(value), indent=indent).decode()
