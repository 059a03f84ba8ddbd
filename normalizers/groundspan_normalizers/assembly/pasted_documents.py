"""Documents that code retrieved and wrote into a user message. They are not the user's words."""

import re

from groundspan_normalizers.content.parts import Text

_SHORTEST_DOCUMENT = 20
"""A shorter one could stand in the user's own words by chance, so it must be the whole message."""
_WORD = re.compile(r"\w")


class Injected:
    def __init__(self, documents: list[str], question: str | None) -> None:
        self._documents = sorted((text.strip() for text in documents), key=len, reverse=True)
        self._question = question.strip() if question else None
        self.taken: list[str] = []
        """The messages that held any."""

    def without(self, part: Text) -> Text | None:
        """What is left of a user message. Unless it may hold the question, that is a template's text."""
        rest = whole = part.text.strip()
        if whole == self._question:
            return part
        for document in self._documents:
            if len(document) >= _SHORTEST_DOCUMENT or document == whole:
                rest = rest.replace(document, "")
        if rest == whole:
            return part
        self.taken.append(part.text)
        if not (part.cut or _WORD.search(rest)):
            return None
        is_template = self._question is not None and self._question not in rest
        return Text("instruction" if is_template else "user", rest.strip(), part.cut)
