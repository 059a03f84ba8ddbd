"""A stream's lines, none longer than the limit."""

import codecs
from collections.abc import Iterator
from io import BufferedReader

from groundspan_core import limits
from groundspan_normalizers.formats.format import Report
from groundspan_normalizers.formats.streams import over_the_limit

FENCE = b"```"
"""Stands round text that was copied from Markdown."""

_PIECE_BYTES = 2**22


def numbered_lines(
    stream: BufferedReader, report: Report, keep_blank: bool = False
) -> Iterator[tuple[int, bytes]]:
    number = 0
    while text := stream.readline(_PIECE_BYTES):
        number += 1
        if len(text) == _PIECE_BYTES or len(text) > limits.MAX_DOCUMENT_BYTES:
            text = _long_line(text, stream)
        if not text:
            report(over_the_limit("the line"), number)
        elif keep_blank or not text.isspace():
            yield number, text.removeprefix(codecs.BOM_UTF8)  # Joined files have marks in the middle.
        else:
            number += _skip_blank_lines(stream)


def _long_line(piece: bytes, stream: BufferedReader) -> bytes:
    """The whole line, or nothing if it is too long. No more than the limit is ever held."""
    pieces, size = [piece], len(piece)
    while not piece.endswith(b"\n") and (piece := stream.readline(_PIECE_BYTES)):
        size += len(piece)
        pieces.append(piece)
        if size > limits.MAX_DOCUMENT_BYTES:
            pieces.clear()
    return b"".join(pieces) if size <= limits.MAX_DOCUMENT_BYTES else b""


def _skip_blank_lines(stream: BufferedReader) -> int:
    ahead = stream.peek()
    if not ahead.isspace():
        return 0
    return stream.read(ahead.rfind(b"\n") + 1).count(b"\n")
