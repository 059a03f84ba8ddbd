"""The words of the evidence, wherever they stand."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import Literal

from groundspan_scorers.evidence.source import Source
from groundspan_scorers.text.language import Language
from groundspan_scorers.text.names import camel_keys, spoken
from groundspan_scorers.text.words import content_words

MATERIAL = 300
"""A user's turn of this many characters brings material to work from, and is more than a request."""
_WORDS_READ = 1_000_000


class Wording:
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

    def add(self, sources: Iterable[Source], language: Language) -> None:
        lines: set[str] = set()
        words: set[str] = set()
        for source in sources:
            self._note(source, lines, words)
        lines -= self._lines  # They recur, as when a file is read again.
        self._lines |= lines
        # Plain text is quicker to cut, so it is kept apart.
        words.update(content_words("\n".join(filter(str.isascii, lines))))
        words.update(content_words("\n".join(filterfalse(str.isascii, lines))))
        words -= self.words
        self.terms.update(map(language.term_of, words))
        self.words |= words

    def _note(self, source: Source, lines: set[str], words: set[str]) -> None:
        text, language = source.text[:_WORDS_READ], source.language
        if source.kind == "user" and len(text) < MATERIAL:
            self.asked.update(language.terms_in(text))
            return
        self.size += len(source.text)
        if source.kind == "instruction":
            own_words, terms = _wording_of_instruction(text, language)
            self.words |= own_words
            self.terms |= terms
        else:
            lines.update(text.split("\n"))
        if source.call:
            words.update(spoken(source.call.name).split())
        self.has_fetched |= source.kind == "result" and source.root.path is None and ". " in text
        if source.root.path is not None:
            self.shape = "records"
            words |= camel_keys(text)
        elif source.kind == "document" or len(text) >= MATERIAL:
            self.has_read = self.has_read or source.kind in ("document", "result")
            self.shape = "prose" if self.shape == "none" else self.shape


@lru_cache(maxsize=32)
def _wording_of_instruction(text: str, language: Language) -> tuple[frozenset[str], frozenset[str]]:
    words = frozenset(content_words(text))
    return words, frozenset(map(language.term_of, words))
