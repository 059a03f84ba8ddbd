"""What a format module provides."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from typing import Any

import msgspec

from groundspan_core.span import PlainRun, Record

Reject = Callable[[str], None]
"""Reports why a part of the value in hand was left out."""

Report = Callable[[str, int | None], None]
"""Reports a cause, with its line where there is one."""


class PastLimitError(Exception):
    """The rest of the input is refused."""


class Shape(msgspec.Struct, frozen=True):
    """A kind of object, whether it is a line, an item, a whole document or a table's row."""

    claims: Callable[[dict[str, Any]], object]
    read: Callable[[dict[str, Any], Reject], Iterable[Record]]
    """May raise ValueError or GroundspanError to refuse the whole object."""
    opening: re.Pattern[bytes] | None = None
    read_text: Callable[[bytes, Reject], Iterable[Record]] | None = None
    """A quicker way for text that begins with `opening`. It raises GroundspanError to decline."""


class Log(msgspec.Struct, frozen=True):
    """A kind of log whose entries make sense only together. They are read once their file has ended."""

    claims: Callable[[dict[str, Any]], object]
    """Asked before any shape. From then on the log also gets each entry that has a `type` and is no span."""
    read: Callable[[list[dict[str, Any]]], Iterable[Record]]
    is_bookkeeping: Callable[[dict[str, Any]], object] = lambda entry: False
    """Tells its lesser entries, which may stand before any that it claims."""


class Container(msgspec.Struct, frozen=True):
    """A kind of file, told by its first bytes. The objects in it go to the shapes."""

    claims: Callable[[bytes], object]
    read: Callable[[BufferedReader, tuple[Shape, ...], Report], Iterable[Record]]


class Wrapping(msgspec.Struct, frozen=True):
    """A compression round a container, told by its first bytes."""

    mark: re.Pattern[bytes]
    unwrap: Callable[[BufferedReader, Reject], Iterator[bytes]]


def at_line(line: int | None, report: Report) -> Reject:
    return lambda cause: report(cause, line)


def within(place: str, reject: Reject) -> Reject:
    return lambda cause: reject(f"{place}: {cause}")


def content_id(value: Any) -> str:
    """An id that no move or reordering of keys changes."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]


def plain_run(record: dict[str, Any], id_key: str = "id") -> PlainRun:
    """The record under its own id, else one made of its content."""
    given = record.get(id_key)
    has_id = isinstance(given, str | int | float) and given != ""
    return PlainRun(str(given) if has_id else content_id(record), record)
