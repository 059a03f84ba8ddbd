"""Finds the phrases of a language's lists in a row of words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from msgspec import Struct

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.memo import memo
from groundspan_scorers.text.sieves import holds_any
from groundspan_scorers.text.words import ASCII_TOKEN, TOKEN, letter_runs, lowered

_Phrase = tuple[str, ...]
"""Its words. One that ends in `*` matches any word that begins so."""
_Entries = list[tuple[_Phrase, frozenset[str]]]
_AROUND, _AROUND_ASCII = (lazy_pattern(f"({token.pattern})") for token in (TOKEN, ASCII_TOKEN))


class Cue(Struct, frozen=True, gc=False):
    """A phrase that was found, with the names of the lists that hold it."""

    tags: frozenset[str]
    start: int
    end: int
    first: int
    """The positions of its first word, and of the word after it."""
    last: int


class Tokens(Struct, gc=False):
    words: list[str]
    starts: list[int]
    ends: list[int]

    def span(self, at: int) -> tuple[int, int]:
        return self.starts[at], self.ends[at]


def tokens_in(text: str, offset: int = 0) -> Tokens:
    parts = _AROUND_ASCII.split(text.lower()) if text.isascii() else _AROUND.split(lowered(text))
    bounds = list(accumulate(map(len, parts), initial=offset))
    return Tokens(parts[1::2], bounds[1:-1:2], bounds[2::2])


@memo(4096)
def actions_done(tags: frozenset[str]) -> list[str]:
    """`push` for `did:push`."""
    return sorted(tag[4:] for tag in tags if tag.startswith("did:"))


@memo(4096)
def actions_named(tags: frozenset[str]) -> list[str]:
    """`push` for `do:push`."""
    return sorted(tag[3:] for tag in tags if tag.startswith("do:"))


def phrases_in(listed: str) -> list[_Phrase]:
    """The entries of one list of a language's file."""
    entries = [entry.split() for entry in listed.lower().split(",")]
    return [tuple(word for part in parts for word in _words_of(part)) for parts in entries if parts]


def _words_of(part: str) -> list[str]:
    if part.isascii() and part.isalpha():
        return [part]
    words = (ASCII_TOKEN if part.isascii() else TOKEN).findall(part)
    return [*words[:-1], f"{words[-1]}*"] if part[-1] == "*" else words


class Phrases:
    """A table of phrases by their first word."""

    def __init__(self, entries: Iterable[tuple[_Phrase, Iterable[str]]]) -> None:
        self._by_first: defaultdict[str, dict[_Phrase, frozenset[str]]] = defaultdict(dict)
        for phrase, tags in entries:
            known = self._by_first[phrase[0]]
            known[phrase] = known.get(phrase, frozenset()).union(tags)
        self._stems: dict[str, tuple[str, ...]] = {}
        """The first words that end in `*`, the shortest first, by their first two letters."""
        for stem in sorted((word for word in self._by_first if word[-1] == "*"), key=len):
            self._stems[stem[:2]] = (*self._stems.get(stem[:2], ()), stem[:-1])
        self._opened_by = memo(50_000)(self._candidates)
        self._needs_of = memo(256)(self._needs)

    def find(self, tokens: Tokens) -> list[Cue]:
        """At each word the longest phrase, unless it lies within one that was found before it."""
        starts, ends = tokens.starts, tokens.ends
        return [
            Cue(tags, starts[first], ends[last - 1], first, last)
            for tags, first, last in self._find(tokens.words)
        ]

    def may_hold(self, text: str, *tags: str) -> bool:
        """False where the text lacks a word of every phrase with one of these tags. It finds no cues."""
        by_word, loose = self._needs_of(tags)
        words = letter_runs(text)
        for word in words.intersection(by_word):
            if any(map(words.issuperset, by_word[word])):
                return True
        return bool(loose) and holds_any(lowered(text), loose)

    def tags_in(self, words: Sequence[str]) -> frozenset[str]:
        return frozenset().union(*[tags for tags, _, _ in self._find(words)])

    def tags_of(self, word: str) -> frozenset[str]:
        opened = self._opened_by(word)
        return opened[0] if opened else frozenset()

    def _find(self, words: Sequence[str]) -> list[tuple[frozenset[str], int, int]]:
        found, covered, last = [], 0, len(words) - 1
        for first, opened in enumerate(map(self._opened_by, words)):
            if opened is None:
                continue
            tags, by_second, others = opened
            length = 1
            for rest, own in by_second.get(words[first + 1], others) if first < last else ():
                if len(rest) + 1 < length:
                    break
                if _begins(words, first + 1, rest):
                    tags, length = (tags | own if length > 1 else own), len(rest) + 1
            if tags and first + length > covered:
                covered = first + length
                found.append((tags, first, covered))
        return found

    def _needs(self, tags: tuple[str, ...]) -> tuple[dict[str, list[set[str]]], set[str]]:
        """The plain words of each such phrase, by the longest; and a part of each that has none."""
        by_word: dict[str, list[set[str]]] = {}
        loose = set()
        for phrases in self._by_first.values():
            for phrase, own in phrases.items():
                if own.isdisjoint(tags):
                    continue
                if plain := [word for word in phrase if word.isascii() and word.isalpha()]:
                    by_word.setdefault(max(plain, key=len), []).append(set(plain))
                else:
                    loose.add(max(phrase, key=len).rstrip("*"))
        return by_word, loose

    def _candidates(self, word: str) -> tuple[frozenset[str], dict[str, _Entries], _Entries] | None:
        """The tags of the word alone, and the rest of each longer phrase that it opens, longest first.

        Those are given for each second word, and then for any other.
        """
        stems = self._stems.get(word[:2], ())
        if word not in self._by_first and not word.startswith(stems):
            return None
        keys = [f"{stem}*" for stem in stems if word.startswith(stem)]
        if word in self._by_first:
            keys.append(word)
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
