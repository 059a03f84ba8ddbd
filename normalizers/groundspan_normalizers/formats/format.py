"""What a format module provides."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BufferedReader
from typing import Any

import msgspec

from groundspan_core.span import PlainRun, Record

Reject = Callable[[str], None]
"""Reports why a part of the value in hand was left out."""

Report = Callable[[str, int | None], None]
"""Reports a cause, with its line where there is one."""


@dataclass(frozen=True)
class Container:
    """A kind of file, told by its first bytes."""

    claims: Callable[[bytes], object]
    read: Callable[[BufferedReader, Report], Iterable[Record]]


@dataclass(frozen=True)
class Wrapping:
    """A compression or text encoding round a container, told by its first bytes."""

    marks: tuple[bytes, ...]
    unwrap: Callable[[BufferedReader], BufferedReader]


@dataclass(frozen=True)
class Shape:
    """A kind of JSON object, whether it stands on a line, in an array, or as a whole document."""

    name: str
    claims: Callable[[dict[str, Any]], object]
    read: Callable[[dict[str, Any], Reject], Iterable[Record]]
    opening: re.Pattern[bytes] | None = None
    read_text: Callable[[bytes, Reject], Iterable[Record]] | None = None
    """A quicker way for text that begins with `opening`. It raises GroundspanError to decline."""


def plain_run(record: dict[str, Any]) -> PlainRun:
    """The record under its own id, else one made of its content, which no move or reordering changes."""
    given = record.get("id")
    if isinstance(given, str | int | float) and given != "":
        return PlainRun(str(given), record)
    return PlainRun(hashlib.sha256(msgspec.json.encode(record, order="sorted")).hexdigest()[:32], record)
