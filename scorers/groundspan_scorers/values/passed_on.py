"""Keeps what one agent made up from becoming another's evidence."""

from collections import deque
from collections.abc import Collection

_REMEMBERED = 20


class PassedOn:
    """The latest things that agents said or briefed without grounds."""

    def __init__(self) -> None:
        self._words: deque[tuple[str, set[object]]] = deque(maxlen=_REMEMBERED)
        self._briefs: deque[tuple[str, set[object]]] = deque(maxlen=_REMEMBERED)

    def note_words(self, text: str, invented: Collection[object]) -> None:
        self._words.append((text, set(invented)))

    def note_brief(self, text: str, unseen: object) -> None:
        """Text in an argument, which may become another agent's task."""
        self._briefs.append((text, {unseen}))

    def in_text(self, text: str, is_heard: bool) -> Collection[object]:
        """The keys of the values in a turn that rest only on an agent's say-so."""
        if not (self._words or self._briefs):
            return ()
        # A user who repeats a value adopts it; only whole messages passed on are hearsay.
        passed_on = [keys for words, keys in (*self._words, *self._briefs) if is_heard or words in text]
        return set().union(*passed_on)

    def in_result(self, result: object) -> Collection[object]:
        """The same for a result, which may be the answer of an agent that serves as a tool."""
        if not (self._words and isinstance(result, str)):
            return ()
        return set().union(*(keys for words, keys in self._words if words in result))
