"""Keeps text from a trace inert in Markdown: no link, image, tag, heading or table cell comes of it."""

import re
from collections.abc import Iterable, Sequence

from groundspan_exporters.text import inert

_BACKTICKS = re.compile("`+")


def code(text: str) -> str:
    """The text on one line, as a code span. Unlike backslashes, that also stops bare links and @mentions."""
    shown = inert(text) or " "
    ticks = _ticks(shown, 1)
    space = " " if shown.startswith("`") or shown.endswith("`") else ""
    return f"{ticks}{space}{shown}{space}{ticks}"


def block(text: str, language: str = "text") -> str:
    """The text with its lines, in a fence that nothing in it can close."""
    lines = "\n".join(inert(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))
    fence = _ticks(lines, 3)
    return f"{fence}{language}\n{lines}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are Markdown already. A bar ends a cell even inside a code span, so each is escaped here."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    # Parsers disagree on whether a backslash before the escape cancels it, so a space keeps them apart.
    return text.replace("\\|", "\\ |").replace("|", "\\|")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
