"""The phrases of a clause, each of which may give a value to another thing."""

import re
from itertools import pairwise
from typing import NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.values.mention import Mention

_COMMA = re.compile(r", (?!\d{4}\b)|[、，]")
_NAME = r"\**(?P<name>[A-Z][A-Za-z]++(?: [A-Z][A-Za-z]++){0,2})(?![\w-]|['’]s)"
_TALLY = lazy_pattern(r"(?<![\w/.])(\d{1,7})/(\d{1,7})(?![\w/])")
_PROPER_NAME = re.compile(r"[A-Z](?<=[a-z,;] .)[a-z]{2,}")
_ATTRIBUTION = lazy_pattern(
    rf"\b(?P<word>[A-Za-z]{{3,20}}+)(?: is| was|\**:\**| (?P<link>to|by|with|via)) {_NAME}"
)


class Attribution(NamedTuple):
    """A name that is given for a field, as in "the carrier is DHL" or "assigned to Ada"."""

    word: str
    link: str | None
    name: str
    start: int


class Tally(NamedTuple):
    text: str
    part: int
    whole: int


def tallies_in(text: str) -> list[Tally]:
    """Such as "811/816". A date has a third part."""
    return [Tally(found[0], int(found[1]), int(found[2])) for found in _TALLY.finditer(text)]


def proper_names(text: str) -> list[str]:
    """The words with a capital that open no sentence."""
    return _PROPER_NAME.findall(text)


def attributions_in(clause: Clause) -> list[Attribution]:
    found = _ATTRIBUTION.finditer(clause.message, clause.start, clause.end)
    return [
        Attribution(each["word"].lower(), each["link"], each["name"], each.start("name")) for each in found
    ]


def phrases_of(clause: Clause) -> list[tuple[int, int]]:
    """Its stretches between commas and "and"."""
    if clause.phrases is None:
        clause.phrases = _phrases(clause)
    return clause.phrases


def _phrases(clause: Clause) -> list[tuple[int, int]]:
    cuts = {found.end() for found in _COMMA.finditer(clause.message, clause.start, clause.end)}
    cuts |= {cue.start for cue in clause.cues if "and" in cue.tags}
    inside = (cut for cut in cuts if not any(value.start < cut < value.end for value in clause.values))
    return list(pairwise(sorted({clause.start, *inside, clause.end})))


def phrase_around(clause: Clause, value: Mention) -> tuple[int, int]:
    return next((span for span in phrases_of(clause) if value.start < span[1]), (clause.start, clause.end))
