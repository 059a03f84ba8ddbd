"""Breaks text into lines that fit."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from groundspan_exporters.diagram.fonts import Fonts

_LONGEST_LINE = 600
"""More characters than any line holds. It bounds the work on a vast result."""
_BLANK_LINES = re.compile(r"\n{3,}")


def wrap(text: str, fonts: Fonts, width: float, size: float, most: int, *, bold: bool = False) -> list[str]:
    """At most `most` drawable lines. An ellipsis ends a text that was shortened."""
    start = text[: most * _LONGEST_LINE].replace("\r\n", "\n").expandtabs(4)
    paragraphs = _BLANK_LINES.sub("\n\n", start.strip()).split("\n")
    every = (line for part in paragraphs for line in _lines(fonts.drawable(part), fonts, width, size, bold))
    lines = list(islice(every, most + 1))
    if len(lines) > most or len(text) > most * _LONGEST_LINE:
        del lines[most:]
        last = lines.pop()
        while last and fonts.width(f"{last}…", size, bold) > width:
            last = last[:-1]
        lines.append(f"{last}…")
    return lines


def _lines(text: str, fonts: Fonts, width: float, size: float, bold: bool) -> Iterator[str]:
    start, used, space = 0, 0.0, 0
    for at, character in enumerate(text):
        used += fonts.width(character, size, bold)
        if character == " ":
            space = at + 1
        elif used > width and at > start and not unicodedata.category(character).startswith("M"):
            # At the last space, unless that would leave most of the line empty, as in Chinese or a URL.
            end = space if space - start > (at - start) / 2 else at
            yield text[start:end].rstrip()
            start, used = end, fonts.width(text[end : at + 1], size, bold)
    yield text[start:].rstrip()
