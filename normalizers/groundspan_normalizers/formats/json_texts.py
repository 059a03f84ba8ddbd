"""Splits a stream into JSON texts: its lines, or one document. Salvages the whole values of a broken one."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain, islice
from json import JSONDecodeError
from typing import Any

from groundspan_core import limits
from groundspan_core.lenient_json import load_at, loads
from groundspan_normalizers.formats.format import Report
from groundspan_normalizers.formats.lines import FENCE, numbered_lines
from groundspan_normalizers.formats.streams import over_the_limit, read_up_to

LINES_TO_TELL = 3
_REMARKS = (b"#", b"//", FENCE)
_MOST_FAULTS = 1000  # in one text, since placing each costs a pass over it
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]]*")


def json_lines(stream: BufferedReader, report: Report) -> Iterator[tuple[int, bytes]]:
    return (line for line in numbered_lines(stream, report) if not line[1].startswith(_REMARKS))


def json_texts(stream: BufferedReader, report: Report) -> Iterator[tuple[int, bytes]]:
    """Each text that should hold one JSON value, with the number of its first line."""
    lines = json_lines(stream, report)
    first = list(islice(lines, LINES_TO_TELL))
    if len(first) < 2 or _are_json_lines([text for _, text in first]):
        yield from chain(first, lines)
        return
    start = previous = first[0][0]
    document = bytearray()
    for number, text in first:
        document += b"\n" * (number - previous - 1) + text
        previous = number
    document += read_up_to(stream, limits.MAX_DOCUMENT_BYTES + 1 - len(document))
    if len(document) > limits.MAX_DOCUMENT_BYTES:
        report(over_the_limit("the document") + "; write it as JSON lines", start)
    else:
        yield start, bytes(document).rstrip().removesuffix(FENCE)


def salvage(data: bytes, line: int, report: Report) -> Iterator[tuple[int, Any]]:
    """The values of a text that is not one JSON value: several back to back, or the items of a cut array."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        report("the text is not UTF-8; save it as UTF-8", line + data.count(b"\n", 0, error.start))
        return
    in_array = text.lstrip().startswith("[")
    between = _BETWEEN_ITEMS if in_array else _BETWEEN_VALUES
    position = counted = faults = 0
    while (gap := between.match(text, position)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = load_at(text, start)
            if not isinstance(value, dict | list):
                raise JSONDecodeError("Expecting an object", text, start)
        except ValueError as error:
            report(*_fault(error, text, start, line))
            position = _next_object(text, start)
            if position >= 0 and (faults := faults + 1) == _MOST_FAULTS:
                report(f"the rest of the document is not read, after {faults:,} faults", line)
                return
            if position < 0:
                return
        else:
            yield line, value
    if in_array and position == 0:
        report("not valid JSON: the array is cut short", line)
    elif in_array and "]" not in text[position:]:
        report("not valid JSON: the array is cut short", line + text.count("\n", counted, position))


def _fault(error: ValueError, text: str, start: int, line: int) -> tuple[str, int]:
    if not isinstance(error, JSONDecodeError):
        return str(error), line
    end = len(text.rstrip())
    line += text.count("\n", start, min(error.pos, end))
    if error.pos >= end or error.msg.startswith("Unterminated"):
        return "not valid JSON: it is cut short", line
    return f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at').lower()}", line


def _next_object(text: str, start: int) -> int:
    """Where the next object begins that is indented like the broken one, or -1."""
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    return -1 if indent.strip() else text.find(f"\n{indent}{{", start)


def _are_json_lines(first: list[bytes]) -> bool:
    opening = first[0].strip()
    if opening == b"{" or (opening.startswith(b"[") and not _is_whole(opening)):
        return False
    if not opening.startswith(b"{") or (opening.endswith(b"}") and first[1].startswith(b"{")):
        return True
    return _is_whole(opening) or any(text.startswith(b"{") and _is_whole(text) for text in first[1:])


def _is_whole(text: bytes) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True
