"""Finds the phrases of a language's lists in a row of words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from groundspan_scorers.memo import memo
from groundspan_scorers.text.words import TOKEN, lowered

_Phrase = tuple[str, ...]
"""Its words. One that ends in `*` matches any word that begins so."""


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
    found = list(TOKEN.finditer(lowered(text)))
    return Tokens(
        [each[0] for each in found], [(each.start() + offset, each.end() + offset) for each in found]
    )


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

    def _find(self, words: Sequence[str]) -> list[tuple[frozenset[str], int, int]]:
        found, covered = [], 0
        for first, (alone, longer) in enumerate(map(self._opened_by, words)):
            tags, length = alone, 1
            for rest, own in longer:
                if len(rest) + 1 < length:
                    break
                if _begins(words, first + 1, rest):
                    tags, length = (tags | own if length > 1 else own), len(rest) + 1
            if tags and first + length > covered:
                covered = first + length
                found.append((tags, first, covered))
        return found

    def _candidates(self, word: str) -> tuple[frozenset[str], list[tuple[_Phrase, frozenset[str]]]]:
        """The tags of the word alone, and the rest of each longer phrase that it opens, longest first."""
        keys = [word, *(f"{word[:length]}*" for length in range(2, min(len(word), 20) + 1))]
        entries = [entry for key in keys if key in self._by_first for entry in self._by_first[key].items()]
        alone = frozenset().union(*(tags for phrase, tags in entries if len(phrase) == 1))
        longer = [(phrase[1:], tags) for phrase, tags in entries if len(phrase) > 1]
        return alone, sorted(longer, key=lambda entry: -len(entry[0]))


def _begins(words: Sequence[str], at: int, rest: _Phrase) -> bool:
    if at + len(rest) > len(words):
        return False
    for position, wanted in enumerate(rest, at):
        word = words[position]
        if word != wanted and not (wanted[-1] == "*" and word.startswith(wanted[:-1])):
            return False
    return True
