"""Cheap tests that rule a pattern out. A search for a word is a hundred times as quick as most patterns."""

import re
from collections.abc import Iterable, Iterator, Sequence

from groundspan_core.patterns import lazy_pattern


def holds_any(text: str, parts: Iterable[str]) -> bool:
    for part in parts:  # noqa: SIM110  (A generator would cost more than the searches.)
        if part in text:
            return True
    return False


def first_of(text: str, parts: Iterable[str]) -> int | None:
    """Where the earliest of them stands."""
    return min([text.find(part) for part in parts if part in text], default=None)


def folded(text: str) -> str:
    """With each letter as the lower-case ASCII one that a pattern which ignores case takes it for."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "i").lower().replace("ı", "i").replace("ſ", "s")


class AnyOf:
    """Several patterns as one, in which `^` is a line's start.

    Joined by `|`, they would be tried at every character. So scouts that open with a plain character,
    which `re` skips ahead to, first find where the earliest match begins.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        openers = "|".join(each[1:] for each in patterns if each[0] == "^")
        others = [each for each in patterns if each[0] != "^"]
        self._after_a_break = lazy_pattern(f"\n(?:{openers or '(?!)'})", re.M)
        self._anywhere = [lazy_pattern(each, re.M) for each in others]
        self._joined = lazy_pattern("|".join(patterns), re.M)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        scouted = (self._after_a_break.search(f"\n{text}"), *(each.search(text) for each in self._anywhere))
        starts = [found.start() for found in scouted if found]
        return self._joined.finditer(text, min(starts)) if starts else iter(())

    def search(self, text: str) -> re.Match[str] | None:
        return next(self.finditer(text), None)
