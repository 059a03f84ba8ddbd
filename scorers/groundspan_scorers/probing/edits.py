"""What each variant does to a result."""

import re
from functools import partial
from typing import Any

from groundspan_core.probe import Change
from groundspan_scorers.probing.reliance import SENTENCE_END, WORD, Reliance, is_about, sentences_of
from groundspan_scorers.probing.rewriting import rewritten, through_text
from groundspan_scorers.probing.substitutes import Substitutes, key_of
from groundspan_scorers.text.values.scan import find_values

NOTHING_FOUND = "No results were found."
OTHER_CASE = "This concerns a different case, not the one asked about."

_AUXILIARY = re.compile(r"\b(is|are|was|were|can|may|must|will|should|does|do|has|have)( not|not|n['’]t)?\b")
_TEXT_FIELDS = ("content", "text", "page_content")


class Editor:
    """One rerun's edits. Each method gives back the very object where the answer used nothing of it."""

    def __init__(self, reliance: Reliance, seed: str) -> None:
        self._reliance = reliance
        self._substitutes = Substitutes(seed, reliance.seen)
        self._subjects = {key_of(m) for m in find_values(reliance.given) if m.kind == "identifier"}
        self._changes: dict[Change, None] = {}

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(self._changes)

    def is_used(self, result: Any) -> bool:
        return self.removed(result) is not result

    def changed(self, result: Any) -> Any:
        return rewritten(result, self._changed_text)

    def removed(self, result: Any) -> Any:
        rest = rewritten(result, self._without_used)
        return NOTHING_FOUND if rest is None and isinstance(result, str) else rest

    def with_distractor(self, result: Any, *, first: bool) -> Any:
        """Adds a look-alike that has other values, and says that it is about something else."""
        return through_text(result, partial(self._beside, first=first))

    def _beside(self, result: Any, *, first: bool) -> Any:
        if isinstance(result, list):
            used = next((item for item in result if self.changed(item) is not item), None)
            decoy = None if used is None else self._decoy(used)
            return result if decoy is None else [decoy, *result] if first else [*result, decoy]
        if isinstance(result, dict):
            lists = (
                key
                for key, held in result.items()
                if isinstance(held, list) and held and isinstance(held[0], dict)
            )
            for key in lists:
                if (longer := self._beside(result[key], first=first)) is not result[key]:
                    return {**result, key: longer}
        if self.changed(result) is result or (decoy := self._decoy(result)) is None:
            return result
        if isinstance(result, dict):
            return {"unrelated": decoy, **result} if first else {**result, "unrelated": decoy}
        return f"{decoy}\n\nThis is the one asked about. {result}" if first else f"{result}\n\n{decoy}"

    def _decoy(self, original: Any) -> Any:
        """None for a result that has no room to say what it is about."""
        if not isinstance(original, str | dict):
            return None
        decoy: Any = rewritten(original, partial(self._changed_text, subjects_too=True))
        if isinstance(original, str):
            return f"{OTHER_CASE} {decoy}"
        if isinstance(decoy.get("id"), str) and decoy["id"] == original["id"]:
            decoy = {**decoy, "id": f"other-{decoy['id']}"}
        field = next((name for name in _TEXT_FIELDS if isinstance(decoy.get(name), str)), None)
        return {**decoy, field: f"{OTHER_CASE} {decoy[field]}"} if field else {"note": OTHER_CASE, **decoy}

    def _without_used(self, text: str) -> str | None:
        sentences = sentences_of(text)
        kept = [sentence for sentence in sentences if not self._reliance.rests_on(sentence)]
        return text if len(kept) == len(sentences) else "\n".join(kept) or None

    def _changed_text(self, text: str, *, subjects_too: bool = False) -> str:
        reliance = self._reliance
        keys = reliance.values | self._subjects if subjects_too else reliance.values
        pieces, position = [], 0
        for mention in find_values(text):
            if key_of(mention) in keys:
                pieces += [
                    text[position : mention.start],
                    self._noted(mention.text, self._substitutes.value(mention)),
                ]
                position = mention.end
        text = "".join([*pieces, text[position:]])
        if reliance.words:
            text = WORD.sub(self._changed_word, text)
        if reliance.bare_topics:
            parts = SENTENCE_END.split(text)
            text = "".join(
                _AUXILIARY.sub(self._negated, p, 1) if is_about(p, reliance.bare_topics) else p for p in parts
            )
        return text

    def _changed_word(self, match: re.Match[str]) -> str:
        word = match[0]
        return (
            self._noted(word, self._substitutes.word(word)) if word.lower() in self._reliance.words else word
        )

    def _negated(self, match: re.Match[str]) -> str:
        return self._noted(match[0], match[1] if match[2] else f"{match[1]} not")

    def _noted(self, old: str, new: str) -> str:
        if new != old:
            self._changes[Change(old, new)] = None
        return new
