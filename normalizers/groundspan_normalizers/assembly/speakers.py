"""Tells agents' words from the user's, where a framework passes both on in a user message."""

from collections import deque
from typing import NamedTuple

_RECENT = 32
_SHORTEST_QUOTE = 20
"""A shorter text could stand in another by chance."""


class Words(NamedTuple):
    text: str
    agent: str | None


class Voices:
    def __init__(self) -> None:
        self._speakers: dict[str, str | None] = {}
        self._recent: deque[Words] = deque(maxlen=_RECENT)
        self.user_texts: dict[str, bool] = {}
        """Each user turn met so far, and whether it is of an earlier turn."""

    def add(self, text: str, agent: str | None) -> None:
        text = text.strip()
        self._speakers[text] = agent
        if len(text) >= _SHORTEST_QUOTE:
            self._recent.appendleft(Words(text, agent))

    def whole(self, text: str) -> Words | None:
        """Set if an agent said just this."""
        stripped = text.strip()
        return Words(text, self._speakers[stripped]) if stripped in self._speakers else None

    def split(self, text: str) -> tuple[str, list[Words]]:
        """A text without the agents' words that it quotes, and those words."""
        if not self._speakers or text in self.user_texts:
            return text, []
        if whole := self.whole(text):
            return "", [whole]
        quoted = []
        for words in sorted(self._recent, key=lambda words: -len(words.text)):
            if words.text in text and not any(words.text in turn for turn in self.user_texts):
                text = text.replace(words.text, "\n")
                quoted.append(words)
        return (text.strip() if quoted else text), quoted
