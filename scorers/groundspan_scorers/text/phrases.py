"""Finds the phrases of a language's lists in a row of words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from groundspan_scorers.memo import memo
from groundspan_scorers.text.words import ASCII_TOKEN, TOKEN, lowered

_Phrase = tuple[str, ...]
"""Its words. One that ends in `*` matches any word that begins so."""
_Entries = list[tuple[_Phrase, frozenset[str]]]
_AROUND, _AROUND_ASCII = (re.compile(f"({token.pattern})") for token in (TOKEN, ASCII_TOKEN))


class Cue(NamedTuple):
    """A phrase that was found, with the names of the lists that hold it."""

    tags: frozenset[str]
    start: int
    end: int
    first: int
    """The positions of its first word, and of the word after it."""
    last: int


class Tokens(NamedTuple):
    words: list[str]
    spans: list[tuple[int, int]]


def tokens_in(text: str, offset: int = 0) -> Tokens:
    parts = (_AROUND_ASCII if text.isascii() else _AROUND).split(lowered(text))
    bounds = list(accumulate(map(len, parts), initial=offset))
    return Tokens(parts[1::2], list(zip(bounds[1::2], bounds[2::2], strict=False)))


def phrases_in(listed: str) -> list[_Phrase]:
    """The entries of one list of a language's file."""
    entries = [entry.split() for entry in listed.lower().split(",")]
    return [tuple(word for part in parts for word in _words_of(part)) for parts in entries if parts]


def _words_of(part: str) -> list[str]:
    words = [part] if part.isascii() and part.isalpha() else TOKEN.findall(part)
    return [*words[:-1], f"{words[-1]}*"] if part[-1] == "*" else words


class Phrases:
    """A table of phrases by their first word."""

    def __init__(self, entries: Iterable[tuple[_Phrase, Iterable[str]]]) -> None:
        self._by_first: defaultdict[str, dict[_Phrase, frozenset[str]]] = defaultdict(dict)
        for phrase, tags in entries:
            known = self._by_first[phrase[0]]
            known[phrase] = known.get(phrase, frozenset()).union(tags)
        self._stems: defaultdict[str, list[str]] = defaultdict(list)
        """The first words that end in `*`, the shortest first, by their first two letters."""
        for stem in sorted((word for word in self._by_first if word[-1] == "*"), key=len):
            self._stems[stem[:2]].append(stem[:-1])
        self._opened_by = memo(50_000)(self._candidates)

    def find(self, tokens: Tokens) -> list[Cue]:
        """At each word the longest phrase, unless it lies within one that was found before it."""
        words, spans = tokens
        return [
            Cue(tags, spans[first][0], spans[last - 1][1], first, last)
            for tags, first, last in self._find(words)
        ]

    def tags_in(self, words: Sequence[str]) -> frozenset[str]:
        return frozenset().union(*[tags for tags, _, _ in self._find(words)])

    def tags_of(self, word: str) -> frozenset[str]:
        opened = self._opened_by(word)
        return opened[0] if opened else frozenset()

    def _find(self, words: Sequence[str]) -> list[tuple[frozenset[str], int, int]]:
        found, covered = [], 0
        for first, opened in enumerate(map(self._opened_by, words)):
            if opened is None:
                continue
            tags, by_second, others = opened
            length = 1
            for rest, own in by_second.get(words[first + 1], others) if first + 1 < len(words) else ():
                if len(rest) + 1 < length:
                    break
                if _begins(words, first + 1, rest):
                    tags, length = (tags | own if length > 1 else own), len(rest) + 1
            if tags and first + length > covered:
                covered = first + length
                found.append((tags, first, covered))
        return found

    def _candidates(self, word: str) -> tuple[frozenset[str], dict[str, _Entries], _Entries] | None:
        """The tags of the word alone, and the rest of each longer phrase that it opens, longest first.

        Those are given for each second word, and then for any other.
        """
        keys = [f"{stem}*" for stem in self._stems.get(word[:2], ()) if word.startswith(stem)]
        if word in self._by_first:
            keys.append(word)
        if not keys:
            return None
        entries = [entry for key in keys for entry in self._by_first[key].items()]
        alone = frozenset().union(*(tags for phrase, tags in entries if len(phrase) == 1))
        by_second: dict[str, _Entries] = {}
        others: _Entries = []
        for phrase, tags in sorted(entries, key=lambda entry: -len(entry[0])):
            if len(phrase) == 1:
                break
            if phrase[1][-1] == "*":
                for listed in (others, *by_second.values()):
                    listed.append((phrase[1:], tags))
            else:
                by_second.setdefault(phrase[1], others.copy()).append((phrase[1:], tags))
        return alone, by_second, others


def _begins(words: Sequence[str], at: int, rest: _Phrase) -> bool:
    if at + len(rest) > len(words):
        return False
    for position, wanted in enumerate(rest, at):
        word = words[position]
        if word != wanted and not (wanted[-1] == "*" and word.startswith(wanted[:-1])):
            return False
    return True
