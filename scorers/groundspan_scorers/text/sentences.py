"""Finds where sentences, a table's cells and the fields of JSON begin and end."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from groundspan_core.lenient_json import loads
from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.memo import memo
from groundspan_scorers.text.language import languages
from groundspan_scorers.text.values.times import month_named

Span = tuple[int, int]

LONGEST = 1000
_AFTER_A_STOP = r"""["'”’)*_]{0,3}(?: ?\[\^?[\w, -]{1,40}\](?!\()){0,8}\s+"""
_BREAK = lazy_pattern(rf"[.!?。！？](?:(?<=[。！？])|(?![a-z0-9]){_AFTER_A_STOP})")
_ASCII_BREAK = re.compile(rf"[.!?](?![a-z0-9]){_AFTER_A_STOP}")
_LAST_WORD = re.compile(r"(?:(?<![\w.])([\w.]{1,6})|(?:^|[:,;] )\d{1,2})\Z")
_CELL = lazy_pattern(r"(?:`[^`|]*+`|\\\||[^|])+")
_JSON_FIELD = lazy_pattern(
    r'"((?:[^"\\]|\\.)*+)"(?:\s*:\s*("(?:[^"\\]|\\.)*+"|-?\d[\d.eE+-]*|true|false))?(\s*:)?'
)


def sentences(text: str, start: int, end: int) -> list[Span]:
    """The sentences of one line, without the space around them."""
    spans: list[Span] = []
    position = start
    search = (_ASCII_BREAK if text.isascii() else _BREAK).search
    while found := search(text, position, end):
        at, position = found.span()
        if at - start < LONGEST and (_goes_on(text, start, found) or text.count("`", start, at) % 2):
            continue
        spans += _trimmed(text, start, position)
        start = position
    spans += _trimmed(text, start, end)
    return spans


def sentences_of_lines(text: str) -> list[tuple[int, str]]:
    """Where each sentence of every line starts, and its text."""
    found, start = [], 0
    for line in text.split("\n"):
        if line.isascii():
            breaks = ("." in line or "?" in line or "!" in line) and _ASCII_BREAK.search(line)
        else:
            breaks = _BREAK.search(line)
        if breaks or len(line) > LONGEST:
            found += [(first, text[first:last]) for first, last in sentences(text, start, start + len(line))]
        elif bare := line.strip():
            found.append((start + line.find(bare[0]), bare))
        start += len(line) + 1
    return found


def cells(text: str, start: int, end: int) -> list[Span]:
    """Those of a Markdown table's row. An empty one is an empty span."""
    found = (
        next(iter(_trimmed(text, *cell.span())), (cell.start(), cell.start()))
        for cell in _CELL.finditer(text, start, end)
    )
    return list(found)


def json_fields(text: str, start: int, end: int) -> Iterator[tuple[Span, str | None, Span]]:
    """Each scalar of a JSON text: its whole field, its key if it has one, and its value without quotes."""
    for field in _JSON_FIELD.finditer(text, start, end):
        if field[3]:
            continue
        if field[2] is None:
            yield field.span(1), None, field.span(1)
        else:
            quotes = field[2][0] == '"'
            yield field.span(), field[1], (field.start(2) + quotes, field.end(2) - quotes)


def structure_in(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or list that a text spells as JSON, if it does."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        structure: dict[str, Any] | list[Any] = loads(text)
    except ValueError:
        return None
    return structure


def _goes_on(text: str, start: int, stop: re.Match[str]) -> bool:
    at = stop.start()
    if text[at] != ".":
        return False
    before = text[max(start, at - 8) : at]
    if (word := _short_word_before(before)) is None:
        return False
    if not word or (len(word) == 1 and word.isupper()):
        return True
    is_a_day = word.isdecimal() and len(word) < 3 and _names_a_month(text[stop.end() : stop.end() + 10])
    is_dotted = "." in word and text[stop.end() : stop.end() + 1].islower()
    return is_a_day or is_dotted or (word.lower() in _abbreviations() and word not in ("no", "p", "m"))


@memo(4096)
def _short_word_before(before: str) -> str | None:
    """An empty one for the number of an item."""
    last = None if len(before) > 6 and before[-7:].isalpha() else _LAST_WORD.search(before)
    return last and (last[1] or "")


def _names_a_month(following: str) -> bool:
    """As in the German "am 3. März"."""
    return month_named(following.partition(" ")[0].rstrip(".,*")) is not None


@cache
def _abbreviations() -> frozenset[str]:
    return frozenset(
        word for language in languages() for word in language.data.get("abbreviations", "").split()
    )


def _trimmed(text: str, start: int, end: int) -> list[Span]:
    """Text that never ends a sentence is cut at a space, so that no later step meets a giant."""
    if end - start <= LONGEST:
        piece = text[start:end].rstrip()
        end = start + len(piece)
        return [(end - len(piece.lstrip()), end)] if piece else []
    spans = []
    while start < end:
        stop = end
        if end - start > LONGEST:
            stop = max(text.rfind(" ", start, start + LONGEST), start + LONGEST // 2)
        spans += _trimmed(text, start, stop)
        start = stop
    return spans
