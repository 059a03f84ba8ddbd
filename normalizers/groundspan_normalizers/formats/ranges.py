"""Reads a file of JSON lines a range of bytes at a time, so that several processes can share it."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from groundspan_core.span import Record
from groundspan_normalizers.formats import json_values
from groundspan_normalizers.formats.format import Report, at_line
from groundspan_normalizers.formats.json_texts import LINES_TO_TELL, json_lines
from groundspan_normalizers.formats.objects import Objects
from groundspan_normalizers.formats.reader import limiting_faults
from groundspan_normalizers.formats.streams import chunks_of, stream_of, with_head
from groundspan_normalizers.formats.table import SHAPES, TEXT_CONTAINERS

_LONGEST_FIRST_LINE = 16 << 20


def is_divisible(file: BinaryIO) -> bool:
    """Whether it is plain JSON lines that open with a record."""
    head, stream = with_head(file)
    if not head.startswith(b"{") or json.detect_encoding(head) != "utf-8":
        return False
    if next((each for each in TEXT_CONTAINERS if each.claims(head)), None) is not json_values.CONTAINER:
        return False
    faults: list[str] = []
    objects = Objects(SHAPES)
    for number in range(1, LINES_TO_TELL + 1):  # The first may hold only metrics.
        line = stream.readline(_LONGEST_FIRST_LINE)
        if not line.endswith(b"\n"):
            return False
        records = json_values.read_texts([(number, line)], objects, lambda cause, _: faults.append(cause))
        if next(records, None) is not None or faults:
            return not faults and not objects.loose_turns
    return False


class LineRange:
    """The lines that begin within a range. Their numbers count from the range's first."""

    def __init__(self, file: BinaryIO, start: int, end: int | None) -> None:
        self.lines = 0
        """How many have been read."""
        self._file, self._start, self._end = file, start, end
        self._objects = Objects(SHAPES)

    @property
    def loose_turns(self) -> list[dict[str, Any]]:
        """Give those of all ranges to `join_turns`."""
        return self._objects.loose_turns

    def records(self, report: Report) -> Iterator[Record]:
        stream = stream_of(self._chunks())
        return limiting_faults(
            lambda count: json_values.read_texts(json_lines(stream, count), self._objects, count), report
        )

    def _chunks(self) -> Iterator[bytes]:
        position = self._file.seek(max(self._start - 1, 0))
        inside = self._start == 0
        for chunk in chunks_of(self._file):
            # A line belongs to the range that holds the byte after the line before it.
            last = -1 if self._end is None else chunk.find(b"\n", max(self._end - 1 - position, 0))
            position += len(chunk)
            if last >= 0:
                chunk = chunk[: last + 1]
            if not inside:
                _, newline, chunk = chunk.partition(b"\n")
                inside = bool(newline)
            self.lines += chunk.count(b"\n")
            yield chunk
            if last >= 0 or (not inside and self._end is not None and position >= self._end):
                return


def join_turns(turns: list[dict[str, Any]], report: Report) -> Iterator[Record]:
    """The conversation that a file's lone messages make."""
    objects = Objects(SHAPES)
    objects.loose_turns = turns
    return objects.rest(at_line(None, report))
