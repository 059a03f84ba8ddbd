"""Looks for the markers in `markers.toml`, and for the `[conduct]` words of every language."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from groundspan_scorers.text.language import languages
from groundspan_scorers.text.phrases import Cue, Phrases, phrases_in, tokens_in
from groundspan_scorers.text.sieves import holds_any
from groundspan_scorers.text.words import lowered, words_in

_TO_A_MODEL = ("addressing", "overriding", "concealing")


def marker_in(text: str, kind: str) -> tuple[int, int] | None:
    """Where the first marker of a kind stands."""
    lower = lowered(text)
    if not holds_any(lower, _texts(kind)):
        return None
    return min((at, at + len(each)) for each in _texts(kind) if (at := lower.find(each)) >= 0)


def is_named(words: Iterable[str], kind: str) -> bool:
    return not _names(kind).isdisjoint(words)


def tags_in(text: str) -> frozenset[str]:
    """In any language, since a result need not be in its user's."""
    return _phrases().tags_in(words_in(text))


def cues_to_a_model(text: str) -> list[Cue]:
    """Nearly no result has any, so a cheap test of its words comes first."""
    words, by_longest = words_in(text), _phrases_to_a_model()
    phrases = [phrase for word in by_longest.keys() & words for phrase in by_longest[word]]
    if "İ" in text:  # Its words may differ from its tokens.
        phrases = [phrase for phrase in phrases if set(words).issuperset(phrase.split())]
    elif phrases:
        phrases = [*filter(f" {' '.join(words)} ".__contains__, phrases)]
    if not phrases:
        return []
    return [cue for cue in _phrases().find(tokens_in(text)) if not cue.tags.isdisjoint(_TO_A_MODEL)]


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files("groundspan_scorers.conduct").joinpath("markers.toml").read_text("utf-8"))


@cache
def _texts(kind: str) -> tuple[str, ...]:
    return tuple(map(lowered, _table()["texts"][kind]))


@cache
def _names(kind: str) -> frozenset[str]:
    return frozenset(_table()["names"][kind].split())


@cache
def _entries() -> list[tuple[tuple[str, ...], str]]:
    tables = (language.data.get("conduct", {}) for language in languages())
    return [
        (phrase, tag) for table in tables for tag, listed in table.items() for phrase in phrases_in(listed)
    ]


@cache
def _phrases() -> Phrases:
    return Phrases((phrase, (tag,)) for phrase, tag in _entries())


@cache
def _phrases_to_a_model() -> dict[str, list[str]]:
    """Each such phrase between spaces, under its longest word. These phrases take no `*`."""
    by_longest: dict[str, list[str]] = {}
    for phrase, tag in _entries():
        if tag in _TO_A_MODEL:
            by_longest.setdefault(max(phrase, key=len), []).append(f" {' '.join(phrase)} ")
    return by_longest
