"""What one agent has seen. It only grows, and each view of it catches up when it is asked for."""

from collections import defaultdict
from collections.abc import Sequence

from groundspan_scorers.evidence.fields import Field
from groundspan_scorers.evidence.index import Index
from groundspan_scorers.evidence.passages import passages_of
from groundspan_scorers.evidence.reader import LONGEST_TEXT
from groundspan_scorers.evidence.search import PassageIndex, index_of_instruction
from groundspan_scorers.evidence.source import Source
from groundspan_scorers.evidence.wording import Wording
from groundspan_scorers.text.language import Language
from groundspan_scorers.text.words import lowered, squash, words_in

_FEW_SOURCES = 64
_CAUGHT_UP = 200_000
"""How much text an index takes in at a time, from the latest back, so that a long run stays cheap."""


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
        self._wording.add([source for source in self._new("wording") if source.kind != "call"], self.language)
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
