"""What one agent has seen. It only grows, and each view of it catches up when it is asked for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import Literal

from groundspan_scorers.evidence.fields import Field
from groundspan_scorers.evidence.index import Index
from groundspan_scorers.evidence.passages import passages_of
from groundspan_scorers.evidence.reader import LONGEST_TEXT
from groundspan_scorers.evidence.search import PassageIndex, index_of_instruction
from groundspan_scorers.evidence.source import Source
from groundspan_scorers.text.language import Language
from groundspan_scorers.text.names import camel_keys, spoken
from groundspan_scorers.text.words import content_words, lowered, squash, words_in

MATERIAL = 300
"""A user's turn of this many characters brings material to work from, and is more than a request."""
_FEW_SOURCES = 64
_CAUGHT_UP = 200_000
"""How much text an index takes in at a time, from the latest back, so that a long run stays cheap."""
_WORDS_READ = 1_000_000


class Wording:
    """The words of the evidence."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self.terms: set[str] = set()
        """Those of everything but the user's requests."""
        self.asked: set[str] = set()
        self.size = 0
        """In characters, without the requests."""
        self.shape: Literal["none", "prose", "records"] = "none"
        self.has_read = False
        """Whether it was given a document or a long text result."""
        self.has_fetched = False
        """Whether a tool gave it sentences."""
        self._lines: set[str] = set()

    def add(self, source: Source) -> None:
        text, language = source.text[:_WORDS_READ], source.language
        if source.kind == "user" and len(text) < MATERIAL:
            self.asked.update(language.terms_in(text))
            return
        self.size += len(source.text)
        words = _words_again(text) if source.kind == "instruction" else self._unread_words(text)
        if source.call:
            words = words.union(spoken(source.call.name).split())
        self.has_fetched |= source.kind == "result" and source.root.path is None and ". " in text
        if source.root.path is not None:
            self.shape = "records"
            words = words.union(camel_keys(text))
        elif source.kind == "document" or len(text) >= MATERIAL:
            self.has_read = self.has_read or source.kind in ("document", "result")
            self.shape = "prose" if self.shape == "none" else self.shape
        self.terms.update(map(language.term_of, words - self.words))
        self.words |= words

    def _unread_words(self, text: str) -> set[str]:
        """Lines recur, as when a file is read again or a test is run again."""
        if "\n" not in text:
            return set(content_words(text))
        lines = set(text.split("\n")) - self._lines
        self._lines |= lines
        plain = content_words("\n".join(filter(str.isascii, lines)))
        return {*plain, *content_words("\n".join(filterfalse(str.isascii, lines)))}


@lru_cache(maxsize=32)
def _words_again(instruction: str) -> frozenset[str]:
    return frozenset(content_words(instruction))


class Evidence:
    """The rows of its sources last only as long as it does."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.sources: list[Source] = []
        self.looked_up = False
        """Whether a tool or a retrieval has shown it anything."""
        self._wording, self._index, self._passages = Wording(), Index(), PassageIndex(language)
        self._by_word: defaultdict[str, list[Source]] = defaultdict(list)
        self._done = dict.fromkeys(("wording", "index", "passages", "words"), 0)

    def __del__(self) -> None:
        for source in self.sources:
            source.forget()

    def add(self, source: Source) -> None:
        self.sources.append(source)
        self.looked_up |= source.kind in ("result", "document")

    @property
    def requests(self) -> list[Source]:
        """The user's last few turns."""
        return [source for source in self.sources[-_FEW_SOURCES:] if source.kind == "user"][-3:]

    @property
    def wording(self) -> Wording:
        if self._done["wording"] == len(self.sources):
            return self._wording
        for source in self._new("wording"):
            if source.kind != "call":
                self._wording.add(source)
        return self._wording

    @property
    def index(self) -> Index:
        if self._done["index"] < len(self.sources):
            new = self._new("index")
            kept = _latest(new)
            self._index.is_whole &= len(kept) == len(new)
            for source in kept:
                self._index.add(source)
        return self._index

    @property
    def passages(self) -> PassageIndex:
        if self._done["passages"] == len(self.sources):
            return self._passages
        for source in _latest(self._new("passages")):
            if source is self.sources[0] and source.kind == "instruction":
                self._passages = PassageIndex(
                    self.language, index_of_instruction(source.text, source.step, self.language)
                )
            elif source.kind != "call":
                self._passages.passages += passages_of(source.root, source.kind)
        return self._passages

    def find(self, text: str) -> Field | None:
        """Where the agent first saw this text whole, in any case. Its own earlier words come last."""
        wanted = lowered(text)
        own = None
        for source in self.holding(wanted):
            if not (own and source.is_own) and (field := source.find(wanted)):
                if not source.is_own:
                    return field
                own = field
        return own

    def find_retyped(self, text: str) -> Field | None:
        """The same for its letters and digits, however they are spaced or punctuated."""
        wanted = squash(text)
        sources = (
            sorted(self.sources[-_FEW_SOURCES * 4 :], key=lambda source: source.is_own) if wanted else ()
        )
        return next(filter(None, (source.find_retyped(wanted) for source in sources)), None)

    def contains(self, text: str) -> Source | None:
        """The latest source in which the text stands, even inside a longer word."""
        wanted = lowered(text)
        return next(
            (source for source in reversed(self.sources[-_FEW_SOURCES * 4 :]) if wanted in source.lowered),
            None,
        )

    def holding(self, wanted: str) -> Sequence[Source]:
        """The sources that may hold a lower-case text whole, the earliest first."""
        sources: Sequence[Source] = self.sources
        if len(sources) > _FEW_SOURCES and (words := words_in(wanted)):
            for source in self._new("words"):
                for word in set(words_in(source.text)):
                    self._by_word[word].append(source)
            sources = min((self._by_word.get(word, ()) for word in words), key=len)
            sources = [*sources[: _FEW_SOURCES // 2], *sources[_FEW_SOURCES // 2 :][-_FEW_SOURCES // 2 :]]
        return sources

    def _new(self, view: str) -> list[Source]:
        first, self._done[view] = self._done[view], len(self.sources)
        return self.sources[first:]


def _latest(sources: list[Source]) -> list[Source]:
    """As many as fit, from the latest back, and always what the user and the instructions said."""
    kept, room = [], _CAUGHT_UP
    for source in reversed(sources):
        if room > 0 or not source.is_found:
            kept.append(source)
            room -= min(len(source.text), LONGEST_TEXT)
    return kept[::-1]
